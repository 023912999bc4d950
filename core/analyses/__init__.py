"""One module for each question that a result answers. docs/contributing.md shows how to add one.

QGIS imports this as it starts, so nothing heavy is imported here.
"""

from __future__ import annotations

import ast
from dataclasses import replace
from importlib import import_module, util
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.settings import CORE_SETTINGS, Setting

if TYPE_CHECKING:
    from .contract import Analysis

# In the order of the report.
ANALYSES = [
    ".homes_and_workplaces",
    ".link_loads",
    ".street_loads",
    ".network_distances",
    ".burden",
    ".equity",
    ".flows",
    ".matrix",
    ".segment_profiles",
    ".zone_classes",
    ".excess_commuting",
    ".ridership",
    ".journey_matrix",
    ".expansion",
    ".direct_services",
    ".weekday_attendance",
    ".rider_groups",
    ".identification",
]
_declared: dict[str, list[Setting]] = {}


def load(*modules: str) -> list[type[Analysis]]:
    """Import the given analysis modules, or all of `ANALYSES`, and return their classes."""
    return [import_module(module, __name__).ANALYSIS for module in modules or ANALYSES]


def all_settings() -> dict[str, Setting]:
    """Return the core's settings and those of every analysis, by name. An analysis's module is its settings' `step`."""
    for module in ANALYSES:
        if module not in _declared:
            _declared[module] = _settings_in(module)
    return CORE_SETTINGS | {setting.name: setting for module in ANALYSES for setting in _declared[module]}


def _settings_in(module: str) -> list[Setting]:
    """Return the settings that an analysis module declares.

    They are parsed from its source, since importing it needs NumPy, which may not be installed yet.
    """
    spec = util.find_spec(module, __name__)
    text = Path(spec.origin if spec and spec.origin else module).read_text(encoding="utf-8")
    calls = [node.value for node in ast.parse(text).body if isinstance(node, ast.Assign)] if "Setting(" in text else []
    return [
        replace(Setting(*map(ast.literal_eval, call.args)), step=module)
        for call in calls
        if isinstance(call, ast.Call) and ast.unparse(call.func) == Setting.__name__
    ]
