"""Loads the checkout as the package `commuter_patterns`, whatever its folder is called."""

import importlib.util
import os
import pkgutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parent.parent

# With the root on the path, our processing/ would hide QGIS's.
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT]
sys.path.append(str(ROOT / "tests" / "support"))
sys.path.append(WINDOWS := str(ROOT / "tests" / "support" / "windows"))
os.environ["PYTHONPATH"] = os.pathsep.join([WINDOWS, *filter(None, [os.environ.get("PYTHONPATH")])])
windows_rules = importlib.import_module("windows_rules")
spec = importlib.util.spec_from_file_location(
    "commuter_patterns", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
)
sys.modules["commuter_patterns"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["commuter_patterns"])

# Hypothesis draws on the constants of the modules that are loaded, which must not depend on the tests that ran before.
for folder in ("core", "processing", "ui") if importlib.util.find_spec("qgis") else ("core",):
    for module in pkgutil.walk_packages([str(ROOT / folder)], f"commuter_patterns.{folder}."):
        importlib.import_module(module.name)

quick = {"deadline": None, "database": None, "print_blob": True, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=30, **quick)
settings.register_profile("long", max_examples=1500, **quick)
settings.load_profile("seeded")


def pytest_configure(config):
    if not (os.environ.get("CI") or config.option.markexpr or config.option.keyword):
        config.option.markexpr = "not slow"


@pytest.fixture(autouse=True)
def nothing_that_windows_refuses():
    yield
    refusals, windows_rules.refusals[:] = list(windows_rules.refusals), []
    assert refusals == []


@pytest.fixture
def break_lightgbm(monkeypatch):
    """Call it with the error that importing LightGBM is to raise."""

    def refuse(error):
        class Refusal:
            def find_spec(self, name, *_):
                if name == "lightgbm":
                    raise error

        monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
        monkeypatch.setattr(sys, "meta_path", [Refusal(), *sys.meta_path])

    return refuse


@pytest.fixture
def job(tmp_path):
    from commuter_patterns.core.base.job import Job

    (tmp_path / "scratch").mkdir()
    return Job(tmp_path / "scratch")


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    """A sample city on a seed that no default was tuned on."""
    from cities import make_city

    return make_city(tmp_path_factory.mktemp("city"), cards=8000, seed=4101)


@pytest.fixture(scope="session")
def qgis_app():
    """Real QGIS, with the plugin loaded as QGIS loads it."""
    from qgis.core import QgsApplication

    import commuter_patterns

    app = QgsApplication([], True)
    app.initQgis()
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = commuter_patterns.classFactory(None)
    plugin.initProcessing()
    yield app
    plugin.unload()


@pytest.fixture(scope="session")
def run(qgis_app):
    """Run one of our algorithms. Paths may be given as paths."""
    import processing

    def run(name, feedback=None, **parameters):
        parameters = {key: str(value) if isinstance(value, Path) else value for key, value in parameters.items()}
        return processing.run(name if ":" in name else f"commuters:{name}", parameters, feedback=feedback)

    return run


@pytest.fixture(scope="session")
def result(run, city, tmp_path_factory):
    """The sample city, analysed with every input."""
    from cities import all_inputs

    folder = tmp_path_factory.mktemp("result")
    run("analyse", **all_inputs(city), OUTPUT=folder)
    return folder


@pytest.fixture(scope="session")
def whatif_result(run, tmp_path_factory):
    """The town of three lines, analysed with its timetable."""
    from whatif import write_town

    folder = tmp_path_factory.mktemp("town")
    run("analyse", **write_town(folder), OUTPUT=folder / "result")
    return folder / "result"
