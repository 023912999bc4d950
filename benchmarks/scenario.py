"""A scenario on the city's result: its busiest line is cut."""

from pathlib import Path

from ..core.model.result import EXACT, open_result
from ..core.model.settings import SAMPLE_FEED
from .inputs import city_inputs
from .measuring import algorithm, show, stage_seconds


def run(city: Path, work: Path, repeats: int) -> None:
    result = work / "result"
    algorithm("analyse", **city_inputs(city), TIMETABLE=city / SAMPLE_FEED, OUTPUT=result)
    lines = open_result(result, EXACT).tables["line_loads"].rows
    cut = {"RESULT": result, "REMOVE_LINES": lines["line"][lines["boardings"].idxmax()], "OUTPUT": work / "scenario"}
    runs = [algorithm("scenario", **cut) for _ in range(repeats)]
    show("scenario", runs)
    for stage, seconds in stage_seconds(runs[-1]).items():
        print(f"  {stage:<48}{seconds:8.1f} s")
    show("  for commuters alone", [algorithm("scenario", **cut, JOURNEYS=0)])
    for places in ("zones", "stops"):
        show(
            f"traveltimes between {places}",
            [algorithm("traveltimes", RESULT=result, BETWEEN=places, OUTPUT=work / places)],
        )
