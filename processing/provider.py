"""The `commuters` provider."""

from importlib import import_module

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .framework import Algorithm
from .framework.resources import ROOT, icon, tr

# The modules in algorithms/, in the order of docs/reference.md. Each holds a class of its own name, in CamelCase.
MODULES = (
    "analyse",
    "sample_data",
    "install_packages",
    "check_installation",
    "group_stops",
    "import_records",
    "infer_alightings",
    "chain_journeys",
    "indicators",
    "check_survey",
    "train_classifier",
    "compare_classifiers",
    "identify_commuters",
    "sample_cards",
    "segment_commuters",
    "profile_segments",
    "home_work_density",
    "commuting_routes",
    "profile_zones",
    "classify_zones",
    "segments_by_zone_class",
    "ridership",
    "link_loads",
    "journey_matrix",
    "select_riders",
    "commute_burden",
    "excess_commuting",
    "direct_services",
    "scenario",
    "travel_times",
    "compare_periods",
    "report",
    "pack_result",
)


def algorithm_in(module: str) -> type[Algorithm]:
    return getattr(import_module(f".algorithms.{module}", __package__), module.title().replace("_", ""))


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "commuters"

    def name(self) -> str:
        return tr("Commuter Patterns")

    def icon(self) -> QIcon:
        return icon()

    def loadAlgorithms(self) -> None:
        for algorithm in map(algorithm_in, MODULES):
            self.addAlgorithm(algorithm())
        if QgsApplication.processingRegistry().providerById(self.id()):
            self._load_models()

    def register(self) -> None:
        QgsApplication.processingRegistry().addProvider(self)
        self.refreshAlgorithms()

    def _load_models(self) -> None:
        """A model finds its steps, and so its outputs, only in a provider that is registered already."""
        for path in sorted((ROOT / "resources" / "models").glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)
