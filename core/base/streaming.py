"""A query's result as NumPy arrays, a block at a time, while DuckDB's threads work ahead."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any

import duckdb
import nanoarrow
import numpy as np

from .arrays import Array
from .database import Connection
from .texts import Texts

BUFFER, MIN_ROWS = "32MB", 100_000
# Arrow hands on only the text of an error.
_ERRORS = {"IO": duckdb.IOException, "Out of Memory": duckdb.OutOfMemoryException}


def stream(connection: Connection, query: str) -> Generator[dict[str, Any], None, None]:
    """Yield a query's result in blocks of columns. Text comes as `Texts`, with NULL as empty.

    The query must return only text, and numbers that are never NULL.
    """
    connection.execute(f"SET arrow_large_buffer_size = true; SET streaming_buffer_size = '{BUFFER}'")
    relation: Any = connection.sql(query)
    if duckdb.__version__.startswith("1."):
        # DuckDB 1 computes the whole result first, unless fetching has begun.
        relation.fetchmany(0)
    try:
        with nanoarrow.c_array_stream(relation) as blocks:
            names = [field.name for field in blocks.get_schema().children]
            for run in _runs_of(blocks):
                columns = zip(*(block.view().children for block in run), strict=True)
                yield dict(zip(names, map(_joined, columns), strict=True))
    except RuntimeError as error:
        kind = re.search(r": ([\w ]+) Error: ", str(error))
        raise _ERRORS.get(kind[1] if kind else "", duckdb.Error)(str(error)) from None


def _runs_of(blocks: Iterable[Any]) -> Iterator[list[Any]]:
    """Group blocks into runs of at least `MIN_ROWS` rows.

    Each small file makes its own block, which is slow to handle.
    """
    run, rows = [], 0
    for block in blocks:
        run.append(block)
        if (rows := rows + len(block)) >= MIN_ROWS:
            yield run
            run, rows = [], 0
    if rows:
        yield run


def _joined(views: Sequence[Any]) -> Array | Texts:
    """Join one column's Arrow views into one array. It is a copy, since a view does not keep its block alive."""
    values = [(np.asarray(view.buffer(1))[view.offset :], view) for view in views]
    if views[0].storage_type != "large_string":
        return np.concatenate([numbers[: len(view)] for numbers, view in values])
    lengths = np.concatenate([np.diff(offsets[: len(view) + 1]) for offsets, view in values])
    data = [np.asarray(view.buffer(2)).view(np.uint8)[offsets[0] : offsets[len(view)]] for offsets, view in values]
    return Texts.of(lengths, data)
