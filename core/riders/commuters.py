"""Commuters counted beside all other riders, and gathered for the steps that follow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN, Array, shuffle_key
from ..base.job import Job
from ..base.partitions import Columns, Parts
from ..model.calendar import working_week
from ..model.dataset import Dataset
from .attendance import days_a_week
from .indicators import SIX
from .verdicts.judge import RIDER_CLASSES, RULE_MARGIN, Judge, is_excluded, rider_class

VERDICTS = [1, 0, UNKNOWN]
# Sums are kept in whole millionths, so that the order of adding cannot change them.
_SCALE = 10**6
# Measured at the paper's size, with the counts by place and corridor that are made of them.
BYTES_PER_COMMUTER = 600
GATHERED = (
    *("card_type", "n_day", "n_trip", "e_time", "e_place", "home_stop", "work_stop", "night_worker"),
    *("workplace_days", "rest_day_shifts", "visible_days"),
    *("first_departure", "first_spread", "last_departure", "last_spread", "commute_km", "commute_minutes", "segment"),
)


@dataclass(frozen=True)
class Commuters:
    """What later steps need of every commuter, without the card id, in a seeded order that no file or partition affects.

    `position` is each one's place among the commuters of the parts laid end to end. `departures` holds all of
    theirs end to end too, and the column `departures_from` says where each one's begin.
    """

    columns: Columns
    position: Array
    part_sizes: list[int]
    departures: Array

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def with_column(self, name: str, values: Array) -> Commuters:
        return replace(self, columns=self.columns | {name: values})

    def add_to(self, cards: Parts[Columns], name: str) -> Parts[Columns]:
        """The cards that these came from, with one of the commuters' columns; -1 for other cards."""
        values = np.empty_like(self[name])
        values[self.position] = self[name]
        of_part = np.split(values, np.cumsum(self.part_sizes))

        def read(index: int) -> Columns:
            part = cards.read(index)
            column = np.full(len(part["commuter"]), UNKNOWN, values.dtype)
            column[part["commuter"] == 1] = of_part[index]
            return part | {name: column}

        return Parts(cards.count, read)


def gather_commuters(cards: Parts[Columns], seed: int, job: Job) -> Commuters:
    def of_part(part: Columns) -> Columns:
        rows = np.flatnonzero(part["commuter"] == 1)
        return {
            **{name: part[name][rows] for name in GATHERED if name in part},
            "key": shuffle_key(part["card_id"][rows], seed),
            "departures": np.frombuffer(b"".join(part["departures"][rows]), np.uint8),
        }

    parts = cards.then(of_part).collect(job)
    sizes = [len(part["key"]) for part in parts]
    job.hold(sum(sizes) * BYTES_PER_COMMUTER / 1e6)

    def joined(name: str) -> Array:
        """A column at a time, so that millions of commuters are never in memory twice."""
        return np.concatenate([part.pop(name) for part in parts])

    order, departures = np.argsort(joined("key")), joined("departures")
    lengths = np.concatenate([part["n_trip"] for part in parts])
    columns = {name: joined(name)[order] for name in list(parts[0])}
    starts = np.cumsum(lengths, dtype=np.int64) - lengths
    return Commuters(columns | {"departures_from": starts[order]}, order, sizes, departures)


def rider_sums(cards: Columns, judge: Judge) -> pd.DataFrame:
    """Sums over one partition's cards of each verdict: a row for 1, 0 and -1."""
    dataset = judge.dataset
    week, kind = working_week(dataset.settings), rider_class(cards, dataset)
    sums = {name: np.round(np.nan_to_num(cards[name]) * _SCALE).astype(np.int64) for name in SIX}
    sums |= {"cards": np.ones(len(kind), int), "placed": np.isfinite(cards["e_place"]), "part_week": cards["part_week"]}
    sums |= {"excluded": is_excluded(cards, dataset)}
    sums |= {f"rule_{step}": judge.by_rule(cards, step) == 1 for step in judge.rules}
    sums["at_most"] = judge.by_rule(cards, -RULE_MARGIN) != 0
    for number, name in enumerate(RIDER_CLASSES):
        sums |= {f"cards_{name}": kind == number, f"journeys_{name}": (kind == number) * cards["n_trip"]}
    # Part-week workers under the line belong in the picture of the working week too.
    days = np.minimum(np.round(days_a_week(cards, dataset)), week) * ((cards["commuter"] == 1) | cards["part_week"])
    sums |= {f"days_{number}": days == number for number in range(1, week + 1)}
    verdicts = (cards["commuter"] == np.array(VERDICTS)[:, None]).astype(np.int64)
    return pd.DataFrame({name: verdicts @ column for name, column in sums.items()}, VERDICTS)


def count_riders(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The `rider_sums` of all partitions."""
    sums = pd.concat(parts).groupby(level=0).sum().reindex(VERDICTS)
    return sums.assign(**{name: sums[name] / _SCALE for name in SIX})


def rider_facts(sums: pd.DataFrame, dataset: Dataset) -> dict[str, Any]:
    """The three shares are all "the share of commuters", and differ widely, so each is named.

    They are shares of the cards that could be judged. Their range takes the undetermined as all out, and as all in.
    """
    total, percent = sums.sum(), dataset.settings.commute_percent
    shares = {"cards": "cards", "working_day_journeys": "n_trip", "daily_riders": "n_day"}

    def share(column: str, part: list[int], whole: list[int]) -> float:
        return round(float(sums[column][part].sum() / max(sums[column][whole].sum(), 1)), 4)

    return {
        "cards": int(total["cards"]),
        "working_day_journeys": round(total["n_trip"]),
        "commuters": int(sums.at[1, "cards"]),
        "undetermined_cards": int(sums.at[UNKNOWN, "cards"]),
        "excluded_cards": int(total["excluded"]),
        "part_week_cards": int(total["part_week"]),
        "commuter_share": {name: share(column, [1], [1, 0]) for name, column in shares.items()},
        "commuter_share_range": {
            name: [share(column, [1], VERDICTS), share(column, [1, UNKNOWN], VERDICTS)]
            for name, column in shares.items()
        },
        "commuters_at_most": int(total["at_most"]),
        "commuters_by_rule": {
            f"{percent + step:g}%": int(total[f"rule_{step}"]) for step in (-RULE_MARGIN, 0, RULE_MARGIN)
        },
    }
