"""An agency's own counts of all boardings on an average working day, by line, stop or mode."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.errors import InputError
from .text.delimited import BLANKS, amounts, describe_columns, find_column, tidy_ids

# What a count can be of, with the names of its column. A row that has several is of the first.
KINDS = {"route": ("route", "line", "route_id", "route_short_name"), "stop": ("stop", "stop_id"), "mode": ("mode",)}
BOARDINGS = ("boardings", "daily_boardings", "riders", "passengers")
COLUMN_NAMES = (*BOARDINGS, *(name for names in KINDS.values() for name in names))


@dataclass(frozen=True)
class Counts:
    """`rows` has the `boardings` of each `kind` and `name`."""

    source: str
    rows: pd.DataFrame


def parse_counts(table: pd.DataFrame, source: str) -> Counts:
    """Rows of one line, such as those of its directions, are summed."""
    column = find_column(table.columns, BOARDINGS)
    found = {kind: name for kind, names in KINDS.items() if (name := find_column(table.columns, names))}
    if not column or not found:
        raise InputError(
            f"{source} needs a column boardings, and one called route, stop or mode: {describe_columns(table.columns)}. "
            "Rename the columns."
        )
    rows = pd.DataFrame({"kind": "", "name": ""}, table.index, dtype=object)
    for kind, name in reversed(found.items()):
        names = pd.Series(tidy_ids(table[name]), table.index, object)
        rows.loc[~names.isin(BLANKS)] = pd.DataFrame({"kind": kind, "name": names})[~names.isin(BLANKS)]
    text = pd.Series(tidy_ids(table[column]), table.index, object)
    pointed = text[text.str.fullmatch(r"\d+\.\d+")]
    if len(pointed) and pointed.str.fullmatch(r"[1-9]\d{0,2}\.\d{3}").all():
        raise InputError(
            f"The column {column} of {source} holds values such as {pointed.iloc[0]}, in which the point may part thousands "
            "or decimals. Save the numbers without a thousands separator, and with at most two decimals."
        )
    rows = rows.assign(boardings=amounts(text, f"The column {column} of {source}"))[
        (rows["kind"] != "") & ~text.isin(BLANKS)
    ]
    if len(bad := rows[~(np.isfinite(rows["boardings"]) & (rows["boardings"] >= 0))]):
        raise InputError(
            f'The boardings of {bad["name"].iloc[0][:40]} in {source} are "{text[bad.index[0]][:20]}", which is no count. '
            "Give a number, or leave it empty."
        )
    if rows.empty:
        raise InputError(
            f"{source} has no row with a count. Give a row for each line, stop or mode, with its boardings."
        )
    if table.loc[rows.index].astype(str).duplicated().any():
        raise InputError(f"{source} has the same row twice, which would double its count. Remove one, or add them up.")
    return Counts(source, rows.groupby(["kind", "name"], as_index=False)["boardings"].sum())
