"""The two halves of a result folder: one exact and private, and one to hand on."""

import getpass
import os
import re
import shutil
import zipfile

import audit
import numpy as np
import pandas as pd
import pytest
import shapely
from cities import all_inputs, cards_of, exact_layer_of, layer_of, summary_of
from qgis.core import QgsProcessingException, QgsProject

from commuter_patterns.core.model.result import open_result


@pytest.fixture(scope="module")
def unprotected(run, city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unprotected")
    run("analyse", **all_inputs(city), MIN_CARDS=1, SEGMENTS=6, OUTPUT=folder)
    return folder


def test_nothing_outside_private_names_a_card(result):
    ids = cards_of(result).card_id
    assert audit.files_naming_cards(result, ids) == set()
    # The same search does find them where they belong, inside a zipped file too.
    assert {"survey.xlsx/xl/sharedStrings.xml", "card-1.svg"} <= audit.files_naming_cards(result / "private", ids)


def test_nothing_outside_private_names_the_user_or_a_folder(result):
    telling = re.compile(f"{re.escape(result.parent.name)}|[\"'>/]{re.escape(getpass.getuser())}[\"'</]".encode())
    assert [name for name, text in audit.public_texts(result) if telling.search(text)] == []
    assert [name for name, text in audit.public_texts(result / "private") if telling.search(text)]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes.")
def test_other_users_cannot_enter_private(result):
    assert (result / "private").stat().st_mode & 0o077 == 0


def test_no_small_count_and_no_zero_is_published(result, unprotected):
    assert audit.small_counts(result) == set()
    assert {name for name, _ in audit.small_counts(unprotected)} >= {"zones", "routes", "matrix", "zone_segments"}


def test_every_published_count_is_within_two_of_the_exact_one(result):
    gaps = []
    for name, about in summary_of(result)["tables"].items():
        labels, counts = (
            [column for column, heading in about["columns"].items() if heading["role"] == role]
            for role in ("label", "count")
        )
        if counts:
            both = layer_of(result, name).merge(exact_layer_of(result, name), on=labels)
            gaps += [both[f"{column}_x"] - both[f"{column}_y"] for column in counts]
    assert set(pd.concat(gaps).dropna()) == {-2, -1, 0, 1, 2}


def test_the_exact_half_is_whole(result, qgis_app):
    commuters = cards_of(result).query("commuter").dropna(subset=["home_lon", "work_lon"])
    matrix = exact_layer_of(result, "matrix").query("segment == 0").set_index(["home_zone", "work_zone"]).commuters
    assert matrix.to_dict() == commuters.groupby(["home_zone", "work_zone"]).size().to_dict()
    assert matrix.sum() == len(commuters) > 1000
    square = pd.read_csv(result / "private/matrices/matrix-square.csv", index_col=0, dtype={"zone_id": str})
    assert square.stack()[lambda cells: cells > 0].to_dict() == matrix.to_dict()
    sheets = (set(pd.ExcelFile(result / name).sheet_names) for name in ("tables.xlsx", "private/complete.xlsx"))
    assert next(sheets) == next(sheets)
    project = QgsProject()
    assert project.read(str(result / "private" / "complete.qgz"))
    assert {(layer.isValid(), "complete.gpkg" in layer.source()) for layer in project.mapLayers().values()} == {
        (True, True)
    }


def test_a_cards_coordinates_are_those_of_its_stop(result, city):
    cards = cards_of(result).merge(
        pd.read_csv(city / "stops.csv", dtype={"stop_id": str}), left_on="work_stop", right_on="stop_id"
    )
    assert len(cards) > 1000
    assert cards[["work_lon", "work_lat"]].to_numpy() == pytest.approx(
        cards[["stop_lon", "stop_lat"]].to_numpy(), abs=1e-5
    )


def test_the_estimate_is_complete_and_nearer_the_truth_than_what_is_shown(result):
    zones = open_result(result).tables["zones"]
    thirds = [pd.qcut(axis, 3, labels=False) for axis in shapely.get_coordinates(shapely.centroid(zones.geometry)).T]
    district = pd.Series(3 * thirds[0] + thirds[1], zones.rows.zone_id)
    exact, shown = (read(result, "matrix").query("segment == 0") for read in (exact_layer_of, layer_of))
    estimate = layer_of(result, "matrix_estimated")

    def misplaced(rows):
        true, own = (
            one.groupby([one.home_zone.map(district), one.work_zone.map(district)]).commuters.sum()
            / one.commuters.sum()
            for one in (exact, rows)
        )
        return np.abs(true.sub(own, fill_value=0)).sum() / 2

    assert estimate.commuters.sum() == pytest.approx(exact.commuters.sum(), rel=0.01)
    assert misplaced(estimate) < misplaced(shown) / 2
    kept = shown.merge(estimate, on=["home_zone", "work_zone"])
    assert list(kept.commuters_y) == list(shown.commuters)


def test_the_zip_holds_the_public_half_and_nothing_that_was_put_beside_it(run, result, tmp_path):
    copy = shutil.copytree(result, tmp_path / "result")
    shutil.copy(copy / "private" / "cards.parquet", copy / "mine.parquet")
    run("packresult", RESULT=copy, OUTPUT=tmp_path / "public.zip")
    public = {path.relative_to(result).as_posix() for path in result.rglob("*") if path.is_file()}
    expected = {name for name in public if not name.startswith("private/")} - {"files-written.json"}
    assert set(zipfile.ZipFile(tmp_path / "public.zip").namelist()) == expected


def test_an_unprotected_result_is_not_packed(run, unprotected, tmp_path):
    with pytest.raises(QgsProcessingException, match="protects nobody"):
        run("packresult", RESULT=unprotected, OUTPUT=tmp_path / "public.zip")
    assert not (tmp_path / "public.zip").exists()
