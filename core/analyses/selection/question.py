"""A question in the user's words, and the same in an index's codes."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import numpy as np
import pandas as pd
import shapely

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.messages import say
from ...model.hours import half_hour_edges
from ...model.names import UNKNOWN_NAME, tidy
from ...model.network import Network
from ...model.periods import HALF_HOURS, Periods
from ...model.settings import listed
from .index import Index

# A site that holds no stop, such as a hospital's grounds, takes the stops within this walk.
SITE_WALK_METRES = 400
# A chosen stop or link is ringed at this distance.
RING_METRES = 150


@dataclass(frozen=True)
class Question:
    """Which riders are meant. All that is given must hold, and the line, link, stop and hours for one and the same ride.

    `area` is a shape on the city's plane, which holds the stop of a commuter's `end`: "home" or "work".
    """

    area: Any = None
    area_name: str = ""
    end: str = "work"
    walk_metres: float = 0
    line: str = ""
    from_stop: str = ""
    to_stop: str = ""
    stop: str = ""
    hours: str = ""
    min_rides: int = 1
    segment: int = 0
    card_type: str = ""


@dataclass(frozen=True)
class Filters:
    """A checked question. Each array is a mask over the codes of its kind, or None where any will do.

    `nearby` marks the stops within a walk of the area that it leaves out. `phrases` say who is meant, and `outline`
    has the lines that show it on a map.
    """

    question: Question
    ends: Array | None
    nearby: Array | None
    walk_metres: float
    lines: Array | None
    links: Array | None
    places: Array | None
    half_hours: Array | None
    card_types: Array | None
    phrases: list[str]
    outline: Array

    @property
    def is_of_rides(self) -> bool:
        masks = (self.lines, self.links, self.places, self.half_hours)
        return any(mask is not None for mask in masks) or self.question.min_rides > 1

    @property
    def is_of_commuters(self) -> bool:
        return self.ends is not None or bool(self.question.segment)


def filters_for(question: Question, index: Index) -> Filters:
    dataset, stops, network = index.dataset, index.dataset.stops, index.network
    if (question.area is not None or question.segment) and not dataset.has_commuters:
        raise InputError(
            f"This result has no homes, workplaces or segments to select by. {index.summary['without_commuters']} "
            "Select by a line, a stop, hours or a card type."
        )
    ends = nearby = lines = links = places = half_hours = card_types = None
    phrases: list[str] = []
    outline, walk = [], 0.0
    if question.area is not None:
        ends, nearby, walk = _stops_in(question, index)
        name = question.area_name or say("the area")
        where = say("within {walk:,.0f} m of {name}", walk=walk, name=name) if walk else say("in {name}", name=name)
        phrases.append(say("live {where}", where=where) if question.end == "home" else say("work {where}", where=where))
        outline.append(shapely.boundary(shapely.buffer(question.area, walk)))
    if question.segment:
        names = dataset.segments.get("segment_names", [])
        if question.segment > len(names):
            raise InputError(f"SEGMENT is {question.segment}, and this result has {len(names)}. Give one of those.")
        phrases.append(
            say("are in segment {number} ({name})", number=question.segment, name=names[question.segment - 1])
        )
    if question.card_type:
        card_types = _named(question.card_type, [dataset.vocabulary("card_type")], "CARD_TYPE", "card type")
        phrases.append(
            say("hold a card of type {name}", name=_either(dataset.vocabulary("card_type")[card_types[:-1]]))
        )

    ride: list[str] = []
    if question.line:
        lines = _named(question.line, [index.lines], "LINE", "line")
        ride.append(say("line {name}", name=_either(index.lines[lines[:-1]])))
    if question.from_stop or question.to_stop:
        links = _links(question, index, lines)
        link = int(links.argmax())
        ride.append(_link_name(cast(Network, network), link))
        outline.append(index.link_shapes[link].buffer(RING_METRES).boundary)
    elif lines is not None and network:
        outline.extend(index.link_shapes[lines[network.links.line]])
    if question.stop:
        named = _named(question.stop, [stops.stop_id, stops.name], "STOP", "stop")
        groups = np.unique(stops.group[named[:-1] & stops.is_placed])
        if not len(groups):
            raise InputError(
                f'The stop "{question.stop}" has no position in this result. Add it to STOPS, and analyse again.'
            )
        places = np.isin(np.arange(len(stops) + 1), groups)
        name = _either(np.array(list(map(tidy, stops.name[groups])), object))
        ride.append(say("and get on or off at {name}", name=name) if ride else say("to or from {name}", name=name))
        outline.extend(shapely.boundary(shapely.buffer(shapely.points(stops.xy[groups]), RING_METRES)))
    if question.hours:
        half_hours, words = _half_hours(question.hours, Periods.of(dataset.settings))
        ride.append(words)
    if question.min_rides > 1:
        ride.append(say("{times} times or more", times=question.min_rides))
    phrases += [say("ride {how:sentences}", how=ride)] if ride else []
    drawn = shapely.get_parts(np.array(outline, object))
    drawn = drawn[~shapely.is_empty(drawn)]
    return Filters(question, ends, nearby, walk, lines, links, places, half_hours, card_types, phrases, drawn)


def _stops_in(question: Question, index: Index) -> tuple[Array, Array, float]:
    """Return the stops that count as in the area, the others within a walk of it, and the walk that was allowed."""
    stops, area, walk = index.dataset.stops, question.area, question.walk_metres
    placed = np.flatnonzero(stops.is_placed)
    points, parts = shapely.STRtree(shapely.points(stops.xy[placed])), shapely.get_parts(area)

    def within(metres: float) -> Array:
        found = points.query(parts, "dwithin" if metres else "intersects", metres or None)[1]
        return np.bincount(placed[found], minlength=len(stops) + 1) > 0

    # Grid cells exist only where somebody rode, so they must not decide this.
    part, point = points.query(parts, "intersects")
    lacks_stop = len(np.unique(part[~stops.is_cell[placed[point]]])) < len(parts)
    if not walk and lacks_stop and shapely.area(parts).max() < np.pi * SITE_WALK_METRES**2:
        walk = SITE_WALK_METRES
    inside = within(walk)
    return inside, within(max(SITE_WALK_METRES, walk)) & ~inside, walk


def _links(question: Question, index: Index, lines: Array | None) -> Array:
    if not (network := index.network):
        raise InputError(
            'This result has no network, and so no links. Run "Analyse commuters" with TIMETABLE or LINES.'
        )
    if not (question.from_stop and question.to_stop):
        raise InputError("A link needs both FROM_STOP and TO_STOP. For the riders of one stop, give STOP.")
    names = [network.platforms.stop_id, network.platforms.name]
    start, end = (
        _named(text, names, name, "stop")
        for text, name in ((question.from_stop, "FROM_STOP"), (question.to_stop, "TO_STOP"))
    )
    links = start[network.links.start] & end[network.links.end] & (True if lines is None else lines[network.links.line])
    if not links.any():
        raise InputError(
            f"No {'such ' * (lines is not None)}line runs from {question.from_stop} straight to {question.to_stop}. Give "
            "two consecutive stops in the order of travel, as the table load_profiles lists them."
        )
    return links


def _link_name(network: Network, link: int) -> str:
    start, end = map(tidy, network.platforms.name[[network.links.start[link], network.links.end[link]]])
    return say("from {start} to {end}", start=start, end=end)


def _named(text: str, spellings: Sequence[Array], parameter: str, kind: str) -> Array:
    """Return a mask of the codes that a name or a list of names means, with a last False for the code -1."""

    def matches(name: str) -> Array:
        exact = [own == name for own in spellings]
        alike = (pd.Series(own, dtype=object).str.casefold().eq(name.casefold()).to_numpy(bool) for own in spellings)
        return next((own for own in chain(exact, alike) if own.any()), exact[0])

    # A name may itself hold a comma.
    names = [text.strip()] if matches(text.strip()).any() else listed(text) or [text]
    found = [matches(name) for name in names]
    for name in (name for name, own in zip(names, found, strict=True) if not own.any()):
        known = list(dict.fromkeys(name for name in np.concatenate(spellings).astype(str) if name != UNKNOWN_NAME))
        like = difflib.get_close_matches(name, known, 5, 0.3) or known[:5]
        remedy = (
            f"Give one as the records write it, such as {', '.join(like)}." if like else f"Its records name no {kind}s."
        )
        raise InputError(f'{parameter} is "{name}", and this result has no such {kind}. {remedy}')
    return np.append(np.any(found, axis=0), False)


def _half_hours(text: str, periods: Periods) -> tuple[Array, str]:
    if len(seconds := 1800 * half_hour_edges(text)) != 2:
        raise InputError(f'HOURS is "{text}". Give two times on a 24-hour clock, in whole or half hours, as in 7-9:30.')
    start, end = edges = periods.half_hour(seconds)
    within = (np.arange(HALF_HOURS) - start) % HALF_HOURS <= (end - start - 1) % HALF_HOURS
    return within, say("between {start} and {end}", start=periods.clock(edges)[0], end=periods.clock(edges)[1])


def _either(names: Array) -> str:
    *others, last = distinct = list(dict.fromkeys(names))
    if len(distinct) > 4:
        return say("{first} or {count} others", first=distinct[0], count=len(others))
    return say("{others} or {last}", others=others, last=last) if others else last
