"""Tie the records' stops to the network's: by id where they share one, and otherwise by distance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ..base import geodesy
from ..base.arrays import (
    UNKNOWN,
    Array,
    Rows,
    begins_run,
    ends_run,
    expand,
    following,
    pair_key,
    previous,
    stable_order,
)
from ..ingest.stops.stoptable import STATION_METRES
from ..model.network import Network
from ..model.stops import Stops

# Stops are worked through in blocks, since a grid of cells over a city centre has a great many calls within a walk.
BLOCK_STOPS = 4000
SAME_CITY_METRES, AT_A_STOP_METRES = 2000, 150


@dataclass(frozen=True)
class Near(Rows):
    """Pairs of one of the records' stops and something of the network, with the metres between. 0 means the same stop."""

    stop: Array
    target: Array
    metres: Array


def stations_near(network: Network, stops: Stops, reach: float) -> Near:
    """Pair each stop with the stations within reach that have any call. The pairs are sorted by stop."""
    placed, stations = np.flatnonzero(stops.is_placed), np.unique(network.station_of_call)
    trees = cKDTree(stops.points[placed]), cKDTree(network.points[stations])
    pairs = trees[0].sparse_distance_matrix(trees[1], reach, output_type="ndarray")
    namesake = pd.Index(stops.stop_id, dtype=object).get_indexer(pd.Index(network.platforms.stop_id, dtype=object))
    same = geodesy.metres_between(stops.points[namesake], network.points) <= STATION_METRES
    same &= np.isin(network.platforms.station, stations)
    # A stop that the network knows by its id is no other stop, even one at the same position.
    metres = np.where(np.isin(placed[pairs["i"]], namesake[same]), np.maximum(pairs["v"], 1), np.floor(pairs["v"]))
    near = Near(
        np.append(namesake[same], placed[pairs["i"]]),
        np.append(network.platforms.station[same], stations[pairs["j"]]),
        np.append(np.zeros(same.sum()), metres),
    )
    near = near.take(stable_order(pair_key(near.stop, near.target)))
    return near.take(begins_run(near.stop, near.target))


def calls_near(network: Network, stations: Near, allowed: Array) -> Near:
    """Pair each stop with the `allowed` calls at which a pattern comes closest to it, once for each time that it passes."""
    calls = np.flatnonzero(allowed)
    by_station = stable_order(network.station_of_call[calls])
    counts = np.bincount(network.station_of_call[calls], minlength=len(network.platforms))
    starts = np.cumsum(counts) - counts

    def of_block(block: Near) -> Near:
        repeats = counts[block.target]
        position = by_station[expand(starts[block.target], repeats)]
        near = Near(np.repeat(block.stop, repeats), position, np.repeat(block.metres, repeats))
        near = near.take(stable_order(pair_key(near.stop, position)))
        begins = begins_run(near.stop, network.pattern_of_call[calls[near.target]], near.target - np.arange(len(near)))
        is_closest = begins | (near.metres < previous(near.metres))
        is_closest &= ends_run(begins) | (near.metres <= following(near.metres))
        near = near.take(is_closest | (near.metres == 0))
        return Near(near.stop.astype(np.int32), calls[near.target].astype(np.int32), near.metres.astype(np.float32))

    edges = np.searchsorted(stations.stop, np.arange(BLOCK_STOPS, stations.stop.max(initial=0) + 1, BLOCK_STOPS))
    return Near.joined([of_block(stations.take(rows)) for rows in np.split(np.arange(len(stations)), edges)])


def nearest_of(owner: Array, other: Array, metres: Array, owners: int) -> Array:
    """Return, for each owner, the nearest `other` among some pairs, or -1 if it is in none."""
    order = np.lexsort([other, metres, owner])
    first = order[begins_run(owner[order])]
    nearest = np.full(owners, UNKNOWN, np.int32)
    nearest[owner[first]] = other[first]
    return nearest
