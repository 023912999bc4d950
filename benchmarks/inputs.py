"""A sample city's inputs, and others that are made to fit it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..core.base.arrays import Array
from ..core.model.settings import SAMPLE_HOLIDAY, SAMPLE_INPUTS


def city_inputs(city: Path) -> dict[str, Any]:
    return {name: city / file for name, file in SAMPLE_INPUTS.items()} | {"HOLIDAYS": SAMPLE_HOLIDAY}


def zones_in(city: Path) -> int:
    return len(json.loads((city / "zones.geojson").read_text(encoding="utf-8"))["features"])


def scattered(city: Path, count: int) -> Array:
    stops = pd.read_csv(city / "stops.csv")[["stop_lon", "stop_lat"]]
    return np.random.default_rng(0).uniform(stops.min(), stops.max(), (count, 2))


def write_zones(path: Path, city: Path, count: int) -> Path:
    """Write so many zones over the city, each with about 200 points."""
    points = shapely.multipoints(scattered(city, count))
    west, south, east, north = shapely.multipoints(scattered(city, 10_000)).bounds
    cells = shapely.clip_by_rect(shapely.get_parts(shapely.voronoi_polygons(points)), west, south, east, north)
    features = [
        {"type": "Feature", "properties": {"population": 900}, "geometry": json.loads(shape)}
        for shape in shapely.to_geojson(shapely.segmentize(cells, shapely.length(cells).mean() / 200))
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path
