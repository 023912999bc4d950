"""All of `analyse`, stage by stage, against the floor; then a rerun with another K."""

import json
import shutil
import statistics
from pathlib import Path
from typing import Any

from ..core.model.settings import SAMPLE_HOLIDAY, SAMPLE_INPUTS
from .measuring import algorithm, floor, median, show, stage_seconds


def city_inputs(city: Path) -> dict[str, Any]:
    return {name: city / file for name, file in SAMPLE_INPUTS.items()} | {"HOLIDAYS": SAMPLE_HOLIDAY}


def run(city: Path, work: Path, repeats: int) -> None:
    floors, analyses, reruns = [], [], []
    for _ in range(repeats):
        shutil.rmtree(work / "result", ignore_errors=True)
        floors.append(floor(city / "records.csv"))
        analyses.append(algorithm("analyse", **city_inputs(city), OUTPUT=work / "result"))
        reruns.append(algorithm("analyse", **city_inputs(city), SEGMENTS=5, OUTPUT=work / "result"))
    summary = json.loads((work / "result" / "summary.json").read_text(encoding="utf-8"))
    print(
        f"{summary['rows_read']:,} rows, {summary['cards']:,} cards, {(city / 'records.csv').stat().st_size / 1e9:.1f} GB of CSV"
    )
    show("DuckDB parses the file (the floor)", floors)
    show("analyse", analyses, floors)
    stages = {
        stage: statistics.median(stage_seconds(one)[stage] for one in analyses) for stage in stage_seconds(analyses[0])
    }
    for stage, seconds in (
        stages | {"Starting QGIS, loading packages, finishing": median(analyses) - sum(stages.values())}
    ).items():
        print(f"  {stage:<48}{seconds:8.1f} s")
    show("analyse again, with SEGMENTS=5", reruns, analyses, "the first run")
