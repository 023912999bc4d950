"""Let DuckDB read a batch of record files, and say in our own words what it finds wrong with them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

import duckdb

from ...base.database import Connection
from ...base.errors import InputError
from ...base.job import Job
from .batches import MAX_LINE_BYTES, Batch

T = TypeVar("T")

STRAY_QUOTE = (
    f'has a quote (") that is never closed and swallows the rows after it, or a line of over {MAX_LINE_BYTES:,} bytes. '
    "Remove the stray quote, or export the file again"
)


class NotInParallelError(Exception):
    """A parallel read failed, so the files must be read on one thread.

    They may be sound, with line breaks in values.
    """


def in_parallel_if_possible(read: Callable[[bool], T]) -> T:
    try:
        return read(True)
    except NotInParallelError:
        return read(False)


@contextmanager
def scanning(portion: Batch, parallel: bool, job: Job) -> Iterator[Connection]:
    """Yield a DuckDB connection in which the portion's files are the view `records`."""
    with job.connection(all_threads=True) as connection, explained(portion, parallel):
        # The first optimiser would lift the slow ways to read a time out of their branches, and run them on every row.
        # The other two cannot tell how long a file is, and would hold all of it in memory to join a small table to it.
        connection.execute("SET disabled_optimizers = 'common_subexpressions,join_order,build_side_probe_side'")
        connection.execute(f"CREATE VIEW records AS FROM {portion.shape.table_sql(portion.paths, parallel)}")
        yield connection


def query(portion: Batch, statement: str, job: Job) -> list[tuple]:
    def fetch(parallel: bool) -> list[tuple]:
        with scanning(portion, parallel, job) as connection, job.stage(None, 0):
            # DuckDB may leave most of the scan to the fetch, so that too must be where cancelling reaches it.
            return job.map(lambda sql: connection.execute(sql).fetchall(), [statement])[0]

    return in_parallel_if_possible(fetch)


@contextmanager
def explained(batch: Batch, parallel: bool = False) -> Iterator[None]:
    """Turn DuckDB's errors into our own messages. Its text is never passed on, since it quotes rows with card ids."""
    try:
        yield
    except (duckdb.IOException, duckdb.OutOfMemoryException):
        raise
    except (duckdb.Error, UnicodeDecodeError) as error:
        # A thread that begins inside a quoted value finds faults in a sound file, and any thread may be first to speak.
        if parallel:
            raise NotInParallelError from None
        # A long row is quoted only in part, and the cut may fall inside a character.
        message = error.object if isinstance(error, UnicodeDecodeError) else str(error).encode()
        text = message.decode(errors="replace").lower()
        named = zip(batch.files, batch.paths, strict=False)
        batch = replace(batch, files=[file for file, path in named if f"= {path}\n".lower() in text] or batch.files)
        if "unicode" in text or "utf-8 encoded" in text:
            raise batch.files[0].wrong_encoding(str(batch)) from None
        place = str(batch)
        if line := re.search(r"error on line: (\d+)", text):
            place += f", near line {(int(line[1]) - 1) // batch.shape.skip.breaks_a_line + 1:,},"
        if re.search("unterminated quote|maximum line size|parallel csv reader", text):
            problem = STRAY_QUOTE
        elif "timezone" in text:
            problem = "has an unknown time zone. Give a name from the IANA list, such as Asia/Shanghai"
        elif "format specifier" in text:
            problem = 'has a "time_format" that is no strptime pattern. Give one such as "%d/%m/%Y %H:%M"'
        elif "csv" not in text and any(source.pattern for source in batch.shape.layout.sources):
            problem = 'has a "pattern" that fails. Give a regular expression with one group in ( )'
        else:
            problem = "is damaged. Export it again"
        raise InputError(f"{place} {problem}.") from None
