from contextlib import ExitStack
from typing import Any

from qgis.core import QgsProcessingOutputHtml

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters
from ..framework.resources import tr


class ComparePeriods(Algorithm):
    """Sets two results side by side: commuters gained and lost, who moved, and the change for each zone and route.

    It tells those who stopped riding from those who only fell under the line, and matches segments by their hours of
    travel. Beside each change stands what noise alone gives, from the later period's odd and even days. Each total
    has its noise too. Riders of lines and stops that only one period's records hold are left out. Where card ids were
    issued anew between the periods, it says so and compares totals only.

    Both results need their private folders. The output's own private folder holds the exact figures, and each
    commuter's changes.
    """

    TITLE = "Compare periods"
    GROUP = "plan"
    TAGS = "before and after,change,trend,movers,churn"

    def declare(self) -> list[Any]:
        return [
            parameters.result_folder("BEFORE", "Earlier result"),
            parameters.result_folder("AFTER", "Later result"),
            *parameters.settings(*settings_of("periods", "machine")),
            parameters.folder_output(
                "Folder for the comparison", "It gets comparison.html, with layers and tables beside it."
            ),
            QgsProcessingOutputHtml("REPORT", tr("Report")),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.comparison.compare import Period, compare_periods, write_card_changes
        from ...core.analyses.comparison.presentation import Comparison
        from ...core.disclosure.gate import disclose
        from ..outputs import loading, results

        before, after = (Period.at(call.path(name)) for name in ("BEFORE", "AFTER"))
        geopackages = [call.output() / files.geopackage for files in (results.EXACT_COMPARISON, results.COMPARISON)]
        with ExitStack() as open_layers, call.into_folder([results.COMPARISON.geopackage]) as (staging, job):
            with job.stage(None, 0.8):
                answers, card_changes = compare_periods(before, after, call.settings.move_metres, job)
            exact, public = answers.exact(), disclose(answers)
            results.write_comparison(exact, public, staging.path, job)
            if card_changes:
                write_card_changes(card_changes, staging.path("private/card-changes.parquet"), job)
            for geopackage in geopackages:
                open_layers.enter_context(loading.released(call.context.project(), geopackage))
        group = loading.group_name(call.output(), True)
        for height, theme in enumerate(Comparison.maps(exact)):
            loading.load_later(call, geopackages[0], exact.tables[theme.table], theme, height, group)
        for sentence in Comparison.findings(public):
            call.feedback.pushInfo(sentence)
        return {"OUTPUT": str(call.output()), "REPORT": str(call.output() / "comparison.html")}
