"""See that DuckDB has read every line of a text file.

It lets a stray quote turn many rows into one value, and says nothing where it drops a value or a line that runs on to
the end of a large file. So the lines are counted without it.
"""

import os
import re
from itertools import islice
from pathlib import Path

import numpy as np

from ...base.database import literal
from ...base.errors import InputError
from ...base.job import Job
from ..text.delimited import HEAD_CHARACTERS, LINE_END
from .batches import MAX_LINE_BYTES, Batch, Shape
from .scanning import STRAY_QUOTE, query

# A thread takes a stretch of a file, in blocks that fit the processor's cache.
STRETCH, BLOCK = 64 << 20, 256 << 10
_NO_WORD = bytes(byte for byte in range(256) if not bytes([byte]).isalnum() and byte not in b"\r\n")


def refuse_lost_lines(portion: Batch, job: Job, rows_read: int | None = None) -> None:
    """Raise an error if DuckDB has skipped lines of the text files.

    If `rows_read` equals the number of lines, all is well. Otherwise the files are read again, to count the line breaks
    inside quoted values.
    """
    if portion.shape.types:
        return
    for file, path in zip(portion.files, portion.paths, strict=True):
        if _ends_in_a_long_line(path):
            raise InputError(f"{file} {STRAY_QUOTE}.")
    if rows_read is not None and rows_read == sum(lines_in(portion, job)):
        return
    # Only lines with a letter or digit count now, since DuckDB tells no row of separators from an empty line.
    lines = lines_in(portion, job, _NO_WORD)
    found = query(portion, f"SELECT filename, sum({_lines_held(portion.shape)}) FROM records GROUP BY ALL", job)  # nosec B608
    held = {Path(name): count for name, count in found}
    if sum(held.values()) < sum(lines):
        lost = np.subtract(lines, [held.get(path, 0) for path in portion.paths])
        raise InputError(f"{portion.files[lost.argmax()]} {STRAY_QUOTE}.")


def _ends_in_a_long_line(path: Path) -> bool:
    """Return whether a file's last line is too long for DuckDB. Counting lines would miss one of only separators."""
    if path.stat().st_size <= MAX_LINE_BYTES:
        return False
    with path.open("rb") as file:
        file.seek(-MAX_LINE_BYTES, os.SEEK_END)
        return len(file.read().rstrip(b"\r\n").splitlines()) == 1


def _lines_held(shape: Shape) -> str:
    """Return SQL for the number of lines in a row, or 0 if one of its values seems to have swallowed other rows."""
    cells = [*(f"c{position}" for position in range(len(shape.names))), "spare"]
    text = f"concat_ws(',', {', '.join(cells)})"

    def breaks(value: str) -> str:
        return f"(contains({value}, chr(10)) OR contains({value}, chr(13)))"

    swallows = " OR ".join(
        f"({breaks(cell)} AND len(split({cell}, {literal(shape.delimiter)})) >= {len(shape.names)})" for cell in cells
    )
    return (
        f"CASE WHEN NOT {breaks(text)} THEN regexp_matches({text}, '[[:alnum:]]')::INTEGER WHEN {swallows} THEN 0 "
        f"ELSE len(regexp_extract_all({text}, '[[:alnum:]][^\r\n]*')) END"
    )


def lines_in(portion: Batch, job: Job, ignored: bytes = b"") -> list[int]:
    """For each file, the lines under its header that hold more than the `ignored` bytes."""
    stretches = []
    for number, path in enumerate(portion.paths):
        with path.open("rb") as file:
            # A header with no rows under it may have no line end.
            ends = re.finditer(LINE_END.encode() + rb"|\Z", file.read(4 * HEAD_CHARACTERS))
        start = max((end.end() for end in islice(ends, portion.shape.skip.lines)), default=0)
        size = path.stat().st_size
        stretches += [(number, range(at, min(at + STRETCH, size))) for at in range(start, size, STRETCH)]
    with job.stage(None, 0):
        counted = job.map(lambda stretch: _count(portion.paths[stretch[0]], stretch[1], ignored), stretches)
    lines, within_line = [0] * len(portion.paths), [False] * len(portion.paths)
    for (number, _), pieces in zip(stretches, counted, strict=True):
        for begun, opens_filled, ends_filled in pieces:
            lines[number] += begun + (opens_filled and not within_line[number])
            within_line[number] = ends_filled
    return lines


def _count(path: Path, stretch: range, ignored: bytes) -> list[tuple[int, bool, bool]]:
    """Count the lines in a stretch of a file, block by block.

    Each block gives the lines that begin after its first byte, and whether its first and last bytes are within a line.
    """
    pieces = []
    with path.open("rb") as file:
        file.seek(stretch.start)
        for at in stretch[::BLOCK]:
            block = file.read(min(BLOCK, stretch.stop - at))
            if len(data := np.frombuffer(block.translate(None, ignored) if ignored else block, np.uint8)):
                filled = (data != ord("\n")) & (data != ord("\r"))
                pieces.append((int(np.count_nonzero(filled[1:] > filled[:-1])), bool(filled[0]), bool(filled[-1])))
    return pieces
