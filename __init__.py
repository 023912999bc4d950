"""Commuter Patterns: who commutes, where and when, from smart card records."""

import sys
from typing import Any

OLDEST_PYTHON = (3, 10)


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. `iface` is None under qgis_process."""
    if sys.version_info[:2] < OLDEST_PYTHON:
        from .ui.outdated import OutdatedPython

        return OutdatedPython(iface)
    from .plugin import CommuterPatternsPlugin

    return CommuterPatternsPlugin(iface)
