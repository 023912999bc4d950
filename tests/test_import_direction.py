from commuter_patterns.tools.check_imports import violations


def test_imports_against_the_direction_are_found(tmp_path):
    files = {
        "core/base/a.py": "from ...processing import call\nfrom . import job\ndef f():\n    import qgis.core",
        "core/riders/a.py": "from ..base import job\nfrom ..render.page import x\nfrom .. import pipeline",
        "core/unlisted/a.py": "",
        "processing/b.py": "from .. import ui\nfrom ..core import settings\nimport PyQt5",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert [line.split()[-1] for line in violations(tmp_path)] == [
        "processing",
        "qgis",
        "render",
        "pipeline",
        "unlisted",
        "ui",
        "PyQt5",
    ]
