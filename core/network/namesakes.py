"""Keep apart the lines that share a name, such as bus 1 and metro 1, and tell which of them a leg rode."""

from typing import TypeVar

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN, Array, look_up
from ..model.dataset import Dataset
from ..model.legs import GATED_MODES, Legs
from ..model.network import Network
from .nearby import AT_A_STOP_METRES, Near

# In metres, so that a leg's mode outweighs any distance to a stop.
OUT_OF_REACH, FITTING_MODE = 1e5, 1e6


Names = TypeVar("Names", str, Array)


def with_mode(names: Names, modes: Names) -> Names:
    return names + " (" + modes + ")"


def kept_apart(names: Array, modes: Array, is_favoured: Array, legs: Array | int = 0) -> Array:
    """Return the routes' names, with the mode added wherever a name is another mode's.

    A name stays with the mode that has most `legs`, or else with one that `is_favoured`.
    """
    routes = pd.DataFrame({"name": names, "mode": modes, "legs": legs, "is_favoured": is_favoured})
    claims = routes.groupby(["name", "mode"], as_index=False).agg({"legs": "sum", "is_favoured": "max"})
    owners = claims.sort_values(["legs", "is_favoured"], ascending=False, kind="stable").drop_duplicates("name")
    is_owner = routes["name"].map(owners.set_index("name")["mode"]) == routes["mode"]
    return np.where(is_owner, names, with_mode(names, modes))


class Namesakes:
    """Chooses among the lines that the records call alike. The *main* one is the line that bears that name."""

    def __init__(self, network: Network, dataset: Dataset, boardings: Near) -> None:
        groups, lines = network.fit.namesakes, pd.Index(network.lines.name, dtype=object)
        self._stops = len(dataset.stops)
        self.main_of_line = np.arange(len(lines), dtype=np.int32)
        # The last row serves the code -1.
        self._members = np.full((len(lines) + 1, max(map(len, groups.values()), default=1)), UNKNOWN, np.int32)
        modes, words = np.full(len(lines), "", object), np.append(dataset.vocabulary("mode"), np.array([None]))
        self._lacks = np.zeros((len(lines), len(words)), bool)
        for name, by_mode in groups.items():
            main, known = lines.get_loc(name), {mode: line for mode, line in by_mode.items() if line}
            members = lines.get_indexer(pd.Index(list(known.values()), dtype=object))
            self.main_of_line[members], modes[members] = main, list(known)
            self._members[main, : len(members)] = members
            self._lacks[main] = [word in by_mode and word not in known for word in words]

        behind_gates = np.isin(modes, GATED_MODES)[:, None] & pd.Index(words, dtype=object).isin(GATED_MODES)
        self._mode_fits = (modes[:, None] == words).astype(int) + behind_gates
        line = network.patterns.line[network.pattern_of_call[boardings.target]]
        near, line = boardings.take(is_shared := (modes != "")[line]), line[is_shared]
        # A stop that merely lies nearer to another line is still the main line's, unless that is too far off.
        handicap = AT_A_STOP_METRES * ((self.main_of_line[line] != line) & (near.metres > 0))
        self._metres = pd.Series(near.metres + handicap).groupby(self._key(line, near.stop)).min()

    def ridden(self, named: Array, legs: Legs) -> Array:
        """Return each leg's line, given the line that it names: by its mode, or else by the stop where it boards.

        It is -1 if the network lacks the line of the leg's mode.
        """
        rows = np.flatnonzero(self._members[:, 0].take(named) != UNKNOWN)
        if not len(rows):
            return named
        members = self._members[named[rows]]
        keys = self._key(members, legs.board_stop[rows, None]).ravel()
        metres = look_up(self._metres.to_numpy(), self._metres.index.get_indexer(keys), OUT_OF_REACH)
        cost = metres.reshape(members.shape) - FITTING_MODE * self._mode_fits[members, legs.mode[rows, None]]
        # A tie goes to the main line.
        cost += 0.5 * (members != named[rows, None])
        line = named.copy()
        line[rows] = members[np.arange(len(rows)), np.where(members == UNKNOWN, np.inf, cost).argmin(axis=1)]
        line[rows[self._lacks[named[rows], legs.mode[rows]]]] = UNKNOWN
        return line

    def _key(self, line: Array, stop: Array) -> Array:
        return line.astype(np.int64) * (self._stops + 1) + stop
