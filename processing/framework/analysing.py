"""Run only some analyses, for an algorithm that has just those, with the same code as the whole run uses."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from ...core import analyses
from ...core.analyses.contract import Analysis, Subject
from ...core.analyses.places.zoning import Places
from ...core.analyses.running import answer
from ...core.base.job import Job
from ...core.base.partitions import spool
from ...core.disclosure.gate import disclose
from ...core.model.networkfile import NETWORK, load_network
from ...core.model.result import Result
from ...core.model.table import Table
from ...core.network.placing import Placer
from ...core.pipeline import with_places, without_commuters
from ...core.render.findings import all_themes
from ...core.riders.commuters import gather_commuters
from ...core.riders.expansion import expansion_for
from ..inputs import reading
from ..inputs.network import network_of
from ..outputs import sinks
from .call import Call


def run_analyses(call: Call, kind: str, *modules: str, wanted: Collection[str] = ()) -> Result:
    """Run the analyses in `modules` on the table of cards in the parameter CARDS, and return the result.

    The table must be of the given `kind`, or come from a later step.
    """
    with call.job() as job:
        kinds, subject = subject_for(call, kind, modules, job)
        return result_of(call, kinds, replace(subject, wanted=wanted), job)


def subject_for(
    call: Call, kind: str, modules: Sequence[str], job: Job, with_kept_network: bool = False
) -> tuple[list[type[Analysis]], Subject]:
    """Load the analyses in `modules`, and read what they need, and on request any network that the result keeps."""
    table, kinds = call.table("CARDS", kind), analyses.load(*modules)
    dataset, needs = table.dataset, {need for analysis in kinds for need in analysis.NEEDS}
    places = Places.of(reading.places(call), dataset.stops, dataset.settings, job) if "given_zones" in needs else None
    legs = reading.legs_of(call, table, job) if "legs" in needs else None
    network = network_of(call, table, legs, job) if legs and "placer" in needs else None
    placer = Placer(network, dataset) if network else None
    if with_kept_network and table.is_in_result and (kept := table.path.parent.parent / NETWORK).exists():
        placer = Placer(load_network(kept), dataset)
    with job.stage(None, 0.3):
        cards = spool(table.cards(job), job) if legs else table.cards(job)
        if table.kind == "indicators":
            subject = without_commuters(cards, legs, dataset, job)
        else:
            subject = Subject(dataset, cards, gather_commuters(cards, dataset.settings.seed, job), legs)
    with job.stage(None, 0.1):
        takes_counts = legs and call.algorithm.parameterDefinition("COUNTS")
        expansion = expansion_for(reading.counts(call), legs, dataset, job) if legs and takes_counts else None
    subject = replace(subject, placer=placer, expansion=expansion)
    return kinds, with_places(subject, places, job) if places else subject


def result_of(call: Call, kinds: Sequence[type[Analysis]], subject: Subject, job: Job) -> Result:
    """Run the analyses and return the public result, or the exact one if the user has switched on EXACT."""
    answers = answer(kinds, subject, job)
    return answers.exact() if call.is_given("EXACT") and call.value("EXACT", "Bool") else disclose(answers)


def write_outputs(call: Call, result: Result, first: str = "", /, **outputs: str) -> dict[str, Any]:
    """Write a result's tables as styled layer outputs, and return where each went.

    `outputs` maps each output's name to a table's. `first` names the map to use as the default style.
    """
    themes = sorted(all_themes(result), key=lambda theme: theme.name != first)
    for output, name in outputs.items():
        if name not in result.tables and call.is_given(output):
            needs = call.algorithm.parameterDefinition(output).help()
            call.feedback.pushWarning(f"{output} was not written, since this run has nothing for it. {needs}")
    tables = {output: result.tables[name] for output, name in outputs.items() if name in result.tables}
    return {output: sinks.write_sink(call, output, table, themes) for output, table in tables.items()}


def write_zone_tables(call: Call, tables: Sequence[Table], **outputs: str) -> dict[str, Any]:
    """Write tables that describe only the zones as layer outputs. They rest on no card, so nothing is blurred."""
    return write_outputs(call, Result({}, {table.name: table for table in tables}), **outputs)
