"""An agency's own counts of all boardings on an average working day, by line, stop or mode."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.errors import InputError
from .text.delimited import BLANKS, amounts, describe_columns, find_column, tidy_ids

# What a count can be of, with the names of its column. A row that has several is of the first.
KINDS = {"route": ("route", "line", "route_id", "route_short_name"), "stop": ("stop", "stop_id"), "mode": ("mode",)}
BOARDINGS = ("boardings", "daily_boardings", "riders", "passengers", "ridership", "entries")
COLUMN_NAMES = (*BOARDINGS, *(name for names in KINDS.values() for name in names))
# Columns that tell days apart. Rows that differ in one are not parts of one day, so they must not be summed.
DAYS = (
    *("date", "service_date", "day", "weekday", "day_of_week", "day_type", "service_day", "service_type", "service_id"),
    *("week", "month", "quarter", "season", "year", "fiscal_year"),
)
# What a row that sums a line's other rows has in place of a direction, a stop or a period.
TOTALS = ("total", "totals", "subtotal", "all", "both", "all day")
# Far more than any line carries in a day, and little enough that no sum of counts overflows.
MOST_BOARDINGS = 100_000_000
# The weights are keyed by three counts in one number, which has room for two million.
MAX_COUNTS = 1_000_000


@dataclass(frozen=True)
class Counts:
    """`rows` has the `boardings` of each `kind` and `name`."""

    source: str
    rows: pd.DataFrame


def parse_counts(table: pd.DataFrame, source: str) -> Counts:
    """Rows of one line, such as those of its directions, are summed."""
    if len(table) > MAX_COUNTS:
        raise InputError(
            f"{source} has {len(table):,} rows, and the limit is {MAX_COUNTS:,}. Sum them by line or stop."
        )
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
    every = rows.assign(boardings=amounts(text, f"The column {column} of {source}"))
    rows = every[(every["kind"] != "") & ~text.isin(BLANKS)]
    if len(bad := rows[~rows["boardings"].between(0, MOST_BOARDINGS)]):
        raise InputError(
            f'The boardings of {bad["name"].iloc[0][:40]} in {source} are "{text[bad.index[0]][:20]}", which is no count. '
            f"Give a number from 0 to {MOST_BOARDINGS:,}, or leave it empty."
        )
    if rows.empty:
        raise InputError(
            f"{source} has no row with a count. Give a row for each line, stop or mode, with its boardings."
        )
    _refuse_lost_parts(rows, every.drop(rows.index), source)
    _refuse_false_sums(table.loc[rows.index].astype(str), rows, source)
    return Counts(source, rows.groupby(["kind", "name"], as_index=False)["boardings"].sum())


def _refuse_lost_parts(rows: pd.DataFrame, unused: pd.DataFrame, source: str) -> None:
    """Refuse rows without a count or a name, where leaving them out would make another count too small."""
    if len(partial := unused.merge(rows.drop_duplicates(["kind", "name"]), on=["kind", "name"])):
        raise InputError(
            f"{source} has a count in only some of the rows for {partial['name'].iloc[0][:40]}, so their sum would be too "
            "small. Fill in the others, with 0 if nobody boarded."
        )
    # A grand total needs no name. Rounding may have moved it a little.
    nameless = unused["boardings"][unused["boardings"] > 0]
    if len(nameless := nameless[~np.isclose(nameless, rows["boardings"].sum(), rtol=0.001)]):
        raise InputError(
            f"{source} has boardings, such as {nameless.iloc[0]:g}, in a row that names no line, stop or mode, as merged "
            "cells leave it. Repeat the name in every row, or remove those rows."
        )


def _refuse_false_sums(cells: pd.DataFrame, rows: pd.DataFrame, source: str) -> None:
    """Refuse rows of one name that are not parts of one day's boardings."""
    if cells.duplicated().any():
        raise InputError(f"{source} has the same row twice, which would double its count. Remove one, or add them up.")

    def name_with_several(values: pd.Series) -> str:
        several = values.groupby([rows["kind"], rows["name"]]).transform("nunique") > 1
        return str(rows["name"][several].iloc[0])[:40] if several.any() else ""

    for column, values in cells.items():
        if find_column([str(column)], DAYS) and (name := name_with_several(values)):
            raise InputError(
                f"{source} has rows for {name} that differ in {column}, and their sum is no day's count. Keep only "
                "those of an average working day."
            )
        if name := name_with_several(values.str.casefold().isin(TOTALS)):
            raise InputError(
                f"{source} has a total for {name} in the column {column}, beside its parts, which would double its "
                "count. Keep either the totals or the parts."
            )
