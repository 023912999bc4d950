"""What is loaded in place of the plugin where QGIS's Python is too old for it. This file must run on Python 3.9."""

import sys
from typing import Any

from qgis.core import Qgis, QgsMessageLog


class OutdatedPython:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.sentence = (
            f"Commuter Patterns needs Python 3.10 or later and this QGIS has {sys.version_info[0]}.{sys.version_info[1]}, "
            "so install QGIS 3.44 or later from qgis.org."
        )

    def initGui(self) -> None:
        self.iface.messageBar().pushMessage(self.sentence, Qgis.MessageLevel.Critical, 0)

    def initProcessing(self) -> None:
        """qgis_process prints critical messages."""
        QgsMessageLog.logMessage(self.sentence, "Commuter Patterns", Qgis.MessageLevel.Critical)

    def unload(self) -> None:
        pass
