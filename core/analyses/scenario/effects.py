"""What a change does to each commuter or journey, and the columns that sum it up."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...base.arrays import Array, begins_run, stable_order
from ...base.messages import say
from ...model.figures import Cells, Column, Grouping, amount, count, derived, mean, ratio
from ...model.table import SHARE
from ...network.traveltimes.plan import MOST_MINUTES

# A gain or a loss counts from here. Sums of hours take in smaller changes too.
LEAST_MINUTES = 2


@dataclass(frozen=True)
class Effects:
    """A value for each commuter or journey. `saved` and `lost` are in minutes, summed over its ways.

    `per_day` says how often each is made on an average working day. Journeys have a `card`, since one card may make several.
    """

    keys: Array
    per_day: Array
    is_timed: Array
    saved: Array
    lost: Array
    is_stranded: Array
    had_no_way: Array
    finds_way: Array
    card: Array | None = None

    @classmethod
    def of(cls, before: Array, after: Array, keys: Array, per_day: Array, card: Array | None = None) -> Effects:
        """`before` and `after` have a row for each way. Infinity is no way, and NaN a way that cannot be timed."""
        had_way = np.isfinite(before)
        change = np.where(had_way, np.minimum(before, MOST_MINUTES) - np.minimum(after, MOST_MINUTES), 0)
        return cls(
            keys,
            per_day,
            is_timed=~np.isnan(before).all(axis=0),
            saved=np.maximum(change, 0).sum(axis=0),
            lost=np.maximum(-change, 0).sum(axis=0),
            is_stranded=(had_way & np.isinf(after)).any(axis=0),
            had_no_way=np.isinf(before).any(axis=0),
            finds_way=(np.isinf(before) & np.isfinite(after)).any(axis=0),
            card=card,
        )

    @property
    def gained(self) -> Array:
        """The net minutes saved. A rider who is left with no way is counted apart, and has 0 here."""
        return (self.saved - self.lost) * ~self.is_stranded


@dataclass(frozen=True)
class Split:
    """Effects in the rows of a table. Those in a row past the last are left out."""

    effects: Effects
    row: Array
    rows: int

    def cells(self, where: Array) -> Cells:
        chosen, card = np.flatnonzero(where), self.effects.card
        if card is not None:
            chosen = chosen[stable_order(self.row[chosen])]
            chosen = chosen[begins_run(self.row[chosen], card[chosen])]
        return Grouping(self.row, self.effects.keys, self.rows).cells(chosen)

    def total(self, where: Array, values: Array | None = None) -> Array:
        return np.bincount(self.row[where], None if values is None else values[where], self.rows)[: self.rows]

    def number(self, title: str, where: Array) -> Column:
        """Count commuters, or journeys a day."""
        if self.effects.card is None:
            return count(title, self.cells(where))
        return amount(title, self.cells(where), self.total(where, self.effects.per_day), 1)

    def mean(self, title: str, where: Array, minutes: Array) -> Column:
        return mean(title, self.cells(where), ratio(self.total(where, minutes), self.total(where)), 1, "min")

    def hours(self, name: str, title: str, minutes: Array, *kinds: Array) -> dict[str, Column]:
        """Sum the minutes of each kind of rider apart, and those of the rest, and then add up what the gate shows.

        In one sum, a single rider left with no way would stand out among many who lose a minute.
        """
        parts = {}
        for number, kind in enumerate([*kinds, ~np.any(kinds, axis=0)]):
            where = kind & (minutes > 0)
            hours = self.total(where, minutes * self.effects.per_day) / 60
            parts[f"_{name}_{number}"] = amount("", self.cells(where), hours, 2)
        return parts | {name: derived(title, lambda rows: rows[list(parts)].sum(axis=1, min_count=1), 2)}

    def columns(self, whole: str = "") -> dict[str, Column]:
        """Return who gains and loses, and by how much. `whole` names a further column for all who were timed."""
        own, gained = self.effects, self.effects.gained
        gains, loses = gained >= LEAST_MINUTES, gained <= -LEAST_MINUTES
        columns = {
            "gain": self.number(say("Gain"), gains),
            "gain_minutes": self.mean("Mean gain", gains, gained),
            "lose": self.number(say("Lose"), loses),
            "lose_minutes": self.mean("Mean loss", loses, -gained),
            "no_way": self.number(say("Left with no way"), own.is_stranded),
            **self.hours("hours_saved", say("Hours saved a day"), own.saved, gains),
            **self.hours("hours_lost", say("Hours lost a day"), own.lost, loses, own.is_stranded),
            "net_hours": derived("Net hours saved a day", _net_hours, 2),
            "find_way": self.number(say("Had no way, and now have"), own.finds_way),
        }
        if not whole:
            return columns | {"minutes_each": derived("Mean change for those affected", _minutes_each, 1, "min")}
        return {
            whole: self.number(whole.capitalize(), own.is_timed),
            **columns,
            "no_way_before": self.number(say("Had no way before"), own.had_no_way),
            "gain_share": derived("Share who gain", partial(_share, "gain", whole), 3, SHARE),
            "lose_share": derived("Share who lose", partial(_share, "lose", whole), 3, SHARE),
        }


def _net_hours(rows: pd.DataFrame) -> pd.Series:
    return rows["hours_saved"].fillna(0) - rows["hours_lost"].fillna(0)


def _minutes_each(rows: pd.DataFrame) -> Any:
    shown = rows[["gain", "gain_minutes", "lose", "lose_minutes"]].fillna(0)
    minutes = shown["gain"] * shown["gain_minutes"] - shown["lose"] * shown["lose_minutes"]
    return ratio(minutes, shown["gain"] + shown["lose"]).fillna(0)


def _share(part: str, whole: str, rows: pd.DataFrame) -> Any:
    return np.minimum(ratio(rows[part], rows[whole]), 1)
