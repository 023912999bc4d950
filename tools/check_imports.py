"""Fail unless imports point one way: ui -> processing -> core, and up the order of the packages inside core."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

FORBIDDEN = {
    "core": {".processing", ".ui", ".plugin", "qgis", "processing", "osgeo"},
    "processing": {".ui", ".plugin"},
    "ui": {".plugin"},
}
# Each may import only from those before it.
CORE_ORDER = [
    "base",
    "model",
    "ingest",
    "network",
    "riders",
    "analyses",
    "disclosure",
    "render",
    "reuse",
    "pipeline",
    "sample",
]
# Qt comes through qgis.PyQt, our own modules by relative import, and the last two break inside QGIS.
FORBIDDEN_EVERYWHERE = {"PyQt5", "PyQt6", "commuter_patterns", "pyarrow", "numba"}


def imported(source: str, package: tuple[str, ...]) -> Iterator[tuple[int, list[str]]]:
    """Each import's line, and the parts of its full name. Our own begin with a dot."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            if not node.level:
                yield node.lineno, module
                continue
            for alias in node.names:
                first, *rest = *package[: len(package) - node.level + 1], *module, alias.name
                yield node.lineno, [f".{first}", *rest]


def violations(root: Path) -> Iterator[str]:
    for layer, forbidden in FORBIDDEN.items():
        for path in sorted(path.relative_to(root) for path in (root / layer).rglob("*.py")):
            own = path.with_suffix("").parts[1]
            if layer == "core" and own not in (*CORE_ORDER, "__init__"):
                yield f"{path}: CORE_ORDER has no place for {own}"
            later = CORE_ORDER[CORE_ORDER.index(own) + 1 :] if layer == "core" and own in CORE_ORDER else []
            for line, (first, *rest) in imported((root / path).read_text(encoding="utf-8"), path.parent.parts):
                if first in forbidden | FORBIDDEN_EVERYWHERE:
                    yield f"{path}:{line}: {layer} must not import {first.lstrip('.')}"
                elif first == ".core" and rest and rest[0] in later:
                    yield f"{path}:{line}: {own} must not import {rest[0]}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).parent.parent)) or None)
