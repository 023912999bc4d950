"""A table too large for memory, as partitions that each hold whole cards."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from .arrays import Array, narrow, packed_times, unpacked_times
from .job import Job

T = TypeVar("T")
U = TypeVar("U")

Columns: TypeAlias = dict[str, Array]

# No binary column holds this byte, so it can separate their values.
SEPARATOR = b"\xff"
# A table is kept in memory if its files are under this share of the memory limit. There it takes 1.6 times as much.
HELD_SHARE = 0.08


@dataclass(frozen=True)
class Parts(Generic[T]):
    count: int
    read: Callable[[int], T]

    def then(self, step: Callable[[T], U]) -> Parts[U]:
        """Return these partitions with `step` applied to each. The step runs only when a partition is read."""
        return Parts(self.count, lambda index: step(self.read(index)))

    def collect(self, job: Job) -> list[T]:
        return job.map(self.read, range(self.count))


def spool(parts: Parts[Columns], job: Job, paths: Sequence[Path] = ()) -> Parts[Columns]:
    """Compute every part now, and keep it on disk: at the `paths`, or else for this run only."""
    paths = paths or [job.new_path(".arrays") for _ in range(parts.count)]
    job.map(lambda index: save_columns(paths[index], parts.read(index)), range(parts.count))
    return spooled(paths, job)


def spooled(paths: Sequence[Path], job: Job) -> Parts[Columns]:
    """Return the partitions that `spool` saved. A small table is cached in memory, so readers must not change it."""

    def read(index: int) -> Columns:
        return load_columns(paths[index])

    is_small = sum(path.stat().st_size for path in paths) < HELD_SHARE * job.memory_mb * 1e6
    return Parts(len(paths), cache(read) if is_small else read)


def take(columns: Mapping[str, Array], rows: Array) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def concatenate(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def save_columns(path: Path, columns: Mapping[str, Array], packing: bool = False) -> None:
    """Save columns as raw NumPy arrays, which is far quicker than Parquet. Nothing is pickled.

    With `packing`, whole numbers take no more bytes than they need, and get their type back when they are loaded.
    """
    kinds = {name: _kind(column, packing) for name, column in columns.items()}
    # The old file is removed first, since Linux flushes a file to disk at once if it overwrites another.
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        file.write(json.dumps(kinds).encode() + b"\n")
        for name, column in columns.items():
            if column.dtype == object:
                packed = SEPARATOR.join(column) if kinds[name] == "bytes" else json.dumps(column.tolist()).encode()
                column = np.frombuffer(packed, np.uint8)
            elif kinds[name] != "array":
                column = packed_times(column) if column.dtype == np.int64 else narrow(column)
            np.save(file, column, allow_pickle=False)


def load_columns(path: Path) -> Columns:
    columns = {}
    with path.open("rb") as file:
        for name, kind in json.loads(file.readline()).items():
            column = np.load(file, allow_pickle=False)
            if kind in ("bytes", "text"):
                packed = column.tobytes()
                column = np.fromiter(packed.split(SEPARATOR) if kind == "bytes" else json.loads(packed), object)
            columns[name] = unpacked_times(column).astype(kind, copy=False) if kind.startswith("int") else column
    return columns


def _kind(column: Array, packing: bool) -> str:
    if column.dtype != object:
        return column.dtype.name if packing and column.dtype.kind == "i" else "array"
    return "bytes" if len(column) and not isinstance(column[0], str) else "text"
