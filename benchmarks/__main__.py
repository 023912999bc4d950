"""`./run bench`."""

import argparse
import tempfile
from pathlib import Path

from . import (
    accuracy,
    feeds,
    growth,
    homes,
    indicators,
    loads,
    questions,
    scenario,
    segments,
    shapes,
    traveltimes,
    vehicles,
    whole,
)
from .measuring import sample_city

SUITES = {
    "whole": whole,
    "indicators": indicators,
    "segments": segments,
    "homes": homes,
    "shapes": shapes,
    "growth": growth,
    "accuracy": accuracy,
    "loads": loads,
    "feeds": feeds,
    "vehicles": vehicles,
    "questions": questions,
    "scenario": scenario,
    "traveltimes": traveltimes,
}


def main() -> None:
    suites = "\n".join(f"  {name:<13}{module.__doc__}" for name, module in SUITES.items())
    parser = argparse.ArgumentParser(
        "./run bench", epilog=f"suites:\n{suites}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suite", nargs="?", choices=SUITES, default="whole")
    parser.add_argument("--legs", type=float, default=30, help="millions of legs (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each command (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the sample city")
    parser.add_argument("--feed", type=Path, action="append", default=[], help="a GTFS feed, for some suites")
    parser.add_argument("--streets", type=Path, help="an OpenStreetMap extract (.pbf) for traveltimes")
    parser.add_argument("--folder", type=Path, required=True, help="where cities are kept")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.folder) as work:
        if arguments.suite == "accuracy":
            accuracy.run_from(arguments.seed, Path(work))
        elif arguments.suite == "traveltimes":
            traveltimes.run_on(arguments.feed, arguments.streets, Path(work), arguments.repeats)
        elif arguments.suite in ("loads", "vehicles"):
            SUITES[arguments.suite].run_on(arguments.feed, arguments.seed, Path(work))
        else:
            SUITES[arguments.suite].run(
                sample_city(arguments.folder, arguments.legs, arguments.seed), Path(work), arguments.repeats
            )


main()
