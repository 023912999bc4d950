"""Make a scenario's changes to a day's timetable."""

import datetime
import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ...base import geodesy
from ...base.arrays import UNKNOWN, Array
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...ingest.stops.stopfields import loose
from ...ingest.stops.stoptable import STATION_METRES
from ...model.hours import Hours
from ...model.network import Network
from ...network.editing import service
from ...network.editing.newlines import Route, Service, route_along, stations_of, with_lines
from ...network.editing.otherfeed import day_of_feeds
from ...network.feeds.reading import Feed
from ...network.naming import lines_named
from ...network.nearby import AT_A_STOP_METRES
from ...network.traveltimes.day import first_departures, line_of_trip
from .changes import ALL_STOPS, VERTICES, LineChange, NewLine, Scenario, typed_items
from .opening import TimedResult


@dataclass(frozen=True)
class Step:
    """One change as it was made, with the vehicle hours that it adds to a day. `course` is in WGS 84."""

    title: str
    vehicle_hours: float
    course: Any = None


@dataclass
class Changed:
    """A day's timetable with its changes so far. The lines of `added` are its last."""

    day: Network
    steps: list[Step] = field(default_factory=list)
    added: list[Service] = field(default_factory=list)

    def make(self, title: str, day: Network, course: Any = None) -> None:
        self.steps.append(Step(title, service.vehicle_hours(day) - service.vehicle_hours(self.day), course))
        self.day = day


def apply(scenario: Scenario, feeds: Sequence[Feed], result: TimedResult, job: Job) -> Changed:
    changed = Changed(result.day)
    if feeds:
        day = day_of_feeds(feeds, _date(scenario.new_timetable_date, result.date), result.day, result.dataset, job)
        _note_missing_lines(result.day, day, job)
        changed.make(say("Replace the timetable by {feeds:and}", feeds=[feed.name for feed in feeds]), day)
    for speed in scenario.speeds:
        trips, course = _trips(changed.day, speed, "SPEEDS")
        factor = speed.kmh / service.mean_kmh(changed.day, trips) if speed.kmh else 1 + speed.percent / 100
        changed.make(speed.title, service.with_speed(changed.day, trips, factor), course)
    for headway in scenario.headways:
        trips, course = _trips(changed.day, headway, "HEADWAYS")
        changed.make(headway.title, service.with_headway(changed.day, trips, headway.minutes * 60), course)
    for removal in dict.fromkeys(scenario.remove_lines):
        trips, course = _trips(changed.day, removal, "REMOVE_LINES")
        changed.make(removal.title, service.without_trips(changed.day, trips), course)
    for stop in dict.fromkeys(scenario.close_stops):
        platforms = _platforms_named(changed.day, stop)
        stations = len(np.unique(changed.day.platforms.station[platforms]))
        title = say("Close {stop} ({stations} stops)" if stations > 1 else "Close {stop}", stop=stop, stations=stations)
        changed.make(title, service.with_stops_closed(changed.day, platforms))
    for line in scenario.new_lines:
        departures = Hours.parse(line.hours).departures(line.headway * 60)
        changed.added.append(new := Service(line.name, route_of(changed.day, line), line.kmh, departures, line.one_way))
        changed.steps.append(Step(line.title, new.vehicle_hours, shapely.multilinestrings([line.course])))
    if changed.added:
        changed.day = with_lines(changed.day, changed.added)
    return changed


def line_courses(day: Network, lines: Array) -> Array:
    """Return the links of each of some lines, which must be in ascending order, as one shape."""
    links = np.flatnonzero(np.isin(day.links.line, lines))
    links = links[np.argsort(day.links.line[links], kind="stable")]
    return shapely.multilinestrings(day.shapes[links], indices=np.searchsorted(lines, day.links.line[links]))


def route_of(day: Network, line: NewLine) -> Route:
    if line.stops.lower() not in (VERTICES, ALL_STOPS):
        return _route_by_ids(day, line)
    route = route_along(day, np.array(line.course), line.stops.lower() == ALL_STOPS)
    if len(route.stations) < 2:
        points = geodesy.positions(*np.array(line.course).T)
        metres = cKDTree(day.points[stations_of(day)]).query(points[[0, -1]])[0].max()
        raise InputError(
            f"{line.name} touches {'only one stop' if len(route.stations) else 'no stop'}, and a line needs two. It calls "
            f"where a vertex is within {AT_A_STOP_METRES} m of a stop of the timetable, and one of its ends is "
            f"{metres:,.0f} m from the nearest. Draw it from stop to stop, and check the layer's CRS."
        )
    return route


def _route_by_ids(day: Network, line: NewLine) -> Route:
    """The stops are taken as listed, and the course gives only the line's length."""
    station = dict(zip(day.platforms.stop_id[::-1], day.platforms.station[::-1], strict=True))
    ids = typed_items(line.stops)
    if unknown := [own for own in ids if own not in station or np.isnan(day.points[station[own], 0])]:
        raise InputError(
            f'{line.name} has the stop "{unknown[0]}", which the timetable lacks. In the field stops, write '
            f'"{VERTICES}", "{ALL_STOPS}", or a list of the feed\'s stop_id.'
        )
    stations = np.array([station[own] for own in ids], np.int32)
    drawn, straight = (
        np.append(0, np.cumsum(geodesy.metres_between(points[1:], points[:-1])))
        for points in (geodesy.positions(*np.array(line.course).T), day.points[stations])
    )
    if not straight[-1]:
        raise InputError(f"{line.name} lists only one stop, and a line needs two. List all its stops, in their order.")
    return Route(stations, straight * max(drawn[-1] / straight[-1], 1))


def _trips(day: Network, change: LineChange, parameter: str) -> tuple[Array, Any]:
    """Return the trips that a change is about, and their line's course."""
    line = _line_named(day, change.line, parameter)
    trips = np.flatnonzero((line_of_trip(day) == line) & Hours.parse(change.hours).contain(first_departures(day)))
    if not len(trips):
        raise InputError(
            f"Line {change.line} in {parameter} has no trip{f' that begins in the hours {change.hours}' * bool(change.hours)} "
            "on a typical working day, or an earlier change has removed them. Leave it out, or give other hours."
        )
    return trips, line_courses(day, np.array([line]))[0]


def _line_named(day: Network, name: str, parameter: str) -> int:
    if (line := lines_named(np.array([name], object), list(day.lines.name))[0]) != UNKNOWN:
        return int(line)
    if len(titled := np.flatnonzero([loose(title) == loose(name) for title in day.lines.title])) == 1:
        return int(titled[0])
    raise InputError(
        f'{parameter} names the line "{name}", which the timetable lacks. {_suggestion(name, day.lines.name, "lines")} '
        "Use the names in the result's table line_loads, with commas between them."
    )


def _platforms_named(day: Network, name: str) -> Array:
    """Return the stop with an id, or else all those of one place with a name."""
    served = np.union1d(day.calls.platform, day.station_of_call)
    ids, names = day.platforms.stop_id[served], day.platforms.name[served]
    if len(found := served[ids == name]) or len(found := served[[loose(own) == loose(name) for own in names]]):
        if np.linalg.norm(np.ptp(day.points[found], axis=0)) <= STATION_METRES:
            return found
        listed = ", ".join(day.platforms.stop_id[np.unique(day.platforms.station[found])][:12])
        raise InputError(
            f'CLOSE_STOPS names "{name}", and stops of that name lie far apart. Give the ids you mean: {listed}.'
        )
    raise InputError(
        f'CLOSE_STOPS names the stop "{name}", at which no line calls. {_suggestion(name, np.append(ids, names), "stops")} '
        "Give the feed's stop_id or stop_name, with commas between them."
    )


def _suggestion(name: str, known: Array, what: str) -> str:
    listed = list(dict.fromkeys(known))
    if close := difflib.get_close_matches(name, listed, 5):
        return f"The nearest names are {', '.join(close)}."
    return f"It has {what} such as {', '.join(listed[:5])}."


def _date(text: str, otherwise: int) -> int:
    try:
        return (datetime.date.fromisoformat(text.strip()) - datetime.date(1970, 1, 1)).days if text else otherwise
    except ValueError:
        raise InputError(f'NEW_TIMETABLE_DATE is "{text}". Write it as in 2026-03-17.') from None


def _note_missing_lines(old: Network, new: Network, job: Job) -> None:
    names = [set(own.lines.name[np.unique(line_of_trip(own))]) for own in (old, new)]
    if missing := sorted(names[0] - names[1]):
        job.note(
            "NEW_TIMETABLE replaces the whole timetable, and lacks {count:,} of today's {lines:,} lines by name: {names}. "
            "If those are to stay, give their feed too.",
            count=len(missing),
            lines=len(names[0]),
            names=", ".join(missing[:8]) + "…" * (len(missing) > 8),
        )
