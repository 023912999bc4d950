"""The public half of a result folder."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ..core.analysis import Results
from ..core.engine.job import Job
from ..core.report.summary import balance_sentence, summarise, write_summary
from ..core.report.themes import Theme, themes_of
from .call import Call
from .writing import write_geopackage

GEOPACKAGE = "results.gpkg"
ALWAYS_WRITTEN = (GEOPACKAGE, "summary.json", "private/cards.parquet")


def write_results(results: Results, path_of: Callable[[str], Path], job: Job) -> None:
    with job.stage("Writing the maps", 1):
        write_geopackage(path_of(GEOPACKAGE), results.tables, _themes(results))
        write_summary(path_of("summary.json"), summarise(results.study, job.notes))


def announce(call: Call, results: Results, job: Job) -> None:
    """Say what was found."""
    facts = results.study.facts
    call.feedback.pushInfo(balance_sentence(facts))
    call.feedback.pushInfo(
        f"{facts['commuters']:,} of {facts['cards']:,} cards commute, in {facts['segments']} segments."
    )
    call.feedback.pushInfo("Seconds: " + "; ".join(f"{stage} {seconds:.2f}" for stage, seconds in job.seconds.items()))


def _themes(results: Results) -> list[Theme]:
    return themes_of(
        {table.name: table for table in results.tables}, results.study.facts, results.study.settings.min_cards
    )
