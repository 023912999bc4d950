"""What is over a stated limit is refused with a message, by a process that could not hold it."""

import gzip
import os
import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest
from cities import basic_inputs
from tiny import HEADER, ride

pytestmark = pytest.mark.slow

CAP = 1500 << 20
TOP = (HEADER + "\n" + (ride(0, "07:05", "A", "B") + "\n") * 5000).encode()


def refusal(city, tmp_path, **changed):
    given = basic_inputs(city) | changed | {"OUTPUT": tmp_path / "out", "THREADS": 2, "MEMORY_MB": 1300}
    run = subprocess.run(
        ["qgis_process", "run", "commuters:analyse", *(f"--{name}={value}" for name, value in given.items())],
        cwd=tmp_path,
        # OpenBLAS reserves memory for each core as it loads, which the cap would count.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )
    assert run.returncode == 1
    assert not (tmp_path / "out").exists()
    return run.stderr


def packed(path, start, repeated, megabytes):
    path.write_bytes(gzip.compress(start) + gzip.compress(repeated * ((1 << 20) // len(repeated))) * megabytes)
    return path


@pytest.mark.parametrize(
    ("start", "repeated", "megabytes", "message"),
    [
        (b"", b"x", 4000, "line of over 131,072"),
        (b"", b"a," * 2000 + b"\n", 4000, "limit is 1,000"),
        (TOP, b"x", 300, "line of over 2,000,000"),
        (TOP, b",", 300, "line of over 2,000,000"),
        (TOP, b"a,", 300, "line of over 2,000,000"),
    ],
    ids=["first line", "columns", "late line", "late columns", "late values"],
)
def test_records(city, tmp_path, start, repeated, megabytes, message):
    assert message in refusal(city, tmp_path, RECORDS=packed(tmp_path / "r.csv.gz", start, repeated, megabytes))


def test_records_given_as_the_survey(city, tmp_path):
    survey = packed(tmp_path / "survey.csv.gz", TOP, TOP, 4000)
    assert "is over 150 MB" in refusal(city, tmp_path, SURVEY=survey)


def test_zones(run, city, tmp_path):
    zones = tmp_path / "zones.gpkg"
    run("native:savefeatures", INPUT=city / "zones.geojson", OUTPUT=zones, LAYER_OPTIONS="SPATIAL_INDEX=NO")
    with closing(sqlite3.connect(zones)) as connection, connection:
        connection.execute("INSERT INTO zones (geom) SELECT a.geom FROM zones a, zones b, zones c LIMIT 200000")
    assert "limit for ZONES is 200,000" in refusal(city, tmp_path, ZONES=zones)


def test_segments(city, tmp_path):
    assert "SEGMENTS" in refusal(city, tmp_path, SEGMENTS=21)
