"""What the single map algorithms share. They release counts in one order, so their layers agree with one another."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..core.commuters.overview import gather_commuters
from ..core.places.mapping import Mapped, Places, map_commuters
from ..core.records.study import Study
from ..core.report.themes import themes_of
from ..core.steps import with_facts
from ..core.tables import Table
from . import reading, writing
from .call import Call


def map_cards(call: Call, kind: str) -> tuple[Mapped, Study]:
    cards, inputs = call.table("CARDS", kind), reading.places(call)
    study = cards.study
    with call.job() as job:
        places = Places.of(inputs, study.stops, study.settings, job)
        with job.stage(None, 0.7):
            commuters = gather_commuters(cards.cards(job), study.settings.seed, job)
        mapped = map_commuters(commuters, study, places, job)
        job.check()
    return mapped, with_facts(study, **mapped.facts)


def write_outputs(call: Call, tables: Mapping[str, Table], facts: Mapping[str, Any], **outputs: str) -> dict[str, Any]:
    """Each named table that exists, styled, to its output."""
    themes = themes_of(tables, facts, call.settings.min_cards)
    return {
        output: writing.write_sink(call, output, tables[name], themes)
        for output, name in outputs.items()
        if name in tables
    }
