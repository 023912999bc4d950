"""The paper's six indicators of regularity (its section 4.1), and the rest of a card's row."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Array, Tally, count_per_card, ends_run, quantiles_per_card, same_known, tally
from ..base.partitions import SEPARATOR, Columns, take
from ..model.calendar import weekday
from ..model.dataset import Dataset
from ..model.legs import HOUR, Cards, Journeys
from .anchors import home_and_workplace
from .visibility import blind_days
from .workdays import Workdays, working_journeys

SIX = ("n_day", "n_trip", "n_route", "n_symmetry", "e_time", "e_place")


def describe_cards(cards: Cards, journeys: Journeys, dataset: Dataset) -> Columns:
    """A row for each card with a journey on a working day."""
    workdays = working_journeys(journeys, dataset)
    count = len(cards)
    away = workdays.away_ends(count)
    table = cards.columns() | six_indicators(workdays, away) | _usual_times(workdays, count)
    if dataset.gaps:
        table |= _on_visible_days(journeys, workdays, table["n_day"], dataset)
    else:
        table |= home_and_workplace(journeys, workdays, away, dataset)
        table |= {"visible_days": np.full(count, dataset.working_days, np.int32), "visible_travel_days": table["n_day"]}
    table = take(table, np.flatnonzero(table["n_trip"]))
    return table | {"departures": _departure_words(workdays, table["n_trip"])}


def _on_visible_days(journeys: Journeys, workdays: Workdays, days_travelled: Array, dataset: Dataset) -> Columns:
    """Home, workplace and commuting, from the days on which each card could have been seen.

    A card with too few such days is judged on all, and the days on which it may have ridden unseen are doubtful.
    """
    cards, card = len(days_travelled), workdays.journeys.card
    blind = blind_days(workdays, cards, dataset)
    blind_count = blind.sum(axis=1, dtype=np.int32)
    too_few = dataset.working_days - blind_count < dataset.settings.min_working_days
    is_blind = blind[card, dataset.calendar.index(workdays.day)]
    unseen_days = blind_count - count_per_card(card, cards, workdays.opens_day & is_blind)

    visible = np.ones(len(journeys), bool)
    visible[workdays.rows[is_blind & ~too_few[card]]] = False
    journeys = journeys.take(visible)
    seen = working_journeys(journeys, dataset)
    table = home_and_workplace(journeys, seen, seen.away_ends(cards), dataset)
    table["doubtful_days"] += np.where(too_few & (days_travelled > 1) & (unseen_days == blind_count), unseen_days, 0)
    return table | {
        "visible_days": dataset.working_days - np.where(too_few, 0, blind_count),
        "visible_travel_days": count_per_card(seen.journeys.card, cards, seen.opens_day),
    }


def whole_period_indicators(cards: Columns, working_days: int) -> Columns:
    """The six indicators, with the four counts raised to what a card would show if it had been visible every day."""
    expected_days = cards["visible_travel_days"] * working_days / cards["visible_days"]
    scale = np.maximum(expected_days / cards["n_day"], 1)
    return {name: cards[name] * (scale if name.startswith("n_") else 1) for name in SIX}


def six_indicators(workdays: Workdays, away: Tally) -> Columns:
    """
    With H the entropy in bits over log2 of the number of distinct values:

        n_day       working days with a journey
        n_trip      journeys on working days
        n_route     uses of the two commonest route sequences among firsts, plus the same among lasts
        n_symmetry  days whose last journey mirrors the first
        e_time      (H(hours of firsts) + H(hours of lasts)) / 2
        e_place     H(destinations of firsts, origins of lasts)
    """
    card, cards, ends = workdays.journeys.card, away.cards, (workdays.is_first, workdays.is_last)
    hour = workdays.second // HOUR
    return {
        "n_day": count_per_card(card, cards, workdays.opens_day),
        "n_trip": count_per_card(card, cards),
        "n_route": np.add(*(_uses_of_top_two(card, workdays.journeys.route_sequence, cards, end) for end in ends)),
        "n_symmetry": count_per_card(card[_mirrored_firsts(workdays)], cards),
        "e_time": np.add(*(tally(card, hour, cards, end).entropy() for end in ends)) / 2,
        "e_place": np.where(away.total() > 0, away.entropy(), np.nan),
    }


def _uses_of_top_two(card: Array, sequence: Array, cards: int, where: Array) -> Array:
    uses = tally(card, sequence, cards, where)
    favourite, count = uses.commonest()
    return count + uses.without(favourite).commonest()[1]


def _mirrored_firsts(workdays: Workdays) -> Array:
    first, last = np.flatnonzero(workdays.opens_day), np.flatnonzero(ends_run(workdays.opens_day))
    origin, destination = workdays.origin_group, workdays.destination_group
    return first[
        (first < last) & same_known(origin[first], destination[last]) & same_known(destination[first], origin[last])
    ]


def _usual_times(workdays: Workdays, cards: int) -> Columns:
    """Median departures in minutes after midnight, and the range of their middle half."""
    columns: Columns = {}
    for name, rows in (("first", np.flatnonzero(workdays.is_first)), ("last", np.flatnonzero(workdays.is_last))):
        low, median, high = quantiles_per_card(
            workdays.journeys.card[rows], workdays.second[rows], cards, (0.25, 0.5, 0.75)
        )
        columns |= {f"{name}_departure": median / 60, f"{name}_spread": (high - low) / 60}
    return columns


def _departure_words(workdays: Workdays, journeys_per_card: Array) -> Array:
    """For each card a byte a journey: its service day's weekday times 24, plus its clock hour."""
    words = (weekday(workdays.day) * 24 + workdays.second // HOUR % 24).astype(np.uint8)
    joined = np.insert(words, np.cumsum(journeys_per_card), ord(SEPARATOR)).tobytes()
    return np.array(joined.split(SEPARATOR)[:-1], object)
