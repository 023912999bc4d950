from typing import Any

from ..framework import Algorithm, Call, parameters


class Report(Algorithm):
    """Writes a result folder's report again, for example under another title.

    The report is one HTML file that works offline and prints well. It opens with the findings, and goes on to the
    maps, the segments, how far to trust them, and every setting of the run.

    It is made from summary.json and results.gpkg alone, so it needs nothing from private/ and shows only
    public figures.
    """

    TITLE = "Write report"
    GROUP = "plan"
    TAGS = "html,summary,print,board"

    def declare(self) -> list[Any]:
        return [
            parameters.result_folder("RESULT", "Result folder"),
            *parameters.settings("title"),
            parameters.file_output("OUTPUT", "Report", "One file that holds its own pictures.", "HTML (*.html)"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.model.result import PUBLIC, open_result
        from ...core.render.findings import all_themes
        from ..outputs import results

        result = open_result(call.path("RESULT"))
        result.summary["settings"]["title"] = call.settings.title or result.summary["settings"]["title"]
        with call.into_file() as (path, job):
            results.write_report(path, call.path("RESULT") / PUBLIC.geopackage, result, all_themes(result), job)
        return {"OUTPUT": str(call.output())}
