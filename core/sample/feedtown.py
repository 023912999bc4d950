"""A town made of the user's own timetable, for made-up riders to live in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ..base.arrays import Array, begins_run, best_of_runs, ends_run, previous, stable_order
from ..base.errors import InputError
from ..base.job import Job
from ..base.partitions import Columns, concatenate, take
from ..model.calendar import Calendar, service_day
from ..model.legs import DAY, HOUR
from ..model.settings import DEFAULTS
from ..model.table import clock
from ..network.feeds.assembling import assemble
from ..network.feeds.reading import Feed
from ..network.paths import Paths, Steps
from .town import LandUse
from .travel import Month
from .vehicles import Vehicles

# Riders live and work at so many of the stops at most, and at fewer on a large network, whose paths take long to find.
MOST_PLACES, FEWEST_PLACES, SEARCHED_CALLS = 1500, 300, 20_000_000
SMALL_NETWORK = 1000
SHORTEST_METRES, LONGEST_SECONDS, LIKED_SECONDS, NEXT_DOOR_METRES = 1200, 2 * HOUR, 1500, 700
# A feed has a peak's service if this share of its trips begin in those hours.
PEAKS, PEAK_SHARE = {"morning": (6, 9), "evening": (17, 20)}, 0.02
SERVICE_HOURS = (5, 24)


class FeedTown:
    def __init__(self, feeds: Sequence[Feed], month: Month, rng: np.random.Generator, job: Job) -> None:
        calendar = Calendar(month.days[month.is_working].tolist(), rest_days=month.days[~month.is_working].tolist())
        # The month is made up, so the note that the feed has other dates is of no use.
        network = assemble([_all_day(feed, job) for feed in feeds], calendar, DEFAULTS, Job(job.scratch))
        ids = pd.Series(network.platforms.stop_id, dtype=object)
        ids = ids.where(~ids.duplicated(), ids + "-" + ids.index.astype(str))
        self.network = network = replace(network, platforms=replace(network.platforms, stop_id=ids.to_numpy(object)))
        self.vehicles = Vehicles(network)
        weights = network.running[:, network.day_column(month.days[month.is_working])].mean(axis=1)[
            network.trips.service
        ]
        trips = np.bincount(network.trips.pattern, weights)
        self._paths = paths = Paths(network, trips > 0, weights)

        served = np.bincount(network.station_of_call, trips[network.pattern_of_call], len(ids))[paths.stations]
        count = min(int(np.clip(SEARCHED_CALLS / len(network.calls), FEWEST_PLACES, MOST_PLACES)), len(served))
        self._stations = np.sort(
            rng.choice(len(served), count, replace=False, p=np.sqrt(served) / np.sqrt(served).sum())
        )
        self.platform_of_place = paths.stations[self._stations]
        self._trees, seconds = paths.search(self._stations, 6 * HOUR, 21 * HOUR)
        seconds, points = seconds[:, self._stations], network.points[self.platform_of_place]
        metres, self._seconds = cdist(points, points), np.maximum(seconds, seconds.T)
        self._can_reach = (self._seconds <= LONGEST_SECONDS) & (metres >= SHORTEST_METRES)
        if not self._can_reach.any():
            raise InputError(
                f"{feeds[0].name} has no two stops, a ride apart, with service both ways on a working day. Give a feed "
                "that has both directions of its lines."
            )
        is_linked = self._can_reach.any(axis=1)
        self._next_door = np.where(
            is_linked & (metres > 0) & (metres <= NEXT_DOOR_METRES), metres, 1e9 - np.eye(count)
        ).argmin(axis=1)
        served = served[self._stations]
        from_centre = np.linalg.norm(points - np.average(points, 0, served**2), axis=1)
        homes = is_linked * served**0.3 * rng.lognormal(0, 0.5, count)
        jobs = (
            is_linked
            * served
            * (0.05 + np.exp(-3 * from_centre / np.median(from_centre)))
            * rng.lognormal(0, 0.5, count)
        )
        self.land = LandUse(*(own / own.sum() for own in (homes, jobs, np.sqrt(jobs * homes))))

    def destinations(self, origin: Array, appeal: Array, reach: Array, rng: np.random.Generator) -> Array:
        # Each origin's odds fill the span from its number to the next, so that one search draws for all.
        odds = np.cumsum(appeal * self._can_reach, axis=1)
        odds = odds / np.maximum(odds[:, -1:], 1e-300) + np.arange(len(odds))[:, None]
        options = np.searchsorted(odds.ravel(), origin + rng.uniform(1e-9, 1 - 1e-9, (4, len(origin)))) % len(odds)
        liking = rng.gumbel(size=options.shape) - self._seconds[origin, options] / (reach * LIKED_SECONDS)
        return options[liking.argmax(axis=0), np.arange(len(origin))]

    def beside(self, place: Array, rng: np.random.Generator) -> Array:
        return self._next_door[place]

    def ride(self, trips: Columns, way: Array, rng: np.random.Generator) -> tuple[Columns, Columns]:
        network, time = self.network, trips["time"].copy()
        turns, fails = [], np.zeros(len(time), bool)
        for steps in self._steps(trips):
            ways = self._paths.finder.between(np.zeros(len(steps), int), steps.start, steps.end)
            trip = steps.path[ways.ride]
            ready = time[trip] + steps.change[ways.ride]
            leaves, arrives, comes, own = self.vehicles.catch(ways.first, ways.last, ready)
            turn = {
                "trip": trip,
                "first": ways.first,
                "last": ways.last,
                "ready": ready,
                "leaves": leaves,
                "arrives": arrives,
            }
            best = best_of_runs(ways.ride, np.where(comes, -arrives, -np.inf))
            turns.append(take(turn | {"ridden": own}, best))
            time[trip[best]] = arrives[best]
            fails[trip[best]] |= ~comes[best]
        ridden = concatenate(turns)
        ridden = take(ridden, ~fails[ridden["trip"]])
        ridden = take(ridden, stable_order(ridden["trip"]))

        # Rail has gates, which record where a rider enters and leaves, and nothing of the trains between.
        line = network.patterns.line[network.pattern_of_call[ridden["first"]]]
        by_rail = network.lines.is_rail[line]
        begins = begins_run(ridden["trip"]) | ~(by_rail & previous(by_rail, False))
        start, end, by_rail = take(ridden, begins), take(ridden, ends_run(begins)), by_rail[begins]
        legs = {
            "trip": start["trip"],
            "route": line[begins],
            "ridden": start["ridden"],
            "board_stop": np.where(
                by_rail, network.station_of_call[start["first"]], network.calls.platform[start["first"]]
            ),
            "alight_stop": np.where(by_rail, network.station_of_call[end["last"]], network.calls.platform[end["last"]]),
            "board_time": np.where(by_rail, start["ready"] - rng.integers(20, 90, len(by_rail)), start["leaves"]),
            "alight_time": end["arrives"] + by_rail * rng.integers(10, 30, len(by_rail)),
        }
        return legs, {"leg": np.cumsum(begins) - 1, "first": ridden["first"], "last": ridden["last"]}

    def _steps(self, trips: Columns) -> list[Steps]:
        """On a small network riders know how the service differs over the day. On a large one that takes too long to find."""
        origin, destination = (self._stations[trips[end]] for end in ("origin", "destination"))
        if len(self._paths.stations) > SMALL_NETWORK:
            return self._paths.follow(self._trees, trips["origin"], destination)
        return self._paths.between(
            origin, destination, trips["time"] - service_day(trips["time"], DEFAULTS).astype(np.int64) * DAY
        )


def _all_day(feed: Feed, job: Job) -> Feed:
    """Repeat a feed's trips over the day if it lacks a peak, since nobody could commute by it."""
    network = feed.network
    hour = network.times.departs[network.first_time] / HOUR
    lacking = [name for name, (start, end) in PEAKS.items() if np.mean((hour >= start) & (hour < end)) < PEAK_SHARE]
    if not lacking:
        return feed
    span = max(round(np.ptp(hour)), 1)
    later = np.arange(-(24 // span) - 1, 24 // span + 2) * span
    copy, trip = np.nonzero((hour + later[:, None] >= SERVICE_HOURS[0]) & (hour + later[:, None] < SERVICE_HOURS[1]))
    job.note(
        "{feed} has no {peaks} service: its trips begin from {first} to {last}. They were repeated over the day, so "
        "analyse the made-up riders with the feed.zip beside them, and not with the original.",
        feed=feed.name,
        peaks=" or ".join(lacking),
        first=clock(hour.min(keepdims=True) * 60)[0],
        last=clock(hour.max(keepdims=True) * 60)[0],
    )
    return replace(feed, network=network.with_trips(trip, later[copy] * HOUR))
