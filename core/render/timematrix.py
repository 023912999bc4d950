"""A matrix of travel times as a long table. It comes from the timetable alone, so it may be handed on."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..base import coding, database
from ..base.arrays import Array
from ..base.job import Job
from .spreadsheet import as_text

# A longer matrix is written as Parquet, which takes about a twentieth of the room.
MOST_CSV_ROWS = 10_000_000


class TimeMatrix:
    """Takes the times a block of destinations at a time, and writes them as one file."""

    def __init__(self, ids: Array, kind: str, job: Job) -> None:
        self.kind, self.job, self.is_csv = kind, job, len(ids) ** 2 <= MOST_CSV_ROWS
        self.ids = as_text(pd.Series(ids, dtype=object)).to_numpy(object) if self.is_csv else ids
        self.parts: list[Path] = []

    def add(self, block: slice, minutes: Array) -> None:
        """`minutes` is by origin, destination and pair of their stops. A pair of places gets the median."""
        minutes = np.median(minutes, axis=2) if minutes.shape[2] > 1 else minutes[:, :, 0]
        places = np.arange(len(self.ids), dtype=np.int32)
        columns = {
            f"from_{self.kind}": np.tile(places, minutes.shape[1]),
            f"to_{self.kind}": np.repeat(places[block], len(places)),
            "minutes": np.where(np.isfinite(minutes), minutes, np.nan).T.ravel(),
        }
        self.parts.append(self.job.new_path(".parquet"))
        with self.job.connection() as connection:
            kinds = dict.fromkeys(columns, "place") | {"minutes": "number"}
            coding.write_decoded(connection, self.parts[-1], columns, kinds, {"place": self.ids}, "FORMAT parquet")

    def write(self, path_of: Callable[[str], Path]) -> str:
        """Return the file's name."""
        name = f"travel-times.{'csv' if self.is_csv else 'parquet'}"
        with self.job.connection(all_threads=True) as connection:
            self.job.execute(
                connection, f"COPY (FROM {database.parquet(self.parts)}) TO {database.literal(path_of(name))}"
            )
        return name
