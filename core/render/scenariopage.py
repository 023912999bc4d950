"""scenario.html."""

from ..analyses.scenario.presentation import CHANGED_LINES, WhatIf, facts_of
from ..base.job import Job
from ..base.messages import paragraph, say
from ..model.result import Result
from .page import DrawMap, Page, environment_for, page_from, source_note

LEADING_ZONES = 5


def scenario_page(result: Result, draw_map: DrawMap, job: Job) -> Page:
    facts, leading = facts_of(result), {}
    if zones := result.tables.get("zone_change"):
        hours = zones.rows["net_hours"]
        leading[say("Home zones that gain most")] = zones.rows[hours > 0].nlargest(LEADING_ZONES, "net_hours")
        leading[say("Home zones that lose most")] = zones.rows[hours < 0].nsmallest(LEADING_ZONES, "net_hours")
    source = say("Today's timetable is that of {day:date}.", day=facts["timetable_date"])
    return page_from(
        environment_for(result, draw_map, job),
        "scenario.html",
        title=say("What if: {name}", name=facts["changes"]["name"] or say("a change of service")),
        source=paragraph(source_note(result.summary), source),
        findings=WhatIf.findings(result),
        maps={theme.name: theme for theme in WhatIf.maps(result)},
        has_lines=CHANGED_LINES in result.tables,
        leading_zones=leading,
    )
