import os
import shutil

import numpy as np
import pandas as pd
import pytest
import shapely
from cities import analyse_without_qgis, basic_inputs, cards_of, everything_in, layer_of, make_city, summary_of
from qgis.core import QgsProcessingFeedback

from commuter_patterns.core.analyses.places.zoning import PlaceInputs
from commuter_patterns.core.ingest.layers import Features
from commuter_patterns.core.ingest.survey import read_survey
from commuter_patterns.core.network.derived.fromlayer import LineLayer


@pytest.mark.slow
def test_a_rerun_reads_no_records_and_gives_what_a_fresh_run_gives(run, city, result, tmp_path):
    again = shutil.copytree(result, tmp_path / "again")
    changed = basic_inputs(city) | {
        "SEGMENTS": 3,
        "RING_KM": "3, 6",
        "MIN_CARDS": 7,
        "SEED": 1,
        "EXCLUDED_TYPES": "student",
    }
    feedback = QgsProcessingFeedback()
    run("analyse", feedback, **changed, OUTPUT=again)
    assert "Reading the records" not in feedback.textLog()
    run("analyse", **changed, OUTPUT=tmp_path / "fresh")

    pd.testing.assert_frame_equal(cards_of(again), cards_of(tmp_path / "fresh"), check_exact=True)
    assert summary_of(again) == summary_of(tmp_path / "fresh")
    for name in summary_of(again)["tables"]:
        pd.testing.assert_frame_equal(layer_of(again, name), layer_of(tmp_path / "fresh", name), check_exact=True)
    # The first run had a survey, whose model and responses must not linger.
    files = [sorted(path.relative_to(folder) for path in folder.rglob("*")) for folder in (again, tmp_path / "fresh")]
    assert files[0] == files[1]


@pytest.mark.slow
def test_whatever_shaped_the_legs_is_noticed(tmp_path):
    city, out = make_city(tmp_path / "city", 200, seed=1), tmp_path / "out"
    given = {"records": [city / "records.csv"], "stops": city / "stops.csv", "segments": 1, "sample_cards": 0}

    def reads_again(**changes):
        given.update(changes)
        index = out / "private" / "legs" / "index.json"
        before = index.exists() and index.stat().st_mtime_ns
        analyse_without_qgis(folder=out, **given)
        return index.stat().st_mtime_ns != before

    assert reads_again()
    assert not reads_again(commute_percent=50.0)
    os.utime(city / "records.csv", (1, 1))
    assert reads_again()
    assert reads_again(records=[shutil.copy2(city / "records.csv", city / "moved.csv")])
    assert reads_again(transfer_minutes=5.0)
    assert reads_again(layout={"card_types": {"senior": "student"}})
    (city / "stops.csv").write_text((city / "stops.csv").read_text().replace("35.9", "35.8", 1))
    assert reads_again()
    (out / "private" / "legs" / "0000.arrays").write_bytes(b"damaged")
    assert reads_again()
    assert not reads_again()


@pytest.fixture(scope="module")
def small_city(tmp_path_factory):
    return make_city(tmp_path_factory.mktemp("small"), 600, seed=8)


@pytest.fixture(scope="module")
def first_run(small_city, tmp_path_factory):
    """A result folder, what it was given, and its exact result."""
    given = {"records": [small_city / "records.csv"], "stops": small_city / "stops.csv", "sample_cards": 0}
    given |= {"segments": 2, "places": zones_of(small_city, "zones"), "lines": straight_lines(small_city, 0)}
    folder = tmp_path_factory.mktemp("first")
    return folder, given, analyse_without_qgis(folder=folder, **given)[0].exact


def zones_of(city, name):
    shapes = shapely.get_parts(shapely.from_geojson((city / f"{name}.geojson").read_text()))
    return PlaceInputs(Features(name, pd.DataFrame({"id": np.arange(len(shapes))}), shapes))


def straight_lines(city, east):
    """Each line from its most westerly stop to its most easterly one, moved so many degrees east."""
    stops = pd.read_csv(city / "stops.csv", dtype={"stop_id": str})
    used = pd.read_csv(city / "records.csv", dtype=str).merge(stops, left_on="board_stop", right_on="stop_id")
    ends = used.assign(lon=used["stop_lon"] + east).sort_values("lon").groupby("route")[["lon", "stop_lat"]]
    shapes = shapely.linestrings(np.stack([ends.first(), ends.last()], axis=1))
    return LineLayer(Features("lines", pd.DataFrame({"ref": ends.first().index}), shapes))


EVERYTHING = {"network", "0000", "ways-0000", "LinkLoads", "Ridership", "JourneyMatrix"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "redone"),
    [
        (lambda city: {"title": "Again"}, set()),
        (lambda city: {"places": zones_of(city, "regions")}, {"JourneyMatrix"}),
        (lambda city: {"segments": 3}, {"LinkLoads", "Ridership"}),
        (lambda city: {"survey": read_survey(city / "survey.csv")}, EVERYTHING - {"network", "0000"}),
        (lambda city: {"counts": "mode,boardings\nbus,400\n"}, EVERYTHING - {"network", "0000"}),
        (lambda city: {"peak_hours": "6-8, 15-17"}, EVERYTHING),
        (lambda city: {"lines": straight_lines(city, 0.002)}, EVERYTHING),
    ],
    ids=["title", "zones", "segments", "survey", "counts", "periods", "lines"],
)
def test_a_rerun_redoes_just_what_a_change_touches(small_city, first_run, tmp_path, change, redone):
    out, given, changed = shutil.copytree(first_run[0], tmp_path / "out"), first_run[1], change(small_city)

    def stamps():
        files = (path for path in (out / "private").rglob("*.arrays") if path.parent.name != "legs")
        return {path.stem: path.stat().st_mtime_ns for path in files if path.stem in EVERYTHING}

    before = stamps()
    again, cards = analyse_without_qgis(folder=out, **given | changed)
    assert {name for name in EVERYTHING if stamps()[name] != before[name]} == redone
    fresh, fresh_cards = analyse_without_qgis(folder=tmp_path / "fresh", **given | changed)
    assert everything_in(again.exact) == everything_in(fresh.exact)
    assert everything_in(again.public) == everything_in(fresh.public)
    pd.testing.assert_frame_equal(cards, fresh_cards, check_exact=True)
    for path in (out / "private" / "index").iterdir():
        assert path.read_bytes() == (tmp_path / "fresh" / path.relative_to(out)).read_bytes()


@pytest.mark.parametrize(
    "name", ["kept/catalogue.json", "kept/LinkLoads.arrays", "index/0000.arrays", "network.arrays"]
)
def test_a_rerun_mends_what_was_kept_and_then_damaged(first_run, tmp_path, name):
    folder, given, first = first_run
    out = shutil.copytree(folder, tmp_path / "out")
    (out / "private" / name).write_bytes(b"damaged")
    assert everything_in(analyse_without_qgis(folder=out, **given)[0].exact) == everything_in(first)
    assert (out / "private" / name).read_bytes() != b"damaged"
