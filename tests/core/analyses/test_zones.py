import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod, Transformer

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.geodesy import Plane
from commuter_patterns.core.base.hexagons import Hexagons
from commuter_patterns.core.ingest.layers import Features, zones_from

PLANE = Plane(10, 60)


def zones(job, shapes, ids, plane=PLANE):
    return zones_from(
        Features("zones", pd.DataFrame({"id": ids}, dtype=object), np.array(shapes, object)), "", plane, job
    )


def test_area_is_the_ellipsoids(job):
    box = shapely.box(10, 60, 10.1, 60.1).segmentize(0.01)
    assert zones(job, [box], [1]).square_km == pytest.approx(
        abs(Geod(ellps="WGS84").geometry_area_perimeter(box)[0]) / 1e6
    )


def test_repeated_ids_merge_and_broken_polygons_are_repaired(job):
    bow_tie = shapely.Polygon([(10, 60), (10.1, 60.1), (10.1, 60), (10, 60.1)])
    found = zones(
        job, [bow_tie, shapely.box(10.2, 60, 10.3, 60.1), shapely.box(10.4, 60, 10.5, 60.1), None], [1.0, 2, 2, 3]
    )
    assert list(found.ids) == ["1", "2"]
    assert found.square_km[1] / found.square_km[0] == pytest.approx(4, rel=0.01)


def test_a_point_on_a_border_or_in_an_overlap_counts_once(job):
    boxes = [shapely.box(10, 60, 10.2, 60.2), shapely.box(10.05, 60.05, 10.1, 60.1), shapely.box(10.2, 60, 10.3, 60.2)]
    points = PLANE.xy(np.array([10.07, 10.2, 10.01, 11, np.nan]), np.array([60.07, 60, 60.01, 60, np.nan]))
    assert list(zones(job, boxes, ["a", "b", "c"]).containing(points)) == [1, 2, 0, -1, -1]


def test_a_zone_across_the_date_line(job):
    plane = Plane(179.99, -17)
    found = zones(job, [shapely.Polygon([(179.9, -17), (-179.9, -17), (-179.9, -16.9), (179.9, -16.9)])], ["a"], plane)
    assert found.square_km[0] == pytest.approx(235.7, rel=0.01)
    assert list(found.containing(plane.xy(np.array([-179.95]), np.array([-16.95])))) == [0]


def test_points_are_no_zones(job):
    with pytest.raises(InputError, match="holds no polygons"):
        zones(job, [shapely.Point(10, 60)], ["a"])


def test_each_point_lies_in_its_hexagon():
    xy = np.random.default_rng(0).uniform(-3000, 3000, (500, 2))
    hexagons = Hexagons.covering(xy, 500)
    assert shapely.intersects(hexagons.polygons()[hexagons.of_point], shapely.points(xy)).all()
    assert shapely.area(hexagons.polygons()) == pytest.approx(500**2 * 3**0.5 / 2, rel=1e-5)


@pytest.mark.parametrize("centre", [(116.4, 39.9), (-58.4, -34.6), (179.9, -16.8), (18.9, 69.6), (0.1, 0.0)])
def test_the_plane_is_projs_utm(centre):
    plane = Plane(*centre)
    lon, lat = (np.random.default_rng(0).uniform(-1.5, 1.5, (200, 2)) + centre).T
    lon = (lon + 180) % 360 - 180
    expected = np.column_stack(Transformer.from_crs("EPSG:4326", plane.crs, always_xy=True).transform(lon, lat))
    np.testing.assert_allclose(plane.xy(lon, lat), expected, rtol=0, atol=0.002)
    np.testing.assert_allclose(plane.lon_lat(expected), np.column_stack([lon, lat]), rtol=0, atol=2e-8)


def test_a_measurement_is_not_guessed_to_be_the_id(job):
    fields = pd.DataFrame({"centroid_x": [10.05, 10.25], "qh": ["North", "South"]}, dtype=object)
    boxes = np.array([shapely.box(10, 60, 10.1, 60.1), shapely.box(10.2, 60, 10.3, 60.1)], object)
    assert list(zones_from(Features("zones", fields, boxes), "", PLANE, job).names) == ["North", "South"]
