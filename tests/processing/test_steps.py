import pandas as pd
import pytest
from cities import all_inputs, basic_inputs, cards_of, layer_of, parquet, summary_of
from qgis.core import QgsApplication, QgsProcessingException, QgsVectorLayer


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
    pd.testing.assert_frame_equal(parquet(steps / "segments.parquet"), cards_of(result), check_exact=True)
    assert parquet(steps / "dropped.parquet").reason.value_counts().to_dict() == summary_of(result)["rows_dropped"]
    assert len(parquet(steps / "journeys.parquet")) == summary_of(result)["journeys"]


@pytest.mark.parametrize(("algorithm", "name"), [("homeworkdensity", "zones"), ("commutingroutes", "routes")])
def test_the_map_steps_give_analyses_layers_styled(run, steps, city, result, tmp_path, algorithm, name):
    layers = {"ZONES": steps / "classes.gpkg", "REGIONS": city / "regions.geojson"}
    for suffix in ("gpkg", "geojson"):
        path = run(algorithm, CARDS=steps / "segments.parquet", **layers, OUTPUT=tmp_path / f"{name}.{suffix}")[
            "OUTPUT"
        ]
        assert QgsVectorLayer(path, name, "ogr").renderer().type() == "RuleRenderer"
    pd.testing.assert_frame_equal(layer_of(tmp_path / f"{name}.gpkg", name), layer_of(result, name))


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
        assert [parameter.name() for parameter in algorithm.parameterDefinitions() if not parameter.help()] == []
