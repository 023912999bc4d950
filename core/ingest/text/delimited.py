"""Text tables as people save them: any common separator, titles above the header, untidy names."""

import codecs
import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

import pandas as pd

from ...base import database
from ...base.errors import InputError
from .files import TableFile

DELIMITERS = (",", ";", "\t", "|")
# Scripts on Windows often write \r\r\n.
LINE_END = r"\r\r\n|\r\n|\r|\n"
HEAD_CHARACTERS = 1 << 17
HEAD_ROWS = 200
MAX_TITLE_LINES = 40
MAX_COLUMNS = 1000
MAX_TABLE_CHARACTERS = 150_000_000
# What exports write for "no value".
BLANKS = ("", "NULL", "null", "Null", "\\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "-")


@dataclass(frozen=True)
class Skip:
    """How much lies above a table's data: its titles and header, as `rows` and as `lines`, since a row can wrap.

    DuckDB counts `breaks` instead: each CR and each LF that ends a row. The first line ends in `breaks_a_line` of them.
    """

    rows: int = 0
    lines: int = 0
    breaks: int = 0
    breaks_a_line: int = 1


@dataclass(frozen=True)
class Head:
    """The beginning of a table."""

    names: tuple[str, ...]
    rows: list[list[str]]
    delimiter: str = ","
    skip: Skip = field(default_factory=Skip)
    types: tuple[str, ...] = ()


@lru_cache(4096)
def name_key(name: str) -> str:
    """Return a column name without case, spaces or punctuation, so that `Card ID` and `card_id` match."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(names: Iterable[str], candidates: Iterable[str]) -> str | None:
    """The first of the candidates that is among the names, as it is spelled there."""
    spelled = {name_key(name): name for name in reversed(list(names))}
    return next((spelled[key] for key in map(name_key, candidates) if key in spelled), None)


def describe_columns(names: Iterable[str]) -> str:
    """Column names for a message. A row of data in their place would show a card, so it is not shown."""
    names = [name for name in names if name]
    if any(re.search(r"\d[:/-]\d|\d{4}|^[\d.]+$", name) for name in names):
        return "its first line looks like data and not like column names"
    return "it has " + ", ".join(name[:40] for name in names[:40])


def encoding_named(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise InputError(f'"{name}" is not an encoding. Use a name such as utf-8, utf-16, gb18030 or cp1252.') from None


def tidy_id(text: str) -> str:
    """SQL for an id without the spaces, or the `.0` of a whole number, that a spreadsheet or script added."""
    trimmed = f"trim({text}, ' \t\u00a0')"
    return (
        f"CASE WHEN prefix({text}, ' ') OR suffix({text}, ' ') OR suffix({text}, '.0') "
        rf"THEN nullif(regexp_replace({trimmed}, '^(\d+)\.0$', '\1'), '') ELSE {text} END"
    )


def tidy_ids(values: Iterable[object]) -> list[str]:
    """Tidy ids as `tidy_id` does in SQL, so that a small table's ids match the records'. A missing id becomes ""."""
    ids = [value if isinstance(value, str) else "" if pd.isna(value) else str(value) for value in values]
    if not re.search("[ .]", "".join(ids)):
        return ids
    with database.connect() as connection:
        database.register(connection, "ids", {"id": ids})
        return list(connection.sql(f"SELECT coalesce({tidy_id('id::VARCHAR')}, '') id FROM ids").fetchnumpy()["id"])  # nosec B608


def refuse_ruined_ids(ids: Iterable[str], source: object) -> None:
    if ruined := len(re.findall(r"\n\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+(?=\n)", "\n" + "\n".join(ids) + "\n")):
        raise InputError(
            f"Card ids in {source} look like 7.51E+13 (at least {ruined:,} of them): a spreadsheet has rounded them, "
            "which merges different people. Use the original export, or import the column into the spreadsheet as text."
        )


def read_head(file: TableFile, wanted: Collection[str], delimiter: str = "", header: bool = True) -> Head:
    """Find the separator and the header: the line that holds the most of the `wanted` names."""
    with file.open_text() as stream:
        text = stream.read(HEAD_CHARACTERS)
    if text.count("\0") * 10 > len(text):
        raise file.wrong_encoding()
    lines = _lines(text).readlines()
    if len(text) == HEAD_CHARACTERS:
        lines.pop()
        if not lines:
            raise InputError(f"{file} has a line of over {HEAD_CHARACTERS:,} characters. Give a table, a line a row.")
    if not text.strip():
        raise InputError(f"{file} is empty. Export it again, or leave it out.")
    keys = set(map(name_key, wanted)) if header else set()

    def best_line(separator: str) -> tuple[int, int, int, str]:
        top = _rows(lines, separator, MAX_TITLE_LINES) or [[]]
        width = Counter(len(cells) for cells in top if any(cells)).most_common(1) or [(0, 0)]
        return max(
            (len(keys.intersection(map(name_key, cells))), width[0][0] * (len(cells) == width[0][0]), -index, separator)
            for index, cells in enumerate(top)
        )

    separators = [delimiter] if delimiter else [mark for mark in DELIMITERS if mark in text] or [","]
    _, _, line, delimiter = max(map(best_line, separators))
    first = (_rows(lines, delimiter, 1 - line) or [[]])[-line]
    if len(first) > MAX_COLUMNS:
        raise InputError(f"{file} has {len(first):,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer.")
    names = first if header else [str(position + 1) for position in range(len(first))]
    if header and any(_holds_rows(name, delimiter, len(names)) for name in names):
        raise InputError(f'{file} has a quote (") among its column names that is never closed. Remove it.')
    reader = _reader(lines, delimiter)
    skip = _skipped(text, [reader.line_num for _ in islice(reader, 1 - line if header else 0)])
    rows = filter(any, (list(map(str.strip, row)) for row in reader))
    return Head(tuple(names), list(islice(rows, HEAD_ROWS)), delimiter, skip)


def read_table(file: TableFile, wanted: Collection[str]) -> pd.DataFrame:
    """Read a small text table whole, with every cell as text."""
    head = read_head(file, wanted)
    width = len(head.names)
    with file.open_text() as stream:
        text = stream.read(MAX_TABLE_CHARACTERS + 1)
    if len(text) > MAX_TABLE_CHARACTERS:
        raise InputError(
            f"{file} is over {MAX_TABLE_CHARACTERS // 10**6} MB, the limit for any table but the records. Check that it "
            "is the right file, or export fewer columns."
        )
    lines = _lines(text.replace("\u00a0", " "))
    reader = _reader(lines, head.delimiter)
    rows = []
    try:
        for row in islice(reader, head.skip.rows, None):
            cells = list(map(str.strip, row))
            if any(cells[width:]) or ("\n" in "".join(cells) and any(_swallows_rows(cell, head) for cell in cells)):
                raise csv.Error
            if any(cells):
                rows.append(tuple(cells if len(cells) == width else (cells + [""] * width)[:width]))
    except csv.Error:
        raise InputError(
            f"{file} cannot be read at or before line {reader.line_num}: a row has more values than the header, "
            "or a quote is never closed. Put quotes round a value that holds the separator."
        ) from None
    table = pd.DataFrame(rows, columns=list(head.names), dtype=object)
    return table.loc[:, ~table.columns.duplicated()]


def numbers(column: pd.Series) -> pd.Series:
    """Parse plain numbers, such as coordinates, with a decimal point or a decimal comma. Other text becomes NaN."""
    if (plain := _plain_numbers(column)) is not None:
        return plain
    text = column.astype(str).str.normalize("NFKC").str.replace(",", ".").str.replace("\u2212", "-")
    # A spreadsheet's accounting formats write a negative number as (3) or 3-.
    text = text.str.replace(r"^\(([\d.]+)\)$|^([\d.]+)-$", r"-\1\2", regex=True)
    return pd.to_numeric(text, errors="coerce").astype(float)


def amounts(column: pd.Series, what: str) -> pd.Series:
    """Parse numbers such as prices and populations, which may have currency signs and thousands separators."""
    if (plain := _plain_numbers(column)) is not None:
        return plain
    text = column.astype(str).astype(object).str.replace("[ \u00a0\u202f'$€£¥]", "", regex=True)
    with_comma = text[text.str.contains(",", na=False)]
    if with_comma.empty or not with_comma.str.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all():
        return numbers(text.where(~text.isin(with_comma), text.str.replace(".", "")))
    if with_comma.str.fullmatch(r"\d+,\d+").all():
        raise InputError(
            f"{what} holds values such as {with_comma.iloc[0]}, in which the comma may part thousands or decimals. "
            "Save the numbers without a thousands separator, and with a decimal point."
        )
    return numbers(text.str.replace(",", ""))


def _plain_numbers(column: pd.Series) -> pd.Series | None:
    """Return a column as floats if it needs no mending, or else None. Mending takes ten times as long."""
    try:
        return column.mask(column == "").astype(float)
    except (ValueError, TypeError):
        return None


def _swallows_rows(cell: str, head: Head) -> bool:
    return "\n" in cell and cell.count(head.delimiter) >= len(head.names) - 1


def _holds_rows(name: str, delimiter: str, columns: int) -> bool:
    """Return whether a column name has swallowed rows of data, so that several lines have digits and separators.

    One such line is not enough, since a survey's wrapped question may hold both.
    """
    lines = (line for line in name.split("\n") if re.search(r"\d", line))
    return sum(line.count(delimiter) >= max(columns // 2, 1) for line in lines) > 1


def _skipped(text: str, last_lines: list[int]) -> Skip:
    """Measure the titles and the header of a text. `last_lines` gives the line on which each of them ends."""
    lines = max(last_lines, default=0)
    breaks = [*(len(end[0]) for end in islice(re.finditer(LINE_END, text), lines + 1)), 1]
    return Skip(len(last_lines), lines, sum(breaks[line - 1] for line in last_lines), breaks[0])


def _lines(text: str) -> io.StringIO:
    return io.StringIO(re.sub(LINE_END, "\n", text).replace("\0", ""))


def _rows(lines: list[str], delimiter: str, count: int) -> list[list[str]]:
    return [list(map(str.strip, row)) for row in islice(_reader(lines, delimiter), count)]


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
