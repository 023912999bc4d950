"""Commuter Patterns: who commutes, where and when, from smart card records."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. `iface` is None under qgis_process."""
    from .plugin import CommuterPatternsPlugin

    return CommuterPatternsPlugin(iface)
