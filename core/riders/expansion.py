"""Weights that scale the cards' journeys to all riders: by the agency's counts, a sample's share, and companions."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN, Array, look_up, run_lengths
from ..base.errors import InputError
from ..base.job import Job
from ..base.partitions import Parts
from ..base.totals import Totals
from ..ingest.counts import Counts
from ..ingest.stops.stopfields import find_ids
from ..model.calendar import service_day
from ..model.dataset import Dataset
from ..model.legs import Cards, Legs
from ..network.naming import lines_named
from .journeys import continues_journey

# A journey's legs share one weight, up to so many. Any further ones are weighted as another journey.
CHAIN = 3
ROUNDS, TOLERANCE = 2000, 1e-5
# Counts are refused outside these multiples of the cards' boardings: in all, and for one line with so many a day.
ALL_RANGE, ONE_RANGE, MANY_BOARDINGS = (0.8, 8), (0.5, 20), 20
# A count that rests on under MIN_CARDS cards is not used if its factor is over so many times that of all the counts.
STANDS_OUT = 2
# A count that the weights miss by more than this share gets a note.
MOST_MISS = 0.005


@dataclass(frozen=True)
class Expansion:
    """A *stratum* is a line, a stop or a mode that has a count, and a last one holds all other legs.

    A journey weighs the mean `ratio` of its legs' strata, times each of their `correction`s. `of` maps each kind of
    stratum to that of every line, stop or mode, or -1.
    """

    dataset: Dataset
    strata: pd.DataFrame
    of: dict[str, Array]
    ratio: Array
    correction: Array

    def stratum(self, legs: Legs) -> Array:
        found = np.full(len(legs), len(self.strata), np.int32)
        for own in self.candidates(legs):
            found = np.where(own == UNKNOWN, found, own)
        return found

    def candidates(self, legs: Legs) -> list[Array]:
        """Return each leg's stratum of every kind that has counts, or -1. The last that it has is the one that holds."""
        kinds = (("mode", legs.mode), ("stop", legs.board_stop), ("route", legs.route))
        return [look_up(self.of[kind], codes) for kind, codes in kinds if kind in self.of]

    def weights(self, legs: Legs, continues: Array) -> Array:
        """Return how many riders each leg stands for."""
        stratum, starts = self.stratum(legs), _chains(continues)
        sizes = run_lengths(starts, len(legs))
        of_chain = (
            np.add.reduceat(self.ratio[stratum], starts)
            / sizes
            * np.multiply.reduceat(self.correction[stratum], starts)
        )
        return np.repeat(of_chain, sizes) * _party(legs, self.dataset)


def expansion_for(
    counts: Counts | None, legs: Parts[tuple[Cards, Legs]], dataset: Dataset, job: Job
) -> Expansion | None:
    """Return the weights, or None if every card stands for just one rider."""
    scale = 100 / dataset.settings.sample_percent
    if not counts:
        plain = Expansion(
            dataset, pd.DataFrame(columns=["kind", "name", "boardings"]), {}, np.array([scale]), np.ones(1)
        )
        return plain if scale > 1 or dataset.parties else None
    strata, of = _strata(counts, dataset, job)
    expansion, size = Expansion(dataset, strata, of, *np.ones((2, len(strata) + 1))), len(strata) + 2
    kinds, by_stratum = Totals(*map(str, range(CHAIN))), Totals("overlaps")

    def add(part: tuple[Cards, Legs]) -> None:
        own = part[1]
        starts = _chains(continues_journey(own, dataset))
        riders = _party(own, dataset) * (dataset.calendar.index(service_day(own.board_time, dataset.settings)) >= 0)
        stratum, sizes = expansion.stratum(own), run_lengths(starts, len(own))
        rows = [np.where(turn < sizes, starts + turn, UNKNOWN) for turn in range(CHAIN)]
        key = np.ravel_multi_index([look_up(stratum, own_rows, size - 1) for own_rows in rows], (size,) * CHAIN)
        kinds.add_without_cards(key, *(look_up(riders, own_rows, 0) for own_rows in rows))
        working, overlaps = riders > 0, np.sum(np.array(expansion.candidates(own)) != UNKNOWN, axis=0) > 1
        by_stratum.add(stratum[working], own.card[working], np.zeros(len(part[0]), np.int8), overlaps[working])

    legs.then(add).collect(job)
    if (share := by_stratum.column("overlaps").sum() / max(by_stratum.column("rows").sum(), 1)) >= 0.005:
        job.note(
            "{share:.0%} of the cards' boardings have several counts in {source}. A line's holds before a stop's, and that "
            "before a mode's, so each later count was taken to be of the remaining boardings only.",
            share=share,
            source=counts.source,
        )
    cards = by_stratum.table()["cards"].reindex(range(len(strata)), fill_value=0).to_numpy()
    stratum = np.array(np.unravel_index(kinds.keys(), (size,) * CHAIN))
    riders = np.array([kinds.column(str(turn)) for turn in range(CHAIN)])
    return _fitted(expansion, stratum, riders, cards, counts.source, job)


def days_recorded(strata: pd.DataFrame, dataset: Dataset) -> Array:
    """A line that has records on only some working days is averaged over those."""
    lacking = {dataset.routes[gap.code]: len(gap.days) for gap in dataset.gaps if gap.kind == "route"}
    return dataset.working_days - (strata["name"].map(lacking).fillna(0) * (strata["kind"] == "route")).to_numpy(int)


def _fitted(expansion: Expansion, stratum: Array, riders: Array, cards: Array, source: str, job: Job) -> Expansion:
    """Fit the weights proportionally, until each stratum's boardings equal its count.

    `stratum` and `riders` have a column for each kind of journey, and a row for each of its legs. `cards` counts those
    of each stratum.
    """
    dataset, strata = expansion.dataset, expansion.strata
    scale, count = 100 / dataset.settings.sample_percent, len(strata)

    def boardings(weight: Array | int) -> Array:
        return np.bincount(stratum.ravel(), (riders * weight).ravel(), count + 2)[:count]

    days = days_recorded(strata, dataset)
    seen, wanted = boardings(1), strata["boardings"].to_numpy(float) * days
    _refuse_implausible(strata, seen * scale / days, source)
    is_seen = seen > 0
    own, usual = wanted / np.maximum(seen, 1), wanted[is_seen].sum() / max(seen.sum(), 1) or scale
    # A rider who stood for a crowd would show in every public figure that they are part of, along their whole journey.
    is_thin = is_seen & (own > np.where(cards < dataset.settings.min_cards, STANDS_OUT * usual, ONE_RANGE[1] * scale))
    if is_thin.any():
        usual = wanted[is_seen & ~is_thin].sum() / max(seen[~is_thin].sum(), 1) or scale
        job.note(
            "{thin:,} of the counts in {source} rest on too few cards to stand for so many riders. Those cards were scaled "
            "as all others are, so the counts are not met.",
            thin=int(is_thin.sum()),
            source=source,
        )
    ratio = np.append(np.select([is_thin, is_seen], [usual, own], scale), scale)
    # Starting from the legs' own ratios, and not from 1, keeps a journey with a change from being scaled twice.
    legs = np.sum(stratum <= count, axis=0)
    start, correction = np.append(ratio, 0)[stratum].sum(axis=0) / legs, np.ones(count + 2)
    for _ in range(ROUNDS):
        job.check()
        reached = boardings(start * correction[stratum].prod(axis=0))
        short = np.where((reached > 0) & ~is_thin, wanted / np.maximum(reached, 1e-300), 1)
        if np.abs(short - 1).max() < TOLERANCE:
            break
        # All strata move at once and share journeys, so each takes only a part of its step.
        correction[:count] = np.clip(correction[:count] * short ** (1 / min(legs.max(), 2)), 1e-6, 1e6)
    if missed := np.sum(np.abs(short - 1) > MOST_MISS):
        job.note(
            "{missed:,} of the counts in {source} cannot be met, since nearly all their riders change to or from lines with "
            "other counts. The table expansion shows by how much.",
            missed=missed,
            source=source,
        )
    if (share := 1 - seen.sum() / max(riders.sum(), 1)) >= 0.005:
        job.note(
            "{share:.0%} of the cards' boardings have no count in {source}, and were not scaled up by it.",
            share=share,
            source=source,
        )
    return replace(expansion, ratio=ratio, correction=correction[:-1])


def _refuse_implausible(strata: pd.DataFrame, by_cards: Array, source: str) -> None:
    counted = strata["boardings"].to_numpy(float)
    in_all = [counted[by_cards > 0].sum()], [by_cards.sum()], ["in all"], ALL_RANGE
    many = by_cards >= MANY_BOARDINGS
    for counts, cards, names, (least, most) in (
        in_all,
        (counted[many], by_cards[many], "for " + strata["name"][many], ONE_RANGE),
    ):
        for count, own, name in zip(counts, cards, names, strict=True):
            opening = f"{source} has {count:,.0f} boardings {name}, and the cards alone make {own:,.0f} on an average working day"
            if count < least * own:
                raise InputError(
                    f"{opening}. Give all boardings, with and without a card, and not in thousands or for one hour."
                )
            if count > most * own:
                raise InputError(
                    f"{opening}. Give those of one day, and not of a month or a year. If the records hold only some of "
                    "the cards, give their share as SAMPLE_PERCENT."
                )


def _strata(counts: Counts, dataset: Dataset, job: Job) -> tuple[pd.DataFrame, dict[str, Array]]:
    """Return the counts that name something in the records, under the records' names, and each code's stratum."""
    rows, code = counts.rows, np.full(len(counts.rows), UNKNOWN)
    for kind, own in rows.groupby("kind")["name"]:
        words = pd.Index(dataset.vocabulary(str(kind)), dtype=object)
        by_id = words.get_indexer(pd.Index(find_ids(own, words), dtype=object))
        code[own.index] = lines_named(own.to_numpy(), dataset.routes) if kind == "route" else by_id
    if (code == UNKNOWN).all():
        kind = rows["kind"][0]
        raise InputError(
            f"{counts.source} names no line, stop or mode of the records. It has {', '.join(rows['name'][:4])}, and they have "
            f"{', '.join(dataset.vocabulary(kind)[:4]) or f'no {kind}'}. Use the records' names."
        )
    if len(unknown := rows["name"][code == UNKNOWN]):
        job.note(
            "Rows of {source} that name nothing in the records, and were not used: {count:,}, such as {example}.",
            source=counts.source,
            count=len(unknown),
            example=unknown.iloc[0],
        )
    strata = rows.assign(code=code)[code != UNKNOWN].groupby(["kind", "code"], as_index=False)["boardings"].sum()
    of, strata["name"] = {}, ""
    for kind, own in strata.groupby("kind")["code"]:
        words = dataset.vocabulary(str(kind))
        of[str(kind)] = np.full(len(words), UNKNOWN, np.int32)
        of[str(kind)][own], strata.loc[own.index, "name"] = own.index, words[own]
    return strata, of


def _chains(continues: Array) -> Array:
    """Return the first leg of each set that shares a weight."""
    starts = np.flatnonzero(~continues)
    turn = np.arange(len(continues)) - np.repeat(starts, run_lengths(starts, len(continues)))
    return np.flatnonzero(turn % CHAIN == 0)


def _party(legs: Legs, dataset: Dataset) -> Array:
    """Return how many riders each tap paid for."""
    return np.array([*map(int, dataset.parties), 1])[legs.party]
