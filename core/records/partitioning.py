"""The one pass over the export: DuckDB parses it into Parquet partitions that each hold whole cards."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np

from ..engine import database
from ..engine.database import literal
from ..engine.job import Job
from ..errors import InputError
from ..settings import Settings
from . import times
from .batches import MAX_LINE_BYTES, TIME_COLUMNS, Batch, in_portions, unreadable_times
from .crowds import split_crowds
from .legs import Kind
from .translation import SWALLOWED_ROWS, Translation

PARTITION_ROWS = 1_000_000
# Each is an open file while the export is read, and macOS allows a program only 256 of those.
MAX_PARTITIONS = 200
BUFFERED_ROWS_PER_MB = 800
SETTLING_ROWS = 2000
# Measured on the sample city, with a margin: what a row takes in the scratch folder at the fullest moment.
SCRATCH_BYTES_PER_ROW = 70
COLUMN_TYPES = {
    "kind": "UTINYINT",
    **dict.fromkeys(("board_time", "alight_time", "sequence"), "BIGINT"),
    **dict.fromkeys(("board_lat", "board_lon", "alight_lat", "alight_lon"), "INTEGER"),
}


@dataclass(frozen=True)
class Partitions:
    """`unreadable_time` finds an example of one in the export, for a message."""

    files: list[list[Path]]
    columns: list[str]
    unreadable_time: Callable[[str], InputError]

    def sql(self, index: int) -> str:
        return database.parquet(self.files[index])


def partition(batches: Sequence[Batch], settings: Settings, job: Job, placing: bool, count: int = 0) -> Partitions:
    rows = sum(batch.estimated_rows for batch in batches)
    _check_disk(batches, rows, job)
    count = count or min(-(-rows // PARTITION_ROWS), MAX_PARTITIONS)
    translations = [
        Translation(batch.shape, _settled(batch, batches, settings, job), settings, placing) for batch in batches
    ]
    columns = sorted({name for translation in translations for name in translation.columns()})
    folder = job.new_path()
    folder.mkdir()
    for batch, translation in zip(batches, translations, strict=True):
        with job.stage(None, batch.estimated_rows / rows):
            for paths, share in in_portions(batch, job):
                with job.stage(None, share):
                    _write(batch, translation, paths, columns, count, folder / job.new_path().name, job)
        rows -= batch.estimated_rows
    files = [sorted(folder.glob(f"*/part={index}/*.parquet")) for index in range(count)]
    return Partitions(
        [part for paths in files if paths for part in split_crowds(paths, job)],
        columns,
        lambda how_many: _find_unreadable(batches, translations, how_many, job),
    )


def _write(
    batch: Batch, translation: Translation, paths: list[Path], columns: list[str], count: int, folder: Path, job: Job
) -> None:
    own = translation.columns()
    values = ", ".join(
        f'({own.get(name, "NULL")})::{COLUMN_TYPES.get(name, "VARCHAR")} AS "{name}"' for name in columns
    )
    # Rows that belong to no rider, such as cash fares, are spread out so that they swell no partition.
    part = (
        f"(if(card_id IS NULL OR kind >= {int(Kind.NO_TRAVEL)}, hash(board_time), hash(card_id)) % {count})::USMALLINT"
    )
    # Every partition holds a row group in memory until it is full.
    group = int(np.clip(BUFFERED_ROWS_PER_MB * job.memory_mb // count, 2048, 122_880))
    options = f"{database.QUICK_PARQUET}, PARTITION_BY part, OVERWRITE, ROW_GROUP_SIZE {group}"
    rows = f"SELECT {values} FROM {translation.prepared('records')}"  # nosec B608
    _query(batch, paths, f"COPY (SELECT *, {part} AS part FROM ({rows})) TO {literal(folder)} ({options})", job)  # nosec B608


def _query(batch: Batch, paths: list[Path], statement: str, job: Job) -> list[tuple]:
    """Run a statement that knows the files as `records`."""
    with job.connection(all_threads=True) as connection, explained(batch):
        # That optimiser would lift the slow ways to read a time out of their branches, and run them on every row.
        connection.execute("SET preserve_insertion_order = false; SET disabled_optimizers = 'common_subexpressions'")
        connection.execute(f"SET partitioned_write_max_open_files = {MAX_PARTITIONS}")

        def run(parallel: bool) -> list[tuple]:
            connection.execute(f"CREATE OR REPLACE VIEW records AS FROM {batch.shape.table_sql(paths, parallel)}")
            return job.execute(connection, statement).fetchall()

        try:
            return run(parallel=True)
        except duckdb.Error as error:
            # A value that holds a line break can only be read from the top down.
            if "quoted new lines" not in str(error):
                raise
        return run(parallel=False)


def _settled(batch: Batch, batches: Sequence[Batch], settings: Settings, job: Job) -> list[times.Style]:
    """One style for each time column. Files that look alike are settled together, by all of their rows."""
    board, alight = batch.shape.styles
    settled = _settle(0, board, batches, settings, job)
    if len(alight) == 1 or not batch.shape.has("alight_time"):
        return [settled, alight[0]]
    return [settled, settled if settled in alight else _settle(1, alight, batches, settings, job)]


def _settle(
    column: int, styles: Sequence[times.Style], batches: Sequence[Batch], settings: Settings, job: Job
) -> times.Style:
    alike = [
        batch for batch in batches if {one.date for one in batch.shape.styles[column]} == {one.date for one in styles}
    ]
    left = list(styles)
    while len(left) > 1:
        failures = _failures(TIME_COLUMNS[column], left, alike, settings, job)
        fitting = [style for style, failed in zip(left, failures, strict=True) if failed <= max(failures) / 20]
        if len(fitting) == len(left) and len({style.date for style in left}) == 1:
            # Digits that never pass 47 are whole hours, and so on: the coarsest clock that fits them all.
            return left[0]
        if len(fitting) in (0, len(left)):
            options = " or ".join(f'"{style}"' for style in left)
            why = "every date fits more than one" if fitting else "some dates fit only one, and some only another"
            raise InputError(
                f"The order of day and month in {alike[0]} is unclear: {why}. "
                f'Give {options} as "time_format" in a format file.'
            )
        left = fitting
    return left[0]


def _failures(name: str, styles: list[times.Style], batches: list[Batch], settings: Settings, job: Job) -> list[int]:
    """For each style, how many rows it fails on that another style reads. Stops once it has seen enough."""
    failures = [0] * len(styles)
    for batch in batches:
        translation = Translation(batch.shape, styles, settings)
        fails = ", ".join(f"(({translation.time(name, style)}) IS NULL)::INTEGER" for style in styles)
        for paths, _ in in_portions(batch, job):
            with job.stage(None, 0):
                telling = f"list_sum(fails) BETWEEN 1 AND {len(styles) - 1} LIMIT {SETTLING_ROWS}"
                rows = _query(batch, paths, f"FROM (SELECT [{fails}] AS fails FROM records) WHERE {telling}", job)  # nosec B608
            failures = [sum(counts) for counts in zip(failures, *(row[0] for row in rows), strict=True)]
            if max(failures) >= SETTLING_ROWS:
                return failures
    return failures


def _find_unreadable(
    batches: Sequence[Batch], translations: Sequence[Translation], how_many: str, job: Job
) -> InputError:
    for batch, translation in zip(batches, translations, strict=True):
        columns = translation.columns()
        text = f"concat_ws(' ', {', '.join(translation.time_parts('board_time'))})"
        failed = (
            f"coalesce({columns['board_time']}, {times.LATEST}) NOT BETWEEN {times.EARLIEST} AND {times.LATEST - 1}"
        )
        failing = f"FROM {translation.prepared('records')} WHERE {failed} AND {columns['kind']} < {int(Kind.NO_TRAVEL)}"
        for paths, _ in in_portions(batch, job):
            if rows := _query(batch, paths, f"SELECT {text} {failing} LIMIT 1", job):
                return unreadable_times(str(batch), rows[0][0], how_many)
    return InputError(f"{how_many} cannot be read. Export the records again.")


def _check_disk(batches: Sequence[Batch], rows: int, job: Job) -> None:
    copies = [file.unpacked_bytes() for batch in batches for file in batch.files if not file.is_plain]
    needed = rows * SCRATCH_BYTES_PER_ROW + max(copies, default=0)
    free = shutil.disk_usage(job.scratch).free
    if needed > free:
        raise InputError(
            f"About {rows:,} rows need {needed / 1e9:.1f} GB of temporary disk beside the output, and "
            f"{free / 1e9:.1f} GB is free. Free some space, or choose an output on another disk."
        )


@contextmanager
def explained(batch: Batch) -> Iterator[None]:
    """DuckDB's messages quote whole rows, card id and all, so none of their text is passed on."""
    try:
        yield
    except (duckdb.IOException, duckdb.OutOfMemoryException):
        raise
    except duckdb.Error as error:
        text = str(error).lower()
        line = re.search(r"error on line: (\d+)", text)
        place = f"{batch}, near line {int(line[1]):,}," if line else str(batch)
        if "unicode" in text or "utf-8 encoded" in text:
            raise batch.files[0].wrong_encoding() from None
        if SWALLOWED_ROWS in text or "unterminated quote" in text or "maximum line size" in text:
            problem = (
                f'has a quote (") that is never closed and swallows the rows after it, or a line of over '
                f"{MAX_LINE_BYTES:,} bytes. Remove the stray quote"
            )
        elif "timezone" in text:
            problem = "has an unknown time zone. Give a name from the IANA list, such as Asia/Shanghai"
        elif "format specifier" in text:
            problem = 'has a "time_format" that is no strptime pattern. Give one such as "%d/%m/%Y %H:%M"'
        elif any(source.pattern for source in batch.shape.layout.columns.values()) and "csv" not in text:
            problem = 'has a "pattern" that fails. Give a regular expression with one group in ( )'
        else:
            problem = "is damaged. Export it again"
        raise InputError(f"{place} {problem}.") from None
