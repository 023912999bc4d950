"""Where the made-up city's people live and work, and the layers that describe it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import Array
from .grid import BLOCK_METRES, PLANE, Grid, bend
from .town import LandUse

RESIDENTS_PER_JUNCTION = 1800
# A year's income is the price of this many square metres.
INCOME_FOR_PRICE = 8
REGIONS = ("Centre", "Inner ring", "Middle ring", "Outer ring")


def build_land_use(grid: Grid, rng: np.random.Generator) -> tuple[LandUse, Array]:
    """Return the use of each junction, and its price per square metre."""

    def centres(count: int, ring: tuple[float, float], width: float) -> Array:
        angle = rng.uniform(0, 2 * np.pi) + np.arange(count) * 2 * np.pi / count + rng.normal(0, 0.3, count)
        reach = rng.uniform(*ring, count) * grid.radius
        gaps = np.hypot(grid.column[:, None] - reach * np.cos(angle), grid.row[:, None] - reach * np.sin(angle))
        return np.exp(-0.5 * (gaps / (width * grid.radius)) ** 2) @ rng.uniform(0.6, 1.3, count)

    def shares(weights: Array) -> Array:
        weights = weights * rng.lognormal(0, 0.35, len(weights)) * np.where(grid.has_station, 2.5, 1)
        return weights / weights.sum()

    out = grid.from_centre
    homes = 0.08 + 0.7 * np.exp(-0.5 * ((out - 0.45) / 0.22) ** 2) + 3.5 * centres(5, (0.62, 0.85), 0.09)
    jobs = 0.06 + 14 * np.exp(-0.5 * (out / 0.11) ** 2) + np.exp(-out / 0.25) + 5 * centres(3, (0.35, 0.55), 0.06)
    price = 2200 + 6500 * np.exp(-out / 0.45) + 1800 * centres(2, (0.3, 0.6), 0.15)
    return LandUse(shares(homes), shares(jobs), shares(np.sqrt(jobs) + 0.3 * homes)), price


def write_zones(path: Path, grid: Grid, land: LandUse, prices: Array, rng: np.random.Generator) -> None:
    """Traffic zones of a few junctions each, smaller toward the centre, with their population and income."""
    count = min(len(grid.row) // 4, 2000)
    chance = 1 / (0.35 + grid.from_centre)
    seeds = grid.xy[np.sort(rng.choice(len(chance), count, replace=False, p=chance / chance.sum()))]
    seeds = seeds + rng.normal(0, 0.2 * BLOCK_METRES, seeds.shape)
    outline = _ring(grid, 1 + 0.9 / grid.radius)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=outline))
    zones = shapely.intersection(cells, outline)
    zones = zones[np.lexsort(shapely.get_coordinates(shapely.centroid(zones)).T)]
    # People live round a junction and not on it, so each is spread over a few points.
    scatter = rng.normal(0, 0.35 * BLOCK_METRES, (16 * len(chance), 2))
    points = shapely.points(np.repeat(grid.xy, 16, axis=0) + scatter)
    point, zone = shapely.STRtree(zones).query(points, "within")
    residents = land.homes[point // 16] / 16 * len(chance) * RESIDENTS_PER_JUNCTION
    population = np.bincount(zone, residents, len(zones)).round()
    ids = [f"Z{number + 1:03}" for number in range(len(zones))]
    income = (
        INCOME_FOR_PRICE * np.bincount(zone, residents * prices[point // 16], len(zones)) / np.maximum(population, 1)
    )
    fields = {"zone_id": ids, "population": population.astype(int), "income": income.round(-2).astype(int)}
    _write_geojson(path, zones, pd.DataFrame(fields))


def write_regions(path: Path, grid: Grid) -> None:
    discs = [_ring(grid, reach) for reach in (0.24, 0.48, 0.74, 1 + 0.9 / grid.radius)]
    rings = np.array([discs[0], *shapely.difference(discs[1:], discs[:-1])])
    _write_geojson(path, rings, pd.DataFrame({"name": REGIONS}))


def write_sales(path: Path, grid: Grid, land: LandUse, prices: Array, cards: int, rng: np.random.Generator) -> None:
    count = int(np.clip(cards / 10, 2000, 500_000))
    junction = rng.choice(len(land.homes), count, p=(land.homes + land.homes.mean()) / 2)
    lon, lat = PLANE.lon_lat(grid.xy[junction] + rng.normal(0, 0.4 * BLOCK_METRES, (count, 2))).T.round(6)
    price = (prices[junction] * rng.lognormal(0, 0.18, count)).round().astype(int)
    pd.DataFrame({"longitude": lon, "latitude": lat, "price": price}).to_csv(path, index=False)


def _ring(grid: Grid, reach: float) -> Any:
    angle, blocks = np.linspace(0, 2 * np.pi, 120, endpoint=False), reach * grid.radius
    return shapely.Polygon(bend(blocks * np.cos(angle), blocks * np.sin(angle), grid.radius))


def _write_geojson(path: Path, shapes: Array, properties: pd.DataFrame) -> None:
    geometries = shapely.to_geojson(shapely.transform(shapes, lambda xy: PLANE.lon_lat(xy).round(7)))
    features = [
        {"type": "Feature", "properties": values, "geometry": json.loads(geometry)}
        for values, geometry in zip(properties.to_dict("records"), geometries, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8")
