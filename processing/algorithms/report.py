from typing import Any

from ..framework import Algorithm, Call, parameters


class Report(Algorithm):
    """Writes a result folder's report and brief again, for example in another language or over a base map.

    The report is one HTML file that works offline and prints well. It opens with what a planner acts on, and folds the
    method, the diagnostics and the settings into an appendix. The brief is two pages for a reader with no background.

    They are made from summary.json and results.gpkg alone, so they need nothing from private/ and show only public
    figures. Without a title or a language, the result's own are kept.
    """

    TITLE = "Write report"
    GROUP = "plan"
    TAGS = "html,summary,print,board"

    def declare(self) -> list[Any]:
        return [
            parameters.result_folder("RESULT", "Result folder"),
            *parameters.settings("title", "language"),
            *parameters.base_map(),
            parameters.file_output("OUTPUT", "Report", "One file that holds its own pictures.", "HTML (*.html)"),
            parameters.file_output("BRIEF", "Brief", "Two pages for a board.", "PDF (*.pdf)", optional=True),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from contextlib import nullcontext

        from ...core.model.result import PUBLIC, open_result
        from ..inputs import reading
        from ..outputs import results

        base, result = reading.base_map(call), open_result(call.path("RESULT"))
        own = result.summary["settings"]
        own["title"] = call.settings.title or own["title"]
        result = result.in_language(call.text("LANGUAGE") or own["language"] or call.settings.language)
        for_brief = call.into_file("BRIEF") if call.is_given("BRIEF") else nullcontext((None, None))
        with call.into_file() as (path, job), for_brief as (brief, _):
            results.write_report(path, brief, call.path("RESULT") / PUBLIC.geopackage, result, job, base)
        return {name: str(call.output(name)) for name in ("OUTPUT", "BRIEF") if call.is_given(name)}
