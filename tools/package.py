"""`./run package`: the ZIP for "Install from ZIP"."""

import sys
import zipfile
from pathlib import Path

from ..core.base.packages import plugin_version

ROOT = Path(__file__).parent.parent
FILES = (
    "metadata.txt",
    "__init__.py",
    "plugin.py",
    "resources.qrc",
    "requirements.txt",
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
)
FOLDERS = ("core", "processing", "ui", "resources", "docs")


def package(folder: Path) -> Path:
    inside = [path for name in FOLDERS for path in sorted((ROOT / name).rglob("*")) if path.is_file()]
    folder.mkdir(exist_ok=True)
    target = folder / f"commuter_patterns-{plugin_version()}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (*(ROOT / name for name in FILES), *inside):
            name = path.relative_to(ROOT)
            if not any(part.startswith(".") or part == "__pycache__" for part in name.parts):
                archive.write(path, "commuter_patterns" / name)
    return target


if __name__ == "__main__":
    print(package(Path(sys.argv[1])))
