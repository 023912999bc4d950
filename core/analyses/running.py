"""Run some analyses on a subject, in as few passes over the legs as memory allows."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any, cast

from ..base.arrays import Array
from ..base.job import Job
from ..base.packages import plugin_version
from ..base.shelf import Sums, file_for
from ..ingest.quality import data_quality
from ..model.calendar import iso
from ..model.dataset import Dataset
from ..model.facts import Summary
from ..model.figures import Figures
from ..model.result import VERSION
from . import all_settings
from .contract import Analysis, Answers, Subject
from .part import Part


def answer(
    kinds: Sequence[type[Analysis]],
    subject: Subject,
    job: Job,
    choices: Mapping[str, str] | None = None,
    also: Sequence[Callable[[Part], None]] = (),
) -> Answers:
    """Run each analysis whose `NEEDS` are met, and return the exact figures.

    All share one pass over the partitions. Where memory is short, those that place legs on the network get a second,
    so that their sums and the others' are never held together. The last pass hands each partition to `also` as well.
    """
    kinds = [kind for kind in kinds if subject.dataset.has_commuters or not kind.OF_COMMUTERS]
    kinds = [kind for kind in kinds if all(_is_there(getattr(subject, need)) for need in kind.NEEDS)]
    adding = [kind for kind in kinds if kind.add is not Analysis.add]
    beside = [kind for kind in kinds if kind not in adding and not kind.RUNS_ALONE and job.has_room]
    first = [] if job.has_room else [kind for kind in adding if not kind.PLACES_LEGS]
    passes = [(first, (), 0.4 * bool(first)), ([kind for kind in adding if kind not in first], also, 1)]
    figures, card_columns = dict[type[Analysis], list[Figures]](), dict[str, Mapping[int, Array]]()
    with (
        job.stage(None, 0.8),
        job.meanwhile(lambda aside: {kind: _finished(kind(subject), aside) for kind in beside}) as finished,
    ):
        for group, others, share in passes:
            with job.stage(None, share):
                running = _after_a_pass(group, others, subject, job)
            while running:
                job.release_memory()
                card_columns.update(running[-1].card_columns())
                figures[type(running[-1])] = _finished(running[-1], job)
                running.pop()
    figures |= finished.result()
    for kind in (kind for kind in kinds if kind not in figures):
        job.release_memory()
        figures[kind] = _finished(kind(subject), job)
    summary = summarise(subject.dataset.with_messages(job), choices or {})
    if (percent := subject.dataset.settings.sample_percent) < 100 and subject.dataset.has_commuters:
        summary["all_commuters"] = round(summary["commuters"] * 100 / percent)
        figures = {analysis: [table.with_all_cards(percent) for table in own] for analysis, own in figures.items()}
    return Answers(summary, {kind: figures[kind] for kind in kinds}, dict(sorted(card_columns.items())))


def _after_a_pass(
    kinds: Sequence[type[Analysis]], others: Sequence[Callable[[Part], None]], subject: Subject, job: Job
) -> list[Analysis]:
    """Return the analyses with every partition added, or with the sums that an earlier run has left for them."""
    running, shelf = [kind(subject) for kind in kinds], subject.shelf
    adders, to_store = [], dict[str, Sequence[Sums]]()
    for analysis in running:
        title, kept = type(analysis).__name__, analysis.kept() if shelf else None
        if shelf and kept and shelf.resting_on(*kept.grounds).has(file_for(title)):
            shelf.restore(title, kept.sums)
        else:
            adders.append(analysis.add)
            to_store |= {title: kept.sums} if kept else {}

    def visit(index: int) -> None:
        cards = subject.cards.read(index)
        part = Part(index, cards, subject.legs, subject.dataset, subject.placer, subject.expansion, shelf)
        for add in (*adders, *others):
            add(part)

    job.map(visit, range(subject.cards.count if adders or others else 0))
    if shelf:
        for title, sums in to_store.items():
            shelf.store(title, sums)
    return running


def _finished(analysis: Analysis, job: Job) -> list[Figures]:
    figures = analysis.finish(job)
    # A table's note keeps its analysis alive, which must not keep the network in memory too.
    analysis.subject = replace(analysis.subject, placer=None)
    return figures


def _is_there(need: Any) -> bool:
    return need is not None and (not isinstance(need, Sized) or len(need) > 0)


def summarise(dataset: Dataset, choices: Mapping[str, str]) -> Summary:
    """Return the part of summary.json that describes the run: its totals, settings, inputs and notes.

    It names no card.
    """
    summary = cast(
        Summary,
        {
            "version": VERSION,
            "plugin_version": plugin_version(),
            **dataset.facts,
            **dataset.verdicts,
            **dataset.segments,
        },
    )
    return summary | {
        "working_days": dataset.working_days,
        "working_dates": [iso(day) for day in dataset.calendar.working_days],
        "data_quality": data_quality(dataset.facts),
        "notes": list(dataset.notes),
        "messages": [note.to_json() for note in dataset.notes],
        "guesses": [dict(guess.arguments) for guess in dataset.guesses],
        "settings": {name: setting.of(dataset.settings) for name, setting in all_settings().items()},
        "parameters": dict(choices),
        "inputs": dataset.inputs,
    }
