from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingOutputBoolean, QgsProcessingOutputString

from ..framework import Algorithm
from ..framework.resources import tr


class CheckInstallation(Algorithm):
    """Lists the versions of QGIS, Python and the packages, and analyses a tiny made-up city with every input.

    Paste its text into a bug report. It holds no path, no user name and none of your data. The versions are logged
    first, so they can be read even if the analysis stops QGIS.
    """

    TITLE = "Check the installation"
    GROUP = "start"
    TAGS = "diagnose,versions,bug report,self test"

    def declare(self) -> list[Any]:
        return [
            QgsProcessingOutputString("TEXT", tr("Text for a bug report")),
            QgsProcessingOutputBoolean("WORKS", tr("The analysis works")),
        ]

    def run_with_packages(
        self, values: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        """This algorithm must work without them too."""
        from ..diagnosis import try_analysis, versions

        listed = versions()
        feedback.pushInfo(listed)
        works, outcome = try_analysis(feedback)
        (feedback.pushInfo if works else feedback.pushWarning)(outcome)
        return {"TEXT": f"{listed}\n{outcome}", "WORKS": works}
