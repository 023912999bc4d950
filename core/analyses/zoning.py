"""Every public count of commuters by place, released from the coarsest to the finest.

Each is protected against all that came before it, so the order here is part of the privacy rule.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..base.arrays import UNKNOWN, Array
from ..base.hexagons import SIZES, Hexagons
from ..base.job import Job
from ..ingest.layers import Features, require_overlap, zones_from
from ..model.dataset import Dataset
from ..model.settings import Settings
from ..model.stops import Stops
from ..model.table import Table
from ..model.zones import Zones, hexagon_names, zones_of_stops
from ..riders.commuters import Commuters
from . import zone_classes
from .flows import busiest_routes
from .homes_and_workplaces import HomesAndJobs, count_homes_and_jobs, zone_layer
from .matrix import home_work_matrix, zone_segments
from .regions import region_layer, ring_radii, ring_zones
from .segment_profiles import segment_counts
from .withholding import Counts, everyone
from .zone_profiles import VARIABLES, ZoneData, profile_zones


@dataclass(frozen=True)
class PlaceInputs:
    """The user's layers. `centre` is the longitude and latitude that distance rings go round."""

    zones: Features | None = None
    zone_id_field: str = ""
    regions: Features | None = None
    region_id_field: str = ""
    centre: tuple[float, float] | None = None
    data: ZoneData = field(default_factory=ZoneData)


@dataclass(frozen=True)
class Zoning:
    """Zones, with their profiles and classes where the inputs give any."""

    zones: Zones
    profiles: Table | None

    @classmethod
    def of(cls, zones: Zones, inputs: PlaceInputs, settings: Settings, job: Job) -> Zoning:
        layer, profiles = inputs.zones, None
        if inputs.data.is_asked_for():
            profiles = profile_zones(zones, inputs.data, job)
            if profiles.rows.columns.isin(VARIABLES).sum() >= 2:
                profiles = zone_classes.classify_zones(profiles, settings, job)
        elif layer and {"zone_class", "class_name"} <= set(layer.fields.columns):
            profiles = zone_classes.profiles_in(layer, zones, {})
        return cls(zones, profiles)


@dataclass(frozen=True)
class Places:
    """The user's layers on the city's plane."""

    inputs: PlaceInputs
    crs: str
    radii: list[float]
    regions: Zones | None
    own_zoning: Zoning | None

    @classmethod
    def of(cls, inputs: PlaceInputs, stops: Stops, settings: Settings, job: Job) -> Places:
        def placed(layer: Features | None, id_field: str, parameter: str) -> Zones | None:
            zones = zones_from(layer, id_field, stops.plane, job, parameter) if layer else None
            if zones:
                require_overlap(zones, stops)
            return zones

        regions, radii = placed(inputs.regions, inputs.region_id_field, "REGION_ID_FIELD"), ring_radii(settings.ring_km)
        zones = placed(inputs.zones, inputs.zone_id_field, "ZONE_ID_FIELD")
        return cls(inputs, stops.plane.crs, radii, regions, Zoning.of(zones, inputs, settings, job) if zones else None)

    def zoning_for(self, commuters: Commuters, dataset: Dataset, job: Job) -> Zoning:
        """The user's zones, or else hexagons to suit the commuters."""
        if self.own_zoning:
            return self.own_zoning
        hexagons = hexagon_zones(
            dataset.stops, commuters["home_stop"], commuters["work_stop"], dataset.settings.min_cards
        )
        return Zoning.of(hexagons, self.inputs, dataset.settings, job)


@dataclass
class Mapped:
    """`released` holds every division of the commuters that has been published so far."""

    tables: dict[str, Table] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    released: list[Counts] = field(default_factory=list)
    counted: dict[str, HomesAndJobs] = field(default_factory=dict)

    def add(self, table: Table, released: list[Counts] | None = None) -> None:
        self.tables[table.name] = table
        self.released += released or []


def map_commuters(commuters: Commuters, dataset: Dataset, places: Places, zoning: Zoning, job: Job) -> Mapped:
    stops, settings, mapped = dataset.stops, dataset.settings, Mapped()
    zones, profiles = zoning.zones, zoning.profiles
    regions = places.regions or (
        ring_zones(places.radii, places.inputs.centre, stops, commuters["work_stop"]) if places.radii else None
    )
    total = everyone(len(commuters), settings.min_cards)
    sizes = segment_counts(commuters, dataset) if dataset.facts.get("segments") else None
    coarse_homes, coarse_jobs, by_class = [], [], []

    if regions:
        counted = mapped.counted["regions"] = count_homes_and_jobs(commuters, regions, stops, total, job)
        coarse_homes, coarse_jobs = [counted.homes, counted.local], [counted.jobs]
        mapped.add(region_layer(counted, len(commuters)), [counted.homes, counted.jobs, counted.local])
    if profiles:
        mapped.add(profiles)
    if profiles and "zone_class" in profiles.rows:
        class_of = zone_classes.class_of_zones(profiles)
        home_class, count = class_of[zones_of_stops(zones, stops)[commuters["home_stop"]]], class_of.max() + 1
        homes = total.divide(home_class, count, coarse_homes, zeros=True)
        coarse_homes.append(homes)
        mapped.add(zone_classes.class_summary(profiles), [homes])
        if sizes:
            by_class = [homes.divide(sizes.cell_of * count + home_class, len(sizes.cards) * count, [sizes], zeros=True)]
            mapped.add(
                zone_classes.segments_by_class(profiles, homes, by_class[0], sizes, dataset.facts["segment_names"]),
                by_class,
            )

    counted = mapped.counted["zones"] = count_homes_and_jobs(
        commuters, zones, stops, total, job, (coarse_homes, coarse_jobs)
    )
    mapped.add(zone_layer(counted, commuters), [counted.homes, counted.jobs, counted.local])
    if sizes:
        mapped.add(*zone_segments(counted, sizes, by_class))
    job.check()
    routes = busiest_routes(commuters, dataset, total, [*mapped.released, *([sizes] if sizes else [])])
    mapped.add(routes.layer, routes.counts)
    job.check()
    mapped.add(*home_work_matrix(counted, sizes, mapped.released))
    mapped.facts = {"zones": counted.facts(), "routes": routes.facts}
    for name in ("commute_km", "commute_minutes"):
        [mean] = total.mean(commuters[name])
        mapped.facts[f"mean_{name}"] = None if math.isnan(mean) else round(float(mean), 2)
        mapped.facts[f"share_with_{name}"] = round(
            float(np.isfinite(commuters[name]).sum() / max(len(commuters), 1)), 2
        )
    return mapped


HOMES_SHOWN = 0.9


def hexagon_zones(stops: Stops, home_stop: Array, work_stop: Array, min_cards: int) -> Zones:
    """The smallest hexagons at which nine in ten homes can be shown, or else those that show the most."""
    located = home_stop[home_stop != UNKNOWN]
    most = -1
    for metres in SIZES:
        tried = Hexagons.covering(stops.xy, metres)
        homes = everyone(len(located), min_cards).divide(tried.of_point[located])
        if (shown := homes.cards[homes.shown].sum()) > most:
            most, hexagons = shown, tried
        if shown >= HOMES_SHOWN * len(located):
            break
    # A cell of the grid exists only because somebody rode there, so alone it must not put a hexagon on the map.
    count = len(hexagons.centres)
    kept = np.bincount(hexagons.of_point[stops.is_placed & ~stops.is_cell], minlength=count) > 0
    for ends in (located, work_stop[work_stop != UNKNOWN]):
        kept |= np.bincount(hexagons.of_point[ends], minlength=count) >= min_cards
    if not kept.any():
        hexagons, kept = (
            Hexagons.covering(stops.plane.xy(np.array([stops.plane.lon]), np.array([stops.plane.lat])), SIZES[-1]),
            np.array([True]),
        )
        names = np.array(["Centre"], object)
    else:
        names = hexagon_names(hexagons, stops)
    ids = np.array([f"H{number:0{len(str(kept.sum()))}}" for number in range(1, kept.sum() + 1)], object)
    return Zones(str(hexagons), ids, names[kept], hexagons.polygons()[kept], stops.plane)
