"""All commuters in one table, for the steps that follow the verdicts."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import UNKNOWN, Array, shuffle_key
from ..base.job import Job
from ..base.partitions import Columns, Parts
from ..model.figures import card_keys

# Measured on a city of the paper's size. It includes the counts by place and corridor that are made of commuters.
BYTES_PER_COMMUTER = 600
TO_WORK, TO_HOME = 0, 1
ENDS = ("home_stop", "work_stop")
GATHERED = (
    *("card_type", "n_day", "n_trip", "e_time", "e_place", "home_stop", "work_stop", "night_worker"),
    *("workplace_days", "rest_day_shifts", "visible_days"),
    *("first_departure", "first_spread", "last_departure", "last_spread", "commute_km", "commute_minutes", "segment"),
)


@dataclass(frozen=True)
class Commuters:
    """The columns that later steps need of all commuters, without card ids.

    The rows are in a seeded order that does not depend on files or partitions. `position` gives each row's index among
    the commuters in partition order. `departures` holds every commuter's departures in one array, and the column
    `departures_from` says where each commuter's begin.
    """

    columns: Columns
    position: Array
    part_sizes: list[int]
    departures: Array

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def with_column(self, name: str, values: Array) -> Commuters:
        return replace(self, columns=self.columns | {name: values})

    def add_to(self, cards: Parts[Columns], name: str) -> Parts[Columns]:
        """Return the partitions of `cards` with the commuters' column `name` added. Other riders get -1."""
        values = np.empty_like(self[name])
        values[self.position] = self[name]
        of_part = np.split(values, np.cumsum(self.part_sizes))

        def read(index: int) -> Columns:
            part = cards.read(index)
            column = np.full(len(part["commuter"]), UNKNOWN, values.dtype)
            column[part["commuter"] == 1] = of_part[index]
            return part | {name: column}

        return Parts(cards.count, read)


def gather_commuters(cards: Parts[Columns], seed: int, job: Job) -> Commuters:
    def of_part(part: Columns) -> Columns:
        rows = np.flatnonzero(part["commuter"] == 1)
        return {
            **{name: part[name][rows] for name in GATHERED if name in part},
            "card_key": card_keys(part["card_id"][rows]),
            "key": shuffle_key(part["card_id"][rows], seed),
            "departures": np.frombuffer(b"".join(part["departures"][rows]), np.uint8),
        }

    parts = cards.then(of_part).collect(job)
    sizes = [len(part["key"]) for part in parts]
    job.hold(sum(sizes) * BYTES_PER_COMMUTER / 1e6)

    def joined(name: str) -> Array:
        """Join one column of all partitions and free its pieces, so that the commuters are never in memory twice."""
        return np.concatenate([part.pop(name) for part in parts])

    order, departures = np.argsort(joined("key")), joined("departures")
    lengths = np.concatenate([part["n_trip"] for part in parts])
    columns = {name: joined(name)[order] for name in list(parts[0])}
    starts = np.cumsum(lengths, dtype=np.int64) - lengths
    return Commuters(columns | {"departures_from": starts[order]}, order, sizes, departures)


def start_minute(second: Array, tick: int) -> Array:
    """Return the whole minute for a recorded time. On a clock that ticks in hours, 07:00 stands for half past."""
    return np.floor((second + (tick / 2 if tick > 60 else 30)) / 60)


def usual_departures(commuters: Columns | Commuters, tick: int) -> Array:
    """Return the minute at which each commuter sets off to work, and in a second row for home. NaN is unknown."""
    departures = start_minute(60 * np.array([commuters["first_departure"], commuters["last_departure"]]), tick)
    # A night worker's day begins with the way home.
    return np.where(commuters["night_worker"], departures[::-1], departures)


def with_everyone(commuters: Commuters, by_segment: bool) -> tuple[Columns, Array]:
    """Return the commuters' places, distances and keys, and a segment for each row.

    Every commuter appears under segment 0, which is everyone, and with `by_segment` again under their own segment.
    """
    segments = [np.zeros(len(commuters), int), *([commuters["segment"]] if by_segment else [])]
    columns = {name: np.tile(commuters[name], len(segments)) for name in (*ENDS, "commute_km", "card_key")}
    return columns, np.concatenate(segments)
