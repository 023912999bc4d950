"""One partition, as analyses see it. Each view of it is worked out once, and only if some analysis asks for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ..base.arrays import UNKNOWN, Array, constant, look_up
from ..base.partitions import Columns, Parts, take
from ..base.shelf import Shelf
from ..model.calendar import service_day
from ..model.dataset import Dataset
from ..model.figures import WEIGHT_PARTS, card_keys
from ..model.legcache import rows_of
from ..model.legs import Cards, Journeys, Legs
from ..network.placing import Placer, Requests, Stretches
from ..riders.commutes import true_ends
from ..riders.exits import is_doubtful
from ..riders.expansion import Expansion
from ..riders.journeys import chain_journeys, continues_journey
from ..riders.waytowork import ways_to_work
from ..riders.workdays import Workdays, working_journeys

# Placing legs takes many temporary arrays. Those of a block stay in the cache, and in memory that was used before.
BLOCK_LEGS = 400_000


class Placed(NamedTuple):
    """Some `rows` of a partition's legs, without their doubtful exits, and the stretches of those that could be placed."""

    rows: Array
    legs: Legs
    requests: Requests
    stretches: Stretches


@dataclass(frozen=True)
class Part:
    """One partition's cards, legs and journeys.

    `cards` has a row for each card with a journey on a working day. `legs.card` numbers the cards differently, so use
    `of_legs_cards` to match the two.
    """

    index: int
    cards: Columns
    all_legs: Parts[tuple[Cards, Legs]] | None
    dataset: Dataset
    placer: Placer | None = None
    expansion: Expansion | None = None
    shelf: Shelf | None = None

    @cached_property
    def keys(self) -> Array:
        """The key of each row of `cards`: a hash of the card id, from which the disclosure gate draws its noise."""
        return card_keys(self.cards["card_id"])

    @cached_property
    def commuters(self) -> Columns:
        """The commuters' rows of `cards`, with their `card_key`."""
        return take(self.cards | {"card_key": self.keys}, np.flatnonzero(self.cards["commuter"] == 1))

    @property
    def legs(self) -> Legs:
        return self._legs_and_rows[0]

    def of_legs_cards(self, column: Array, unknown: int) -> Array:
        """Rearrange a column of `cards` so that `legs.card` can index it. Cards without a row get `unknown`."""
        return look_up(column, self._legs_and_rows[1], unknown)

    @cached_property
    def continues(self) -> Array:
        """True for each leg that follows a transfer."""
        return continues_journey(self.legs, self.dataset)

    @cached_property
    def working(self) -> Array:
        """True for each leg of a working day."""
        return self.dataset.calendar.index(service_day(self.legs.board_time, self.dataset.settings)) >= 0

    @cached_property
    def weights(self) -> Array:
        """How many riders each leg stands for, in `WEIGHT_PARTS` of one."""
        if not self.expansion:
            return constant(np.int64(WEIGHT_PARTS), len(self.legs))
        return np.round(self.expansion.weights(self.legs, self.continues) * WEIGHT_PARTS).astype(np.int64)

    @cached_property
    def commuter_legs(self) -> Legs:
        """The commuters' legs, with `card` renumbered to give a row of `commuters`."""
        own = self.legs.take(self._commuter_rows)
        return replace(own, card=self._commuter_of[own.card])

    @cached_property
    def journeys(self) -> Journeys:
        """The commuters' journeys on all days. Other riders' journeys are left out."""
        return chain_journeys(self.commuter_legs, self.dataset, self.continues[self._commuter_rows])

    @cached_property
    def workdays(self) -> Workdays:
        return working_journeys(self.journeys, self.dataset)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """Where each of the workdays' journeys begins and ends: HOME, WORK, ELSEWHERE or UNKNOWN."""
        home, work, night_worker = (self.commuters[name] for name in ("home_stop", "work_stop", "night_worker"))
        leaves, reaches = true_ends(self.journeys, self.workdays, home, work, night_worker, self.dataset)
        return leaves[self.workdays.rows], reaches[self.workdays.rows]

    @cached_property
    def ways_to_work(self) -> Columns:
        """Each commuter's places, segment and key, with their usual way to work. Changes behind gates count too."""
        named = [name for name in ("card_key", "home_stop", "work_stop", "segment") if name in self.commuters]
        return {name: self.commuters[name].astype(np.int32) for name in named} | self.kept("ways", self._measured_ways)

    def kept(self, title: str, work_out: Callable[[], Columns]) -> Columns:
        """Return columns that rest on neither zones nor segments, from the last run if it has left the same."""
        return self.shelf.columns(f"{title}-{self.index:04}", work_out) if self.shelf else work_out()

    def _measured_ways(self) -> Columns:
        vehicles, journeys, own = np.ones(len(self.legs), np.int32), self.journeys, self.commuters
        for rows, _, _, stretches in self.placed if self.placer else ():
            vehicles[rows] = np.maximum(np.bincount(stretches.leg[stretches.boards], minlength=len(rows)), 1)
        boarded = np.cumsum(self.of_commuter_legs(vehicles))[np.cumsum(journeys.legs, dtype=np.int64) - 1]
        vehicles = np.diff(boarded, prepend=0)[self.workdays.rows]
        measured = ways_to_work(self.workdays, *self.ends, vehicles, len(own["card_key"]), self.dataset)
        measured["metres"] = np.round(own["commute_km"].astype(float) * 1000)
        # Seconds and metres are whole numbers that a short type holds exactly.
        return {name: values.astype(np.float32) for name, values in measured.items()}

    @cached_property
    def placed(self) -> list[Placed]:
        """The legs of working days on the network, in blocks of whole cards. "placer" must be among the NEEDS."""
        rows = np.flatnonzero(self.working)
        card = self.legs.card.take(rows)
        return list(map(self._place, np.split(rows, np.searchsorted(card, card[BLOCK_LEGS::BLOCK_LEGS]))))

    def _place(self, rows: Array) -> Placed:
        placer, legs = cast(Placer, self.placer), self.legs.take(rows)
        legs.alight_stop[is_doubtful(legs, self.dataset)] = UNKNOWN
        requests = placer.requests(legs)
        return Placed(rows, legs, requests, placer.place(requests))

    def of_commuter_legs(self, column: Array) -> Array:
        """Keep the rows of a column of `legs` that are among `commuter_legs`."""
        return column[self._commuter_rows]

    @cached_property
    def _legs_and_rows(self) -> tuple[Legs, Array]:
        if self.all_legs is None:
            raise ValueError('An analysis that reads legs must have "legs" among its NEEDS.')
        cards, legs = self.all_legs.read(self.index)
        return legs, rows_of(cards, self.cards)

    @cached_property
    def _commuter_of(self) -> Array:
        commutes = self.cards["commuter"] == 1
        return self.of_legs_cards(np.where(commutes, np.cumsum(commutes) - 1, UNKNOWN).astype(np.int32), UNKNOWN)

    @cached_property
    def _commuter_rows(self) -> Array:
        return np.flatnonzero((self._commuter_of != UNKNOWN).take(self.legs.card))
