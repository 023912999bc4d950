"""Text about an installation that is safe to paste into a bug report."""

import platform
import re
import tempfile
import traceback
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsProcessingContext, QgsProcessingFeedback
from qgis.PyQt.QtCore import QT_VERSION_STR, Qt

from ..core.base import packages
from ..core.model.settings import SAMPLE_HOLIDAY, SAMPLE_INPUTS
from .algorithms.analyse import Analyse
from .algorithms.sample_data import SampleData
from .framework.mainthread import closing_layers
from .installing import packages_folder

CARDS = 1000


def versions() -> str:
    lines = [
        f"Commuter Patterns {packages.plugin_version()}",
        f"QGIS {Qgis.version()}, Qt {QT_VERSION_STR}, Python {platform.python_version()}",
        f"{platform.system()} {platform.release()}, {platform.machine()}",
    ]
    for requirement in packages.read_requirements():
        version, is_own = requirement.found(packages_folder())
        lines.append(f"{requirement.name} {version or 'is missing'}{' (installed by the plugin)' * is_own}")
    return "\n".join(lines)


def try_analysis(feedback: QgsProcessingFeedback) -> tuple[bool, str]:
    """Return whether a sample city can be made and analysed, and what happened."""
    # The steps' own messages name folders, so they go to a feedback that nobody reads.
    quiet = QgsProcessingFeedback()
    feedback.canceled.connect(quiet.cancel, Qt.ConnectionType.DirectConnection)
    quiet.progressChanged.connect(feedback.setProgress, Qt.ConnectionType.DirectConnection)

    def run(kind: type[SampleData | Analyse], **values: Any) -> dict[str, Any]:
        algorithm = kind().create()
        defaults = {item.name(): item.defaultValue() for item in algorithm.parameterDefinitions()}
        context = QgsProcessingContext()
        try:
            return dict(algorithm.processAlgorithm(defaults | values, context, quiet))
        finally:
            context.temporaryLayerStore().removeAllMapLayers()

    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, closing_layers():
            run(SampleData, CARDS=CARDS, OUTPUT=folder)
            inputs = {name: str(Path(folder) / file) for name, file in SAMPLE_INPUTS.items()}
            found = run(Analyse, **inputs, HOLIDAYS=SAMPLE_HOLIDAY, OUTPUT=str(Path(folder) / "result"))
    except Exception as error:
        places = (f"{Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__))
        cause = f"{type(error).__name__}: {without_folders(str(error))}"
        return False, f"The analysis failed. {cause}\n{' > '.join(places)}"
    return True, f"The analysis works: {found['COMMUTERS']:,} of {found['CARDS']:,} made-up cards commute."


def without_folders(text: str) -> str:
    """Drop all from a line's first path to its last slash, since a folder's name can hold spaces."""
    return re.sub(r"(\b[A-Za-z]:)?[\\/].*[\\/]", "", text)
