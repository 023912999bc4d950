"""An integer programme that knows how a result is blurred, and tries to find the small counts behind it.

It shares no code with the plugin. Its unknowns are the commuters of each home, workplace and segment.
"""

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp

LIMIT = 5


class Programme:
    """`noise` is the most that a count moves, and `parts` the most that a mean does, in cards' parts."""

    def __init__(self, unknowns, total, noise, parts):
        self.unknowns, self.size, self.total, self.noise, self.parts = unknowns, unknowns, total, noise, parts
        self.rows = [(np.ones(unknowns), {}, total, total)]

    def count(self, cell, published):
        if pd.isna(published):
            self.rows.append((cell, {}, 0, LIMIT - 1 + self.noise))
        else:
            self.rows.append((cell, {}, max(published - self.noise, LIMIT), published + self.noise))

    def mean(self, cell, values, published, cards, decimals, part=None):
        """The blur depends on the true count, so the programme picks that from those near the published `cards`."""
        if pd.isna(published):
            return
        step = 10 ** np.floor(np.log10(np.maximum((part or published * np.array([0.7, 1.4])) / cards, 10.0**-decimals)))
        slack = np.max(step) / 2 + 1e-3
        sizes = np.arange(max(cards - self.noise, LIMIT), cards + self.noise + 1)
        least = sizes * (published - slack) / (1 + self.parts / sizes)
        most = sizes * (published + slack) / (1 - self.parts / sizes)
        choices, self.size = range(self.size, self.size + len(sizes)), self.size + len(sizes)
        for weights, own, low, high in (
            (0 * cell, -np.ones(len(sizes)), -1, -1),
            (cell, -sizes, 0, 0),
            (cell * values, -least, 0, np.inf),
            (cell * values, -most, -np.inf, 0),
        ):
            self.rows.append((weights, dict(zip(choices, own, strict=True)), low, high))

    def amount(self, cell, published):
        """Of boardings a day, to which each card in the cell adds one."""
        if pd.isna(published):
            self.count(cell, published)
        else:
            slack = self.parts + (0.5 if self.noise or published % 1 == 0 else 0.05) + 1e-6
            self.rows.append((cell, {}, max(published - slack, LIMIT), published + slack))

    def solve(self, cell, least, most):
        """Counts that fit all that is published and put from `least` to `most` in the cell, or None."""
        rows = [*self.rows, (cell, {}, least, most)]
        matrix = np.zeros((len(rows), self.size))
        for number, (weights, choices, _, _) in enumerate(rows):
            matrix[number, : self.unknowns] = weights
            matrix[number, list(choices)] = list(choices.values())
        limits = LinearConstraint(matrix, [row[2] for row in rows], [row[3] for row in rows])
        found = milp(np.zeros(self.size), constraints=limits, integrality=1, bounds=Bounds(0, self.total))
        assert found.status in (0, 2), found.message
        return None if found.status else found.x[: self.unknowns].round()


def fixed_counts(public, truth, km, minutes, noise=2, parts=2):
    """The counts from 1 to 4 that can have no other value. `truth` is by home, workplace and segment."""
    tables = {name: table.rows for name, table in public.tables.items()}
    home, work, segment = (axis.ravel() for axis in np.indices(truth.shape))
    km, minutes, everyone, total = km[home, work], minutes(home, work), home >= 0, truth.sum()
    programme, cells = Programme(truth.size, total, noise, parts), []
    programme.rows.append((home == work, {}, 0, 0))

    def count(cell, published):
        cells.append(cell)
        programme.count(cell, published)

    def figure(table, column, **labels):
        rows = tables[table]
        return next(iter(rows[column][(rows[list(labels)] == pd.Series(labels)).all(axis=1)]), None)

    for number in range(truth.shape[2] + 1):
        own = everyone if not number else segment == number - 1
        if number:
            row = tables["segments"].iloc[number - 1]
            count(own, row.commuters)
            programme.mean(own, km, row.commute_km, row.commuters, 2)
            programme.mean(own, minutes, row.commute_minutes, row.commuters, 1)
        for zone in range(len(truth)):
            table, labels = ("zone_segments", {"segment": number}) if number else ("zones", {})
            residents = figure(table, "residents", zone_id=f"z{zone}", **labels)
            count(own & (home == zone), residents)
            count(own & (work == zone), figure(table, "workers", zone_id=f"z{zone}", **labels))
            boardings = figure("stop_ridership", f"segment_{number}" if number else "boardings", stop_group=f"s{zone}")
            programme.amount(own & ((home == zone) | (work == zone)), boardings)
            if not number:
                programme.mean(home == zone, km, figure("zones", "commute_km", zone_id=f"z{zone}"), residents, 2)
            for other in range(len(truth)):
                pair = {"segment": number, "home_zone": f"z{zone}", "work_zone": f"z{other}"}
                count(own & (home == zone) & (work == other), figure("matrix", "commuters", **pair))
    programme.mean(everyone, km, public.summary["mean_commute_km"], total, 2)
    programme.mean(everyone, km, public.summary["commute_km"]["observed"], total, 4)
    programme.mean(everyone, minutes, public.summary["mean_commute_minutes"], total, 2)

    true = truth.ravel()
    whole = Programme(truth.size, total, noise, parts)
    whole.size, whole.rows = (
        programme.size,
        [*programme.rows, *((row, {}, row @ true, row @ true) for row in np.eye(len(true)))],
    )
    assert whole.solve(everyone, total, total) is not None, "The programme must allow the truth."
    open_cells, fixed = [cell for cell in cells if 0 < cell @ true < LIMIT], []
    while open_cells:
        cell = open_cells.pop()
        other = programme.solve(cell, 0, cell @ true - 1)
        other = programme.solve(cell, cell @ true + 1, total) if other is None else other
        if other is None:
            fixed.append(int(cell @ true))
        else:
            open_cells = [cell for cell in open_cells if cell @ other == cell @ true]
    return fixed
