"""Each zone's housing price, population density and station density (the paper's section 3.3)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...base.arrays import UNKNOWN, Array
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...ingest.layers import Features
from ...ingest.text.delimited import find_column
from ...model.table import Heading, Table, headings
from ...model.zones import Zones

PRICE_NAMES = ("price", "price_m2", "unit_price", "precio", "单价")
POPULATION_NAMES = ("population", "pop", "poblacion", "人口")
VARIABLES = ("price", "population_km2", "stations_km2")
PROFILE_HEADINGS = {
    "area_km2": Heading("Area", "km²"),
    **headings(zone_id="Zone", price="Mean housing price", zone_class="Class"),
    **headings(population_km2="People per km²", stations_km2="Stations per km²"),
}


@dataclass(frozen=True)
class ZoneData:
    """The layers and fields that give housing price, population and stations. `zones` is the zone layer itself."""

    zones: Features | None = None
    zone_price_field: str = ""
    zone_population_field: str = ""
    sales: Features | None = None
    sale_price_field: str = ""
    population: Features | None = None
    population_field: str = ""
    stations: Features | None = None
    population_is_density: bool = False

    def is_asked_for(self) -> bool:
        return any((self.zone_price_field, self.zone_population_field, self.sales, self.population, self.stations))


def profile_zones(zones: Zones, data: ZoneData, job: Job) -> Table:
    """Return a table of each zone's price, population density and station density, as far as `data` has them."""
    area = zones.square_km
    rows = pd.DataFrame({"zone_id": zones.ids, "zone_name": zones.names, "area_km2": area.round(6)})
    if data.sales:
        price = data.sales.amounts(data.sale_price_field, "SALE_PRICE_FIELD", PRICE_NAMES)
        zone = _zone_of_points(zones, data.sales, data.sales.points(zones.plane))
        usable = (zone != UNKNOWN) & (price > 0) & np.isfinite(price)
        rows["sales"] = np.bincount(zone[usable], minlength=len(zones))
        rows["price"] = _mean(zone[usable], price[usable], np.ones(usable.sum()), len(zones))
        if unused := int((~usable).sum()):
            job.note(
                "Sales in {source} outside the zones or without a price: {unused:,} of {count:,}.",
                source=data.sales.source,
                unused=unused,
                count=len(price),
            )
    elif data.zones and (data.zone_price_field or find_column(data.zones.fields.columns, PRICE_NAMES)):
        price = data.zones.amounts(data.zone_price_field, "ZONE_PRICE_FIELD", PRICE_NAMES)
        usable = (zones.of_feature != UNKNOWN) & (price > 0)
        sizes = shapely.area(data.zones.polygons(zones.plane))
        rows["price"] = _mean(zones.of_feature[usable], price[usable], sizes[usable], len(zones))
    if (people := _population(zones, data)) is not None:
        rows["population"], rows["population_km2"] = people.round(1), (people / area).round(2)
    if data.stations:
        # An interchange is often listed once for each of its lines.
        zone = _zone_of_points(zones, data.stations, np.unique(data.stations.points(zones.plane).round(1), axis=0))
        rows["stations"] = np.bincount(zone[zone != UNKNOWN], minlength=len(zones))
        rows["stations_km2"] = (rows["stations"] / area).round(5)
    if not rows.columns.isin(VARIABLES).any():
        raise InputError("Nothing was given to profile the zones by. Give house sales, a population or stations.")
    note = say("Price is the mean in the sales' own unit. Areas are on the ellipsoid.")
    return profile_table(zones, rows, note)


def profile_table(zones: Zones, rows: pd.DataFrame, note: str = "") -> Table:
    crs = zones.plane.crs
    return Table("zone_profiles", "Zone profiles", rows, note, zones.geometry, "MultiPolygon", crs, PROFILE_HEADINGS)


def _population(zones: Zones, data: ZoneData) -> Array | None:
    layer = data.population or data.zones
    name = data.population_field if data.population else data.zone_population_field
    parameter = "POPULATION_FIELD" if data.population else "ZONE_POPULATION_FIELD"
    if not layer or not (data.population or name or find_column(layer.fields.columns, POPULATION_NAMES)):
        return None
    shapes, people = layer.polygons(zones.plane), layer.amounts(name, parameter, POPULATION_NAMES)
    if data.population_is_density:
        people = people * zones.plane.square_km(shapes)
    # A negative number is a code for "no data".
    known = np.flatnonzero((people >= 0) & (shapely.area(shapes) > 0))
    if data.population:
        zone, feature = shapely.STRtree(shapes[known]).query(zones.geometry, "intersects")
        feature = known[feature]
        if not len(zone):
            raise InputError(f"{layer.source} overlaps no zone. Check that both are of one city, and their CRS.")
        # People are taken to be spread evenly within each of their own polygons.
        share = np.ones(len(zone))
        shapely.prepare(zones.geometry)
        cut = ~shapely.contains_properly(zones.geometry[zone], shapes[feature])
        overlap = shapely.intersection(zones.geometry[zone[cut]], shapes[feature[cut]])
        share[cut] = shapely.area(overlap) / shapely.area(shapes[feature[cut]])
    else:
        zone, feature, share = zones.of_feature[known], known, np.ones(len(known))
    covered = np.bincount(zone, share, len(zones)) > 0
    return np.where(covered, np.bincount(zone, people[feature] * share, len(zones)), np.nan)


def _zone_of_points(zones: Zones, layer: Features, xy: Array) -> Array:
    zone = zones.containing(xy)
    if (zone == UNKNOWN).all():
        raise InputError(
            f"No point of {layer.source} lies in a zone. Check that both are of one city, their CRS, and that latitude "
            "and longitude are not swapped."
        )
    return zone


def _mean(zone: Array, values: Array, weights: Array, zones: int) -> Array:
    total = np.bincount(zone, weights, zones)
    return (np.bincount(zone, values * weights, zones) / np.where(total > 0, total, np.nan)).round(2)
