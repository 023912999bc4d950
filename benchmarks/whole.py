"""All of `analyse` against the floor: as it is, rerun with a change, with no network, and with a timetable and counts."""

import json
import shutil
import statistics
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.model.result import EXACT, open_result
from ..core.model.settings import SAMPLE_FEED
from .inputs import city_inputs, write_zones, zones_in
from .measuring import Measured, algorithm, floor, median, show, stage_seconds


def run(city: Path, work: Path, repeats: int) -> None:
    floors, analyses, timetabled, lineless = (list[Measured]() for _ in range(4))
    given, counts = city_inputs(city) | {"OUTPUT": work / "result"}, work / "counts.csv"
    pd.read_csv(city / "survey.csv", dtype=str)[::2].to_csv(work / "survey.csv", index=False)
    changes: dict[str, dict[str, Any]] = {
        "other zones": {"ZONES": write_zones(work / "zones.geojson", city, zones_in(city))},
        "another number of segments": {"SEGMENTS": 5},
        "another survey": {"SURVEY": work / "survey.csv"},
    }
    reruns = {title: list[Measured]() for title in changes}
    for _ in range(repeats):
        shutil.rmtree(work / "result", ignore_errors=True)
        floors.append(floor(city / "records.csv"))
        analyses.append(algorithm("analyse", **given))
        _write_counts(counts, work / "result")
        # Each rerun differs from the one before it in one way.
        changed = given.copy()
        for title, change in changes.items():
            changed |= change
            reruns[title].append(algorithm("analyse", **changed))
        with_timetable = {"TIMETABLE": city / SAMPLE_FEED, "COUNTS": counts}
        for runs, options in ((timetabled, with_timetable), (lineless, {"INFER_LINES": False})):
            shutil.rmtree(work / "result")
            runs.append(algorithm("analyse", **given, **options))
    summary = json.loads((work / "result" / "summary.json").read_text(encoding="utf-8"))
    print(
        f"{summary['rows_read']:,} rows, {summary['cards']:,} cards, {(city / 'records.csv').stat().st_size / 1e9:.1f} GB of CSV"
    )
    show("DuckDB parses the file (the floor)", floors)
    show("analyse", analyses, floors)
    _show_stages(analyses)
    for title, runs in reruns.items():
        show(f"analyse again, with {title}", runs, analyses, "the first run")
        _show_stages(runs)
    show("analyse with INFER_LINES=false, so no network", lineless, floors)
    _show_stages(lineless)
    show("analyse with TIMETABLE and COUNTS", timetabled, floors)
    _show_stages(timetabled)


def _write_counts(path: Path, result: Path) -> None:
    """Write counts by line, by which a fifth to two fifths of the riders pay cash."""
    lines = open_result(result, EXACT).tables["line_loads"].rows
    boardings = lines["boardings"] / np.random.default_rng(0).uniform(0.6, 0.8, len(lines))
    pd.DataFrame({"route": lines["line"], "boardings": boardings.round()}).to_csv(path, index=False)


def _show_stages(runs: list[Measured]) -> None:
    stages = {stage: statistics.median(stage_seconds(one)[stage] for one in runs) for stage in stage_seconds(runs[0])}
    stages["Starting QGIS, loading packages, finishing"] = median(runs) - sum(stages.values())
    for stage, seconds in stages.items():
        print(f"  {stage:<48}{seconds:8.1f} s")
