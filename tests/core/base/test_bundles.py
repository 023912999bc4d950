"""Our requirements against what the Windows and macOS installers of QGIS bundle."""

import json
import subprocess
import sys

import pytest

from commuter_patterns.core.base import packages

WINDOWS, ARM, INTEL = "win_amd64", "macosx_14_0_arm64", "macosx_14_0_x86_64"
# OSGeo4W gives QGIS 3.44 and 4 the same Python packages. The macOS versions are from the vcpkg registry that QGIS pins.
BUNDLES = {
    "OSGeo4W": (
        "3.12",
        [WINDOWS],
        "duckdb=1.5.4 numpy=2.4.6 pandas=3.0.3 scipy=1.18.0 matplotlib=3.11.0 shapely=2.1.2 jinja2=3.1.6 pillow=12.3.0",
    ),
    "early macOS 3.44": ("3.12", [ARM, INTEL], "duckdb=1.2.2 numpy=1.26.4 matplotlib=3.9.2 jinja2=3.1.6 pillow=10.4.0"),
    "macOS 3.44 and 4.0": (
        "3.12",
        [ARM, INTEL],
        "duckdb=1.5.2 numpy=2.4.4 pandas=3.0.2 scipy=1.17.1 matplotlib=3.10.9 shapely=2.1.2 jinja2=3.1.6 "
        "scikit-learn=1.8.0 threadpoolctl=3.6.0 joblib=1.5.3",
    ),
    "later macOS 4": (
        "3.12",
        [ARM, INTEL],
        "duckdb=1.5.5 numpy=2.5.3 pandas=3.0.6 scipy=1.18.1 matplotlib=3.11.2 shapely=2.1.2 jinja2=3.1.6 "
        "scikit-learn=1.9.1 threadpoolctl=3.6.0 joblib=1.6.0",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("bundle", "platform"), [(name, own) for name in BUNDLES for own in BUNDLES[name][1]])
def test_wheels_exist_that_fit_the_bundle(tmp_path, bundle, platform):
    python, _, versions = BUNDLES[bundle]
    unmet, kept = packages.plan(dict(pair.split("=") for pair in versions.split()))
    (tmp_path / "pins.txt").write_text(packages.constraints(kept))
    options = ["--dry-run", "--ignore-installed", "--only-binary=:all:", "--target=none", "--report=report.json"]
    options += [f"--platform={platform}", f"--python-version={python}", "-c", "pins.txt"]
    done = subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, *unmet],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    report = json.loads((tmp_path / "report.json").read_bytes())
    chosen = {
        item["metadata"]["name"].lower().replace("_", "-"): item["metadata"]["version"] for item in report["install"]
    }
    assert chosen["lightgbm"].startswith("4.6")
    assert all(own.admits((chosen | kept)[own.name]) for own in packages.read_requirements())
    # Nothing comes in without a tested range.
    limited = [*unmet, *packages.constraints(kept).splitlines()]
    assert [
        name for name in chosen if not any(line.startswith((f"{name}<", f"{name}>", f"{name}=")) for line in limited)
    ] == []
