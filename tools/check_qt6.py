"""Fail on what Qt 5 accepts and Qt 6 or QGIS 4 refuses: unscoped enums, and names that are gone."""

import ast
import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

GONE = {
    *("exec_", "print_", "QRegExp", "QRegExpValidator", "QDesktopWidget", "QVariant", "QTextCodec", "NULL"),
    *("setMargin", "toTime_t", "MidButton", "QtWebKit", "QtWebKitWidgets", "pyrcc5"),
}


def problems(source: str) -> Iterator[tuple[int, str]]:
    tree = ast.parse(source)
    classes: dict[str, Any] = {
        alias.asname or alias.name: getattr(importlib.import_module(node.module), alias.name, None)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("qgis")
        for alias in node.names
    }
    for node in ast.walk(tree):
        name = node.attr if isinstance(node, ast.Attribute) else node.name if isinstance(node, ast.alias) else ""
        if name in GONE:
            yield node.lineno, f"{name} is gone"  # type: ignore[attr-defined]
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and classes.get(node.value.id):
            value = getattr(classes[node.value.id], name, None)
            is_member = type(type(value)).__name__ in ("enumtype", "EnumType", "EnumMeta")
            if is_member:
                yield node.lineno, f"{node.value.id}.{name} lacks its enum's name, {type(value).__name__}"


def main(root: Path) -> str:
    paths = [root / "plugin.py", *sorted((root / "processing").rglob("*.py")), *sorted((root / "ui").rglob("*.py"))]
    return "\n".join(
        f"{path.relative_to(root)}:{line}: {problem}"
        for path in paths
        for line, problem in problems(path.read_text(encoding="utf-8"))
    )


if __name__ == "__main__":
    sys.exit(main(Path(__file__).parent.parent) or None)
