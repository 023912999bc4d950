"""`./run generate`: the files that are made from the algorithms and the source."""

import sys
from pathlib import Path

from qgis.core import QgsApplication

from ..processing.provider import Provider
from . import catalogues
from .models import write_models
from .reference import reference_page


def main(root: Path) -> None:
    application = QgsApplication([], False)
    application.initQgis()
    provider = Provider()
    QgsApplication.processingRegistry().addProvider(provider)
    write_models(root / "resources" / "models")
    (root / "docs" / "reference.md").write_text(reference_page(), encoding="utf-8")
    catalogues.update()
    QgsApplication.processingRegistry().removeProvider(provider)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
