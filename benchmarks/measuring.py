"""Run a command in a process of its own, and take its time and peak memory."""

import json
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.base.database import literal
from ..core.model.settings import SAMPLE_FEED

LEGS_PER_CARD = 21

_FLOOR = """
import sys, time, duckdb
connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false")
began = time.perf_counter()
connection.execute(sys.argv[1]).fetchall()
print(time.perf_counter() - began)
"""
# A child's peak memory counts its parent's too, so a small process stands between.
_WATCH = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print("", time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_gb: float
    output: str


def measure(command: Sequence[str]) -> Measured:
    run = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _WATCH, *command], capture_output=True, text=True, check=False
    )
    if run.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{run.stderr}")
    seconds, peak = map(float, run.stderr.split()[-2:])
    return Measured(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, run.stdout)


def algorithm(name: str, **parameters: Any) -> Measured:
    target = name if name.endswith(".model3") else f"commuters:{name}"
    given = [(key, own) for key, value in parameters.items() for own in (value if isinstance(value, list) else [value])]
    return measure(["qgis_process", "--json", "run", target, *(f"--{key}={value}" for key, value in given)])


def contender(name: str, city: Path, work: Path) -> Measured:
    return measure([sys.executable, "-m", f"{__package__}.contenders", name, str(city), str(work)])


def floor(records: Path, text_columns: Sequence[str] = ("card_id", "route", "board_stop", "alight_stop")) -> Measured:
    """DuckDB parsing every column and keeping nothing. Only the query is timed, not the start of Python."""
    ids = ", ".join(f"{name}: 'VARCHAR'" for name in text_columns)
    run = measure(
        [sys.executable, "-c", _FLOOR, f"SELECT max(COLUMNS(*)) FROM read_csv({literal(records)}, types = {{{ids}}})"]
    )
    return Measured(float(run.output), run.peak_gb, "")


def stage_seconds(run: Measured) -> dict[str, float]:
    line = next(line for line in json.loads(run.output)["log"]["info"] if line.startswith("Seconds: "))
    return {stage: float(seconds) for stage, seconds in (item.rsplit(" ", 1) for item in line[9:].split("; "))}


def sample_city(folder: Path, million_legs: float, seed: int) -> Path:
    """Made once, and kept for the next benchmark."""
    cards = round(million_legs * 1e6 / LEGS_PER_CARD)
    city = folder / f"city-{cards}-{seed}"
    if not (city / SAMPLE_FEED).exists():
        print(f"Making a city of {cards:,} cards in {city} ...", file=sys.stderr)
        algorithm("sampledata", CARDS=cards, SEED=seed, OUTPUT=city)
    return city


def median(runs: Sequence[Measured]) -> float:
    return statistics.median(run.seconds for run in runs)


def show(
    title: str,
    runs: Sequence[Measured],
    against: Sequence[Measured] = (),
    name: str = "the floor",
    remark: str = "",
    decimals: int = 1,
) -> None:
    seconds = [run.seconds for run in runs]
    ratio = f"  {median(runs) / median(against):6.2f} x {name}" if against else ""
    memory = f"{peak:5.2f} GB" if (peak := max(run.peak_gb for run in runs)) else ""
    spread = f"({min(seconds):.{decimals}f} to {max(seconds):.{decimals}f})"
    print(f"{title:<50}{median(runs):8.{decimals}f} s {spread:<18}{memory}{ratio}  {remark}", flush=True)
