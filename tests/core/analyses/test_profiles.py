import numpy as np
import pandas as pd
import pytest
import shapely

from commuter_patterns.core.analyses.places.classes import classify_zones
from commuter_patterns.core.analyses.places.profiles import ZoneData, profile_zones
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.layers import Features, zones_from
from commuter_patterns.core.model.settings import Settings
from commuter_patterns.core.model.table import Table


def layer(geometry, **fields):
    return Features("layer", pd.DataFrame(fields, dtype=object, index=range(len(geometry))), np.array(geometry, object))


ZONES = layer([shapely.box(30, 1, 30.01, 1.01), shapely.box(30.01, 1, 30.03, 1.01)], id=["a", "b"], people=[500, 800])
AREA = 1.2307


def profiled(job, **data):
    return profile_zones(zones_from(ZONES, "", ZONES.plane(), job), ZoneData(ZONES, **data), job).rows


def test_prices_and_stations_from_points(job):
    sales = layer(
        shapely.points([30.001, 30.002, 30.003, 30.004, 31], 1.005), price=["1,000.50", "2,999.50", "0", "", "9"]
    )
    rows = profiled(job, sales=sales, stations=layer(shapely.points([30.02, 30.02, 30.025], 1.005)))
    assert rows.price.to_numpy() == pytest.approx([2000, np.nan], nan_ok=True)
    assert rows.stations_km2.to_numpy() == pytest.approx([0, 2 / (2 * AREA)], rel=1e-3)


def test_population_from_a_field_or_shared_out_by_area(job):
    assert list(profiled(job, zone_population_field="people").population) == [500, 800]
    assert list(profiled(job, zone_population_field="people", population_is_density=True).population_km2) == [500, 800]
    tract = layer([shapely.box(30, 1, 30.04, 1.01)], population=[4000])
    assert profiled(job, population=tract).population.to_numpy() == pytest.approx([1000, 2000], rel=1e-3)


def test_a_comma_that_may_part_thousands_or_decimals_is_a_message(job):
    with pytest.raises(InputError, match="thousands or decimals"):
        profiled(job, sales=layer(shapely.points([30.001], 1.005), price=["27,982"]))


def classified(job, classes, **columns):
    return classify_zones(Table("zone_profiles", "", pd.DataFrame(columns)), Settings(zone_classes=classes), job).rows


def test_classes_are_named_by_their_levels(job):
    rows = classified(
        job,
        2,
        price=[10, 11, 50, 52, 30, np.nan],
        population_km2=[9000, 9100, 2000, 2100, 20, 900],
        stations_km2=[0, 0, 2, 2, 0, 0],
    )
    assert list(rows.zone_class.fillna(0)) == [1, 1, 2, 2, 0, 0]
    names = [
        "low price, high density, no subway",
        "high price, low density, much subway",
        "Low population density",
        "No price",
    ]
    assert list(rows.class_name.unique()) == names


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"price": [1, 2, 3]}, "need two"), ({"price": [1, 2, 3], "stations_km2": [1, 2, 3]}, "too few for 7")],
)
def test_too_little_to_classify(job, columns, message):
    with pytest.raises(InputError, match=message):
        classified(job, 7, **columns)
