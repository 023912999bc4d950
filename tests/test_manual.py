import os
import re
import subprocess
from pathlib import Path

import pytest

from commuter_patterns.core.ingest.records.formats import load_format
from commuter_patterns.tools.reference import reference_page

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        block
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    ]


def test_the_reference_is_that_of_the_algorithms(qgis_app):
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == reference_page(), "Run ./run generate."


def test_a_parameter_that_shares_a_settings_name_does_not_take_its_place(qgis_app):
    assert "| `WEEKEND` | `Saturday, Sunday` |" in reference_page()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, _, anchor in (
            link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text(encoding="utf-8"))
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_format_files_shown_are_valid(tmp_path):
    assert len(blocks("json")) >= 4
    for block in blocks("json"):
        (tmp_path / "format.json").write_text(block, encoding="utf-8")
        assert load_format(str(tmp_path / "format.json"))


@pytest.mark.slow
def test_the_commands_and_the_script_shown_run(tmp_path):
    """In order, in one folder. The blocks that call ./run's own commands are run by .ci/run."""
    commands = [block for block in blocks("sh") if block.startswith("qgis_process") and "installpackages" not in block]
    commands.sort(key=lambda block: "sampledata" not in block)
    [script] = blocks("python")
    start = "import qgis.core as q, commuter_patterns as c; app = q.QgsApplication([], True); app.initQgis()\n"
    (tmp_path / "script.py").write_text(
        start + "plugin = c.classFactory(None); plugin.initProcessing()\n" + script + "plugin.unload()\n"
    )
    shell = "\n".join(['qgis_process() { "$RUN" qgis_process "$@"; }', *commands, '"$RUN" python script.py'])
    done = subprocess.run(
        ["bash", "-ec", shell],
        cwd=tmp_path,
        env=os.environ | {"RUN": str(ROOT / "run")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "result" / "report.html").exists()
    assert (tmp_path / "routes.gpkg").exists()
