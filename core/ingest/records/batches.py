"""Match each record file to a layout, and gather the files that one DuckDB statement can read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from itertools import zip_longest
from pathlib import Path

import duckdb

from ...base import database
from ...base.errors import InputError
from ...base.job import Job
from ..text.delimited import BLANKS, HEAD_ROWS, Head, Skip, describe_columns, name_key, read_head
from ..text.files import TableFile
from . import times
from .formats import Layout, Source

TIME_COLUMNS = ("board_time", "alight_time")
MAX_LINE_BYTES = 2_000_000


@dataclass(frozen=True)
class Shape:
    """A layout bound to a file's own columns, which SQL knows as c0, c1 and so on."""

    layout: Layout
    names: tuple[str, ...]
    delimiter: str = ","
    skip: Skip = field(default_factory=Skip)
    types: tuple[str, ...] = ()
    styles: tuple[tuple[times.Style, ...], ...] = ()

    @classmethod
    def of(cls, layout: Layout, head: Head) -> Shape:
        return cls(layout, head.names, head.delimiter, head.skip, head.types)

    def position(self, name: str) -> int | None:
        spellings = [self.names, [name_key(own) for own in self.names]]
        for spelled, wanted in zip(spellings, (name, name_key(name)), strict=True):
            if wanted and wanted in spelled:
                return spelled.index(wanted)
        return None

    def positions(self, source: Source) -> list[int]:
        found = [position for position in map(self.position, source.columns) if position is not None]
        return found[:1] if source.any_of else found

    def has(self, column: str) -> bool:
        sources = [self.layout.columns[column], *(rule.columns.get(column, Source()) for rule in self.layout.rules)]
        return any(source.value is not None or self.positions(source) for source in sources)

    @property
    def has_places(self) -> bool:
        return self.has("board_stop") or (self.has("board_lat") and self.has("board_lon"))

    @property
    def has_date_column(self) -> bool:
        """Whether the date and the time of boarding are in separate columns."""
        return len(self.positions(self.layout.columns["board_time"])) == 2

    def lacks(self) -> list[str]:
        missing = [name for name in self.layout.names(required=True) if self.position(name) is None]
        if missing:
            return missing
        missing = [name for name in ("card_id", "board_time") if not self.has(name)]
        if not (self.has_places or self.has("vehicle") or self.has("trip") or self.layout.stops_optional):
            missing.append("board_stop (or board_lat and board_lon)")
        return missing

    def table_sql(self, paths: Sequence[Path], parallel: bool = True) -> str:
        """The files as a table. A text table gets a spare column, which a row with too many values fills.

        Told that lines end in \\n, DuckDB takes any end. Left to detect \\r\\n, it skips whatever follows a \\r.
        """
        columns = [f"c{position}" for position in range(len(self.names))]
        if self.types:
            return f"{database.parquet(paths)} AS records({', '.join(columns)})"
        declared = ", ".join(f"{name}: 'VARCHAR'" for name in (*columns, "spare"))
        return (
            f"read_csv({database.file_list(paths)}, columns = {{{declared}}}, auto_detect = false, header = false, "
            f"skip = {self.skip.breaks}, delim = {database.literal(self.delimiter)}, quote = '\"', escape = '\"', "
            "compression = 'none', hive_partitioning = false, null_padding = true, strict_mode = false, "
            rf"new_line = '\n', max_line_size = {MAX_LINE_BYTES}, parallel = {parallel}, filename = true)"
        )


@dataclass(frozen=True)
class Batch:
    """Record files of one shape, which one DuckDB statement can read.

    `paths` is set by `in_portions`, and says where DuckDB finds the files. `first_dates` holds the dates in each file's
    first rows, and `filled` names the columns that have values in the first rows.
    """

    shape: Shape
    files: list[TableFile]
    estimated_rows: int = 0
    id_bytes: int = 0
    paths: Sequence[Path] = ()
    first_dates: Mapping[TableFile, set[str]] = field(default_factory=dict)
    filled: frozenset[str] = frozenset()

    def only(self, files: list[TableFile]) -> Batch:
        return replace(self, files=files, estimated_rows=self.estimated_rows * len(files) // len(self.files))

    def is_filled(self, column: str) -> bool:
        """Whether one of our columns has any value in the first rows."""
        names = (self.shape.names[at].strip().lower() for at in self.shape.positions(self.shape.layout.columns[column]))
        return self.shape.has(column) and all(name in self.filled for name in names)

    def reading(self, **columns: Source) -> Batch:
        """Return the batch with other sources for some of our columns."""
        layout = self.shape.layout
        return replace(self, shape=replace(self.shape, layout=replace(layout, columns=layout.columns | columns)))

    def __str__(self) -> str:
        others = len(self.files) - 1
        return str(self.files[0]) + (f" or one of {others:,} files like it" if others else "")


def make_batches(tables: Sequence[TableFile], layouts: Sequence[Layout], job: Job) -> list[Batch]:
    files: dict[Shape, list[TableFile]] = defaultdict(list)
    rows: dict[Shape, int] = defaultdict(int)
    id_bytes: dict[Shape, int] = defaultdict(int)
    empty = []
    first_dates: dict[TableFile, set[str]] = {}
    filled: dict[Shape, frozenset[str]] = {}
    for found in tables:
        job.check()
        file, shape, head = match_layout(found, layouts, job)
        if not head.rows:
            empty.append(str(file))
            continue
        shape = with_time_styles(shape, head, file)
        files[shape].append(file)
        rows[shape] += _estimate_rows(file, head)
        texts = {cells[0] for cells in _samples(shape, head, "board_time")}
        first_dates[file] = {times.date_in(text) for text in texts}
        if shape not in filled:
            cells = zip(head.names, zip_longest(*head.rows), strict=False)
            filled[shape] = frozenset(name.strip().lower() for name, values in cells if set(values) - {None, *BLANKS})
        ids = ["".join(cells).encode() for cells in _samples(shape, head, "card_id")]
        id_bytes[shape] = max(id_bytes[shape], sum(map(len, ids)) // max(len(ids), 1))
    if not files:
        raise InputError(f"{empty[0]} has column names and no rows. Export the records again.")
    if empty:
        job.note(
            "{count:,} record files have no rows, such as {empty}. Check that the export is whole.",
            count=len(empty),
            empty=empty[0],
        )
    return [Batch(shape, files[shape], rows[shape], id_bytes[shape], (), first_dates, filled[shape]) for shape in files]


def match_layout(file: TableFile, layouts: Sequence[Layout], job: Job) -> tuple[TableFile, Shape, Head]:
    """Find the first layout that a file fits. Return the file with that layout's encoding, its shape and its head."""
    misses: list[tuple[int, Shape]] = []
    unreadable = None
    for layout in layouts:
        if not fnmatch(file.name.lower(), layout.files.lower()):
            continue
        file = replace(file, encoding=layout.encoding)
        try:
            if file.is_parquet:
                head = parquet_head(file, job)
            else:
                head = read_head(file, layout.names(), layout.delimiter, layout.header)
        except InputError as error:
            unreadable = unreadable or error
            continue
        shape = Shape.of(layout, head)
        if not shape.lacks():
            _refuse_twins(shape, file)
            return file, shape, head
        misses.append((sum(shape.position(name) is not None for name in layout.names()), shape))
    if not misses:
        raise unreadable or InputError(f'{file} matches no "files" pattern in the format. Add one, or leave it out.')
    nearest = max(misses, key=lambda miss: miss[0])[1]
    found = describe_columns(nearest.names) if nearest.layout.header else f"it has {len(nearest.names)} columns"
    raise InputError(
        f"{file} lacks the column {', '.join(nearest.lacks())}: {found}. "
        "Rename the columns, or map them in a format file given as FORMAT."
    )


def with_time_styles(shape: Shape, head: Head, file: TableFile) -> Shape:
    board, alight = (
        times.styles_of(_samples(shape, head, column), shape.layout.time_format) for column in TIME_COLUMNS
    )
    if not board:
        example = next((" ".join(parts) for parts in _samples(shape, head, "board_time") if all(parts)), "")
        raise unreadable_times(str(file), example)
    return replace(shape, styles=(board, alight or board))


def unreadable_times(source: str, example: str, how_many: str = "The times") -> InputError:
    found = f"such as {times.shown(example)}" if example else "which are empty"
    return InputError(
        f"{how_many} in {source}, {found}, cannot be read as a date with a time of day. "
        'Check the column, or give their pattern as "time_format" in a format file, for example "%d/%m/%Y %H:%M".'
    )


def in_portions(batch: Batch, job: Job, portion_bytes: int = 2 << 30) -> Iterator[Batch]:
    """Yield the batch in portions, each with `paths` that DuckDB can read directly.

    Packed files are unpacked a few at a time, so that their copies never fill the disk.
    """
    portions: list[list[TableFile]] = [[]]
    size = 0
    for file in batch.files:
        if size > portion_bytes:
            portions.append([])
            size = 0
        portions[-1].append(file)
        size += 0 if file.is_plain else file.unpacked_bytes()
    for portion in portions:
        with job.stage(None, 0):
            paths = job.map(lambda file: file.as_plain(job), portion)
        try:
            yield replace(batch, files=portion, paths=paths)
        finally:
            for file, path in zip(portion, paths, strict=True):
                if not file.is_plain:
                    path.unlink(missing_ok=True)


def _samples(shape: Shape, head: Head, column: str) -> list[list[str]]:
    """For each of the first rows, the cells that make one of our columns."""
    positions = shape.positions(shape.layout.columns[column])
    rows = (row for row in head.rows if positions and len(row) > max(positions))
    return [[row[position] for position in positions] for row in rows]


def _refuse_twins(shape: Shape, file: TableFile) -> None:
    for name in shape.layout.names():
        if [own.casefold() for own in shape.names].count(name.casefold()) > 1:
            raise InputError(f"{file} has two columns named {name}. Remove or rename one.")


def parquet_head(file: TableFile, job: Job) -> Head:
    path = file.as_plain(job)
    try:
        with database.connect() as connection:
            table = connection.sql(f"FROM {database.parquet([path])} LIMIT {HEAD_ROWS}")
            rows = table.project("coalesce(COLUMNS(*)::VARCHAR, '')").fetchall()
            return Head(tuple(table.columns), [list(row) for row in rows], types=tuple(map(str, table.types)))
    except duckdb.Error:
        raise InputError(f"{file} is not a whole Parquet file. Download or export it again.") from None
    finally:
        if not file.is_plain:
            path.unlink()


def _estimate_rows(file: TableFile, head: Head) -> int:
    if file.is_parquet and file.is_plain:
        with database.connect() as connection:
            return int(connection.sql(f"SELECT count(*) FROM {database.parquet([file.path])}").fetchall()[0][0])  # nosec B608
    row_bytes = 10 if file.is_parquet else sum(len(",".join(row)) + 1 for row in head.rows) / len(head.rows)
    return int(file.unpacked_bytes() / row_bytes) + 1
