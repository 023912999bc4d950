"""One more pass over the legs, now that each card has its verdict and segment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ..base.arrays import UNKNOWN, Array, look_up
from ..base.job import Job
from ..base.partitions import Columns, Parts, take
from ..model.dataset import Dataset
from ..model.legcache import rows_of
from ..model.legs import Cards, Journeys, Legs
from ..riders.commutes import true_ends
from ..riders.journeys import chain_journeys, continues_journey
from ..riders.workdays import Workdays, working_journeys


@dataclass(frozen=True)
class Part:
    """A partition's legs. `commuters` are its rows of the cards table, and `commuter_of` each card's among those, or -1."""

    index: int
    legs: Legs
    commuters: Columns
    commuter_of: Array
    is_undetermined: Array
    dataset: Dataset

    @cached_property
    def group_of_card(self) -> Array:
        """Its segment, 0 for other riders, and last the undetermined. Commuters who have no segments are one group."""
        segment = np.maximum(self.commuters.get("segment", np.ones(len(self.commuters["n_day"]), int)), 1)
        return np.where(self.is_undetermined, rider_groups(self.dataset) - 1, look_up(segment, self.commuter_of, 0))

    @cached_property
    def continues(self) -> Array:
        return continues_journey(self.legs, self.dataset)

    @cached_property
    def commuter_rows(self) -> Array:
        return np.flatnonzero((self.commuter_of != UNKNOWN).take(self.legs.card))

    @cached_property
    def commuter_legs(self) -> Legs:
        """With `card` as the commuter's row."""
        own = self.legs.take(self.commuter_rows)
        return replace(own, card=self.commuter_of[own.card])

    @cached_property
    def journeys(self) -> Journeys:
        return chain_journeys(self.commuter_legs, self.dataset, self.continues[self.commuter_rows])

    @cached_property
    def workdays(self) -> Workdays:
        return working_journeys(self.journeys, self.dataset)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """Whether each of the workdays' journeys leaves, and reaches, the home or the workplace."""
        home, work, night_worker = (self.commuters[name] for name in ("home_stop", "work_stop", "night_worker"))
        leaves, reaches = true_ends(self.journeys, self.workdays, home, work, night_worker, self.dataset)
        return leaves[self.workdays.rows], reaches[self.workdays.rows]


def rider_groups(dataset: Dataset) -> int:
    """Other riders, each segment, and the undetermined where there are any."""
    return int(1 + max(dataset.facts.get("segments", 0), 1) + bool(dataset.facts["undetermined_cards"]))


class Counter(Protocol):
    def add(self, part: Part) -> None: ...


def count_over(
    cards: Parts[Columns], legs: Parts[tuple[Cards, Legs]], dataset: Dataset, counters: Sequence[Counter], job: Job
) -> None:
    def visit(index: int) -> None:
        table, (own_cards, own_legs) = cards.read(index), legs.read(index)
        commutes = table["commuter"] == 1
        number = np.where(commutes, np.cumsum(commutes) - 1, UNKNOWN).astype(np.int32)
        row = rows_of(own_cards, table)
        commuters, is_undetermined = (
            take(table, np.flatnonzero(commutes)),
            look_up(table["commuter"] == UNKNOWN, row, False),
        )
        part = Part(index, own_legs, commuters, look_up(number, row), is_undetermined, dataset)
        for counter in counters:
            counter.add(part)

    job.map(visit, range(cards.count))
