from typing import Any

from ..framework import Algorithm, Call, parameters


class PackResult(Algorithm):
    """Writes the public half of a result folder as one ZIP, to hand on.

    It holds the report, the project, the layers, the workbook, the matrices and the models. It holds nothing from
    private/, and no file that the plugin did not write.
    """

    TITLE = "Pack a result to hand on"
    GROUP = "plan"
    TAGS = "zip,share,publish,export"

    def declare(self) -> list[Any]:
        return [
            parameters.result_folder("RESULT", "Result folder"),
            parameters.file_output(
                "OUTPUT", "ZIP", "Unpack it anywhere, and open report.html or results.qgz.", "ZIP (*.zip)"
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.render.handout import write_handout

        with call.into_file() as (path, job):
            call.feedback.pushInfo(f"{write_handout(call.path('RESULT'), path, job)} files were packed.")
        return {"OUTPUT": str(call.output())}
