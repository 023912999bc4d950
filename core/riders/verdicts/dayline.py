"""The threshold for the share of working days, applied so that the length of the period does not bias the count."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...base.arrays import Array, shuffle_key
from ...base.partitions import Columns

HASH_BITS = 44


@dataclass(frozen=True)
class DayLine:
    """A threshold on the percentage of its visible days that a card must reach.

    45% is 9 of 20 days but 10 of 21, so a threshold at whole days would make counts jump with the period's length.

    A card with k days therefore stands for anything from k - 0.5 to k + 0.5. Where the line cuts that span, the same
    share of those cards is admitted: first those with the most commuting journeys, then by a hash of the id.
    `lowest_rank` holds that cut-off for each number of visible days. Without one, the greater part decides for all.
    """

    percent: float
    lowest_rank: dict[int, int] = field(default_factory=dict)

    def share_over(self, days: Array, visible_days: Array) -> Array:
        low, high = np.maximum(days - 0.5, 0), np.minimum(days + 0.5, visible_days)
        line = self.percent * visible_days / 100
        share = np.clip((high - line) / np.maximum(high - low, 0.5), 0, 1).round(9)
        # A card that travels on every visible day passes any threshold up to 100%.
        return np.where(days >= visible_days, self.percent <= 100, share)

    def cards_at(self, cards: Columns, days: Array, eligible: Array) -> Columns:
        """Return the visible days, share and rank of the eligible cards that straddle the threshold, for `fitted`."""
        share = self.share_over(days, cards["visible_days"])
        rows = np.flatnonzero(eligible & (share > 0) & (share < 1))
        return {"visible_days": cards["visible_days"][rows], "share": share[rows], "rank": _rank(cards, rows)}

    def fitted(self, at_line: Columns) -> DayLine:
        lowest_rank = {}
        for visible_days, own in pd.DataFrame(at_line).groupby("visible_days"):
            admitted = int(own["share"].iloc[0] * len(own) + 0.5)
            ranks = np.append(np.sort(own["rank"]), np.iinfo(np.int64).max)
            lowest_rank[int(str(visible_days))] = int(ranks[len(own) - admitted])
        return replace(self, lowest_rank=lowest_rank)

    def admits(self, cards: Columns, days: Array) -> Array:
        share = self.share_over(days, cards["visible_days"])
        admitted, cut = share >= 0.5, (share > 0) & (share < 1)
        for visible_days, lowest in self.lowest_rank.items():
            rows = np.flatnonzero(cut & (cards["visible_days"] == visible_days))
            admitted[rows] = _rank(cards, rows) >= lowest
        return admitted


def _rank(cards: Columns, rows: Array) -> Array:
    chance = shuffle_key(cards["card_id"][rows], 0) >> np.uint64(64 - HASH_BITS)
    return cards["commuting_journeys"][rows].astype(np.int64) << HASH_BITS | chance.astype(np.int64)
