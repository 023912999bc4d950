"""Tables that can be too long for a workbook, as CSV."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ..base import database
from ..base.arrays import look_up
from ..base.job import Job
from ..model.result import Result
from .spreadsheet import as_text, fits_workbook


def write_long_tables(result: Result, path_of: Callable[[str], Path], job: Job) -> None:
    for table in (own for own in result.tables.values() if not (own.matrix or fits_workbook(own))):
        write_csv(path_of(f"{result.files.long_tables}/{table.name}.csv"), table.rows, job)


def write_csv(path: Path, rows: pd.DataFrame, job: Job) -> None:
    def safe(column: pd.Series) -> pd.Categorical | pd.Series:
        if column.dtype.kind in "iuf":
            return column
        words = column.astype("category").cat
        code, texts = pd.factorize(as_text(words.categories.to_series().astype(object)))
        return (
            pd.Categorical.from_codes(look_up(code, words.codes.to_numpy()), pd.Index(texts, object))
            if len(texts)
            else column
        )

    job.check()
    with job.connection() as connection:
        database.register(
            connection, "long_table", {str(name): safe(column.reset_index(drop=True)) for name, column in rows.items()}
        )
        connection.execute(f"COPY long_table TO {database.literal(path)} (FORMAT csv, HEADER)")
