import numpy as np
import pytest
from pyproj import Geod
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

from commuter_patterns.core.base import geodesy
from commuter_patterns.core.model.stopgroups import group_stops


def line(*metres):
    return np.column_stack([metres, np.zeros((len(metres), 2))])


def as_sets(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels)}


def cut_longest_edges(points, stops):
    gaps = cdist(points[stops], points[stops])
    if gaps.max() <= 800:
        return {frozenset(stops)}
    tree = minimum_spanning_tree(gaps).toarray()
    tree[tree == tree.max()] = 0
    side = connected_components(tree, directed=False)[1]
    return cut_longest_edges(points, stops[side == 0]) | cut_longest_edges(points, stops[side == 1])


@pytest.mark.parametrize("seed", range(5))
def test_equal_to_dbscan_and_then_cutting(seed):
    points = np.random.default_rng(seed).uniform(0, [4000, 4000, 0], (150, 3))
    clusters = as_sets(DBSCAN(eps=300, min_samples=1).fit_predict(points))
    expected = set().union(*(cut_longest_edges(points, np.array(sorted(cluster))) for cluster in clusters))
    assert len(expected) > len(clusters)
    assert as_sets(group_stops(points, 300, 800)) == expected


def test_the_limit_is_included_and_the_central_stop_names_the_group():
    assert list(group_stops(line(0, 300, 600, 901), 300, 800)) == [1, 1, 1, 3]


def test_evenly_spaced_stops_form_even_groups():
    assert set(np.unique(group_stops(line(*range(0, 6400, 200)), 300, 800), return_counts=True)[1]) == {4}


def test_distance_is_the_ellipsoids_even_across_the_date_line():
    lon, lat = np.array([179.9, -179.7]), np.array([-16.8, -16.5])
    assert geodesy.metres_between(*geodesy.positions(lon, lat)) == pytest.approx(
        Geod(ellps="WGS84").line_length(lon, lat), abs=0.5
    )
