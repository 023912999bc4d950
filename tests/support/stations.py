"""Towns of a few stations, whose riders all keep a strict routine. That is the best case for anyone who would find them."""

import numpy as np
import pandas as pd
import shapely
from cities import analyse_without_qgis

from commuter_patterns.core.analyses.places.census import CensusFields
from commuter_patterns.core.analyses.places.zoning import PlaceInputs
from commuter_patterns.core.ingest.layers import Features

DAYS = pd.bdate_range("2025-03-03", periods=5)
# The hour at which each segment leaves home.
STARTS = np.array([7, 10])


def random_town(seed, count=6):
    """Even seeds give a rail line, and odd ones scattered stations."""
    rng = np.random.default_rng(seed)
    lon = 9 + np.cumsum(rng.uniform(0.02, 0.05, count))
    stops = pd.DataFrame({"stop_lon": lon, "stop_lat": 50 + seed % 2 * rng.uniform(0, 0.08, count)})
    size = rng.choice([60, 120, 300])
    home, work = (rng.choice(count, 4 * size, p=rng.dirichlet([0.9] * count)) for _ in range(2))
    riders = pd.DataFrame({"home": home, "work": work, "start": rng.choice(2, 4 * size, p=[0.6, 0.4]), "line": "1"})
    return stops, riders.query("home != work")[:size].reset_index(drop=True)


def minutes(home, work):
    return 4 + 3 * abs(home - work)


def analysed(folder, stops, riders, zone_of_stop=None, zone_fields=(), **options):
    """Each stop is a zone of its own, unless `zone_of_stop` joins some."""
    rides = riders.rename_axis("card").reset_index().merge(pd.DataFrame({"day": DAYS}), "cross")
    leaves = rides.day + pd.to_timedelta(STARTS[rides.start] * 3600 + 77 + rides.card % 11 * 37, "s")
    legs = [
        pd.DataFrame(
            {
                "card_id": "c" + rides.card.astype(str),
                "route": rides.line,
                "board_time": leaves + pd.Timedelta(hours=hours),
                "board_stop": "s" + rides[origin].astype(str),
                "alight_time": leaves + pd.to_timedelta(60 * hours + minutes(rides.home, rides.work), "min"),
                "alight_stop": "s" + rides[destination].astype(str),
            }
        )
        for hours, origin, destination in ((0, "home", "work"), (9, "work", "home"))
    ]
    folder.mkdir(exist_ok=True)
    pd.concat(legs).to_csv(folder / "records.csv", index=False)
    stops.assign(stop_id="s" + stops.index.astype(str)).to_csv(folder / "stops.csv", index=False)
    boxes = shapely.buffer(shapely.points(stops.stop_lon, stops.stop_lat), 0.005, cap_style="square")
    shapes = shapely.multipolygons(boxes, indices=np.arange(len(stops)) if zone_of_stop is None else zone_of_stop)
    zones = Features(
        "zones", pd.DataFrame({"id": [f"z{zone}" for zone in range(len(shapes))], **dict(zone_fields)}), shapes
    )
    census = [CensusFields(zones, ["income"], "EQUITY_FIELDS")] * ("income" in zones.fields)
    options = {"segments": 2, "sample_cards": 0, "ring_km": "", "places": PlaceInputs(zones, census=census)} | options
    return analyse_without_qgis([folder / "records.csv"], folder / "stops.csv", folder / "out", **options)
