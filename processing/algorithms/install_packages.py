from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputFolder,
    QgsProcessingParameterFile,
)

from .. import installing
from ..framework import parameters
from ..framework.algorithm import Algorithm
from ..framework.resources import tr


class InstallPackages(Algorithm):
    """Downloads the Python packages that this plugin needs and your QGIS lacks, about 150 MB at most.

    They go into a folder of the plugin's own in your QGIS profile. Only ready-built wheels are used, nothing that
    QGIS comes with is changed, and if it fails nothing has changed. QGIS's proxy settings apply.

    To remove the packages, delete the folder commuter_patterns in the profile.
    """

    TITLE = "Install Python packages"
    GROUP = "start"
    TAGS = "pip,dependencies,setup,duckdb"

    def declare(self) -> list[Any]:
        behaviour = Qgis.ProcessingFileParameterBehavior.Folder
        wheels = QgsProcessingParameterFile(
            "WHEELS", tr("Folder of wheels, to install offline"), behaviour, optional=True
        )
        return [
            parameters.described(wheels, "Filled on another computer of the same kind, by pip download."),
            QgsProcessingOutputFolder("FOLDER", tr("Folder of the packages")),
        ]

    def run_with_packages(
        self, values: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        """This one algorithm must work without them."""
        if missing := installing.lacking():
            feedback.pushInfo(tr("Installing {} ...").format(", ".join(missing)))
            installed = installing.install(self.parameterAsFile(values, "WHEELS", context), feedback.isCanceled)
            feedback.pushInfo(" ".join(installed))
        feedback.pushInfo(tr("All packages are installed."))
        return {"FOLDER": str(installing.packages_folder())}
