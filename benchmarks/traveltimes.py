"""1,000 by 1,000 stops of --feed at 60 starting minutes: against a plain router, and with --streets against ferrobus."""

import datetime
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..core.base.arrays import Array
from ..core.base.job import Job
from ..core.model.calendar import Calendar
from ..core.model.network import Network
from ..core.model.settings import DEFAULTS, WEEKDAYS
from ..core.network.feeds.assembling import assemble
from ..core.network.feeds.files import feed_files
from ..core.network.feeds.reading import read_feed
from ..core.network.traveltimes.day import first_departures, on_date
from ..core.network.traveltimes.matrix import Matrix
from ..core.network.traveltimes.pairs import Asked, travel_times
from ..core.network.traveltimes.places import calls_a_day
from ..core.network.traveltimes.plan import MOST_MINUTES
from ..core.sample.feedwriter import write_feed
from .measuring import Measured, show

STOPS, CHECKED_STARTS, CHECKED_MEDIANS = 1000, 200, 3
WEDNESDAY = datetime.date(2025, 5, 7)
DATE = (WEDNESDAY - datetime.date(1970, 1, 1)).days
# ferrobus gets our longest walk, and its own default limit on changes.
WALK_SECONDS, CHANGES = 490, 3


def run_on(feeds: Sequence[Path], streets: Path | None, work: Path, repeats: int) -> None:
    if not feeds:
        sys.exit("Give a GTFS feed as --feed.")
    job, rng = Job(work), np.random.default_rng(0)
    network = assemble([read_feed(feed_files(path), job) for path in feeds], Calendar([DATE]), DEFAULTS, job)
    day = on_date(network, DATE, DEFAULTS.day_start_hour)
    minute = int(np.bincount(first_departures(day) // 3600).argmax() * 60 + 30)
    stations = rng.permutation(np.flatnonzero(calls_a_day(day)))
    rival = _Ferrobus(day, streets, work, job) if streets else None
    stations = rival.choose(stations) if rival else stations[:STOPS]
    points = day.points[stations]
    print(
        f"{len(stations):,} stops, {len(day.times):,} calls a day, starts from {minute // 60}:00, {job.threads} threads"
    )

    runs, blocks = _timed(lambda: Matrix(day, points, minute, job).by_blocks(points, lambda own: own), 3 * repeats)
    show("Ours, with planning the sweep", runs, decimals=2)
    times = np.concatenate(blocks, axis=2)
    times = np.where(times > MOST_MINUTES, np.float32(np.inf), times)
    _check(day, points, minute, times, rng, job)
    if rival:
        their_runs, theirs = rival.times(minute, repeats)
        show("ferrobus, without building its model", their_runs, runs, "ours", decimals=2)
        _compare(times, theirs)


def _timed(work: Callable[[], Any], repeats: int) -> tuple[list[Measured], Any]:
    runs = []
    for _ in range(repeats):
        began = time.perf_counter()
        found = work()
        runs.append(Measured(time.perf_counter() - began, 0, ""))
    return runs, found


def _check(day: Network, points: Array, minute: int, times: Array, rng: np.random.Generator, job: Job) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
    router, everywhere = import_module("routing").Router(day), np.arange(len(points))
    starts = zip(rng.integers(len(points), size=CHECKED_STARTS), rng.integers(60, size=CHECKED_STARTS), strict=True)
    wrong = [
        router.minutes(points[origin], points, minute - 30 + start) != times[start, origin] for origin, start in starts
    ]
    print(f"Single starts that differ from the plain router: {np.sum(wrong):,} of {np.size(wrong):,}")
    wrong = []
    for origin, usual in zip(rng.integers(len(points), size=CHECKED_MEDIANS), (minute, minute + 95, 1430), strict=True):
        asked = Asked(np.full(len(points), origin), everywhere, np.full(len(points), usual))
        wrong.append(travel_times(day, points, asked, job).usual != router.median(points[origin], points, usual))
    print(f"Medians that differ from it, one origin's at midnight: {np.sum(wrong):,} of {np.size(wrong):,}")


def _compare(ours: Array, theirs: Array) -> None:
    found = {"ours": np.isfinite(ours), "ferrobus": theirs <= MOST_MINUTES}
    print(", ".join(f"{name} finds a way for {own.mean():.1%}" for name, own in found.items()))
    longer = theirs[both := found["ours"] & found["ferrobus"]] - ours[both]
    quantiles = ", ".join(f"{own:+.1f}" for own in np.quantile(longer, [0.05, 0.25, 0.5, 0.75, 0.95]))
    print(f"Its minutes less ours, at 5, 25, 50, 75 and 95%: {quantiles}")
    print(", ".join(f"{np.mean(np.abs(longer) <= limit):.0%} within {limit} minutes" for limit in (2, 5, 10)))


class _Ferrobus:
    """It is given the feed as we have read it, since it cannot fill in blank times."""

    def __init__(self, network: Network, streets: Path, work: Path, job: Job) -> None:
        self.module, self.platforms, self.points = import_module("ferrobus"), network.platforms, list[Any]()
        write_feed(work / "feed.zip", network, job)
        shutil.unpack_archive(work / "feed.zip", work / "feed")
        (work / "feed" / "calendar_dates.txt").unlink()
        header = ",".join(["service_id", *map(str.lower, WEEKDAYS), "start_date", "end_date"])
        (work / "feed" / "calendar.txt").write_text(f"{header}\n0,1,1,1,1,1,1,1,20250101,20251231\n")
        self.model = self.module.create_transit_model(str(streets), [str(work / "feed")], WEDNESDAY, WALK_SECONDS)

    def choose(self, stations: Array) -> Array:
        """Return the first of the stations that lie within its streets."""
        chosen: list[int] = []
        for station in stations:
            lat, lon = self.platforms.lat[station], self.platforms.lon[station]
            try:
                point = self.module.create_transit_point(lat, lon, self.model, WALK_SECONDS)
            except ValueError:
                continue
            if point.nearest_stops() and len(chosen) < STOPS:
                chosen.append(station)
                self.points.append(point)
        return np.array(chosen)

    def times(self, minute: int, repeats: int) -> tuple[list[Measured], Array]:
        """Only its own calls are timed, and not turning their lists into arrays."""
        runs, times = [], np.zeros((60, len(self.points), len(self.points)), np.float32)
        for _ in range(repeats):
            seconds = 0.0
            for start in range(60):
                began = time.perf_counter()
                found = self.module.travel_time_matrix(self.model, self.points, 60 * (minute - 30 + start), CHANGES)
                seconds += time.perf_counter() - began
                times[start] = np.array(found, np.float32) / 60
                del found
            runs.append(Measured(seconds, 0, ""))
        return runs, times
