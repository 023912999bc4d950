"""Runs that are killed or cancelled, or whose disk fills. A kill must be a real one, so it needs a child process."""

import errno
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from cities import basic_inputs
from qgis.core import QgsProcessingException, QgsProcessingFeedback

from commuter_patterns.core.base.publishing import WORK, scratch_folder, staged_file, staged_folder

# Dies, with no chance to tidy up, just before its nth move of a file into place.
DIES_WHILE_PUBLISHING = """
import os, sys
from pathlib import Path
from commuter_patterns.core.base import publishing
moves, move = iter(range(int(sys.argv[2]), -1, -1)), publishing._move
publishing._move = lambda *paths: move(*paths) if next(moves) else os.kill(os.getpid(), 9)
with publishing.staged_folder(Path(sys.argv[1]), "analyse") as staging:
    (staging.scratch / "cards").write_text("ids")
    for name in ("a", "private/c"):
        staging.path(name).write_text("new")
"""


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def disk_of(most_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("move", range(6))
def test_a_kill_while_publishing_never_looks_finished_and_is_undone(tmp_path, move):
    with staged_folder(tmp_path, "analyse") as staging:
        for name in ("a", "b"):
            staging.path(name).write_text("old")
    before = snapshot(tmp_path)
    done = subprocess.run([sys.executable, "-c", DIES_WHILE_PUBLISHING, tmp_path, str(move)], check=False)
    assert done.returncode == -signal.SIGKILL
    left = snapshot(tmp_path)
    assert "files-written.json" not in left or before.items() <= left.items()
    assert all(name.startswith("private/") for name, text in left.items() if text == b"ids")
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path, "analyse"):
        raise KeyboardInterrupt
    assert snapshot(tmp_path) == before


def test_a_killed_runs_scratch_is_cleared_and_a_live_ones_is_not(tmp_path):
    script = (
        "import os, sys, pathlib; from commuter_patterns.core.base.publishing import WORK, scratch_folder\n"
        "with scratch_folder(pathlib.Path(sys.argv[1])) as scratch: (scratch / 'killed').touch(); os.kill(os.getpid(), 9)"
    )
    with scratch_folder(tmp_path) as live:
        (live / "live").touch()
        subprocess.run([sys.executable, "-c", script, tmp_path], check=False)
        assert list(tmp_path.rglob("killed"))
        with scratch_folder(tmp_path):
            assert (len(list(tmp_path.rglob("killed"))), len(list(tmp_path.rglob("live")))) == (0, 1)
    assert not list(tmp_path.iterdir())


def test_the_folder_of_a_run_that_is_just_starting_is_not_cleared(tmp_path):
    starting = tmp_path / f"{WORK}-made-and-not-yet-locked"
    starting.mkdir()
    with scratch_folder(tmp_path):
        assert starting.exists()


@pytest.mark.slow
@pytest.mark.parametrize("most_bytes", [50_000, 3_000_000])
def test_a_full_disk_ends_in_a_message_and_the_earlier_result_stays(run, city, result, most_bytes):
    before = snapshot(result)
    with disk_of(most_bytes), pytest.raises(QgsProcessingException, match="disk space") as error:
        run("analyse", **basic_inputs(city), REPEAT_SECONDS=30, OUTPUT=result)
    assert "Traceback" not in str(error.value)
    assert snapshot(result) == before


def test_a_folder_that_cannot_be_written(run, city):
    # Root may write anywhere but here.
    with pytest.raises(QgsProcessingException, match="Check the path and its permissions"):
        run("analyse", **basic_inputs(city), OUTPUT=Path(os.devnull) / "result")


@pytest.mark.parametrize("ending", ["gpkg", "geojson", "csv", "xlsx", "fgb", "kml", "sql"])
def test_a_full_disk_leaves_an_earlier_layer_as_it_was(run, city, tmp_path, ending):
    output = tmp_path / f"stops.{ending}"
    run("groupstops", STOPS=city / "stops.csv", OUTPUT=output)
    before = snapshot(tmp_path)
    for most_bytes in (output.stat().st_size // 2, output.stat().st_size - 20):
        with disk_of(most_bytes), pytest.raises(QgsProcessingException):
            run("groupstops", STOPS=city / "stops.csv", OUTPUT=output)
        assert snapshot(tmp_path) == before


def test_a_style_or_a_workbook_that_fills_the_disk_ends_in_a_message(run, city, result, tmp_path):
    cards = result / "private" / "cards.parquet"
    runs = [
        ("commutingroutes", {"OUTPUT": tmp_path / "routes.fgb"}, "routes.qml"),
        ("checksurvey", {"SURVEY": city / "survey.csv", "OUTPUT": tmp_path / "survey.xlsx"}, "survey.xlsx"),
    ]
    for algorithm, parameters, largest in runs:
        run(algorithm, CARDS=cards, **parameters)
        before = snapshot(tmp_path)
        with disk_of(len(before[largest]) - 1000), pytest.raises(QgsProcessingException, match="Free some disk space"):
            run(algorithm, CARDS=cards, **parameters)
        assert snapshot(tmp_path) == before


def test_no_output_is_replaced_when_a_later_one_fails(run, result, tmp_path):
    (tmp_path / "routes.gpkg").write_text("earlier")
    # That format takes no row without geometry.
    outputs = {"OUTPUT": tmp_path / "routes.gpkg", "MATRIX": tmp_path / "matrix.fgb"}
    with pytest.raises(QgsProcessingException, match=r"matrix\.fgb"):
        run("commutingroutes", CARDS=result / "private" / "cards.parquet", **outputs)
    assert snapshot(tmp_path) == {"routes.gpkg": b"earlier"}


def test_a_layer_added_to_a_geopackage_on_a_full_disk_never_passes_as_whole(run, city, tmp_path):
    def rows_added(most_bytes):
        file = tmp_path / f"{most_bytes}.gpkg"
        try:
            with disk_of(most_bytes):
                run("groupstops", STOPS=city / "stops.csv", OUTPUT=f"ogr:dbname='{file}' table=\"stops\" (geom)")
        except QgsProcessingException:
            return "refused"
        with closing(sqlite3.connect(file)) as reader:
            return reader.execute("SELECT count(*) FROM stops").fetchone()[0]

    assert {rows_added(most_bytes) for most_bytes in range(80_000, 200_000, 15_000)} - {rows_added(10**8)} == {
        "refused"
    }


@pytest.mark.parametrize(("free", "cause"), [(50_000, errno.ENOSPC), (10**10, None)])
def test_an_error_without_a_cause_is_put_down_to_the_disk_only_if_that_is_full(tmp_path, monkeypatch, free, cause):
    usage = shutil.disk_usage(tmp_path)._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(OSError, match=r"full|requested") as error, staged_folder(tmp_path, "analyse"):
        raise OSError("2398 requested and 314 written")
    assert (error.value.errno, error.value.filename) == (cause, cause and str(tmp_path))


def test_what_a_killed_run_left_beside_its_file_goes_with_any_later_file(tmp_path):
    script = (
        "import os, sys, pathlib; from commuter_patterns.core.base.publishing import staged_file\n"
        "with staged_file(pathlib.Path(sys.argv[1])) as own: own.path('rides').write_text('ids'); os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "rides"], check=False)
    assert b"ids" in snapshot(tmp_path).values()
    with staged_file(tmp_path / "lines") as staging:
        staging.path("lines").write_text("public")
    assert snapshot(tmp_path) == {"lines": b"public"}


def parameters_of(name, result, folder):
    cards, feed = result / "private" / "cards.parquet", result.parent / "feed"
    layer = {"CARDS": cards, "OUTPUT": folder / "layer.gpkg"}
    return {"OUTPUT": folder} | {
        "scenario": {"RESULT": result, "HEADWAYS": "1 = 3"},
        "selectriders": {"RESULT": result, "LINE": "1"},
        "traveltimes": {"RESULT": result},
        "linkloads": layer | {"BY_LINE": folder / "lines.csv", "RIDES": folder / "rides.parquet"},
        "journeymatrix": layer,
        "commuteburden": layer,
        "packresult": {"RESULT": result, "OUTPUT": folder / "public.zip"},
        "report": {"RESULT": result, "OUTPUT": folder / "report.html", "BRIEF": folder / "brief.pdf"},
        "sampledata": {"CARDS": 500, "TIMETABLE": feed},
        "analyse": {"RECORDS": result.parent / "records.csv", "TIMETABLE": feed, "SEGMENTS": 1},
    }[name]


def staged_in(folder):
    """`os.walk` passes over a folder that a run removes meanwhile."""
    return [Path(own, name) for own, _, names in os.walk(folder) if Path(own).name == "new" for name in names]


def stamps(folder):
    """A rerun may write the same bytes, so only the times show that a file was replaced."""
    return {name: (folder / name).stat().st_mtime_ns for name in snapshot(folder)}


class CancelsWhileWriting(QgsProcessingFeedback):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.saw_whole_zip = folder, False

    def isCanceled(self):
        staged = staged_in(self.folder)
        self.saw_whole_zip |= any(zipfile.is_zipfile(path) for path in staged if path.name == "public.zip")
        return bool(staged)


QUICK = ["traveltimes", "linkloads", "journeymatrix", "commuteburden", "packresult", "sampledata"]
WITH_MAPS = [pytest.param(name, marks=pytest.mark.slow) for name in ("scenario", "selectriders", "report", "analyse")]


@pytest.mark.parametrize("name", QUICK + WITH_MAPS)
def test_a_cancel_or_a_full_disk_leaves_the_earlier_output(run, whatif_result, tmp_path, name):
    parameters = parameters_of(name, whatif_result, tmp_path)
    run(name, **parameters)
    before, largest = stamps(tmp_path), max(map(len, snapshot(tmp_path).values()))
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run(name, feedback := CancelsWhileWriting(tmp_path), **parameters)
    assert not feedback.saw_whole_zip
    assert stamps(tmp_path) == before
    for most_bytes in (largest // 20, largest - 5000):
        with disk_of(most_bytes), pytest.raises(QgsProcessingException, match="disk space") as error:
            run(name, **parameters)
        assert "Traceback" not in str(error.value)
        assert stamps(tmp_path) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["scenario", "selectriders"])
def test_a_kill_leaves_the_earlier_output_and_nothing_new_outside_private(run, whatif_result, tmp_path, name):
    parameters = parameters_of(name, whatif_result, tmp_path)
    run(name, **parameters)
    before, arguments = stamps(tmp_path), [f"--{key}={value}" for key, value in parameters.items()]
    command = [Path(__file__).parents[2] / "run", "qgis_process", "run", f"commuters:{name}", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as child:
        while child.poll() is None and not staged_in(tmp_path):
            time.sleep(0.01)
        os.killpg(child.pid, signal.SIGKILL)
    after = stamps(tmp_path)
    assert before.items() < after.items()
    assert all(own.startswith(f"private/{WORK}/") for own in after.keys() - before.keys())
    run(name, **parameters)
    assert stamps(tmp_path).keys() == before.keys()
