"""scenario.html."""

from ..analyses.scenario.presentation import CHANGED_LINES, WhatIf, facts_of
from ..base.job import Job
from ..model.result import Result
from .page import DrawMap, _render, source_note

LEADING_ZONES = 5


def scenario_page(result: Result, draw_map: DrawMap, job: Job) -> str:
    facts, leading = facts_of(result), {}
    if zones := result.tables.get("zone_change"):
        hours = zones.rows["net_hours"]
        leading["Home zones that gain most"] = zones.rows[hours > 0].nlargest(LEADING_ZONES, "net_hours")
        leading["Home zones that lose most"] = zones.rows[hours < 0].nsmallest(LEADING_ZONES, "net_hours")
    return _render(
        "scenario.html",
        result,
        draw_map,
        job,
        sections=[],
        title=f"{WhatIf.TITLE}: {facts['changes']['name'] or 'a change of service'}",
        source=f"{source_note(result.summary)} Today's timetable is that of {facts['timetable_date']}.",
        findings=WhatIf.findings(result),
        maps={theme.name: theme for theme in WhatIf.maps(result)},
        has_lines=CHANGED_LINES in result.tables,
        leading_zones=leading,
    )
