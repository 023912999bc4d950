"""Who is timed in a scenario: each commuter on both ways, and a sample of all riders' journeys."""

from dataclasses import dataclass

import numpy as np

from ...base.arrays import UNKNOWN, Array, Rows, look_up, shuffle_key
from ...base.job import Job
from ...base.partitions import Columns, concatenate, take
from ...model import legcache
from ...model.calendar import service_day
from ...model.dataset import Dataset
from ...model.figures import card_keys
from ...model.legs import DAY, Cards, Legs
from ...network.traveltimes.pairs import Asked
from ...riders.commuters import start_minute, usual_departures
from ...riders.journeys import chain_journeys
from .opening import TimedResult

_OF_ALL_CARDS = ("home_stop", "commuter", "segment")
_OF_COMMUTERS = (
    *("work_stop", "night_worker", "first_departure", "last_departure"),
    *("commuting_journeys", "visible_days", "commute_minutes", "commute_km"),
)


@dataclass(frozen=True)
class Journeys(Rows):
    """Some cards' journeys, sorted by `card`, with what is known of that card. Other riders have the segment 0."""

    card: Array
    card_key: Array
    home_stop: Array
    segment: Array
    origin: Array
    destination: Array
    minute: Array


@dataclass(frozen=True)
class Sample:
    """The journeys with both ends known, among so many `drawn`. Each stands for `weight` journeys a day."""

    journeys: Journeys
    drawn: int
    weight: float


def commutes_of(commuters: Columns, dataset: Dataset) -> tuple[Array, Asked]:
    """Return which ways of which commuters can be timed, as a mask like `usual_departures`, and those ways."""
    minute, ends = usual_departures(commuters, dataset.tick), np.array([commuters["home_stop"], commuters["work_stop"]])
    is_known = np.isfinite(minute) & look_up(dataset.stops.is_placed, ends, False).all(axis=0)
    return is_known, Asked(ends[is_known], ends[::-1][is_known], minute[is_known].astype(np.int32))


def read_riders(result: TimedResult, journeys_wanted: int, job: Job) -> tuple[Columns, Sample | None]:
    """Return the commuters, and about so many of all journeys, if the result keeps its legs."""
    dataset = result.dataset
    if journeys_wanted and not (result.folder / legcache.name_of(0)).exists():
        job.note(
            'The result no longer keeps its legs, so only commutes were timed. Run "Analyse commuters" again for all.'
        )
        journeys_wanted = 0
    cards = result.cards.cards(job, _OF_ALL_CARDS + _OF_COMMUTERS)
    legs = legcache.kept(result.folder.joinpath, cards.count)
    every = -(-dataset.verdicts["working_day_journeys"] // max(journeys_wanted, 1))

    def read(index: int) -> tuple[Columns, Journeys | None]:
        part = cards.read(index)
        part |= {name: np.zeros(len(part["card_id"]), np.int32) for name in _OF_ALL_CARDS if name not in part}
        commuters = take(part, np.flatnonzero(part["commuter"] == 1))
        commuters["card_key"] = card_keys(commuters["card_id"])
        return commuters, _journeys(*legs.read(index), part, every, dataset) if journeys_wanted else None

    parts = job.map(read, range(cards.count))
    commuters = concatenate([own for own, _ in parts])
    # A fixed order keeps sums of fractions the same on any number of partitions.
    commuters = take(commuters, np.argsort(shuffle_key(commuters["card_id"], 0)))
    if not journeys_wanted:
        return commuters, None
    drawn = Journeys.joined([own for _, own in parts if own is not None])
    drawn = drawn.take(np.argsort(drawn.card, kind="stable"))
    is_known = look_up(dataset.stops.is_placed, np.array([drawn.origin, drawn.destination]), False).all(axis=0)
    return commuters, Sample(drawn.take(is_known), len(drawn), every / dataset.working_days)


def _journeys(cards: Cards, legs: Legs, table: Columns, every: int, dataset: Dataset) -> Journeys:
    """Draw one in `every` of each card's working days, by its id alone, and return the journeys of those days."""
    hashed = shuffle_key(cards.card_id, 0)
    day = service_day(legs.board_time, dataset.settings)
    number = dataset.calendar.index(day)
    is_drawn = (number >= 0) & (
        (hashed % np.uint64(every)).astype(np.int32).take(legs.card) == number.astype(np.int32) % every
    )
    journeys = chain_journeys(legs.take(is_drawn), dataset)
    row = legcache.rows_of(cards, table)[journeys.card]
    second = journeys.depart_time - service_day(journeys.depart_time, dataset.settings).astype(np.int64) * DAY
    return Journeys(
        hashed[journeys.card],
        card_keys(cards.card_id[journeys.card]),
        look_up(table["home_stop"], row),
        np.maximum(look_up(table["segment"], row, UNKNOWN), 0),
        journeys.origin,
        journeys.destination,
        start_minute(second, dataset.tick).astype(np.int32),
    )
