"""Time a result's riders on today's timetable, and then on a changed one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.job import Job
from ...base.partitions import Columns
from ...model import steptables
from ...model.network import Network
from ...network.editing.service import without_trips
from ...network.traveltimes.day import line_of_trip
from ...network.traveltimes.pairs import Asked, travel_times
from ...riders.commuters import TO_HOME, TO_WORK
from .applying import Changed
from .changes import Scenario
from .effects import Effects
from .opening import TimedResult
from .riders import Sample, commutes_of, read_riders


@dataclass(frozen=True)
class Timed:
    """The times on one timetable. Those of commutes have a row for each way, with NaN where it cannot be timed."""

    commutes: Array
    quickest: Array
    journeys: Array


@dataclass(frozen=True)
class Study:
    """A result's riders with their times today. Any number of scenarios can be tried on it."""

    result: TimedResult
    commuters: Columns
    sample: Sample | None
    before: Timed

    @classmethod
    def of(cls, result: TimedResult, journeys_wanted: int, job: Job) -> Study:
        with job.stage("Reading the riders", 0.2):
            commuters, sample = read_riders(result, journeys_wanted, job)
        if not len(commuters["card_id"]) and not (sample and len(sample.journeys)):
            raise InputError(
                f"The result in {result.folder} has no commuters, and no journey with both ends known was drawn. So there is "
                'nobody to time. Give a result of at least a week of records, or raise JOURNEYS in "Test a scenario".'
            )
        with job.stage("Timing today's journeys", 1):
            return cls(result, commuters, sample, _timed(result.day, result, commuters, sample, job))

    @property
    def scale(self) -> float:
        """How many cards each one stands for, where the records are a sample."""
        return 100 / self.result.dataset.settings.sample_percent

    def test(self, scenario: Scenario, changed: Changed, job: Job) -> Outcome:
        with job.stage("Timing the changed journeys", 1):
            after = _timed(changed.day, self.result, self.commuters, self.sample, job)
        # With no other change, the timetable without a new line is today's.
        return Outcome(
            self,
            scenario,
            changed,
            after,
            [self.before.commutes] if len(changed.steps) == len(changed.added) == 1 else [],
        )

    def effects(self, before: Array, after: Array) -> Effects:
        """Return the effects on commuters. Each is taken to make both ways as often as the card shows on average."""
        per_day = self.commuters["commuting_journeys"] / 2 / np.maximum(self.commuters["visible_days"], 1)
        return Effects.of(before, after, self.commuters["card_key"], per_day * self.scale)


@dataclass(frozen=True)
class Outcome:
    """`without` has, for each new line, the commuters' times with all the other changes but not that line.

    It takes a sweep for each line, so it stays empty until `with_lines_scored`.
    """

    study: Study
    scenario: Scenario
    changed: Changed
    after: Timed
    without: list[Array]

    @property
    def lines_are_scored(self) -> bool:
        return len(self.without) == len(self.changed.added)

    def with_lines_scored(self, job: Job) -> Outcome:
        if self.lines_are_scored:
            return self
        day, study, without = self.changed.day, self.study, []
        for line in range(len(day.lines) - len(self.changed.added), len(day.lines)):
            others = without_trips(day, np.flatnonzero(line_of_trip(day) == line))
            with job.stage(f"Timing the commutes without {day.lines.name[line]}", 1 / (len(day.lines) - line)):
                without.append(_timed(others, study.result, study.commuters, None, job).commutes)
        return replace(self, without=without)

    def write_card_times(self, path: Path, job: Job) -> None:
        columns = {"card_id": self.study.commuters["card_id"]}
        for prefix, way in (("", TO_WORK), ("home_", TO_HOME)):
            for side, timed in (("before", self.study.before), ("after", self.after)):
                minutes = timed.commutes[way].astype(float)
                columns[f"{prefix}minutes_{side}"] = np.where(np.isfinite(minutes), minutes, np.nan)
        part = job.new_path(".parquet")
        steptables.write_part(part, columns, dict.fromkeys(columns, "number"), {}, job)
        steptables.join_parts([part], path, job)


def _timed(day: Network, result: TimedResult, commuters: Columns, sample: Sample | None, job: Job) -> Timed:
    """Commutes and journeys share one sweep."""
    is_known, commutes = commutes_of(commuters, result.dataset)
    others = [Asked(sample.journeys.origin, sample.journeys.destination, sample.journeys.minute)] if sample else []
    times = travel_times(day, result.places, Asked.joined([commutes, *others]), job)
    usual, quickest = (_by_way(is_known, own[: len(commutes)]) for own in (times.usual, times.quickest))
    return Timed(usual, quickest, times.usual[len(commutes) :])


def _by_way(is_known: Array, minutes: Array) -> Array:
    by_way = np.full(is_known.shape, np.nan, np.float32)
    by_way[is_known] = minutes
    return by_way
