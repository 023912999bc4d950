"""A result folder's own legs, under private/legs/: what a rerun, and the algorithms that need legs, start from.

They are kept as arrays in NumPy's format, which is written and read some ten times faster than a step table.
"""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd

from ..base.arrays import NO_TIME, UNKNOWN, Array
from ..base.errors import InputError
from ..base.job import Job
from ..base.partitions import Columns, Parts, load_columns, save_columns
from .legs import OPTIONAL, Cards, Legs, with_optional
from .steptables import StepTable

FOLDER = "legs"


def name_of(index: int) -> str:
    return f"private/{FOLDER}/{index:04}.arrays"


def keep(legs: Parts[tuple[Cards, Legs]], path_of: Callable[[str], Path]) -> Parts[tuple[Cards, Legs]]:
    """Wrap the partitions of legs so that each is saved in the result folder when it is read."""

    def read(index: int) -> tuple[Cards, Legs]:
        cards, rides = legs.read(index)
        columns = {name: own for name, own in rides.columns().items() if name not in OPTIONAL or (own != UNKNOWN).any()}
        save_columns(path_of(name_of(index)), cards.columns() | columns, packing=True)
        return cards, rides

    return Parts(legs.count, read)


def kept(path_of: Callable[[str], Path], count: int) -> Parts[tuple[Cards, Legs]]:
    def read(index: int) -> tuple[Cards, Legs]:
        path = path_of(name_of(index))
        try:
            columns = load_columns(path)
            columns = with_optional(_from_version_1(columns) if "duration" in columns else columns)
            cards, legs = ({column.name: columns[column.name] for column in fields(table)} for table in (Cards, Legs))
            return Cards(**cards), Legs(**legs)
        except (ValueError, KeyError, EOFError, FileNotFoundError):
            raise InputError(
                f"{path} is missing or damaged. Delete private/{FOLDER} and run the analysis again."
            ) from None

    return Parts(count, read)


def legs_for(cards: StepTable, legs: StepTable | None, job: Job) -> Parts[tuple[Cards, Legs]]:
    """Return the legs behind a table of cards: `legs` if given, or else those kept in the table's result folder."""
    if legs is None:
        folder = cards.path.parent.parent
        if cards.is_in_result and not (folder / name_of(0)).exists():
            raise InputError(
                f'The result in {folder} no longer keeps its legs. Run "Analyse commuters" into that folder again, or '
                "give a table of legs as LEGS."
            )
        if not cards.is_in_result:
            raise InputError(
                f"{cards.path.name} is not in a result folder that keeps its legs. Give the table of legs as LEGS."
            )
        return kept(folder.joinpath, len(cards.part_rows))
    if len(legs.part_rows) != len(cards.part_rows) or legs.dataset.source() != cards.dataset.source():
        raise InputError(
            f"{legs.path.name} and {cards.path.name} come from different imports. Give tables from one chain of steps."
        )
    return legs.rows(Legs, job)


def rows_of(cards: Cards, table: Columns) -> Array:
    """Each card's row in the cards table, or -1 for one without a journey on a working day."""
    rows = pd.Index(table["card_id"], dtype=object).get_indexer(pd.Index(cards.card_id, dtype=object))
    if (rows != UNKNOWN).sum() != len(table["card_id"]):
        raise InputError("The legs and the cards come from different imports. Give tables from one chain of steps.")
    return rows


def _from_version_1(columns: Columns) -> Columns:
    """Convert cached legs of format 1 to the current columns and types.

    Format 1 stores each leg's duration and each card's number of legs, and does not record the arrays' types.
    """
    board_time, duration = columns["board_time"].astype(np.int64), columns["duration"]
    return columns | {
        **{name: columns[name].astype(np.int32) for name in ("mode", "route", "board_stop", "alight_stop")},
        "board_time": board_time,
        "alight_time": np.where(duration == UNKNOWN, NO_TIME, board_time + duration),
        "card": np.repeat(np.arange(len(columns["legs"]), dtype=np.int32), columns["legs"]),
    }
