"""The loads in the ready-made models."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from cities import analyse_without_qgis, layer_of, parquet, without_zones
from qgis.core import Qgis, QgsProcessingModelAlgorithm
from qgis.core import QgsProcessingModelChildParameterSource as Source
from whatif import records, write_town

MODELS = Path(__file__).parents[2] / "resources" / "models"
RELEASED = {"cards", "segment_profiles", "homes_and_workplaces", "routes"}
LOADS = {"loads_by_line": "line_loads", "load_profiles": "load_profiles", "loads_by_street": "street_loads"}


def model_in(file):
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(MODELS / f"{file}.model3"))
    return model


@pytest.fixture
def stops(tmp_path):
    """The town's stops, apart from its feed."""
    return Path(shutil.copy(write_town(tmp_path)["TIMETABLE"] / "stops.txt", tmp_path / "stops.csv"))


@pytest.fixture
def run_model(qgis_app, tmp_path):
    """Run the model without a survey on the town, with exact loads, since each run blurs in its own way."""
    import processing

    def run(rows, **parameters):
        rows.to_csv(tmp_path / "records.csv", index=False)
        model = model_in("without-survey")
        model.childAlgorithm("linkloads").addParameterSources("EXACT", [Source.fromStaticValue(True)])
        parameters |= {name: tmp_path / f"{name}.gpkg" for name in (*RELEASED, *LOADS)}
        parameters |= {"cards": tmp_path / "cards.parquet", "RECORDS": tmp_path / "records.csv"}
        processing.run(model, {name: str(value) for name, value in parameters.items()} | {"SEGMENTS": 1})

    return run


@pytest.mark.parametrize(
    ("file", "further"),
    [
        ("without-survey", set()),
        ("with-survey", {"classifier", "zone_classes", "segments_by_class", "SURVEY", "ZONES"}),
    ],
)
def test_a_script_need_name_only_what_it_named_at_the_release(qgis_app, file, further):
    model = model_in(file)
    definitions = {item.name(): item for item in model.parameterDefinitions()}
    optional = {name for name, own in definitions.items() if own.flags() & Qgis.ProcessingParameterFlag.Optional}
    assert {"TIMETABLE", *LOADS} <= optional
    assert definitions.keys() - optional == {"RECORDS", "SEGMENTS", *RELEASED, *further}


@pytest.mark.slow
@pytest.mark.parametrize("has_timetable", [True, False])
def test_the_cards_and_the_loads_are_those_of_analyse(run_model, stops, tmp_path, has_timetable):
    # Only a timetable gives the missing exits a time, so it must reach that step too.
    rows, feed = records(), tmp_path / "feed"
    rows.loc[rows.card_id.str.startswith("far"), ["alight_time", "alight_stop"]] = None
    run_model(rows, **{"TIMETABLE": feed} if has_timetable else {"STOPS": stops})
    options = {"stops": None, "feeds": [feed]} if has_timetable else {"stops": stops}
    whole, cards = analyse_without_qgis([tmp_path / "records.csv"], folder=tmp_path / "whole", segments=1, **options)
    pd.testing.assert_frame_equal(parquet(tmp_path / "cards.parquet"), without_zones(cards))
    for output, table in LOADS.items():
        found, expected = layer_of(tmp_path / f"{output}.gpkg", output), whole.exact.tables[table].rows
        assert len(found)
        numbers = expected.select_dtypes("number").astype(float)
        pd.testing.assert_frame_equal(found[numbers.columns].astype(float), numbers)


def test_records_without_lines_get_all_but_the_loads(run_model, stops, tmp_path):
    run_model(records().drop(columns="route"), STOPS=stops)
    assert {path.stem for path in tmp_path.iterdir()} & {*RELEASED, *LOADS} == RELEASED
