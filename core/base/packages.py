"""Install the Python packages that QGIS lacks, into a folder of our own.

Only the standard library is imported here, because this runs before anything else is installed.
"""

from __future__ import annotations

import configparser
import json
import os
import re
import shutil
import subprocess  # nosec B404
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Mapping, Sequence
from importlib import metadata
from pathlib import Path

from .errors import CancelledError, InputError

REQUIREMENTS = Path(__file__).parents[2] / "requirements.txt"


def plugin_version() -> str:
    about = configparser.ConfigParser(interpolation=None)
    about.read(REQUIREMENTS.with_name("metadata.txt"), encoding="utf-8")
    return about["general"]["version"]


def folder_in(parent: Path) -> Path:
    """Return the folder for our packages. It is named by Python version and platform, since wheels fit only one."""
    return parent / f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"


def lacking(requirements: Path = REQUIREMENTS) -> list[str]:
    """The requirements that are absent or too old, found without importing any of them."""
    return [name for name, oldest in _read(requirements).items() if not _is_met(name, oldest)]


def install(
    folder: Path,
    requirements: Path = REQUIREMENTS,
    python: str = sys.executable,
    is_cancelled: Callable[[], bool] = lambda: False,
    pip_settings: Mapping[str, str] | None = None,
) -> list[str]:
    """Fill `folder` with what the interpreter lacks, and return what was installed.

    The interpreter's own packages are pinned, so that none is replaced or shadowed. The folder
    appears only once it is complete. `pip_settings` are environment variables, such as PIP_PROXY.
    """
    shipped = _shipped_versions(folder)
    for name, oldest in _read(requirements).items():
        if name in shipped and _release(shipped[name]) < _release(oldest):
            raise InputError(
                f"This QGIS comes with {name} {shipped[name]}, and the plugin needs {oldest} or later. It never replaces "
                "what QGIS comes with, so update QGIS, or that package by the means that installed it."
            )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".installing-") as temporary:
        work = Path(temporary)

        def pip(*arguments: str) -> None:
            _run_pip(python, arguments, work / "pip.log", _environment(folder) | dict(pip_settings or {}), is_cancelled)

        pins, report, staged = work / "pins.txt", work / "report.json", work / "packages"
        pins.write_text("\n".join(f"{name}=={version}" for name, version in shipped.items()), encoding="utf-8")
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


def _read(requirements: Path) -> dict[str, str]:
    """Return the oldest allowed version of each package in a requirements file."""
    return dict(re.findall(r"([\w-]+)[>=~]=(\d+(?:\.\d+)*)", requirements.read_text(encoding="utf-8")))


def _is_met(name: str, oldest: str) -> bool:
    try:
        return _release(metadata.version(name)) >= _release(oldest)
    except metadata.PackageNotFoundError:
        return False


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _shipped_versions(folder: Path) -> dict[str, str]:
    search_path = [entry for entry in sys.path if Path(entry) != folder]
    # Of two copies the first on the path is the one imported.
    return {
        re.sub(r"[-_.]+", "-", found.name).lower(): found.version
        for found in reversed(list(metadata.distributions(path=search_path)))
        if found.name and re.fullmatch(r"[\d.]+(post\d+)?", found.version or "")
    }


def _environment(folder: Path) -> dict[str, str]:
    search_path = [
        entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry and Path(entry) != folder
    ]
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(search_path),
        "PYTHONUTF8": "1",
        # Debian's guard also stops a dry run, though nothing is written to the system's folders.
        "PIP_BREAK_SYSTEM_PACKAGES": "1",
        "PIP_USER": "0",
    }


def _run_pip(
    python: str, arguments: Sequence[str], log: Path, environment: dict[str, str], is_cancelled: Callable[[], bool]
) -> None:
    command = [python, "-m", "pip", "install", "--no-input", "--only-binary=:all:", "--retries=2", *arguments]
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
        raise _failure(log.read_text(encoding="utf-8", errors="replace"), python)


def _failure(output: str, python: str) -> InputError:
    if "No module named pip" in output:
        return InputError(f"{python} has no pip. Install it (python3-pip on Debian and Ubuntu), and try again.")
    advice = "Nothing was changed."
    if re.search("ConnectionError|ProxyError|SSLError|ConnectTimeout|Retrying|from versions: none", output):
        advice = (
            "The packages could not be fetched, and nothing was changed. Behind a proxy, enter it under Settings > Options > "
            'Network. Offline, download the wheels on another computer and give their folder to "Install Python packages": '
            f"pip download --only-binary=:all: --python-version {sys.version_info[0]}.{sys.version_info[1]} -r requirements.txt"
        )
    errors = [line for line in output.splitlines() if line.startswith("ERROR")] or output.strip().splitlines()
    return InputError(f"The installation failed. {advice}\npip said: " + "\n".join(errors[-3:]))


def interpreter(prefix: Path = Path(sys.prefix), executable: Path = Path(sys.executable or "")) -> str:
    """Return the path of QGIS's own Python. On Windows and macOS, `sys.executable` is QGIS itself."""
    version = f"{sys.version_info[0]}.{sys.version_info[1]}"
    candidates = [
        *([executable] if executable.name.lower().startswith("python") else []),
        prefix / "python.exe",
        # In newer macOS bundles, the script that sets Python's home.
        prefix.parent / "MacOS" / "python",
        *(
            folder / name
            for folder in (prefix / "bin", executable.parent / "bin")
            for name in (f"python{version}", "python3")
        ),
    ]
    for candidate in candidates:
        if candidate.is_file():
            return str(candidate)
    raise InputError(
        f"QGIS's Python was not found under {prefix}. Install the packages in requirements.txt with its pip."
    )
