"""The `commuters` provider."""

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithms.analyse import Analyse
from .algorithms.chain_journeys import ChainJourneys
from .algorithms.check_installation import CheckInstallation
from .algorithms.check_survey import CheckSurvey
from .algorithms.classify_zones import ClassifyZones
from .algorithms.commuting_routes import CommutingRoutes
from .algorithms.compare_classifiers import CompareClassifiers
from .algorithms.compare_periods import ComparePeriods
from .algorithms.direct_services import DirectServices
from .algorithms.excess_commuting import ExcessCommuting
from .algorithms.group_stops import GroupStops
from .algorithms.home_work_density import HomeWorkDensity
from .algorithms.identify_commuters import IdentifyCommuters
from .algorithms.import_records import ImportRecords
from .algorithms.indicators import Indicators
from .algorithms.infer_alightings import InferAlightings
from .algorithms.install_packages import InstallPackages
from .algorithms.pack_result import PackResult
from .algorithms.profile_segments import ProfileSegments
from .algorithms.profile_zones import ProfileZones
from .algorithms.report import Report
from .algorithms.ridership import Ridership
from .algorithms.sample_cards import SampleCards
from .algorithms.sample_data import SampleData
from .algorithms.segment_commuters import SegmentCommuters
from .algorithms.segments_by_zone_class import SegmentsByZoneClass
from .algorithms.train_classifier import TrainClassifier
from .framework.resources import ROOT, icon, tr

ALGORITHMS = (
    Analyse,
    SampleData,
    InstallPackages,
    CheckInstallation,
    GroupStops,
    ImportRecords,
    InferAlightings,
    ChainJourneys,
    Indicators,
    CheckSurvey,
    TrainClassifier,
    CompareClassifiers,
    IdentifyCommuters,
    SampleCards,
    SegmentCommuters,
    ProfileSegments,
    HomeWorkDensity,
    CommutingRoutes,
    ProfileZones,
    ClassifyZones,
    SegmentsByZoneClass,
    Ridership,
    ExcessCommuting,
    DirectServices,
    ComparePeriods,
    Report,
    PackResult,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "commuters"

    def name(self) -> str:
        return tr("Commuter Patterns")

    def icon(self) -> QIcon:
        return icon()

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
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
