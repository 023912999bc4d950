"""What QGIS loads and unloads."""

from typing import Any

from qgis.core import QgsApplication

from .core.base import packages
from .processing import installing
from .processing.provider import Provider


class CommuterPatternsPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.desktop: Any = None
        packages.activate(installing.packages_folder())

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            self.provider.register()

    def initGui(self) -> None:
        from .ui.desktop import Desktop

        self.initProcessing()
        self.desktop = Desktop(self.iface)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.remove()
            self.desktop = None
        packages.deactivate(installing.packages_folder())
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
