"""Small random cities, attacked with every published count at once."""

import audit
import numpy as np
import pandas as pd
import pytest
import shapely

from commuter_patterns.core.analyses.zoning import PlaceInputs, Places, map_commuters
from commuter_patterns.core.ingest.layers import Features
from commuter_patterns.core.model.calendar import Calendar
from commuter_patterns.core.model.dataset import Dataset
from commuter_patterns.core.model.settings import Settings
from commuter_patterns.core.model.stops import stops_from
from commuter_patterns.core.riders.commuters import Commuters


def mapped_city(job, home, work, segment, zones=6, **settings):
    lon = 10 + 0.05 * np.arange(zones)
    ids = [f"s{number:02}" for number in range(zones)]
    stops = stops_from(pd.DataFrame({"name": ids, "lon": lon, "lat": 50.0, "given": ""}, ids), Settings())
    names = [str(number) for number in range(max(segment, default=0))]
    dataset = Dataset(
        Settings(**settings), stops, Calendar([0]), facts={"segments": len(names), "segment_names": names}
    )
    layer = Features("zones", pd.DataFrame({"id": ids}), shapely.box(lon - 0.025, 49.9, lon + 0.025, 50.1))
    columns = {"home_stop": home, "work_stop": work, "segment": segment, "commute_km": stops.metres(home, work) / 1000}
    commuters = Commuters(columns | {"commute_minutes": np.ones(len(home))}, np.arange(len(home)), [len(home)], None)
    places = Places.of(PlaceInputs(layer), stops, dataset.settings, job)
    mapped = map_commuters(commuters, dataset, places, places.own_zoning, job)
    return {name: table.rows for name, table in mapped.tables.items()} | {
        "segments": pd.DataFrame({"commuters": np.bincount(segment)[1:]})
    }, mapped


def random_city(job, seed):
    random = np.random.default_rng(seed)
    count = random.choice([40, 120, 400])
    home, work = (random.choice(6, count, p=random.dirichlet([0.6] * 6)) for _ in range(2))
    segment = np.append(np.repeat([1, 2, 3], 5), random.choice(3, count - 15, p=random.dirichlet([1] * 3)) + 1)
    return mapped_city(job, home, work, segment)[0], count


@pytest.mark.parametrize("seed", [3, 13, *range(20, 28)])
def test_no_small_count_can_be_solved_for(job, seed):
    assert audit.solvable_counts(*random_city(job, seed)) == []


def test_counts_by_hand(job):
    home, work = np.repeat([0, 0, 1, 2], [10, 6, 8, 5]), np.repeat([0, 1, 2, 1], [10, 6, 8, 5])
    tables, mapped = mapped_city(job, home, work, np.ones(29, int))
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
    assert mapped.facts["routes"]["ends"] == "stop groups"


def test_rings_round_a_centre(job):
    home = np.repeat([0, 1, 2, 5], [7, 6, 9, 5])
    tables, _ = mapped_city(job, home, np.zeros(27, int) + 3, np.ones(27, int), ring_km="2, 6 km")
    # The stops lie 3.6 km apart, and without enough workplaces to centre on the rings go round the middle stop.
    assert tables["regions"][["region_name", "residents"]].to_numpy().tolist() == [
        ["Within 2 km", 9],
        ["2 to 6 km", 6],
        ["Outside or unknown", 12],
    ]


def test_without_commuters_the_layers_say_why_they_are_empty(job):
    _, mapped = mapped_city(job, *[np.zeros(0, int)] * 3)
    assert all("Empty, because" in mapped.tables[name].note for name in ("zones", "routes"))
