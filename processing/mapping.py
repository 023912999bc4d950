"""What the single map algorithms share. They release counts in one order, so their layers agree with one another."""

from __future__ import annotations

from ..core.commuters.overview import gather_commuters
from ..core.places.mapping import map_commuters
from ..core.places.zones import zones_from
from ..core.report.themes import themes_of
from . import reading, writing
from .call import Call


def write_map(call: Call, kind: str, name: str) -> str | None:
    cards, layer = call.table("CARDS", kind), reading.optional_features(call, "ZONES")
    study = cards.study
    with call.job() as job:
        with job.stage(None, 0.7):
            commuters = gather_commuters(cards.cards(job), study.settings.seed, job)
        zones = zones_from(layer, call.value("ZONE_ID_FIELD"), study.stops.plane, job) if layer else None
        mapped = map_commuters(commuters, study, zones, job)
        job.check()
    table = mapped.table(name)
    return writing.write_sink(
        call, "OUTPUT", table, themes_of({name: table}, study.facts | mapped.facts, study.settings.min_cards)
    )
