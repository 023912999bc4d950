"""Questions to the city's result, as the explorer asks them: areas, lines, a link, a stop and hours."""

import time
from pathlib import Path

import numpy as np
import shapely

from ..core.analyses.selection.index import Index
from ..core.analyses.selection.presentation import facts_of
from ..core.analyses.selection.profile import Profiler
from ..core.analyses.selection.question import Question
from ..core.base.job import Job
from ..core.disclosure.gate import disclose
from ..core.model.settings import SAMPLE_FEED
from .inputs import city_inputs
from .measuring import Measured, algorithm, show


def run(city: Path, work: Path, repeats: int) -> None:
    algorithm("analyse", **city_inputs(city), TIMETABLE=city / SAMPLE_FEED, OUTPUT=work / "result")
    ask(work / "result", work, repeats)


def ask(result: Path, work: Path, repeats: int) -> None:
    began = time.perf_counter()
    profiler = Profiler(Index.of(result))
    show("Opening the index", [Measured(time.perf_counter() - began, 0, "")])
    for title, question in (questions := _questions(profiler.index)).items():
        for is_public in (False, True):
            runs = []
            for _ in range(repeats):
                began = time.perf_counter()
                answers = profiler.answer(question, Job(work), is_public)
                cards = facts_of(disclose(answers) if is_public else answers.exact())["cards"]
                runs.append(Measured(time.perf_counter() - began, 0, ""))
            show("  as published" if is_public else title, runs, remark=f"{cards:,} cards", decimals=2)
    line = questions["The busiest line"].line
    show(
        "selectriders for that line, with all its files",
        [algorithm("selectriders", RESULT=result, LINE=line, OUTPUT=work / "line")],
    )


def _questions(index: Index) -> dict[str, Question]:
    stops, workplaces, boardings = index.dataset.stops, index.commuters["work_stop"], index.head["by_line"][0]
    busiest = np.bincount(workplaces[workplaces >= 0]).argmax()
    centre, lines = shapely.Point(stops.xy[busiest]), index.lines[np.argsort(-boardings)]
    questions = {
        "Work within 400 m of the busiest stop": Question(centre, walk_metres=400),
        "Work within 3 km of it": Question(centre.buffer(3000)),
        "Work anywhere": Question(centre.buffer(200_000)),
        "The busiest line": Question(line=lines[0]),
        "A middling line": Question(line=lines[np.count_nonzero(boardings) // 2]),
        "That stop": Question(stop=stops.stop_id[busiest]),
        "All who board from 7 to 9": Question(hours="7-9"),
    }
    if network := index.network:
        link = int(np.median(np.flatnonzero(network.links.line == boardings.argmax())[::2]))
        start, end = network.platforms.stop_id[[network.links.start[link], network.links.end[link]]]
        questions["A link of the busiest line"] = Question(from_stop=start, to_stop=end)
    return questions
