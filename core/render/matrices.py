"""A result's matrices as CSV, long and square, as transport models read them."""

import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..analyses.places.estimation import MAX_ESTIMATED_ZONES
from ..base.arrays import Array, numbered
from ..base.job import Job
from ..model.periods import WHOLE_DAY
from ..model.result import Result
from ..model.table import Role
from .csvtables import write_csv
from .spreadsheet import as_text

# The rows of a long matrix that make its square.
WHOLE = {"segment": 0, "period": WHOLE_DAY}


def write_matrices(result: Result, path_of: Callable[[str], Path], job: Job) -> None:
    for table in (table for table in result.tables.values() if table.matrix):
        *ends, value = table.matrix
        in_pairs = (zone for end in ends for zone in table.rows[end].unique())
        ids = pd.Index(
            sorted({*result.tables["journey_zones" if "period" in table.rows else "zones"].rows["zone_id"], *in_pairs}),
            dtype=object,
        )
        zones = {
            end: ids.get_indexer(own.categories)[own.codes]
            for end in ends
            for own in [table.rows[end].astype("category").cat]
        }
        names = as_text(ids.to_series()).to_numpy(object)
        stem = f"{result.files.matrices}/{table.name}"
        write_csv(
            path_of(f"{stem}.csv"),
            table.rows.assign(**{end: pd.Categorical.from_codes(zones[end], ids) for end in ends}),
            job,
        )
        if len(ids) <= MAX_ESTIMATED_ZONES:
            everyone = np.ones(len(table.rows), bool)
            for column in WHOLE.keys() & table.rows:
                everyone &= (table.rows[column] == WHOLE[column]).to_numpy(bool)
            # In a published count, an absent pair is not known to be 0.
            absent = "" if table.heading(value).role != Role.DERIVED and result.min_cards > 1 else "0"
            cells = tuple(zones[end][everyone] for end in ends)
            values = table.rows[value].to_numpy(float)[everyone]
            _write_square(path_of(f"{stem}-square.csv"), names, cells, values, absent)


def _write_square(path: Path, zones: Array, cells: tuple[Array, ...], values: Array, absent: str) -> None:
    """Write a matrix as a square CSV, with origins down the side and destinations along the top."""
    code, distinct = numbered(values)
    square = np.zeros((len(zones), len(zones)), np.int32)
    square[cells] = code + 1
    texts = np.array([absent, *(f"{value:.10g}" for value in distinct)], object)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(["zone_id", *zones])
        # The writer quotes each zone's id, and leaves the line open for its numbers.
        first_cell = csv.writer(file, lineterminator=",")
        for zone, row in zip(zones, square, strict=True):
            first_cell.writerow([zone])
            file.write(",".join(texts[row].tolist()) + "\n")
