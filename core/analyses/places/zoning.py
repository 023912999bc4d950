"""The zones and regions of a run: the user's own, or hexagons and rings that suit the commuters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...base.arrays import UNKNOWN, Array
from ...base.hexagons import SIZES, Hexagons
from ...base.job import Job
from ...ingest.layers import Features, require_overlap, zones_from
from ...model.dataset import Dataset
from ...model.figures import MOST_NOISE
from ...model.settings import Settings
from ...model.stops import Stops
from ...model.table import Table
from ...model.zones import Zones, hexagon_names
from ...riders.commuters import Commuters
from .census import CensusFields, Fifths, fifths_by, measures_in
from .classes import classify_zones, profiles_in
from .profiles import VARIABLES, ZoneData, profile_zones
from .rings import ring_radii, ring_zones


@dataclass(frozen=True)
class PlaceInputs:
    """The user's zones, regions and data for zone profiles. `centre` is the rings' longitude and latitude."""

    zones: Features | None = None
    zone_id_field: str = ""
    regions: Features | None = None
    region_id_field: str = ""
    centre: tuple[float, float] | None = None
    data: ZoneData = field(default_factory=ZoneData)
    census: Sequence[CensusFields] = ()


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
            # A hexagon that might be hidden from the public result must not influence the classes either.
            unsettled = ~np.broadcast_to(zones.settled, len(zones))
            profiles.rows.loc[unsettled, profiles.rows.columns.isin(VARIABLES)] = np.nan
            if profiles.rows.columns.isin(VARIABLES).sum() >= 2:
                profiles = classify_zones(profiles, settings, job)
        elif layer and {"zone_class", "class_name"} <= set(layer.fields.columns):
            profiles = profiles_in(layer, zones, {})
        return cls(zones, profiles)


@dataclass(frozen=True)
class Places:
    """The user's zones and regions, projected to the city's plane, and the radii of any distance rings."""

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
        # A wrong census field is refused now, before the long work.
        measures_in(inputs.census, stops, job)
        return cls(inputs, stops.plane.crs, radii, regions, Zoning.of(zones, inputs, settings, job) if zones else None)

    def zoning_for(self, commuters: Commuters, dataset: Dataset, job: Job) -> Zoning:
        """Return the user's zones, or else hexagons of a size that suits the number of commuters."""
        if self.own_zoning:
            return self.own_zoning
        min_cards = dataset.settings.min_cards
        hexagons = hexagon_zones(dataset.stops, commuters["home_stop"], commuters["work_stop"], min_cards)
        return Zoning.of(hexagons, self.inputs, dataset.settings, job)

    def fifths_for(self, commuters: Commuters, stops: Stops, job: Job) -> dict[str, Fifths]:
        measures = measures_in(self.inputs.census, stops, job)
        return {field: fifths_by(measure, commuters["home_stop"]) for field, measure in measures.items()}

    def regions_for(self, commuters: Commuters, stops: Stops) -> Zones | None:
        """Return the user's regions, or else distance rings, or None if neither was given."""
        return self.regions or (
            ring_zones(self.radii, self.inputs.centre, stops, commuters["work_stop"]) if self.radii else None
        )


HOMES_SHOWN = 0.9
# The journey matrix has at most so many hexagons, and about this many journeys for each pair of them, or more.
MOST_HEXAGONS, FEWEST_HEXAGONS, JOURNEYS_A_PAIR = 600, 60, 0.3
NARROWEST_METRES = 1000


def hexagon_zones(
    stops: Stops, home_stop: Array, work_stop: Array, min_cards: int, share: float = HOMES_SHOWN
) -> Zones:
    """Return hexagons as zones, of the smallest size at which that `share` of homes lie in one with `min_cards` or more.

    If no size reaches that, the one that comes closest is used.
    """
    ends, most = [stop[stop != UNKNOWN] for stop in (home_stop, work_stop)], -1
    for metres in SIZES:
        tried = Hexagons.covering(stops.xy, metres)
        homes = np.bincount(tried.of_point[ends[0]])
        if (shown := homes[homes >= min_cards].sum()) > most:
            most, hexagons = shown, tried
        if shown >= share * len(ends[0]):
            break

    ids, public = _hexagon_ids(hexagons, stops)
    commuters = np.max([np.bincount(hexagons.of_point[own], minlength=len(ids)) for own in ends], axis=0)
    kept = np.flatnonzero(public | (commuters > 0))
    kept = kept[np.argsort(ids[kept])]
    settled = public | (commuters >= min_cards + MOST_NOISE * (min_cards > 1))
    if not settled.any():
        centre = Hexagons.covering(stops.plane.xy(np.array([stops.plane.lon]), np.array([stops.plane.lat])), SIZES[-1])
        ids, names = np.array(["H1"], object), np.array(["Centre"], object)
        return Zones(str(centre), ids, names, centre.polygons(), stops.plane)
    names, shapes = hexagon_names(hexagons, stops)[kept], hexagons.polygons()[kept]
    return Zones(str(hexagons), ids[kept], names, shapes, stops.plane, public=public[kept], settled=settled[kept])


def journey_zones(zones: Zones, dataset: Dataset) -> Zones:
    """Return the user's zones, or else hexagons round all the stops, large enough for their pairs to have journeys."""
    if len(zones.of_feature):
        return zones
    stops = dataset.stops
    most = np.clip(np.sqrt(dataset.verdicts["working_day_journeys"] / JOURNEYS_A_PAIR), FEWEST_HEXAGONS, MOST_HEXAGONS)
    if dataset.has_commuters and len(zones) <= most and not stops.is_cell.any():
        return zones
    for metres in (size for size in SIZES if size >= NARROWEST_METRES):
        if len((hexagons := Hexagons.covering(stops.xy, metres)).centres) <= most:
            break
    ids, public = _hexagon_ids(hexagons, stops)
    order = np.argsort(ids)
    names, shapes = hexagon_names(hexagons, stops)[order], hexagons.polygons()[order]
    return Zones(str(hexagons), ids[order], names, shapes, stops.plane, public=public[order], settled=public[order])


def _hexagon_ids(hexagons: Hexagons, stops: Stops) -> tuple[Array, Array]:
    """Return each hexagon's id, and whether it is public because it has a stop of the network."""
    public = np.bincount(hexagons.of_point[stops.is_placed & ~stops.is_cell], minlength=len(hexagons.centres)) > 0
    # Only public hexagons are numbered. Gaps in a numbering of all would reveal how many are hidden.
    ids = np.array([f"H{east:.0f}/{north:.0f}" for east, north in hexagons.centres], object)
    ids[public] = [f"H{number:0{len(str(public.sum()))}}" for number in range(1, public.sum() + 1)]
    return ids, public
