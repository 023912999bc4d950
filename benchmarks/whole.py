"""All of `analyse` against the floor: as it is, again with another K, with no network, and with a timetable."""

import json
import shutil
import statistics
from pathlib import Path
from typing import Any

from ..core.model.settings import SAMPLE_FEED, SAMPLE_HOLIDAY, SAMPLE_INPUTS
from .measuring import Measured, algorithm, floor, median, show, stage_seconds


def city_inputs(city: Path) -> dict[str, Any]:
    return {name: city / file for name, file in SAMPLE_INPUTS.items()} | {"HOLIDAYS": SAMPLE_HOLIDAY}


def run(city: Path, work: Path, repeats: int) -> None:
    floors, analyses, reruns, timetabled, lineless = (list[Measured]() for _ in range(5))
    for _ in range(repeats):
        shutil.rmtree(work / "result", ignore_errors=True)
        floors.append(floor(city / "records.csv"))
        analyses.append(algorithm("analyse", **city_inputs(city), OUTPUT=work / "result"))
        reruns.append(algorithm("analyse", **city_inputs(city), SEGMENTS=5, OUTPUT=work / "result"))
        for runs, options in ((timetabled, {"TIMETABLE": city / SAMPLE_FEED}), (lineless, {"INFER_LINES": False})):
            shutil.rmtree(work / "result")
            runs.append(algorithm("analyse", **city_inputs(city), **options, OUTPUT=work / "result"))
    summary = json.loads((work / "result" / "summary.json").read_text(encoding="utf-8"))
    print(
        f"{summary['rows_read']:,} rows, {summary['cards']:,} cards, {(city / 'records.csv').stat().st_size / 1e9:.1f} GB of CSV"
    )
    show("DuckDB parses the file (the floor)", floors)
    show("analyse", analyses, floors)
    _show_stages(analyses)
    show("analyse again, with SEGMENTS=5", reruns, analyses, "the first run")
    show("analyse with INFER_LINES=false, so no network", lineless, floors)
    _show_stages(lineless)
    show("analyse with TIMETABLE", timetabled, lineless, "no network")
    _show_stages(timetabled)


def _show_stages(runs: list[Measured]) -> None:
    stages = {stage: statistics.median(stage_seconds(one)[stage] for one in runs) for stage in stage_seconds(runs[0])}
    stages["Starting QGIS, loading packages, finishing"] = median(runs) - sum(stages.values())
    for stage, seconds in stages.items():
        print(f"  {stage:<48}{seconds:8.1f} s")
