"""What the single map algorithms share. They release counts in one order, so their layers agree with one another."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...core.analyses.zoning import Mapped, Places, map_commuters
from ...core.base.job import Job
from ...core.model.dataset import Dataset
from ...core.model.steptables import StepTable
from ...core.model.table import Table
from ...core.render.themes import themes_of
from ...core.riders.commuters import Commuters, gather_commuters
from ...core.riders.percard import with_facts
from ..framework.call import Call
from ..inputs import reading
from . import sinks


def map_cards(call: Call, kind: str) -> tuple[Mapped, Dataset]:
    cards = call.table("CARDS", kind)
    with call.job() as job:
        mapped, _ = map_table(call, cards, job)
    return mapped, with_facts(cards.dataset, **mapped.facts)


def map_table(call: Call, cards: StepTable, job: Job) -> tuple[Mapped, Commuters]:
    dataset = cards.dataset
    places = Places.of(reading.places(call), dataset.stops, dataset.settings, job)
    with job.stage(None, 0.3):
        commuters = gather_commuters(cards.cards(job), dataset.settings.seed, job)
    return map_commuters(commuters, dataset, places, places.zoning_for(commuters, dataset, job), job), commuters


def write_outputs(
    call: Call, tables: Mapping[str, Table], facts: Mapping[str, Any], first: str = "", /, **outputs: str
) -> dict[str, Any]:
    """Each named table that exists, styled, to its output. `first` names a theme to make the default."""
    themes = sorted(themes_of(tables, facts, call.settings.min_cards), key=lambda theme: theme.name != first)
    for output, name in outputs.items():
        if name not in tables and call.is_given(output):
            needs = call.algorithm.parameterDefinition(output).help()
            call.feedback.pushWarning(f"{output} was not written, since this run has nothing for it. {needs}")
    return {
        output: sinks.write_sink(call, output, tables[name], themes)
        for output, name in outputs.items()
        if name in tables
    }
