"""Find the record files that a user means, and open them whatever they are packed in."""

import glob
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ...base import publishing
from ...base.errors import InputError
from ...base.job import Job

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".psv", ".dat")
PARQUET_SUFFIXES = (".parquet", ".pq")
RECORD_SUFFIXES = (*TEXT_SUFFIXES, *PARQUET_SUFFIXES, ".gz", ".zip")
SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods")
BLOCK = 4 << 20


@dataclass(frozen=True)
class TableFile:
    """A file, or one member of a zip."""

    path: Path
    member: str = ""
    encoding: str = "utf-8"

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    def __str__(self) -> str:
        return f"{self.member} in {self.path.name}" if self.member else self.path.name

    @property
    def is_parquet(self) -> bool:
        return self.name.lower().endswith(PARQUET_SUFFIXES)

    @property
    def is_gzip(self) -> bool:
        return self.name.lower().endswith(".gz")

    @property
    def is_plain(self) -> bool:
        """Whether DuckDB can read the file as it is, without unpacking it or changing its encoding."""
        return not self.member and not self.is_gzip and (self.is_parquet or self.encoding == "utf-8")

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                if self.member:
                    stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(stream)).open(self.member))
                if self.is_gzip:
                    stream = stack.enter_context(gzip.open(stream))
                yield stream
        except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
            raise _damaged(str(self)) from None
        except UnicodeError:
            raise self.wrong_encoding() from None

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        with self.open_bytes() as stream:
            yield io.TextIOWrapper(stream, "utf-8-sig" if self.encoding == "utf-8" else self.encoding, newline="")

    def wrong_encoding(self, name: str = "") -> InputError:
        return InputError(
            f"{name or self} is not {self.encoding.upper()} text. Save it as CSV in UTF-8, or name its encoding, such as "
            'utf-16, gb18030 or cp1252: with "encoding" in the format file for records, with TABLE_ENCODING for others.'
        )

    def unpacked_bytes(self) -> int:
        """Its size once unpacked; for gzip, an estimate from its beginning."""
        if self.member:
            with zipfile.ZipFile(self.path) as archive:
                return archive.getinfo(self.member).file_size * (5 if self.is_gzip else 1)
        size = self.path.stat().st_size
        if not self.is_gzip:
            return size
        with self.path.open("rb") as stream:
            packed = stream.read(1 << 16)
        return size * len(zlib.decompressobj(wbits=31).decompress(packed)) // len(packed)

    def as_plain(self, job: Job) -> Path:
        """A path that DuckDB can read on all threads: the file itself, or an unpacked copy in UTF-8."""
        if self.is_plain:
            return self.path
        copy = job.new_path()
        as_is = self.is_parquet or self.encoding == "utf-8"
        with (self.open_bytes if as_is else self.open_text)() as source, copy.open("wb") as target:
            while block := source.read(BLOCK):
                job.check()
                target.write(block if isinstance(block, bytes) else block.encode())
        return copy


def find_records(entries: Iterable[str], other_inputs: Iterable[Path] = ()) -> list[Path]:
    """Return each record file once, from files, folders and patterns. Folders and patterns skip `other_inputs`."""
    skipped = {path.resolve() for path in other_inputs}
    found: dict[Path, Path] = {}
    for entry in entries:
        path = Path(entry).expanduser()
        if path.is_file():
            matches = [path]
        else:
            candidates = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
            matches = [match for match in candidates if match.resolve() not in skipped and _may_hold_records(match)]
            if path.is_dir():
                matches = [match for match in matches if match.name.lower().endswith(RECORD_SUFFIXES)]
        if not matches:
            raise InputError(
                f"No records were found at {entry}. Give a CSV, gzip, zip or Parquet file, a folder of them, "
                "or a pattern such as exports/**/*.csv."
            )
        found.update((match.resolve(), match.absolute()) for match in matches)
    if not found:
        raise InputError("No records were given. Give RECORDS a file, a folder or a pattern.")
    return sorted(found.values())


def tables_in(path: Path) -> list[TableFile]:
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        raise InputError(f"{path.name} is a spreadsheet, which rounds long card ids. Export the records as CSV.")
    if path.suffix.lower() != ".zip":
        return [TableFile(path)]
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except zipfile.BadZipFile:
        raise _damaged(path.name) from None
    if any(entry.flag_bits & 1 or entry.compress_type not in (0, 8, 12, 14) for entry in entries):
        raise InputError(f"{path.name} has a password or an unusual compression. Unpack it, and give the files.")
    members = [TableFile(path, entry.filename) for entry in sorted(entries, key=lambda entry: entry.filename)]
    tables = [member for member in members if member.name.lower().endswith(RECORD_SUFFIXES[:-1])]
    if tables := [table for table in tables if not table.name.startswith(".")]:
        return tables
    raise InputError(f"{path.name} holds no CSV or Parquet file. Give a zip that does.")


def _may_hold_records(path: Path) -> bool:
    if not path.is_file() or path.name.startswith((".", "~$")) or path.name.lower().startswith("readme"):
        return False
    in_private_results = any(
        folder.name == publishing.PRIVATE and (folder.parent / publishing.MANIFEST).exists() for folder in path.parents
    )
    return not in_private_results


def _damaged(name: str) -> InputError:
    return InputError(f"{name} is cut off or damaged, so part of it cannot be unpacked. Download or export it again.")
