"""What a result folder keeps of a run's work, so that the next run into it redoes only what a change touches."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .arrays import Array
from .job import Job
from .messages import Message
from .partitions import Columns, load_columns, save_columns
from .publishing import Staging

FOLDER = "private/kept"
CATALOGUE = f"{FOLDER}/catalogue.json"


class Sums(Protocol):
    """Something that partitions add to, and that can be stored as arrays."""

    def arrays(self) -> list[Array]: ...
    def restore(self, arrays: Iterator[Array]) -> None: ...


@dataclass(frozen=True)
class Shelf:
    """Files, each listed with a digest of its *grounds*: all that it was worked out from, besides the legs.

    An earlier run's file serves again if its grounds are the same and nothing has changed it since.
    """

    staging: Staging
    _earlier: dict[str, Any]
    _grounds: str = ""
    _listed: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, staging: Staging, has_same_legs: bool) -> Shelf:
        with suppress(OSError, ValueError, TypeError):
            if has_same_legs:
                return cls(staging, dict(json.loads((staging.folder / CATALOGUE).read_bytes())))
        return cls(staging, {})

    def resting_on(self, *grounds: Any) -> Shelf:
        """Return this shelf for files that have further grounds."""
        return replace(self, _grounds=digest(self._grounds, *grounds))

    def has(self, *names: str) -> bool:
        """Return whether the earlier run's files serve again. If they do not, the caller must write them all."""
        earlier = [self._earlier.get(name, {}) for name in names]
        serves = all(
            own.get("grounds") == self._grounds and own.get("stamp") == stamp(self.staging.folder / name)
            for name, own in zip(names, earlier, strict=True)
        )
        for name, own in zip(names, earlier, strict=True):
            self._listed[name] = own if serves else {"grounds": self._grounds}
        if serves:
            self.staging.carried_over.update(names)
        return serves

    def path(self, name: str) -> Path:
        return self.staging.folder / name if name in self.staging.carried_over else self.staging.path(name)

    def file(self, name: str, write: Callable[[Path], None], job: Job) -> Path:
        """Return the earlier file and repeat what the job was told while it was made, or else `write` it."""
        if self.has(name):
            job.repeat(*(map(Message.from_json, own) for own in self._listed[name]["told"]))
        else:
            notes, guesses = len(job.notes), len(job.guesses)
            write(self.path(name))
            told = job.notes[notes:], job.guesses[guesses:]
            self._listed[name]["told"] = [[message.to_json() for message in own] for own in told]
        return self.path(name)

    def columns(self, title: str, work_out: Callable[[], Columns]) -> Columns:
        if self.has(name := file_for(title)):
            return load_columns(self.path(name))
        save_columns(self.path(name), columns := work_out())
        return columns

    def restore(self, title: str, sums: Sequence[Sums]) -> None:
        arrays = iter(load_columns(self.path(file_for(title))).values())
        for own in sums:
            own.restore(arrays)

    def store(self, title: str, sums: Sequence[Sums]) -> None:
        arrays = (array for own in sums for array in own.arrays())
        save_columns(self.path(file_for(title)), {str(position): own for position, own in enumerate(arrays)})

    def close(self) -> None:
        listed = {name: own | {"stamp": stamp(self.path(name))} for name, own in sorted(self._listed.items())}
        self.staging.path(CATALOGUE).write_text(json.dumps(listed), encoding="utf-8")


def file_for(title: str) -> str:
    return f"{FOLDER}/{title}.arrays"


def stamp(path: Path) -> list[int]:
    """Return what tells that a file has changed: its size and time, or nothing if it is not there."""
    return [path.stat().st_size, path.stat().st_mtime_ns] if path.exists() else []


def digest(*grounds: Any) -> str:
    """Return a hash of arrays and of plain values, such as text, numbers and lists of those."""
    hashed = hashlib.sha256()
    for own in grounds:
        if isinstance(own, np.ndarray) and own.dtype != object:
            hashed.update(np.ascontiguousarray(own))
            own = own.dtype, own.shape
        hashed.update(repr(own.tolist() if isinstance(own, np.ndarray) else own).encode(errors="backslashreplace"))
    return hashed.hexdigest()
