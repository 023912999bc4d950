"""Real pip, on wheels that the tests make."""

import os
import socket
import sys
import zipfile
from importlib.machinery import PathFinder
from pathlib import Path

import numpy as np
import pytest

from commuter_patterns.core.base import packages
from commuter_patterns.core.base.errors import CancelledError, InputError
from commuter_patterns.core.base.pip import interpreter


def wheel(folder, name, version, needs=""):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        about = f"{name}-{version}.dist-info"
        archive.writestr(f"{name}.py", "")
        archive.writestr(
            f"{about}/METADATA",
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n" + (needs and f"Requires-Dist: {needs}\n"),
        )
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{about}/RECORD", "")


@pytest.fixture
def install(tmp_path):
    def install(requirement, settings=None, **options):
        (tmp_path / "requirements.txt").write_text(requirement)
        settings = settings or {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path.as_uri()}
        return packages.install(
            tmp_path / "用户 é" / "own", tmp_path / "requirements.txt", pip_settings=settings, **options
        )

    return install


def installed(tmp_path):
    return sorted(path.name for path in (tmp_path / "用户 é").rglob("*.py"))


def test_only_what_qgis_lacks_is_installed_and_a_failure_changes_nothing(install, tmp_path):
    wheel(tmp_path, "numpy", "99.0")
    wheel(tmp_path, "gentle", "1.0", "numpy")
    wheel(tmp_path, "greedy", "1.0", "numpy>=99")
    assert install("gentle>=1") == ["gentle==1.0"]
    with pytest.raises(InputError, match="The installation failed"):
        install("greedy>=1")
    with pytest.raises(InputError, match=f"comes with numpy {np.__version__}.*never replaces"):
        install("numpy>=99")
    with pytest.raises(CancelledError):
        install("gentle>=1", is_cancelled=lambda: True)
    assert installed(tmp_path) == ["gentle.py"]


def test_an_old_bundled_duckdb_gets_a_newer_copy_before_it(install, tmp_path, monkeypatch):
    (bundled := tmp_path / "bundled").mkdir()
    for version in ("1.2.2", "1.5.0", "9.0"):
        wheel(tmp_path, "duckdb", version)
    zipfile.ZipFile(tmp_path / "duckdb-1.2.2-py3-none-any.whl").extractall(bundled)
    monkeypatch.syspath_prepend(bundled)
    monkeypatch.setenv("PYTHONPATH", f"{bundled}{os.pathsep}{os.environ['PYTHONPATH']}")
    own = tmp_path / "用户 é" / "own"
    assert packages.lacking(own) == ["duckdb"]
    assert install("duckdb>=1.3,<2") == ["duckdb==1.5.0"]
    packages.activate(own)
    assert packages.lacking(own) == []
    assert Path(PathFinder.find_spec("duckdb").origin).is_relative_to(own)
    assert [path.name for path in bundled.glob("*-info")] == ["duckdb-1.2.2.dist-info"]


def test_an_old_package_that_is_already_loaded_asks_for_a_restart(monkeypatch):
    packages.require_loaded_versions()
    monkeypatch.setattr("duckdb.__version__", "1.2.2")
    with pytest.raises(InputError, match=r"duckdb 1\.2\.2 is already loaded.*Restart"):
        packages.require_loaded_versions()


def test_an_untested_version_is_replaced_only_if_we_installed_it(install, tmp_path, monkeypatch):
    wheel(tmp_path, "gentle", "2.0")
    install("gentle>=1")
    monkeypatch.syspath_prepend(own := tmp_path / "用户 é" / "own")
    (tmp_path / "narrower.txt").write_text("gentle>=1,<2")
    assert packages.lacking(own, tmp_path / "narrower.txt") == ["gentle"]
    assert packages.lacking(tmp_path / "elsewhere", tmp_path / "narrower.txt") == []


def test_offline_it_says_what_to_do(install):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{unanswered.getsockname()[1]}/simple"
        with pytest.raises(InputError, match=r"Behind a proxy.*Offline"):
            install("absent>=1", {"PIP_INDEX_URL": index, "PIP_EXTRA_INDEX_URL": index, "PIP_FIND_LINKS": ""})


def test_the_folder_belongs_to_one_python(tmp_path):
    assert f"{sys.version_info[0]}{sys.version_info[1]}" in packages.folder_in(tmp_path).name


@pytest.mark.parametrize(
    ("prefix", "executable", "python"),
    [
        ("QGIS 3.44/apps/Python312", "QGIS 3.44/bin/qgis-bin.exe", "QGIS 3.44/apps/Python312/python.exe"),
        ("QGIS.app/Contents/Frameworks", "QGIS.app/Contents/MacOS/QGIS", "QGIS.app/Contents/MacOS/python"),
        (
            "QGIS.app/Contents/Frameworks/Python.framework",
            "QGIS.app/Contents/MacOS/QGIS",
            "QGIS.app/Contents/MacOS/bin/python3",
        ),
        ("usr", "usr/bin/qgis", "usr/bin/python3"),
    ],
)
def test_the_interpreter_is_found_in_each_systems_layout(tmp_path, prefix, executable, python):
    for name in (executable, python):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert interpreter(tmp_path / prefix, tmp_path / executable) == str(tmp_path / python)
