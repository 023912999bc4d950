"""What the made-up riders need of the town that they live in, whether it is made up too or comes from a feed."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..base.arrays import Array
from ..base.partitions import Columns
from ..model.network import Network
from .vehicles import Vehicles


@dataclass(frozen=True)
class LandUse:
    """Each place's share of homes, of jobs and of other outings."""

    homes: Array
    jobs: Array
    outings: Array


class Town(Protocol):
    @property
    def network(self) -> Network: ...

    @property
    def vehicles(self) -> Vehicles: ...

    @property
    def land(self) -> LandUse: ...

    @property
    def platform_of_place(self) -> Array: ...

    def destinations(self, origin: Array, appeal: Array, reach: Array, rng: np.random.Generator) -> Array:
        """Choose a place for each origin. People like those with `appeal`, and near ones the more the less their `reach`."""

    def beside(self, place: Array, rng: np.random.Generator) -> Array:
        """Choose a neighbour of each place, or the place itself."""

    def ride(self, trips: Columns, way: Array, rng: np.random.Generator) -> tuple[Columns, Columns]:
        """Take some trips, each by one of four ways if the town has a choice. A trip that no vehicle serves is not made.

        Return the legs as a fare system records them, each with its `trip` and the timetable's trip that was `ridden`
        first, and the stretches that were really ridden,
        each with its `leg`, its `first` call and its `last`.
        """
