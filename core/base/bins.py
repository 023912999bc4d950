"""Distribute rows among temporary files as raw bytes, so that they can be read back one file at a time."""

import errno
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .arrays import Array
from .job import Job


@dataclass(frozen=True)
class Bin:
    """One temporary file of rows.

    It is written in pieces, and `types` and `sizes` give each piece's dtype and length.
    """

    path: Path
    types: list[np.dtype]
    sizes: Array

    def __len__(self) -> int:
        return int(self.sizes.sum())

    def pieces(self) -> Iterator[Array]:
        with self.path.open("rb") as file:
            for piece in np.flatnonzero(self.sizes):
                yield np.frombuffer(file.read(self.sizes[piece] * self.types[piece].itemsize), self.types[piece])

    def read(self) -> list[Array]:
        """All its rows, in one array for each type."""
        spans, filled = [], Counter[np.dtype]()
        for piece in np.flatnonzero(self.sizes):
            kind, start = self.types[piece], filled[self.types[piece]]
            filled[kind] += self.sizes[piece] * kind.itemsize
            spans.append((kind, slice(start, filled[kind])))
        data = {kind: np.empty(size, np.uint8) for kind, size in filled.items()}
        with self.path.open("rb") as file:
            for kind, span in spans:
                if file.readinto(data[kind][span].data) < span.stop - span.start:
                    raise OSError(errno.EIO, "A temporary file was cut off", str(self.path))
        return [own.view(kind) for kind, own in data.items()]


class Dealer:
    def __init__(self, paths: list[Path], files: ExitStack) -> None:
        self._paths, self._files = paths, [files.enter_context(path.open("wb")) for path in paths]
        self._types: list[np.dtype] = []
        self._sizes: list[Array] = []
        self._lock = threading.Lock()

    def deal(self, bin_of_row: Array, rows: Array) -> None:
        """Append each row of a structured array to its bin's file. It is safe to call from any thread."""
        bin_of_row = bin_of_row.astype(np.uint16, copy=False)
        sizes = np.bincount(bin_of_row, minlength=len(self._files))
        ordered = rows.view(f"V{rows.itemsize}").take(np.argsort(bin_of_row, kind="stable")).view(np.uint8).data
        ends = (np.cumsum(sizes) * rows.itemsize).tolist()
        with self._lock:
            for file, start, end in zip(self._files, [0, *ends], ends, strict=False):
                file.write(ordered[start:end])
            self._types.append(rows.dtype)
            self._sizes.append(sizes)

    def bins(self) -> list[Bin]:
        """Return the bins that received any rows."""
        return [own for own in self.all_bins() if own is not None]

    def all_bins(self) -> list[Bin | None]:
        """Return every bin in its place, with None for an empty one."""
        sizes = np.array(self._sizes, int).reshape(-1, len(self._paths)).T
        return [
            Bin(path, self._types, own) if own.any() else None for path, own in zip(self._paths, sizes, strict=True)
        ]


@contextmanager
def dealing(count: int, job: Job) -> Iterator[Dealer]:
    """Yield a `Dealer` that writes to `count` temporary files. Its bins can be read once the `with` block has ended."""
    with ExitStack() as files:
        yield Dealer([job.new_path() for _ in range(count)], files)


def as_rows(columns: Mapping[str, Array]) -> Array:
    return np.asarray(np.rec.fromarrays(list(columns.values()), names=list(columns)))
