"""Read back the rows of a partition, or those of a sample of the cards."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ...base import database
from ...base.arrays import NO_TIME, UNKNOWN, Array, unpacked_times
from ...base.bins import Bin
from ...base.job import Job
from ...base.partitions import Columns, concatenate, load_columns, take
from ...base.texts import sorted_codes
from ...model.legs import OPTIONAL, Kind, Records, with_optional
from ..text.delimited import BLANKS
from .batches import TIME_COLUMNS
from .cardids import same_cards, spread_sql
from .partitioning import Partitions
from .rowcounts import VOCABULARIES

# The columns that say what was found out about a tap, each with its value where nothing was.
AMENDED = {"found_stop": np.int32(UNKNOWN), "found_direction": np.int8(UNKNOWN), "clock_shift": np.int16(0)}


def columns_of(partition: Bin) -> tuple[Array, Columns, int]:
    """Read a partition, and return its sorted card ids, its columns, and how many ids were merged into another.

    The column `card` is a position among the ids, or -1.
    """
    groups = partition.read()
    card_ids, card = sorted_codes([rows["card_id"] for rows in groups])
    columns = without_cards(groups)
    position = same_cards(card_ids, columns | {"card": card})
    if (amendments := amendments_of(partition)).exists():
        columns |= load_columns(amendments)
    respelled = int(np.count_nonzero(position != np.arange(len(position))))
    position[pd.Index(card_ids, object).isin(BLANKS)] = UNKNOWN
    return card_ids, {"card": position.take(card)} | columns, respelled


def without_cards(groups: list[Array]) -> Columns:
    """Join the groups of a partition's rows into columns, all but the card ids."""

    def column(name: str) -> Array:
        return np.concatenate([unpacked_times(rows[name]) if name in TIME_COLUMNS else rows[name] for rows in groups])

    return {name: column(name) for name in set(groups[0].dtype.names) - {"card_id"}}


def amendments_of(partition: Bin) -> Path:
    """The file that has the `AMENDED` columns of a partition, once its taps have been given stops."""
    return partition.path.with_suffix(".amended")


def as_records(columns: Columns, codes: Mapping[str, Array]) -> Records:
    """Turn a partition's columns into `Records`, with absent columns filled in as unknown.

    `codes` maps the codes that each vocabulary gave while reading to the final ones.
    """
    columns = {name: column for name, column in columns.items() if name not in AMENDED}
    columns = columns | {name: codes[VOCABULARIES[name]].take(columns[name]) for name in columns.keys() & VOCABULARIES}
    absent = {name: np.int32(UNKNOWN) for name in VOCABULARIES if name not in OPTIONAL}
    absent |= {"alight_time": np.int64(NO_TIME), "sequence": np.int8(0)}
    rows = len(columns["card"])
    return Records(
        **with_optional(columns),
        **{name: np.full(rows, value) for name, value in absent.items() if name not in columns},
    )


def sample_of(partitions: Partitions, job: Job) -> tuple[Array, Columns]:
    """Return the ids and the travel rows of a sample of cards. The choice depends only on the ids and the row count."""
    ids: list[Array] = []
    parts = []
    for partition in partitions.sampled_bins:
        card_ids, columns, _ = columns_of(partition)
        with job.connection() as connection:
            database.register(connection, "ids", {"id": card_ids})
            spread = connection.sql(f"SELECT {spread_sql('id::VARCHAR')} AS spread FROM ids").fetchnumpy()["spread"]  # nosec B608
        chosen = np.append(spread < partitions.sampled_under, False)[columns["card"]]
        is_timed_travel = (columns["kind"] < Kind.NO_TRAVEL) & (columns["board_time"] != NO_TIME)
        part = take(columns, np.flatnonzero(chosen & is_timed_travel))
        parts.append(part | {"card": part["card"] + sum(map(len, ids))})
        ids.append(card_ids)
    columns = concatenate(parts)
    used, card = np.unique(columns["card"], return_inverse=True)
    card_ids = np.concatenate(ids)[used]
    order = np.argsort(card_ids, kind="stable")
    return card_ids[order], columns | {"card": np.argsort(order).astype(np.int32)[card]}
