"""The files of a GTFS feed, and two ways to read them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...base import database
from ...base.errors import InputError
from ...base.job import Job
from ...base.partitions import Columns
from ...ingest.records.batches import Batch, Shape, in_portions
from ...ingest.records.formats import Layout
from ...ingest.records.linecheck import refuse_lost_lines
from ...ingest.records.scanning import in_parallel_if_possible, scanning
from ...ingest.stops.stoptable import StopTable, files_of_feed, stops_in_file
from ...ingest.text.delimited import describe_columns, find_column, read_head, read_table, tidy_id, tidy_ids
from ...ingest.text.files import TableFile

NEEDED = ("stops.txt", "routes.txt", "trips.txt", "stop_times.txt")
# What `seconds_sql` gives for an empty time, and for text that is no time.
BLANK, UNREADABLE = -1, -2


@dataclass(frozen=True)
class FeedFiles:
    """A feed's files by name. `name` is what messages call the feed."""

    name: str
    files: Mapping[str, TableFile]

    @classmethod
    def named(cls, files: Mapping[str, TableFile], path: Path) -> FeedFiles:
        return cls(path.parent.name if path.suffix.lower() == ".txt" else path.name, files)

    @property
    def lacks(self) -> list[str]:
        return [name for name in NEEDED if name not in self.files]

    @property
    def paths(self) -> list[Path]:
        return sorted({file.path for file in self.files.values()})

    def stops(self, datum: str) -> StopTable:
        if self.lacks:
            raise InputError(
                f"{self.name} holds no {self.lacks[0]}, so it is no whole GTFS feed. Give the zip as the agency publishes it."
            )
        return stops_in_file(self.files["stops.txt"], datum=datum)

    def has(self, name: str) -> bool:
        """Feeds often hold an optional file with nothing in it."""
        return name in self.files and self.files[name].unpacked_bytes() > len("\ufeff\r\n".encode())

    def damaged(self, name: str, problem: str) -> InputError:
        return InputError(
            f"{name} in {self.name} {problem}. Download the feed again, or check it with a GTFS validator."
        )

    def table(self, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
        """Read some columns of a small file as tidy text. A file that is absent gives no rows."""
        if not self.has(name):
            return pd.DataFrame(columns=[*required, *optional], dtype=object)
        rows = read_table(self.files[name], required)
        self._require(name, list(rows.columns), required)
        found = {column: find_column(rows.columns, [column]) for column in (*required, *optional)}
        columns = {column: tidy_ids(rows[own]) if own else [""] * len(rows) for column, own in found.items()}
        return pd.DataFrame(columns, dtype=object)

    def require_form(self, name: str, values: pd.Series, pattern: str, problem: str) -> None:
        """Refuse a file if some of these values do not match a pattern."""
        if wrong := [value for value in values.unique() if not re.fullmatch(pattern, value)]:
            raise self.damaged(name, f"has {problem}: {wrong[0][:20] or 'it is empty'}")

    def scan(
        self, name: str, required: Sequence[str], optional: Sequence[str], query: str, job: Job, **tables: Columns
    ) -> Columns:
        """Run a query on a large file, whose columns are the table `listed`. It must give one row for each of those."""
        head = read_head(self.files[name], required)
        self._require(name, head.names, required)
        shape = Shape.of(Layout({}), head)
        positions = {column: shape.position(column) for column in (*required, *optional)}
        cells = {column: "NULL::VARCHAR" if at is None else f"c{at}" for column, at in positions.items()}
        values = [f"{tidy_id(cell) if column.endswith('_id') else cell} AS {column}" for column, cell in cells.items()]
        # A line of nothing but separators or spaces is no row.
        filled = " OR ".join(
            "CASE WHEN prefix(c0, ' ') THEN trim(c0) <> '' ELSE c0 IS NOT NULL END"
            if positions[column] == 0
            else f"{cells[column]} IS NOT NULL"
            for column in required
        )
        listed = f"SELECT {', '.join(values)} FROM records WHERE {filled}"  # nosec B608

        def read(batch: Batch, parallel: bool) -> dict[str, Any]:
            with scanning(batch, parallel, job) as connection, job.stage(None, 0):
                for table, columns in tables.items():
                    database.register(connection, table, columns)
                statement = f"WITH listed AS ({listed}) {query}"
                return job.map(lambda sql: connection.execute(sql).fetchnumpy(), [statement])[0]

        for batch in in_portions(Batch(shape, [self.files[name]]), job):
            columns = in_parallel_if_possible(lambda parallel, batch=batch: read(batch, parallel))  # type: ignore[misc]
            refuse_lost_lines(batch, job, len(next(iter(columns.values()))))
        return {column: np.asarray(values) for column, values in columns.items()}

    def _require(self, name: str, names: Sequence[str], required: Sequence[str]) -> None:
        if missing := [column for column in required if not find_column(names, [column])]:
            raise self.damaged(name, f"lacks the column {missing[0]}: {describe_columns(names)}")


def feed_files(path: Path, encoding: str = "utf-8") -> FeedFiles:
    """Find a feed's files, given its zip, its folder or one of the files in that."""
    return FeedFiles.named(files_of_feed(path, encoding), path)


def seconds_sql(time: str) -> str:
    """SQL for a GTFS time, which may pass 24:00:00, in seconds."""
    seconds = f"epoch_us(TRY_CAST({time} AS INTERVAL)) // 1000000"
    otherwise = f"if(coalesce(trim({time}), '') = '', {BLANK}, {UNREADABLE})"
    # Without the colon, a plain number would pass for so many seconds. And DuckDB would ignore a PM.
    is_clock = f"contains({time}, ':') AND NOT contains({time}, 'M') AND NOT contains({time}, 'm')"
    return f"coalesce(CASE WHEN {is_clock} THEN TRY_CAST({seconds} AS INTEGER) END, {otherwise})"


def codes_of(ids: Any, among: Any) -> Any:
    """Return each id's position among some distinct ids, or -1."""
    return pd.Index(among, dtype=object).get_indexer(pd.Index(ids, dtype=object)).astype(np.int32)
