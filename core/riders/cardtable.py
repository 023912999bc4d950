"""Put together a card's row: its indicators, usual times, home, workplace and departures."""

import numpy as np

from ..base.arrays import Array, count_per_card, quantiles_per_card, remainder
from ..base.partitions import SEPARATOR, Columns, take
from ..model.calendar import weekday
from ..model.dataset import Dataset
from ..model.legs import HOUR, Cards, Journeys
from .anchors import home_and_workplace
from .indicators import e_place, e_time, n_day, n_route, n_symmetry, n_trip
from .visibility import blind_days
from .workdays import Workdays, working_journeys


def describe_cards(cards: Cards, journeys: Journeys, dataset: Dataset) -> Columns:
    """Return one partition's table of cards, with a row for each card that has a journey on a working day."""
    workdays = working_journeys(journeys, dataset)
    count = len(cards)
    table = cards.columns() | _six_indicators(workdays, count) | _usual_times(workdays, count)
    if dataset.gaps:
        table |= _on_visible_days(journeys, workdays, table["n_day"], dataset)
    else:
        table |= home_and_workplace(journeys, workdays, count, dataset)
        table |= {"visible_days": np.full(count, dataset.working_days, np.int32), "visible_travel_days": table["n_day"]}
    table = take(table, np.flatnonzero(table["n_trip"]))
    return table | {"departures": _departure_words(workdays, table["n_trip"])}


def _six_indicators(workdays: Workdays, cards: int) -> Columns:
    card, ends_of_day = workdays.journeys.card, (workdays.is_first, workdays.is_last)
    places = workdays.origin_group, workdays.destination_group
    return {
        "n_day": n_day(card, workdays.day, cards),
        "n_trip": n_trip(card, cards),
        "n_route": n_route(card, workdays.journeys.route_sequence, *ends_of_day, cards),
        "n_symmetry": n_symmetry(card, workdays.day, *places, cards),
        "e_time": e_time(card, workdays.second // HOUR, *ends_of_day, cards),
        "e_place": e_place(card, *places, *ends_of_day, cards),
    }


def _on_visible_days(journeys: Journeys, workdays: Workdays, days_travelled: Array, dataset: Dataset) -> Columns:
    """Return the home, workplace and commuting columns, from the days when a card's usual lines and stops are recorded.

    A card with too few such days is judged on all days, and those on which it may have ridden unseen are doubtful.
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
    table = home_and_workplace(journeys, seen, cards, dataset)
    table["doubtful_days"] += np.where(too_few & (days_travelled > 1) & (unseen_days == blind_count), unseen_days, 0)
    return table | {
        "visible_days": dataset.working_days - np.where(too_few, 0, blind_count),
        "visible_travel_days": count_per_card(seen.journeys.card, cards, seen.opens_day),
    }


def _usual_times(workdays: Workdays, cards: int) -> Columns:
    """Return each card's median first and last departure, in minutes after midnight, and their interquartile ranges."""
    columns: Columns = {}
    for name, rows in (("first", np.flatnonzero(workdays.is_first)), ("last", np.flatnonzero(workdays.is_last))):
        card = workdays.journeys.card[rows]
        low, median, high = quantiles_per_card(card, workdays.second[rows], cards, (0.25, 0.5, 0.75))
        columns |= {f"{name}_departure": median / 60, f"{name}_spread": (high - low) / 60}
    return columns


def _departure_words(workdays: Workdays, journeys_per_card: Array) -> Array:
    """Return each card's departures as bytes, one per journey: the service day's weekday times 24, plus the hour."""
    words = (weekday(workdays.day) * 24 + remainder(workdays.second // HOUR, 24)).astype(np.uint8)
    joined = np.insert(words, np.cumsum(journeys_per_card), ord(SEPARATOR)).tobytes()
    return np.array(joined.split(SEPARATOR)[:-1], object)
