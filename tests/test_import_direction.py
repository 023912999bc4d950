from commuter_patterns.tools.check_imports import violations


def test_imports_against_the_direction_are_found(tmp_path):
    files = {
        "core/records/a.py": "from ...processing import call\nfrom ..engine import job\ndef f():\n    import qgis.core",
        "processing/b.py": "from .. import ui\nfrom ..core import settings\nimport PyQt5",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert [line.split()[-1] for line in violations(tmp_path)] == ["processing", "qgis", "ui", "PyQt5"]
