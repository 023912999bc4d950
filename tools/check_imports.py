"""Fail unless imports point one way: ui -> processing -> core, and core uses neither QGIS nor Qt."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

FORBIDDEN = {
    "core": {".processing", ".ui", ".plugin", "qgis", "processing", "osgeo"},
    "processing": {".ui", ".plugin"},
    "ui": {".plugin"},
}
# Qt comes through qgis.PyQt, our own modules by relative import, and the last two break inside QGIS.
FORBIDDEN_EVERYWHERE = {"PyQt5", "PyQt6", "commuter_patterns", "pyarrow", "numba"}


def imported(source: str, package: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    """Each import's line and top-level name; ours begin with a dot."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name.split(".")[0]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            if not node.level:
                yield node.lineno, module[0]
                continue
            base = package[: len(package) - node.level + 1]
            yield from ((node.lineno, "." + [*base, *module, alias.name][0]) for alias in node.names)


def violations(root: Path) -> list[str]:
    return [
        f"{path.relative_to(root)}:{line}: {layer} must not import {name.lstrip('.')}"
        for layer, forbidden in FORBIDDEN.items()
        for path in sorted((root / layer).rglob("*.py"))
        for line, name in imported(path.read_text(encoding="utf-8"), path.relative_to(root).parent.parts)
        if name in forbidden | FORBIDDEN_EVERYWHERE
    ]


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).parent.parent)) or None)
