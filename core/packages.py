"""Install the Python packages that QGIS lacks, into a folder of our own.

Only the standard library is imported here, because this runs before anything else is installed.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess  # nosec B404
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from .errors import CancelledError, InputError

REQUIREMENTS = Path(__file__).parent.parent / "requirements.txt"


def folder_in(parent: Path) -> Path:
    """Wheels fit one Python and one platform, so an upgraded QGIS gets a new folder."""
    return parent / f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"


def lacking(requirements: Path = REQUIREMENTS) -> list[str]:
    """The requirements that are absent or too old, found without importing any of them."""
    return [line for line in requirements.read_text(encoding="utf-8").split() if not _is_met(line)]


def install(
    folder: Path,
    requirements: Path = REQUIREMENTS,
    python: str = sys.executable,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> list[str]:
    """Fill `folder` with what the interpreter lacks, and return what was installed.

    The interpreter's own packages are pinned, so that none is replaced or shadowed. The folder
    appears only once it is complete.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".installing-") as temporary:
        work = Path(temporary)

        def pip(*arguments: str) -> None:
            _run_pip(python, arguments, work / "pip.log", folder, is_cancelled)

        pins, report, staged = work / "pins.txt", work / "report.json", work / "packages"
        pins.write_text("\n".join(_shipped_versions(folder)), encoding="utf-8")
        pip("--dry-run", "--report", str(report), "-c", str(pins), "-r", str(requirements))
        wanted = [
            f"{item['metadata']['name']}=={item['metadata']['version']}"
            for item in json.loads(report.read_text(encoding="utf-8"))["install"]
        ]
        staged.mkdir()
        if wanted:
            pip("--no-deps", "--target", str(staged), *wanted)
        if folder.exists():
            shutil.move(folder, work / "replaced")
        staged.rename(folder)
    return wanted


def _is_met(requirement: str) -> bool:
    name, oldest = requirement.split(">=")
    try:
        return _release(metadata.version(name)) >= _release(oldest)
    except metadata.PackageNotFoundError:
        return False


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _shipped_versions(folder: Path) -> list[str]:
    search_path = [entry for entry in sys.path if Path(entry) != folder]
    # Of two copies the first on the path is the one imported.
    versions = {
        re.sub(r"[-_.]+", "-", found.name).lower(): found.version
        for found in reversed(list(metadata.distributions(path=search_path)))
        if found.name and re.fullmatch(r"[\d.]+(post\d+)?", found.version or "")
    }
    return [f"{name}=={version}" for name, version in versions.items()]


def _run_pip(python: str, arguments: Sequence[str], log: Path, folder: Path, is_cancelled: Callable[[], bool]) -> None:
    search_path = [
        entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry and Path(entry) != folder
    ]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(search_path),
        "PYTHONUTF8": "1",
        # Debian's guard also stops a dry run, though nothing is written to the system's folders.
        "PIP_BREAK_SYSTEM_PACKAGES": "1",
    }
    command = [python, "-m", "pip", "install", "--no-input", "--only-binary=:all:", *arguments]
    with log.open("wb") as output:
        process = subprocess.Popen(  # nosec B603
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        while process.poll() is None:
            if is_cancelled():
                process.kill()
                process.wait()
                raise CancelledError
            try:
                process.wait(0.2)
            except subprocess.TimeoutExpired:
                continue
    if process.returncode:
        last_lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()[-8:]
        raise InputError("The packages could not be installed. pip said:\n" + "\n".join(last_lines))
