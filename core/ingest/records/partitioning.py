"""The one pass over the export: DuckDB parses it, and its rows are coded, counted and dealt into partitions by card."""

import math
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...base import database
from ...base.arrays import NO_TIME, Array, packed_times
from ...base.bins import Bin, Dealer, as_rows, dealing
from ...base.errors import InputError
from ...base.job import Job
from ...base.streaming import stream
from ...model.legs import Kind
from ...model.settings import Settings
from . import times
from .batches import TIME_COLUMNS, Batch, in_portions, unreadable_times
from .cardids import HASH_BITS, spread_sql
from .linecheck import refuse_lost_lines
from .rowcounts import COORDINATES, NO_DEGREES, VOCABULARIES, RowCounts
from .scanning import in_parallel_if_possible, query, scanning
from .sharedids import split_shared_ids
from .translation import TRIPS, Translation

PARTITION_ROWS = 1_000_000
# Guesses are checked on whole cards with about this many rows.
SAMPLE_ROWS = 200_000
# Each partition is an open file while the export is read, and macOS allows a program only 256 of those.
MAX_PARTITIONS = 200
# Measured on the sample city, with a margin: what a row takes on disk at the fullest moment, besides its card id.
SCRATCH_BYTES_PER_ROW = 40
# The columns that are no text: their type, and what stands for a missing value.
NUMBERS = {
    "kind": ("UTINYINT", 0),
    "sequence": ("BIGINT", 0),
    **dict.fromkeys(TIME_COLUMNS, ("BIGINT", NO_TIME)),
    **dict.fromkeys(COORDINATES, ("INTEGER", NO_DEGREES)),
}


@dataclass(frozen=True)
class Partitions:
    """The export's rows, split into one file for each partition, with what was counted while reading them.

    Cards whose `spread_sql` is under `sampled_under` form a sample, and are all in `sampled_bins`. `unreadable_time`
    makes an error that quotes an example from the export.
    """

    bins: list[Bin]
    sampled_bins: list[Bin]
    sampled_under: int
    counts: RowCounts
    unreadable_time: Callable[[str], InputError]


def partition(
    batches: Sequence[Batch], settings: Settings, job: Job, placing: bool, count: int = 0, trip_ids: Array | None = None
) -> Partitions:
    rows = sum(batch.estimated_rows for batch in batches)
    _check_disk(batches, job)
    # Beyond one, the number of partitions is even, so that neither of two threads is left to work alone at the end.
    count = count or min(1 if rows < PARTITION_ROWS / 4 else -(-rows // (2 * PARTITION_ROWS)) * 2, MAX_PARTITIONS)
    translations = [
        Translation(batch.shape, [styles[0] for styles in batch.shape.styles], settings, placing, trip_ids is not None)
        for batch in batches
    ]
    columns = sorted({name for translation in translations for name in translation.columns()})

    def read(parallel: bool) -> tuple[list[Bin], RowCounts]:
        counts = RowCounts()
        with dealing(count, job) as dealer:
            for batch, translation in zip(batches, translations, strict=True):
                for portion in in_portions(batch, job):
                    rows_before = counts.rows
                    if not parallel:
                        # Look for faults before streaming, since the stream cuts DuckDB's error messages short.
                        refuse_lost_lines(portion, job)
                    with scanning(portion, parallel, job) as connection:
                        if "trip" in columns:
                            database.register(connection, TRIPS, {"id": trip_ids})
                        with closing(stream(connection, _rows_sql(translation, columns, count))) as blocks:
                            job.drain(lambda block: _deal(block, counts, dealer), blocks, lambda: counts.rows / rows)
                    if parallel:
                        refuse_lost_lines(portion, job, counts.rows - rows_before)
        return dealer.bins(), counts

    bins, counts = in_parallel_if_possible(read)
    split = [split_shared_ids(whole, job) for whole in bins]
    sampled_under = math.ceil(2**HASH_BITS * min(SAMPLE_ROWS / max(counts.rows, 1), 1))
    return Partitions(
        [part for parts in split for part in parts],
        [parts[0] for parts in split[: math.ceil(sampled_under * count / 2**HASH_BITS)]],
        sampled_under,
        counts,
        lambda how_many: _find_unreadable(batches, translations, how_many, job),
    )


def _rows_sql(translation: Translation, columns: list[str], count: int) -> str:
    own, values = translation.columns(), []
    for name in columns:
        kind, missing = NUMBERS.get(name, ("VARCHAR", None))
        value = f"({own.get(name, 'NULL')})::{kind}"
        values.append(f'{value if missing is None else f"coalesce({value}, {missing})::{kind}"} AS "{name}"')
    # Rows that belong to no rider, such as cash fares, are spread out so that they swell no partition.
    by_card = f"({spread_sql('card_id')} * {count}) >> {HASH_BITS}"
    part = f"if(card_id IS NULL OR kind >= {int(Kind.NO_TRAVEL)}, hash(board_time) % {count}, {by_card})"
    rows = f"SELECT {', '.join(values)} FROM {translation.prepared('records')}"  # nosec B608
    return f"SELECT *, ({part})::USMALLINT AS part FROM ({rows})"  # nosec B608


def _deal(block: dict[str, Any], counts: RowCounts, dealer: Dealer) -> None:
    part, card_ids = block.pop("part"), block.pop("card_id")
    for name in block.keys() & VOCABULARIES:
        block[name] = counts.vocabularies[VOCABULARIES[name]].code(block[name])
    for name in block.keys() & TIME_COLUMNS:
        block[name] = np.where((block[name] >= times.EARLIEST) & (block[name] < times.LATEST), block[name], NO_TIME)
    if "offset" in block:
        counts.add_offsets(block.pop("offset"), block["board_time"])
    counts.add(block)
    for name in block.keys() & TIME_COLUMNS:
        block[name] = packed_times(block[name])
    for rows, ids in card_ids.by_width():
        kept = {name: column[rows] for name, column in block.items() if name not in COORDINATES}
        dealer.deal(part[rows], as_rows({"card_id": ids, **kept}))


def _find_unreadable(
    batches: Sequence[Batch], translations: Sequence[Translation], how_many: str, job: Job
) -> InputError:
    for batch, translation in zip(batches, translations, strict=True):
        columns = translation.columns()
        text = f"concat_ws(' ', {', '.join(translation.time_parts('board_time'))})"
        failed = (
            f"coalesce({columns['board_time']}, {times.LATEST}) NOT BETWEEN {times.EARLIEST} AND {times.LATEST - 1}"
        )
        failing = f"FROM {translation.prepared('records')} WHERE {failed} AND {columns['kind']} < {int(Kind.NO_TRAVEL)}"
        for portion in in_portions(batch, job):
            if rows := query(portion, f"SELECT {text} {failing} LIMIT 1", job):
                return unreadable_times(str(batch), rows[0][0], how_many)
    return InputError(f"{how_many} cannot be read. Export the records again.")


def _check_disk(batches: Sequence[Batch], job: Job) -> None:
    copies = [file.unpacked_bytes() for batch in batches for file in batch.files if not file.is_plain]
    needed = sum(batch.estimated_rows * (SCRATCH_BYTES_PER_ROW + batch.id_bytes) for batch in batches)
    needed += max(copies, default=0)
    free = shutil.disk_usage(job.scratch).free
    if needed > free:
        raise InputError(
            f"About {sum(batch.estimated_rows for batch in batches):,} rows need {needed / 1e6:,.1f} MB of temporary disk "
            f"beside the output, and {free / 1e6:,.1f} MB is free. Free some space, or choose an output on another disk."
        )
