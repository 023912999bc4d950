"""Journeys summed by pair of zones, with those of unknown destination shared out."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import UNKNOWN, Array, Rows, distinct_values, expand
from ...base.totals import Totals
from ...model.figures import WEIGHT_PARTS, Cells


@dataclass(frozen=True)
class Flows(Rows):
    """Journeys for each `key`, which is `(kind * zones + origin) * zones + destination`, with the cards that were seen."""

    key: Array
    journeys: Array
    weighted: Array
    cards: Array
    keys: Array

    @property
    def cells(self) -> Cells:
        return Cells(self.cards, self.keys)


class PairSums:
    """Sums journeys of several kinds, such as periods or modes, from any thread. `zones` includes the one outside."""

    def __init__(self, zones: int, is_weighted: bool) -> None:
        self.zones, self._names = zones, ["weight"] * is_weighted
        self._known, self._unknown = Totals(*self._names), Totals(*self._names)
        self.sums = [self._known, self._unknown]

    def add(
        self, kind: Array | int, origin: Array, destination: Array, card: Array, keys: Array, weight: Array
    ) -> None:
        start, is_known = np.multiply(kind, self.zones, dtype=np.int64) + origin, destination != UNKNOWN
        known, unknown = np.flatnonzero(is_known), np.flatnonzero(~is_known)
        weights = [weight] * len(self._names)
        self._known.add((start * self.zones + destination)[known], card[known], keys, *(own[known] for own in weights))
        self._unknown.add_without_cards(start[unknown], *(own[unknown] for own in weights))

    def known(self) -> Flows:
        sums = self._known
        return Flows(sums.keys(), *self._sums(sums), sums.column("cards"), sums.column("keys"))

    def shared_out(self, others: Flows) -> Flows:
        """Return all the journeys. Those of unknown destination go where the known ones of their kind and origin do.

        Where there are none, they go as the `others` from that origin, which are all of kind 0, or else as all others.
        """
        known, zones, starts = self.known(), self.zones, self._unknown.keys()
        if not len(starts):
            return known
        own = known.key // zones
        size = int(max(own.max(initial=0), starts.max())) + 1
        sums, unknown = [], self._sums(self._unknown)
        for values, lacking in zip((known.journeys, known.weighted), unknown, strict=True):
            total = np.bincount(own, values, size)
            sums.append(values * (1 + np.bincount(starts, lacking, size) / np.where(total > 0, total, np.inf))[own])
        known = replace(known, journeys=sums[0], weighted=sums[1])

        rest = np.flatnonzero(~np.isin(starts, own))
        origin, destination = np.divmod(others.key, zones)
        anywhere = np.bincount(destination, others.journeys, zones)
        # A last list of destinations serves the origins from which no journey's end is known.
        ends = np.flatnonzero(anywhere) if anywhere.any() else np.array([zones - 1])
        origin, destination = np.append(origin, np.full(len(ends), zones)), np.append(destination, ends)
        share = np.append(others.journeys, np.maximum(anywhere[ends], 1))
        share /= np.bincount(origin, share)[origin]
        counts = np.bincount(origin)
        source = np.where(counts[starts[rest] % zones] > 0, starts[rest] % zones, zones)
        rest, rows = np.repeat(rest, counts[source]), expand((np.cumsum(counts) - counts)[source], counts[source])
        nobody = np.zeros(len(rows), np.int64)
        added = Flows(
            starts[rest] * zones + destination[rows],
            unknown[0][rest] * share[rows],
            unknown[1][rest] * share[rows],
            nobody,
            nobody,
        )
        both = Flows.joined([known, added])
        return both.take(np.argsort(both.key, kind="stable")) if len(added) else known

    def _sums(self, totals: Totals) -> tuple[Array, Array]:
        journeys = totals.column("rows").astype(float)
        return journeys, totals.column("weight") / WEIGHT_PARTS if self._names else journeys


def whole_of(kinds: Flows, seen: Flows, zones: int) -> Flows:
    """Add up the kinds of each pair. The cards come from `seen`, since one card can make journeys of several kinds."""
    pair = kinds.key % zones**2
    key = distinct_values(np.append(seen.key, pair[kinds.cards == 0]))
    row, own = np.searchsorted(key, pair), np.searchsorted(key, seen.key)
    cards, keys = np.zeros((2, len(key)), np.int64)
    cards[own], keys[own] = seen.cards, seen.keys
    return Flows(
        key, np.bincount(row, kinds.journeys, len(key)), np.bincount(row, kinds.weighted, len(key)), cards, keys
    )
