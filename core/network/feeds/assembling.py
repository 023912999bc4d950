"""Make one network of several feeds, for the days of the records."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...base.arrays import UNKNOWN, Array, best_of_runs, stable_order
from ...base.job import Job
from ...model.calendar import Calendar, iso, weekday, weekend_days
from ...model.legs import DAY, HOUR
from ...model.network import Lines, Network, joined
from ...model.settings import Settings
from ..shapes import link_shapes
from .reading import Feed
from .servicedays import choose_days

# The timetable is kept for so many days round the working days, which covers the days off at either end.
MARGIN_DAYS = 4


def assemble(feeds: Sequence[Feed], calendar: Calendar, settings: Settings, job: Job) -> Network:
    """Return the feeds' trips on the records' days. Routes of one name become one line."""
    days = np.arange(min(calendar.working_days) - MARGIN_DAYS, max(calendar.working_days) + MARGIN_DAYS + 1)
    dated = [_on_days(feed, days, calendar, settings, job) for feed in feeds]
    network = _with_directions(_by_name(joined(dated)))
    # Each direction's main pattern comes first, so that its links are numbered in the order of a load profile.
    weight = np.bincount(
        network.trips.pattern, network.running.sum(axis=1)[network.trips.service] + 1e-3, len(network.patterns)
    )
    order = np.lexsort([-weight * network.patterns.size, network.patterns.direction, network.patterns.line])
    order = order[weight[order] > 0]
    network = network.with_patterns(order)
    return replace(network, shapes=link_shapes(network, np.concatenate([feed.courses for feed in feeds])[order], job))


def _on_days(feed: Feed, days: Array, calendar: Calendar, settings: Settings, job: Job) -> Network:
    network, is_working = feed.network, calendar.index(days) >= 0
    in_weekend = np.isin(weekday(days), weekend_days(settings))
    working_weekdays = np.setdiff1d(np.arange(7), weekend_days(settings))
    like = np.where(is_working & in_weekend, working_weekdays[len(working_weekdays) // 2], weekday(days))
    like[np.isin(days, calendar.rest_days) & ~in_weekend] = max(weekend_days(settings), default=6)
    trips_of_service = np.bincount(network.trips.service, minlength=len(feed.calendar.first))
    dates = choose_days(feed.calendar, trips_of_service, days, like)
    if (borrowed := is_working & (dates != days)).any():
        first, last = map(iso, feed.calendar.span())
        job.note(
            "{feed} is for {first} to {last}, and has no full timetable for {count} of the {days} working days. Those took "
            "that of a like weekday, such as {example}. Give the feed of the records' month if the service has changed.",
            feed=feed.name,
            first=first,
            last=last,
            count=borrowed.sum(),
            days=is_working.sum(),
            example=iso(dates[borrowed][0]),
        )
    distinct, column = np.unique(dates, return_inverse=True)
    running = feed.calendar.running(distinct)[:, column]
    return _by_service_day(replace(network, running=running, first_day=int(days[0])), settings)


def _by_service_day(network: Network, settings: Settings) -> Network:
    """Drop the trips that never run, and copy those of the small hours to the service day whose riders they carry.

    A feed may put a trip at 01:00 on its calendar day, where the records' day runs on until, say, 04:00.
    """
    running, trips, services = network.running, network.trips, len(network.running)
    runs, line = running.any(axis=1)[trips.service], network.patterns.line[trips.pattern]
    # A line that never runs keeps its trips, so that its legs can still be put on its links.
    kept = np.flatnonzero(runs | ~np.isin(line, line[runs]))
    day_start = settings.day_start_hour * HOUR
    early = np.flatnonzero(runs & (network.times.departs[network.first_time] < day_start))
    ends = network.times.arrives[network.first_time + network.trip_sizes - 1]
    # Each copy's times are so many days later, and it runs as many days earlier.
    copies = {0: kept, 1: early, -1: np.flatnonzero(runs & (ends > DAY + day_start))}
    if len(third_day := np.flatnonzero(runs & (ends > 2 * DAY + day_start))):
        copies[-2] = third_day
    copy = np.repeat(np.arange(len(copies)), list(map(len, copies.values())))
    network = network.with_trips(np.concatenate(list(copies.values())), DAY * np.array(list(copies))[copy])
    trips = replace(network.trips, service=(network.trips.service + copy * services).astype(np.int32))
    return replace(network, trips=trips, running=np.vstack([np.roll(running, -days, 1) for days in copies]))


def _by_name(network: Network) -> Network:
    """Join the routes of one name, and drop those without a trip."""
    used, route = np.unique(network.patterns.line, return_inverse=True)
    routes = network.lines.take(used)
    line, names = pd.factorize(routes.name, sort=True)
    first = routes.take(np.unique(line, return_index=True)[1])
    lines = Lines(np.asarray(names, object), first.title, np.bincount(line, routes.is_rail) > 0)
    return replace(network, lines=lines, patterns=replace(network.patterns, line=line[route].astype(np.int32)))


def _with_directions(network: Network) -> Network:
    """Where a feed gives no direction, a pattern has 0 if it heads the same way as its line's longest, or else 1."""
    patterns = network.patterns
    start, end = (network.points[network.calls.platform[calls]] for calls in (network.first_call, network.last_call))
    order = stable_order(patterns.line)
    longest = np.zeros(len(network.lines), int)
    best = order[best_of_runs(patterns.line[order], patterns.size[order])]
    longest[patterns.line[best]] = best
    opposes = ((end - start) * (end - start)[longest[patterns.line]]).sum(axis=1) < 0
    guessed = opposes ^ (patterns.direction[longest[patterns.line]] == 1)
    direction = np.where(patterns.direction == UNKNOWN, guessed, patterns.direction).astype(np.int8)
    return replace(network, patterns=replace(patterns, direction=direction))
