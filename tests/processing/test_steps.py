import pandas as pd
import pytest
from cities import all_inputs, basic_inputs, cards_of, exact_layer_of, layer_of, parquet, summary_of, without_zones
from qgis.core import QgsApplication, QgsProcessingException, QgsProcessingModelAlgorithm, QgsVectorLayer


@pytest.fixture(scope="module")
def steps(run, city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    stops = run("groupstops", STOPS=city / "stops.csv", OUTPUT=folder / "stops.gpkg")["OUTPUT"]
    made = {
        "legs": run(
            "importrecords",
            **basic_inputs(city) | {"STOPS": stops},
            DROPPED=folder / "dropped.parquet",
            OUTPUT=folder / "legs.parquet",
        )
    }

    def step(name, algorithm, **inputs):
        made[name] = run(algorithm, **inputs, OUTPUT=folder / name)
        return made[name]["OUTPUT"]

    journeys = step(
        "journeys.parquet",
        "chainjourneys",
        LEGS=step("inferred.parquet", "inferalightings", LEGS=made["legs"]["OUTPUT"]),
    )
    cards = step("indicators.parquet", "indicators", JOURNEYS=journeys)
    model = step("model.json", "trainclassifier", CARDS=cards, SURVEY=city / "survey.csv")
    commuters = step("commuters.parquet", "identifycommuters", CARDS=cards, MODEL=model)
    step("segments.parquet", "segmentcommuters", CARDS=commuters)
    data = {name: path for name, path in all_inputs(city).items() if name in ("ZONES", "SALES", "STATIONS")}
    step("classes.gpkg", "classifyzones", ZONES=step("profiles.gpkg", "profilezones", **data))
    return folder


def test_the_single_steps_give_what_analyse_gives(steps, result):
    pd.testing.assert_frame_equal(
        parquet(steps / "segments.parquet"), without_zones(cards_of(result)), check_exact=True
    )
    assert parquet(steps / "dropped.parquet").reason.value_counts().to_dict() == summary_of(result)["rows_dropped"]
    assert len(parquet(steps / "journeys.parquet")) == summary_of(result)["journeys"]


@pytest.mark.parametrize(("algorithm", "name"), [("homeworkdensity", "zones"), ("commutingroutes", "routes")])
def test_the_map_steps_give_analyses_layers_styled(run, steps, city, result, tmp_path, algorithm, name):
    layers = {"ZONES": steps / "classes.gpkg", "REGIONS": city / "regions.geojson"}
    for suffix in ("gpkg", "geojson"):
        path = run(
            algorithm, CARDS=steps / "segments.parquet", **layers, EXACT=True, OUTPUT=tmp_path / f"{name}.{suffix}"
        )["OUTPUT"]
        assert QgsVectorLayer(path, name, "ogr").renderer().type() == "RuleRenderer"
    pd.testing.assert_frame_equal(layer_of(tmp_path / f"{name}.gpkg", name), exact_layer_of(result, name))


@pytest.mark.parametrize(
    ("algorithm", "inputs", "outputs"),
    [
        ("profilesegments", [], {"OUTPUT": "segments", "HOURS": "segment_hours", "CURVE": "segment_curve"}),
        ("segmentsbyzoneclass", ["ZONES", "REGIONS"], {"OUTPUT": "segments_by_class"}),
        (
            "excesscommuting",
            ["ZONES", "REGIONS"],
            {"OUTPUT": "zones", "BY_REGION": "regions", "MEANS": "excess_commuting"},
        ),
        ("ridership", ["LEGS"], {"OUTPUT": "stop_ridership", "BY_LINE": "line_ridership", "TRANSFERS": "transfers"}),
        ("directservices", ["LEGS"], {"OUTPUT": "direct_services"}),
    ],
)
def test_the_other_steps_give_analyses_tables(run, steps, city, result, tmp_path, algorithm, inputs, outputs):
    given = {"ZONES": steps / "classes.gpkg", "REGIONS": city / "regions.geojson", "LEGS": steps / "inferred.parquet"}
    paths = {output: tmp_path / f"{name}.gpkg" for output, name in outputs.items()}
    run(algorithm, CARDS=steps / "segments.parquet", **{name: given[name] for name in inputs}, EXACT=True, **paths)
    for output, name in outputs.items():
        pd.testing.assert_frame_equal(layer_of(paths[output], name), exact_layer_of(result, name))


def test_a_single_step_is_blurred_unless_exact_figures_are_asked_for(run, steps, result, tmp_path):
    run(
        "homeworkdensity",
        CARDS=steps / "segments.parquet",
        ZONES=steps / "classes.gpkg",
        OUTPUT=tmp_path / "zones.gpkg",
    )
    blurred = layer_of(tmp_path / "zones.gpkg", "zones").residents
    assert blurred.min() >= 5
    assert (blurred - exact_layer_of(result, "zones").residents).abs().max() == 2


def test_the_checked_survey_reads_back_as_a_survey(run, steps, city, result, tmp_path):
    for name in ("checked.xlsx", "checked.csv"):
        first = run(
            "checksurvey", CARDS=steps / "indicators.parquet", SURVEY=city / "survey.csv", OUTPUT=tmp_path / name
        )
        again = run(
            "checksurvey", CARDS=steps / "indicators.parquet", SURVEY=tmp_path / name, OUTPUT=tmp_path / "again.csv"
        )
        assert first["KEPT"] == again["KEPT"] == summary_of(result)["identification"]["responses"]
        assert first["HOME_AGREEMENT"] > 0.9


@pytest.mark.slow
def test_classifiers_are_compared_on_the_same_test_part(run, steps, city, result, tmp_path):
    outputs = {"OUTPUT": tmp_path / "scores.gpkg", "CONTRIBUTIONS": tmp_path / "parts.gpkg"}
    run("compareclassifiers", CARDS=steps / "indicators.parquet", SURVEY=city / "survey.csv", **outputs)
    rows = layer_of(outputs["OUTPUT"], "scores").set_index("classifier")
    assert len(rows) == 8
    assert rows.f1["LightGBM"] == summary_of(result)["identification"]["test"]["f1"]
    assert rows.f1_gap.to_numpy() == pytest.approx(rows.f1 - rows.f1["LightGBM"], abs=2e-4)
    assert (rows.auc > 0.85).all()
    assert layer_of(outputs["CONTRIBUTIONS"], "parts").gain_share.sum() == pytest.approx(1, abs=1e-3)


def test_a_cards_month_is_drawn_only_under_private(run, result, tmp_path):
    card = cards_of(result).query("commuter").iloc[0]
    run("samplecards", CARDS=result / "private" / "cards.parquet", CARD_IDS=card.card_id, OUTPUT=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["files-written.json", "private"]
    assert f"Card {card.card_id} commutes" in (tmp_path / "private/checked-cards/card-1.svg").read_text(
        encoding="utf-8"
    )
    legs = layer_of(tmp_path / "private/checked-cards/legs.gpkg", "card_legs")
    assert legs.journey.nunique() >= card.n_trip
    assert "Home to work" in set(legs.purpose)


def test_segment_profiles_are_those_of_their_cards(result):
    cards, rows = cards_of(result).query("commuter").groupby("segment"), exact_layer_of(result, "segments")
    assert list(rows.commuters) == list(cards.size())
    assert rows.e_time.to_numpy() == pytest.approx(cards.e_time.mean(), abs=1e-3)
    students = cards.card_type.agg(lambda types: (types == "student").sum()).to_numpy()
    shown = rows.student_share.notna().to_numpy()
    assert rows.share_of_students[shown].to_numpy() == pytest.approx(students[shown] / students.sum(), abs=1e-4)
    daily = exact_layer_of(result, "segment_hours").groupby("segment").departure_rate.sum() / 500
    assert daily.to_numpy() == pytest.approx(cards.n_trip.mean() / 22, rel=0.1)


def test_a_table_of_the_wrong_kind_is_refused(run, steps, city, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"table of legs.*Chain journeys"):
        run("indicators", JOURNEYS=steps / "legs.parquet", OUTPUT=tmp_path / "out.parquet")
    with pytest.raises(QgsProcessingException, match="not a table of this plugin"):
        run("indicators", JOURNEYS=city / "truth.parquet", OUTPUT=tmp_path / "out.parquet")
    assert not list(tmp_path.iterdir())


def test_every_algorithm_and_parameter_has_help(qgis_app):
    algorithms = QgsApplication.processingRegistry().providerById("commuters").algorithms()
    assert len(algorithms) >= 11
    for algorithm in algorithms:
        assert len(algorithm.shortHelpString()) > 150
        # QGIS makes a model's outputs itself, and 3.40 drops the help of its inputs.
        if not isinstance(algorithm, QgsProcessingModelAlgorithm):
            assert [parameter.name() for parameter in algorithm.parameterDefinitions() if not parameter.help()] == []
