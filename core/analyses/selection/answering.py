"""Find the cards that a question means, and add up their rides."""

from dataclasses import dataclass, fields

import numpy as np

from ...base.arrays import UNKNOWN, Array, expand
from ...base.job import Job
from ...base.partitions import Columns
from .index import Index
from .question import Filters
from .rides import STAYS_ABOARD, Habits
from .usage import Usage


@dataclass(frozen=True)
class Selected:
    """The chosen cards, by their `keys`, with how many of the question's rides each made, and the chosen commuters.

    `commuters` and `nearby` are masks over the index's commuters. Those `nearby` would be chosen by a wider area.
    """

    keys: Array
    rides: Array
    commuters: Array
    nearby: Array
    usage: Usage


def select(filters: Filters, index: Index, job: Job) -> Selected:
    everyone, question = index.commuters, filters.question
    part_of = everyone.get("part", np.zeros(0, int))
    chosen, nearby = np.ones(len(part_of), bool), np.zeros(len(part_of), bool)
    if question.segment:
        chosen = everyone["segment"] == question.segment
    if filters.ends is not None and filters.nearby is not None:
        end = everyone[f"{question.end}_stop"]
        chosen, nearby = chosen & filters.ends.take(end), chosen & filters.nearby.take(end)
    links = len(index.network.links) if index.network else 0
    usage = Usage(len(index.lines), len(index.dataset.stops), links, not index.dataset.has_commuters)
    edges = np.searchsorted(part_of, np.arange(index.parts + 1))

    def visit(number: int) -> tuple[Array, Array]:
        part, own = index.part(number), slice(*edges[number : number + 2])
        sizes, commuter_card = part["rows"].astype(np.int64), everyone["card"][own] if everyone else part_of
        starts = np.cumsum(sizes) - sizes
        rides = _matching_rides(part, starts, filters) if filters.is_of_rides else np.ones(len(sizes), int)
        fits = (rides >= question.min_rides) & (part["key"] != UNKNOWN)
        if filters.card_types is not None:
            fits &= filters.card_types.take(part["card_type"])
        chosen[own] &= fits.take(commuter_card)
        nearby[own] &= fits.take(commuter_card)
        cards = commuter_card[chosen[own]] if filters.is_of_commuters else np.flatnonzero(fits)
        rows, keys = expand(starts[cards], sizes[cards]), part["key"][cards].astype(np.int64)
        card = np.repeat(np.arange(len(cards), dtype=np.int32), sizes[cards])
        usage.add(Habits(card, *(part[column.name].take(rows) for column in fields(Habits)[1:])), keys)
        return keys, rides[cards]

    keys, rides = map(np.concatenate, zip(*job.map(visit, range(index.parts)), strict=True))
    return Selected(keys, rides, chosen, nearby, usage)


def _matching_rides(part: Columns, starts: Array, filters: Filters) -> Array:
    """Count each card's rides that have the question's line, link, stop and hours."""
    fits = part["came_from"] != STAYS_ABOARD if filters.links is None else part["links"] > 0
    for mask, column in ((filters.lines, "line"), (filters.half_hours, "half_hour")):
        if mask is not None:
            fits &= mask.take(part[column])
    if filters.places is not None:
        fits &= filters.places.take(part["board"]) | filters.places.take(part["alight"])
    if filters.links is not None:
        # A ride covers one of the links if the next of them, from its own first link on, comes before its end.
        position = np.arange(len(filters.links) + 1)
        upcoming = np.minimum.accumulate(np.where(np.append(filters.links, False), position, 2**30)[::-1])[::-1]
        fits &= (upcoming - position).astype(np.int32).take(part["link"]) < part["links"]
    rows = np.flatnonzero(fits)
    card = np.searchsorted(starts, rows, "right") - 1
    return np.bincount(card, part["times"].take(rows), len(starts)).astype(np.int64)
