"""The one writer: a run's outputs are staged, and replace the earlier ones only when all are complete."""

import errno
import filecmp
import json
import os
import shutil
import sqlite3
import unicodedata
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .errors import InputError

PRIVATE = "private"
MANIFEST = "files-written.json"
# The report and the brief are made from the rest of a result, so they are the only files that an output may replace.
REPORT, BRIEF = "report.html", "brief.pdf"
WORK = ".commuter-patterns-work"
# A writer that fails takes back its last change, so a full disk may show this much room.
NEARLY_FULL_BYTES = 10_000_000


@dataclass
class Staging:
    """Where a run works. `scratch` is for temporary files, `path` for outputs.

    `carried_over` names files of the earlier run that are part of this one as they stand.
    """

    folder: Path
    work: Path
    carried_over: set[str] = field(default_factory=set)

    @property
    def scratch(self) -> Path:
        return self.work / "scratch"

    def path(self, name: str) -> Path:
        staged = self.work / "new" / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged


@contextmanager
def staged_folder(
    folder: Path, writer: str, inputs: Iterable[Path] = (), expected: Sequence[str] = ()
) -> Iterator[Staging]:
    """Stage a whole result. It replaces what the same `writer` last put in the folder, and touches nothing else.

    `expected` names outputs that are sure to come, so that a clash is found before the work and not after.
    """
    input_keys = set(map(path_key, inputs))
    # Temporary files hold card ids, so they go under private/, where even a killed run leaves them safe.
    with _workplace(folder / PRIVATE / WORK, folder) as staging:
        _keep_from_others(folder / PRIVATE)
        manifest = written_to(folder)
        earlier = manifest.get(writer, [])
        _refuse_foreign(folder, expected, earlier)
        # On Windows this fails for a file that is open in Excel or a PDF reader, which is better learnt before the work.
        for file in (folder / name for name in earlier if name.endswith((".xlsx", ".csv", ".pdf"))):
            if path_key(file) not in input_keys:
                _move(file, file)
        yield staging
        names = _names_in(staging.work / "new")
        _refuse_foreign(folder, names, earlier)
        kept = {name for name in earlier if name in staging.carried_over or path_key(folder / name) in input_keys}
        for name in kept.intersection(names):
            if not filecmp.cmp(folder / name, staging.path(name), shallow=False):
                raise _replaces_input(folder / name)
        manifest[writer] = sorted({*names, *kept})
        staging.path(MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        # The manifest leaves first and comes last: a folder that has one is whole.
        leaving = [MANIFEST, *(part for name in reversed(earlier) if name not in kept for part in (*_logs(name), name))]
        _swap(staging.work, folder, leaving, [*(name for name in names if name not in kept), MANIFEST])


@contextmanager
def staged_file(target: Path, inputs: Sequence[Path] = ()) -> Iterator[Staging]:
    """Stage one file that the user named, as `staging.path(target.name)`. Its style or schema may lie beside it."""
    refuse_loss(target, inputs)
    _clear_abandoned(target.parent)
    # GDAL would take a folder whose name ends in .xlsx for an archive.
    with _workplace(target.with_name(f"{WORK}-{target.name.replace('.', '_')}"), target.parent) as staging:
        yield staging
        names = sorted((path.name for path in (staging.work / "new").iterdir()), key=target.name.__eq__)
        for name in names:
            refuse_loss(target.with_name(name), inputs)
        for log in _logs(target.name):
            target.with_name(log).unlink(missing_ok=True)
        for name in names:
            staging.path(name).replace(target.with_name(name))


def path_key(path: Path) -> str:
    """Return what two names of one file have in common. Windows and macOS ignore case, and macOS how accents are stored."""
    return unicodedata.normalize("NFC", str(path.resolve())).casefold()


def refuse_loss(target: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise an error if writing `target` would replace an input, a folder, or any file of a result but its report."""
    target = target.resolve()
    if path_key(target) in map(path_key, inputs):
        raise _replaces_input(target)
    if target.is_dir():
        raise InputError(f"The output {target} is a folder. Give the name of a file.")
    for folder in target.parents[:3]:
        written = {
            path_key(folder / name)
            for names in written_to(folder).values()
            for name in names
            if name not in (REPORT, BRIEF)
        }
        if path_key(target) in written:
            raise InputError(f"{target} is part of a result, and the output would replace it. Choose another file.")


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a temporary folder under `parent`, after clearing those that killed runs left there."""
    parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(parent)
    with _workplace(parent / f"{WORK}-{uuid.uuid4().hex}", parent) as staging:
        yield staging.scratch


def written_to(folder: Path) -> dict[str, list[str]]:
    """The files that each algorithm last wrote to the folder, relative to it."""
    try:
        manifest = dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
        inside = folder.resolve()
        return {
            writer: [name for name in names if (folder / name).resolve().is_relative_to(inside)]
            for writer, names in manifest.items()
        }
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged. Choose another output folder.") from None


@contextmanager
def _workplace(work: Path, folder: Path) -> Iterator[Staging]:
    created = [parent for parent in work.parents if not parent.exists()]
    work.parent.mkdir(parents=True, exist_ok=True)
    work.mkdir(exist_ok=True)
    _keep_from_others(work)
    # SQLite's lock works on every system, also between threads, and dies with its process.
    if not os.access(work, os.W_OK):
        raise PermissionError(errno.EACCES, "Permission denied", str(work))
    with closing(sqlite3.connect(work / "lock", timeout=0, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if "locked" not in str(error):
                raise OSError(errno.EIO, str(error), str(folder)) from None
            raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another output.") from None
        _clear(work, folder)
        staging = Staging(folder, work)
        staging.scratch.mkdir()
        try:
            yield staging
        except OSError as error:
            # GDAL, SQLite and NumPy give no cause, and a failed write does not say which disk it was on.
            if error.errno in (None, errno.ENOSPC) and shutil.disk_usage(work).free < NEARLY_FULL_BYTES:
                raise OSError(errno.ENOSPC, "The disk is full", str(folder)) from error
            raise
        finally:
            _clear(work, folder)
            lock.close()
            with suppress(OSError):
                (work / "lock").unlink()
                for empty in (work, *created):
                    empty.rmdir()


def _clear_abandoned(parent: Path) -> None:
    """Remove the work folders that killed runs left in `parent`, since they can hold card ids."""
    # Opening a work folder empties it, unless a run holds its lock. One without scratch/ is skipped, since a run may be
    # about to lock it.
    for left in parent.glob(f"{WORK}-*/scratch"):
        with suppress(InputError, OSError, sqlite3.Error), _workplace(left.parent, parent):
            pass


def _keep_from_others(folder: Path) -> None:
    """Windows ignores this. Making the folder with this mode would lock colleagues out of all that is moved from it."""
    with suppress(PermissionError):
        folder.chmod(0o700)


def _swap(work: Path, folder: Path, leaving: list[str], coming: list[str]) -> None:
    journal = work / "journal.json"
    draft = work / "scratch" / journal.name
    draft.write_text(json.dumps({"leaving": leaving, "coming": coming}), encoding="utf-8")
    draft.replace(journal)
    for name in leaving:
        _move(folder / name, work / "old" / name)
    for name in coming:
        _move(work / "new" / name, folder / name)
    journal.unlink()
    for name in leaving:
        with suppress(OSError):
            (folder / name).parent.rmdir()


def _clear(work: Path, folder: Path) -> None:
    """Undo a swap that was cut short, then remove the temporary files."""
    journal = work / "journal.json"
    if journal.exists():
        moves = json.loads(journal.read_text(encoding="utf-8"))
        for name in reversed(moves["coming"]):
            if not (work / "new" / name).exists():
                _move(folder / name, work / "new" / name)
        for name in reversed(moves["leaving"]):
            _move(work / "old" / name, folder / name)
        journal.unlink()
    for name in ("scratch", "new", "old"):
        shutil.rmtree(work / name, ignore_errors=True)


def _logs(name: str) -> list[str]:
    """Return the names of SQLite's log files for a GeoPackage. If left behind, they would corrupt its replacement."""
    return [f"{name}-{log}" for log in ("wal", "shm", "journal")] if name.lower().endswith((".gpkg", ".sqlite")) else []


def _move(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)


def _names_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _refuse_foreign(folder: Path, names: Iterable[str], earlier: list[str]) -> None:
    for name in names:
        if (folder / name).exists() and name not in earlier:
            raise InputError(
                f"{folder / name} is in the way, and no earlier run wrote it. Move it, or choose another output folder."
            )


def _replaces_input(path: Path) -> InputError:
    return InputError(f"{path} is an input of this run, and the output would replace it. Choose another output.")
