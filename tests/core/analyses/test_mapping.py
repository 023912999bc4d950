"""Zones, flows and rings, counted by hand."""

import numpy as np
import pandas as pd
import shapely

from commuter_patterns.core import analyses
from commuter_patterns.core.analyses.contract import Subject
from commuter_patterns.core.analyses.places.zoning import PlaceInputs, Places
from commuter_patterns.core.analyses.running import answer
from commuter_patterns.core.base.partitions import Parts
from commuter_patterns.core.ingest.layers import Features
from commuter_patterns.core.model.calendar import Calendar
from commuter_patterns.core.model.dataset import Dataset
from commuter_patterns.core.model.settings import Settings
from commuter_patterns.core.model.stops import stops_from
from commuter_patterns.core.pipeline import with_places
from commuter_patterns.core.riders.commuters import Commuters

FACTS = {
    "rows_read": 1,
    "rows_kept": 1,
    "rows_dropped": {},
    "legs": 1,
    "legs_from_unknown_place": 0,
    "legs_with_recorded_end": 1,
}


def mapped_city(job, home, work, zones=6, **settings):
    lon = 10 + 0.05 * np.arange(zones)
    ids = [f"s{number:02}" for number in range(zones)]
    stops = stops_from(pd.DataFrame({"name": ids, "lon": lon, "lat": 50.0, "given": ""}, ids), Settings())
    verdicts = {"commuters": len(home), "cards": len(home)}
    dataset = Dataset(Settings(**settings), stops, Calendar([0]), facts=FACTS, verdicts=verdicts)
    layer = Features("zones", pd.DataFrame({"id": ids}), shapely.box(lon - 0.025, 49.9, lon + 0.025, 50.1))
    columns = {"home_stop": home, "work_stop": work, "commute_km": stops.metres(home, work) / 1000}
    columns |= {"commute_minutes": np.ones(len(home)), "card_key": np.arange(len(home))}
    subject = Subject(dataset, Parts(0, None), Commuters(columns, np.arange(len(home)), [len(home)], None))
    subject = with_places(subject, Places.of(PlaceInputs(layer), stops, dataset.settings, job), job)
    result = answer(analyses.load(".homes_and_workplaces", ".flows"), subject, job).exact()
    return {name: table.rows for name, table in result.tables.items()}, result


def test_counts_by_hand(job):
    home, work = np.repeat([0, 0, 1, 2], [10, 6, 8, 5]), np.repeat([0, 1, 2, 1], [10, 6, 8, 5])
    tables, mapped = mapped_city(job, home, work)
    zones = tables["zones"][:4]
    assert (list(zones.residents), list(zones.workers)) == ([16, 8, 5, 0], [10, 11, 8, 0])
    assert list(zones.jobs_per_resident[:3]) == [0.62, 1.38, 1.6]
    assert list(zones.local_share[:3]) == [0.625, 0, 0]
    assert tables["routes"].query("segment == 0")[["home_name", "work_name", "commuters"]].to_numpy().tolist() == [
        ["s01", "s02", 8],
        ["s00", "s01", 6],
        ["s02", "s01", 5],
    ]
    assert tables["routes"].distance_km[0] == 3.6
    assert mapped.summary["routes"]["ends"] == "stop groups"


def test_rings_round_a_centre(job):
    home = np.repeat([0, 1, 2, 5], [7, 6, 9, 5])
    tables, _ = mapped_city(job, home, np.zeros(27, int) + 3, ring_km="2, 6 km")
    # The stops lie 3.6 km apart, and without enough workplaces to centre on the rings go round the middle stop.
    assert tables["regions"][["region_name", "residents"]].to_numpy().tolist() == [
        ["Within 2 km", 9],
        ["2 to 6 km", 6],
        ["Outside or unknown", 12],
    ]


def test_without_commuters_the_layers_say_why_they_are_empty(job):
    _, mapped = mapped_city(job, *[np.zeros(0, int)] * 2)
    assert all("Empty, because" in mapped.tables[name].note for name in ("zones", "routes"))
