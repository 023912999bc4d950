"""Between DuckDB's tables of text and times, and the integer-coded arrays that per-card steps work on.

A column's kind is `card`, the name of a vocabulary, `time`, or one of the plain kinds below.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from . import database
from .arrays import NO_TIME, UNKNOWN, Array, look_up
from .database import Connection, identifier, literal

# For each plain kind: SQL from the array to the stored value, SQL back, and the array's type.
_PLAIN = {
    "time": (
        f"make_timestamp(nullif({{}}, {NO_TIME}) * 1000000)",
        f"coalesce(epoch_us({{}}) // 1000000, {NO_TIME})",
        np.int64,
    ),
    "count": (f"nullif({{}}, {UNKNOWN})::INTEGER", f"coalesce({{}}, {UNKNOWN})", np.int32),
    "number": ("nullif({}::DOUBLE, 'nan')", "coalesce({}, 'nan')", np.float64),
    "text": ("{}::VARCHAR", "{}", object),
    "bytes": ("{}::BLOB", "{}", object),
    "flag": ("{}::BOOLEAN", "coalesce({}, false)", np.bool_),
    "verdict": (f"nullif({{}}, {UNKNOWN})::BOOLEAN", f"coalesce({{}}::TINYINT, {UNKNOWN})", np.int8),
}


def read_coded(
    connection: Connection, source: str, kinds: Mapping[str, str], vocabularies: Mapping[str, Array], order: str
) -> tuple[Array, dict[str, Array]]:
    """Read a table that `write_decoded` wrote back into coded arrays, sorted by the column `order`.

    Returns the sorted card ids and the columns, in which `card` is a position among those ids.
    """
    connection.execute(
        "CREATE OR REPLACE TEMP TABLE cards AS SELECT word, (row_number() OVER (ORDER BY word) - 1)::INTEGER AS code "  # nosec B608
        f"FROM (SELECT DISTINCT card_id AS word FROM {source}) WHERE word <> ''"
    )
    joins = ["LEFT JOIN cards ON source.card_id = cards.word"]
    values, types = {order: order, "card": f"coalesce(cards.code, {UNKNOWN})"}, {}
    for name, kind in kinds.items():
        stored = f"source.{identifier(name)}"
        if kind in _PLAIN:
            _, back, types[name] = _PLAIN[kind]
            values[name] = back.format(stored)
        elif kind in vocabularies:
            words, codes = f"words_{name}", np.arange(len(vocabularies[kind]), dtype=np.int32)
            database.register(connection, words, {"word": vocabularies[kind], "code": codes})
            joins.append(f"LEFT JOIN {words} ON {stored} = {words}.word::VARCHAR")
            values[name] = f"coalesce({words}.code, {UNKNOWN})"
    listed = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in values.items())
    columns = connection.sql(f"SELECT {listed} FROM {source} AS source {' '.join(joins)}").fetchnumpy()  # nosec B608
    card_ids = connection.sql("SELECT word FROM cards ORDER BY code").fetchnumpy()["word"]
    rows = np.argsort(columns.pop(order), kind="stable")
    ordered = {name: np.asarray(column, types.get(name)).take(rows) for name, column in columns.items()}
    return np.asarray(card_ids, object), ordered


def write_decoded(
    connection: Connection,
    path: Path,
    columns: Mapping[str, Array],
    kinds: Mapping[str, str],
    vocabularies: Mapping[str, Array],
    options: str = f"{database.QUICK_PARQUET}, DICTIONARY_SIZE_LIMIT 0",
) -> None:
    """Write coded arrays to a file, in order, with text in place of codes. By default it is uncompressed Parquet."""
    table, values = {}, []
    for name, kind in kinds.items():
        table[name], value = columns[name], identifier(name)
        if kind in _PLAIN:
            value = _PLAIN[kind][0].format(value)
        elif len(table[name]) > len(vocabularies[kind]) > 0:
            # DuckDB takes each word once, and writes it from there.
            code, words = pd.factorize(vocabularies[kind])
            table[name] = pd.Categorical.from_codes(look_up(code, table[name]), pd.Index(words, object))
        else:
            table[name], value = look_up(vocabularies[kind], table[name], None), f"{value}::VARCHAR"
        values.append(f"{value} AS {identifier(name)}")
    database.register(connection, "coded", table)
    connection.execute(
        f"COPY (SELECT {', '.join(values)} FROM coded) TO {literal(path)} ({options})"  # nosec B608
    )
