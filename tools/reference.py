"""docs/reference.md, from the algorithms themselves."""

from typing import Any

from qgis.core import Qgis, QgsApplication

from ..core.analyses import all_settings
from ..processing.framework.algorithm import GROUPS
from ..processing.framework.parameters import settings_in
from ..processing.provider import MODULES, algorithm_in


def reference_page() -> str:
    registry = QgsApplication.processingRegistry()
    kinds = list(map(algorithm_in, MODULES))
    algorithms = [registry.createAlgorithmById(f"commuters:{kind.__name__.lower()}") for kind in kinds]
    lines = [
        "# Reference",
        "",
        "`./run generate` writes this page from the algorithms. [Settings](#settings) are described once, at the end.",
    ]
    settings: dict[str, Any] = {}
    for group, title in GROUPS.items():
        lines += ["", f"## {title}"]
        for algorithm, kind in zip(algorithms, kinds, strict=True):
            if group == kind.GROUP:
                own = {item.name(): item for item in settings_in(algorithm).values()}
                settings |= own
                lines += _section(algorithm, kind().paragraphs(), list(own))
    lines += ["", "## Settings", "", "| Setting | Default | Limits | Meaning |", "|---|---|---|---|"]
    for name, setting in all_settings().items():
        item, limits = settings[name.upper()], " to ".join(f"{limit:,}" for limit in setting.limits)
        default = "" if item.defaultValue() is None else f"`{item.defaultValue()}`"
        lines.append(f"| `{name.upper()}` | {default} | {limits} | {item.description()}. {item.help()} |")
    return "\n".join(lines) + "\n"


def _section(algorithm: Any, paragraphs: list[str], settings: list[str]) -> list[str]:
    lines = [
        "",
        f"### {algorithm.displayName()}",
        "",
        f"`{algorithm.id()}`",
        *(f"\n{paragraph}" for paragraph in paragraphs),
    ]
    lines += ["", "| Parameter | Needed | Meaning |", "|---|---|---|"]
    names = [item.name() for item in algorithm.parameterDefinitions()]
    for item in algorithm.parameterDefinitions():
        if item.name() not in settings and not item.name().endswith("_DATUM"):
            optional = item.flags() & Qgis.ProcessingParameterFlag.Optional or item.defaultValue() is not None
            datum = f" `{item.name()}_DATUM` may be `gcj02` or `bd09`." if f"{item.name()}_DATUM" in names else ""
            lines.append(
                f"| `{item.name()}` | {'' if optional else 'yes'} | {item.description()}. {item.help()}{datum} |"
            )
    figures = [item.name() for item in algorithm.outputDefinitions() if not item.autoCreated()]
    for title, listed in (("Settings", settings), ("Also returns", figures)):
        if listed:
            lines += ["", f"{title}: " + ", ".join(f"`{name}`" for name in listed) + "."]
    return lines
