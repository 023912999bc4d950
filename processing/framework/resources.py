"""Translations and icons."""

from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon

ROOT = Path(__file__).parents[2]


def tr(text: str) -> str:
    return str(QCoreApplication.translate("CommuterPatterns", text))


def icon() -> QIcon:
    return QIcon(str(ROOT / "resources" / "icons" / "plugin.svg"))
