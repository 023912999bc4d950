"""Each card's distinct rides on working days, in the form that questions are answered from."""

from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import UNKNOWN, Array, Rows, begins_run, ends_run, narrow, pair_key, previous, stable_order
from ...model.dataset import Dataset
from ...model.legs import Legs
from ...model.names import UNKNOWN_NAME
from ...model.periods import Periods
from ...network.loads import LinkRuns
from ...network.placing import Placer, Stretches
from ..part import Part

# What `came_from` holds where a ride follows no other line.
BEGINS_JOURNEY, STAYS_ABOARD = -1, -2


@dataclass(frozen=True)
class Habits(Rows):
    """A row for each distinct ride of a card, made `times` times. They are sorted by card, line and link.

    `board` and `alight` are stop groups. The ride covers `links` links from `link` on, or none if it is not on the
    network. One whose links are not in a row has several rows, and only the first of them boards.
    """

    card: Array
    line: Array
    half_hour: Array
    board: Array
    alight: Array
    link: Array
    links: Array
    came_from: Array
    times: Array


class HabitFinder:
    """`lines` names the network's lines, then the records' others, and last the unknown line."""

    def __init__(self, dataset: Dataset, placer: Placer | None) -> None:
        self._dataset, self._placer, self._periods = dataset, placer, Periods.of(dataset.settings)
        routes = dataset.vocabulary("route")
        on_network = placer.network.lines.name if placer else routes[:0]
        line = placer.line_of_route.copy() if placer else np.full(len(routes), UNKNOWN, np.int32)
        self.lines = np.concatenate([on_network, routes[line == UNKNOWN], np.array([UNKNOWN_NAME], object)])
        line[line == UNKNOWN] = np.arange(len(on_network), len(self.lines) - 1)
        self._line_of_route = narrow(np.append(line, [len(self.lines) - 1]))
        self._first_link = np.searchsorted(placer.network.links.line if placer else [], np.arange(len(self.lines)))
        if placer:
            self._runs = LinkRuns(placer.network)
            self._place_of_call = narrow(dataset.stops.group_of(placer.stop_of_call))

    def find(self, part: Part) -> Habits:
        if part.placer:
            blocks = [self._rides(part.continues[rows], legs, stretches) for rows, legs, _, stretches in part.placed]
        else:
            blocks = [self._rides(part.continues[part.working], part.legs.take(part.working), None)]
        return Habits.joined(list(map(self._distinct, blocks)))

    def _rides(self, continues: Array, legs: Legs, stretches: Stretches | None) -> Habits:
        """Return a row for each ride, with a leg behind gates cut into the rides of its path."""
        group = narrow(np.append(self._dataset.stops.group, [UNKNOWN]))
        leg = np.arange(len(legs))
        if stretches is not None:
            rest = np.flatnonzero(np.bincount(stretches.leg, minlength=len(legs)) == 0)
            order = stable_order(leg := np.append(stretches.leg, rest))
            first, last, boards = (
                np.append(column, np.full(len(rest), fill, column.dtype)).take(order)
                for column, fill in ((stretches.first, UNKNOWN), (stretches.last, UNKNOWN), (stretches.boards, True))
            )
            leg = leg.take(order)
        card, line = legs.card.take(leg), self._line_of_route.take(legs.route.take(leg))
        board, alight = group.take(legs.board_stop.take(leg)), group.take(legs.alight_stop.take(leg))
        half_hour = self._periods.half_hour(legs.board_time).astype(np.int8).take(leg)
        follows, none = continues.take(leg) & ~begins_run(card), np.zeros(len(leg), np.int8)
        if stretches is None or not self._placer:
            came_from = np.where(follows, previous(line), np.int8(BEGINS_JOURNEY))
            return Habits(card, line, half_hour, board, alight, none, none, came_from, none)

        network, opens = self._placer.network, begins_run(leg)
        line_of_call = network.patterns.line[network.pattern_of_call].astype(line.dtype)
        line = np.where(first == UNKNOWN, line, line_of_call.take(first))
        changes, before = np.flatnonzero(~opens), np.flatnonzero(~ends_run(opens))
        board[changes], alight[before] = self._place_of_call[first[changes]], self._place_of_call[last[before]]
        came_from = np.where(follows | ~opens, previous(line), np.int8(BEGINS_JOURNEY))
        came_from[~boards] = STAYS_ABOARD
        rides = Habits(card, line, half_hour, board, alight, none, none, came_from, none)
        # A ride that is not on the network passes as one of a single link, and loses that link afterwards.
        is_placed = first != UNKNOWN
        ride, first, last = self._runs.cut(np.maximum(first, 0), np.maximum(last, 1))
        if ride is not None:
            rides, is_placed = rides.take(ride), is_placed.take(ride)
            rides.came_from[~begins_run(ride)] = STAYS_ABOARD
        link = np.where(is_placed, network.link_of_call.take(first), self._first_link.take(rides.line))
        return replace(rides, link=narrow(link), links=narrow((last - first) * is_placed))

    @staticmethod
    def _distinct(rides: Habits) -> Habits:
        # Links are numbered line by line, so their sum with the line sorts by both.
        key = pair_key(pair_key(rides.card, rides.link.astype(np.int32) + rides.line), rides.half_hour)
        rides = rides.take(stable_order(key))
        first = np.flatnonzero(begins_run(*rides.columns().values()))
        return replace(rides.take(first), times=narrow(np.diff(first, append=len(rides))))
