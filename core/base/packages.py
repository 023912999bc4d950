"""Install the Python packages that QGIS lacks, into a folder of our own.

Only the standard library is imported here, because this runs before anything else is installed.
"""

import configparser
import importlib
import json
import os
import re
import shutil
import sys
import sysconfig
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from .errors import InputError
from .pip import run_pip

REQUIREMENTS = Path(__file__).parents[2] / "requirements.txt"
CONSTRAINTS = REQUIREMENTS.parent / "resources" / "constraints.txt"
# QGIS itself imports none of these, so a newer copy of ours can stand before one that it bundles. The values are modules.
REPLACEABLE = {name: name for name in ("duckdb", "holidays", "lightgbm", "nanoarrow", "threadpoolctl", "xlsxwriter")}
REPLACEABLE |= {"pot": "ot", "scikit-learn": "sklearn"}
NEWER_COPIES = "newer-copies"


def plugin_version() -> str:
    about = configparser.ConfigParser(interpolation=None)
    about.read(REQUIREMENTS.with_name("metadata.txt"), encoding="utf-8")
    return about["general"]["version"]


def folder_in(parent: Path) -> Path:
    """Return the folder for our packages. It is named by Python version and platform, since wheels fit only one."""
    return parent / f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"


@dataclass(frozen=True)
class Requirement:
    """A line of a requirements file. `beyond` is the first version that has not been tested, if it gives one."""

    line: str
    name: str
    oldest: str
    beyond: str

    def found(self, folder: Path) -> tuple[str, bool]:
        """Return the version that would be imported, or "", and whether it lies in our own `folder`."""
        try:
            found = metadata.distribution(self.name)
        except metadata.PackageNotFoundError:
            return "", False
        return found.version, Path(str(found.locate_file(""))).is_relative_to(folder)

    def admits(self, version: str, is_own: bool = False) -> bool:
        is_untested = is_own and self.beyond and _release(version) >= _release(self.beyond)
        return _release(version) >= _release(self.oldest) and not is_untested


def read_requirements(path: Path = REQUIREMENTS) -> list[Requirement]:
    pattern = r"^(([\w-]+)[>=~]=(\d+(?:\.\d+)*)(?:,<([\d.]+))?.*)"
    return [Requirement(*parts) for parts in re.findall(pattern, path.read_text(encoding="utf-8"), re.MULTILINE)]


def lacking(folder: Path, requirements: Path = REQUIREMENTS) -> list[str]:
    """Return the packages that must be installed into `folder`, without importing any."""
    return [own.name for own in read_requirements(requirements) if not own.admits(*own.found(folder))]


def activate(folder: Path) -> None:
    """Put our folder last on the path, so that QGIS's own packages win, and only the newer copies before them."""
    sys.path[:] = [str(folder / NEWER_COPIES), *_path_without(folder), str(folder)]
    # Python remembers a folder that was not there.
    importlib.invalidate_caches()


def deactivate(folder: Path) -> None:
    sys.path[:] = _path_without(folder)


def _path_without(folder: Path) -> list[str]:
    return [entry for entry in sys.path if not Path(entry).is_relative_to(folder)]


def require_loaded_versions() -> None:
    """Refuse to run on an old package that was imported before our newer copy was on the path."""
    for requirement in read_requirements():
        loaded = getattr(sys.modules.get(REPLACEABLE.get(requirement.name, "")), "__version__", None)
        if loaded and not requirement.admits(loaded):
            raise InputError(
                f"{requirement.name} {loaded} is already loaded, and the plugin needs its own newer copy. Restart QGIS. If "
                "this message remains, switch off the other plugin that loads it."
            )


def plan(shipped: Mapping[str, str], requirements: Path = REQUIREMENTS) -> tuple[list[str], dict[str, str]]:
    """Return the requirements that a QGIS with the `shipped` versions does not meet, and the versions that must stay."""
    unmet = [own for own in read_requirements(requirements) if not own.admits(shipped.get(own.name, ""))]
    for own in unmet:
        if own.name in shipped and own.name not in REPLACEABLE:
            raise InputError(
                f"This QGIS comes with {own.name} {shipped[own.name]}, and the plugin needs {own.oldest} or later. QGIS "
                "relies on that package, so the plugin never replaces it. Install QGIS 3.44 or later from qgis.org."
            )
    names = {own.name for own in unmet}
    return [own.line for own in unmet], {name: version for name, version in shipped.items() if name not in names}


def constraints(kept: Mapping[str, str]) -> str:
    """Return pip's constraints: the `kept` versions exactly, and the tested ranges for all other packages."""
    lines = CONSTRAINTS.read_text(encoding="utf-8").splitlines()
    ranges = [line for line in lines if line.partition("<")[0] not in kept]
    return "\n".join([*ranges, *(f"{name}=={version}" for name, version in kept.items())])


def install(
    folder: Path,
    requirements: Path = REQUIREMENTS,
    python: str = sys.executable,
    is_cancelled: Callable[[], bool] = lambda: False,
    pip_settings: Mapping[str, str] | None = None,
) -> list[str]:
    """Fill `folder` with what the interpreter lacks, and return what was installed.

    The folder appears only once it is complete. `pip_settings` are environment variables, such as PIP_PROXY.
    """
    shipped = _shipped_versions(folder)
    unmet, kept = plan(shipped, requirements)
    work = folder.with_name(f".installing-{uuid.uuid4().hex[:8]}")
    pins, report, unpacked, staged = (work / name for name in ("pins.txt", "report.json", "unpacked", "packages"))

    def pip(*arguments: str) -> None:
        run_pip(python, arguments, work / "pip.log", _environment(folder) | dict(pip_settings or {}), is_cancelled)

    unpacked.mkdir(parents=True)
    try:
        pins.write_text(constraints(kept), encoding="utf-8")
        wanted: dict[str, list[str]] = {}
        if unmet:
            pip("--dry-run", "--report", str(report), "-c", str(pins), *unmet)
            for about in (item["metadata"] for item in json.loads(report.read_bytes())["install"]):
                place = NEWER_COPIES if _normal(about["name"]) in shipped else ""
                wanted.setdefault(place, []).append(f"{about['name']}=={about['version']}")
        for place, own in wanted.items():
            pip("--no-deps", "--target", str(unpacked / place), *own)
        # On Windows, what pip unpacks can be read by the installing account alone. Copies get the folder's permissions.
        shutil.copytree(unpacked, staged)
        if folder.exists():
            _move_aside(folder, work / "replaced")
        staged.rename(folder)
    finally:
        shutil.rmtree(work, ignore_errors=True)
    return [package for own in wanted.values() for package in own]


def _move_aside(folder: Path, target: Path) -> None:
    try:
        folder.rename(target)
    except PermissionError:
        raise InputError(
            "The packages that were installed before are in use, so nothing was changed. Close QGIS's other windows, "
            "restart it, and install again."
        ) from None


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _shipped_versions(folder: Path) -> dict[str, str]:
    # Of two copies the first on the path is the one imported.
    return {
        _normal(found.name): found.version
        for found in reversed(list(metadata.distributions(path=_path_without(folder))))
        if found.name and re.fullmatch(r"[\d.]+(post\d+)?", found.version or "")
    }


def _environment(folder: Path) -> dict[str, str]:
    search_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(entry for entry in search_path if entry and Path(entry) != folder),
        "PYTHONUTF8": "1",
        # Debian's guard also stops a dry run, though nothing is written to the system's folders.
        "PIP_BREAK_SYSTEM_PACKAGES": "1",
        "PIP_USER": "0",
    }
