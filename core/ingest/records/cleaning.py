"""Decide the fate of every row of one partition, and keep the rest as legs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...base.arrays import (
    NO_TIME,
    UNKNOWN,
    Array,
    begins_run,
    order_with_ties,
    pair_key,
    run_lengths,
    same_known,
    tally,
)
from ...model.calendar import service_day
from ...model.dataset import Dataset
from ...model.legs import HOUR, OPTIONAL, Cards, Fate, Kind, Legs, Records, Rides
from .taps import pair_taps, repeats


@dataclass(frozen=True)
class Cleaned:
    """A partition's clean cards and legs. `fate` says what became of each row, in the order read."""

    cards: Cards
    legs: Legs
    fate: Array


def clean(records: Records, card_ids: Array, dataset: Dataset, copied_modes: Sequence[int] = ()) -> Cleaned:
    """Turn one partition's records into clean legs: pair entries with exits, and drop the rows that are no use.

    `copied_modes` are the modes whose export repeats the boarding stop as the alighting stop.
    """
    settings = dataset.settings
    fate = np.zeros(len(records), np.uint8)
    fate[records.kind == Kind.NO_TRAVEL] = Fate.NO_TRAVEL
    fate[records.board_time == NO_TIME] = Fate.NO_TIME
    fate[(records.card == UNKNOWN) | (records.kind == Kind.SHARED_CARD)] = Fate.NO_CARD
    fate[records.kind == Kind.UNREADABLE] = Fate.UNREADABLE

    rows = _in_order(records, np.flatnonzero(fate == Fate.KEPT), dataset)
    rides = records.take(rows)
    exits = entries = rows[:0]
    if (rides.kind >= Kind.ENTRY).any():
        rides, fate[rows], entry_of = pair_taps(rides, dataset)
        exits, entries = rows[entry_of != UNKNOWN], rows[entry_of[entry_of != UNKNOWN]]
        order = _in_order(rides, np.flatnonzero((fate[rows] == Fate.KEPT) & (rides.kind != Kind.EXIT)), dataset)
        rows, rides = rows[order], rides.take(order)

    day = service_day(rides.board_time, settings)
    same_stop = same_known(rides.board_stop, rides.alight_stop)
    copied = same_stop & np.isin(rides.mode, copied_modes)
    verdict = np.zeros(len(rides), np.uint8)
    verdict[same_stop & ~copied] = Fate.SAME_STOP
    verdict[(day < dataset.calendar.first_day) | (day > dataset.calendar.last_day)] = Fate.OUTSIDE_DATES
    left = np.flatnonzero(verdict == Fate.KEPT)
    verdict[left[repeats(rides, left, dataset)]] = Fate.REPEAT
    left = np.flatnonzero(verdict == Fate.KEPT)
    verdict[left[_rides_too_often(rides.card[left], day[left], settings.max_daily_legs)]] = Fate.TOO_MANY_LEGS
    fate[rows] = verdict
    fate[exits] = fate[entries]

    duration = rides.alight_time - rides.board_time
    impossible = (duration < 0) | (duration > settings.max_ride_hours * HOUR)
    rides.alight_time[impossible | copied] = NO_TIME
    rides.alight_stop[copied] = UNKNOWN
    return Cleaned(*_cards_and_legs(rides.take(verdict == Fate.KEPT), card_ids), fate)


def _in_order(records: Records, rows: Array, dataset: Dataset) -> Array:
    """Sort `rows` by card and time. Every other field breaks ties, so that the order of the export never matters."""
    # Within one second an exit ends the earlier ride; within one hour it more often ends this one.
    exit_rank = (records.kind == Kind.EXIT) == (dataset.tick >= HOUR)
    ties = [records.sequence, exit_rank, records.alight_time == NO_TIME, records.alight_time, records.board_stop]
    ties += [records.route, records.alight_stop, records.mode, records.kind, records.card_type]
    ties += [getattr(records, name) for name in OPTIONAL]
    key = pair_key(records.card.take(rows), records.board_time.take(rows))
    return rows[order_with_ties(key, lambda tied: [column[rows[tied]] for column in ties])]


def _rides_too_often(card: Array, day: Array, limit: int) -> Array:
    starts = np.flatnonzero(begins_run(card, day))
    return np.isin(card, card[starts[run_lengths(starts, len(card)) > limit]])


def _cards_and_legs(rides: Records, card_ids: Array) -> tuple[Cards, Legs]:
    begins = begins_run(rides.card)
    card = np.cumsum(begins, dtype=np.int32) - 1
    card_type = rides.card_type[begins]
    changed = np.isin(card, card[~begins & begins_run(rides.card_type)])
    if changed.any():
        card_type[card[changed]] = tally(card, rides.card_type, len(card_type), changed).commonest()[0][card[changed]]
    columns = {column.name: getattr(rides, column.name) for column in fields(Rides)} | {"card": card}
    transfer = (rides.kind == Kind.TRANSFER_RIDE) | (rides.kind == Kind.TRANSFER_ENTRY)
    legs = Legs(**columns, transfer=transfer, inferred=np.zeros(len(rides), np.int8))
    return Cards(card_ids[rides.card[begins]], card_type), legs
