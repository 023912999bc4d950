"""Keep one id that a whole crowd shares, such as all paper tickets', from swelling a partition past the memory limit."""

import numpy as np
import pandas as pd

from ...base.arrays import Array
from ...base.bins import Bin, dealing
from ...base.job import Job
from ...base.texts import factorize
from ...model.legs import HOUR

# No rider has this many rows, so every such stretch of them is dropped by the rule on legs a day.
CROWD_ROWS = 1_000_000


def split_shared_ids(partition: Bin, job: Job) -> list[Bin]:
    """Split a partition that is swollen by ids which a crowd shares, or return it whole if it has none.

    The ordinary cards come first, followed by the shared ids' rows in stretches of time.
    """
    if len(partition) < 2 * CROWD_ROWS or not (crowds := _crowds(partition, job)):
        return [partition]
    stretches = {crowd: _stretches(partition, crowd) for crowd in crowds}
    with dealing(max(stretch.max() for stretch in stretches.values()) + 1, job) as dealer:
        for rows in partition.pieces():
            job.check()
            part = np.zeros(len(rows), int)
            for crowd, stretch in stretches.items():
                part[rows["card_id"] == crowd] = stretch.loc[_hours(rows, crowd)]
            dealer.deal(part, rows)
    partition.path.unlink()
    return dealer.bins()


def _crowds(partition: Bin, job: Job) -> list[bytes]:
    """Return the ids that have at least `CROWD_ROWS` rows in a partition.

    An id is not counted in pieces where it is rare, which undercounts it by at most half of `CROWD_ROWS`.
    """
    counts = []
    for rows in partition.pieces():
        job.check()
        code, ids = factorize(rows["card_id"])
        uses = np.bincount(code)
        often = uses * 2 * len(partition) > CROWD_ROWS * len(rows)
        counts.append(pd.Series(uses[often], pd.Index(ids[often].tolist(), object)))
    totals = pd.concat(counts).groupby(level=0).sum()
    return list(totals.index[totals >= CROWD_ROWS])


def _stretches(partition: Bin, crowd: bytes) -> pd.Series:
    """The stretch, from 1, of each of the crowd's hours. A last, short stretch joins the one before it."""
    rows = pd.concat(pd.Series(_hours(rows, crowd)).value_counts() for rows in partition.pieces())
    rows = rows.groupby(level=0).sum().sort_index(ascending=False)
    return ((rows.cumsum() - rows) // CROWD_ROWS).clip(upper=rows.sum() // CROWD_ROWS - 1) + 1


def _hours(rows: Array, crowd: bytes) -> Array:
    return rows["board_time"][rows["card_id"] == crowd] // HOUR
