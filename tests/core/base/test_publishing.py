import pytest

from commuter_patterns.core.base import publishing
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.publishing import MANIFEST, staged_file, staged_folder


def publish(folder, inputs=(), writer="analyse", **files):
    with staged_folder(folder, writer, inputs) as staging:
        for name, text in files.items():
            staging.path(name.replace("_", "/")).write_text(text)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in folder.rglob("*")
        if path.is_file() and path.name != MANIFEST
    }


def test_a_rerun_replaces_its_own_files_and_no_others(tmp_path):
    (tmp_path / "mine").write_text("kept")
    publish(tmp_path, writer="sampledata", city="kept")
    publish(tmp_path, a="1", models_old="1")
    publish(tmp_path, a="2", b="2")
    assert contents(tmp_path) == {"mine": "kept", "city": "kept", "a": "2", "b": "2"}
    assert publishing.written_to(tmp_path)["analyse"] == ["a", "b"]


def test_a_failed_run_leaves_the_earlier_result_and_nothing_else(tmp_path):
    publish(tmp_path, a="1")
    with pytest.raises(ZeroDivisionError), staged_folder(tmp_path, "analyse") as staging:
        staging.path("a").write_text("2")
        (staging.scratch / "cards").write_text(str(1 / 0))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", MANIFEST]
    assert contents(tmp_path) == {"a": "1"}


@pytest.mark.parametrize("failing_move", range(6))
def test_a_swap_that_fails_midway_is_undone(tmp_path, monkeypatch, failing_move):
    publish(tmp_path, a="1", b="1")
    move, moves = publishing._move, iter(range(99))

    def fail_once(source, target):
        if next(moves) == failing_move:
            raise PermissionError
        move(source, target)

    monkeypatch.setattr(publishing, "_move", fail_once)
    with pytest.raises(PermissionError):
        publish(tmp_path, a="2", c="2")
    assert contents(tmp_path) == {"a": "1", "b": "1"}
    assert publishing.written_to(tmp_path)["analyse"] == ["a", "b"]


def test_a_file_that_no_run_wrote_is_never_replaced(tmp_path):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(InputError, match="no earlier run wrote it"):
        publish(tmp_path, a="1")
    assert contents(tmp_path) == {"a": "mine"}


def test_an_earlier_output_that_is_now_an_input_stays(tmp_path):
    publish(tmp_path, a="1", b="1")
    publish(tmp_path, [tmp_path / "a", tmp_path / "b"], a="1")
    with pytest.raises(InputError, match="is an input"):
        publish(tmp_path, [tmp_path / "a"], a="2")
    with pytest.raises(InputError, match="is an input"), staged_file(tmp_path / "a", [tmp_path / "a"]):
        pass
    assert contents(tmp_path) == {"a": "1", "b": "1"}


def test_two_runs_cannot_share_a_folder(tmp_path):
    with staged_folder(tmp_path, "analyse") as first:
        first.path("a").write_text("first")
        with pytest.raises(InputError, match="Another run"):
            publish(tmp_path, a="second")
    assert contents(tmp_path) == {"a": "first"}


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "precious").write_text("kept")
    (tmp_path / "out" / MANIFEST).write_text('{"analyse": ["../precious"]}')
    publish(tmp_path / "out", a="1")
    assert (tmp_path / "precious").read_text() == "kept"
