"""Put every commuter in a segment (the paper's section 4.3)."""

from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import UNKNOWN, Array
from ...base.job import Job
from ...base.partitions import Columns, Parts
from ...model.dataset import Dataset
from ...model.facts import SegmentFacts
from ...model.settings import Settings
from ..commuters import Commuters, gather_commuters
from .documents import WORDS, Documents, outline
from .lda import BLOCK_ROWS, DenseLDA
from .naming import FLEXIBLE, distinct, name_segment
from .selection import REPEATS, SWEEP_DOCUMENTS, choose_count, try_counts

FIT_DOCUMENTS = 20_000
FINAL_STARTS = 24


@dataclass(frozen=True)
class Segmentation:
    """The segments that were found.

    `segment` gives each commuter's, from 1, and `topics` each segment's word weights.
    """

    segment: Array
    topics: Array
    facts: SegmentFacts


def segment_commuters(commuters: Commuters, settings: Settings, job: Job) -> Segmentation:
    documents = Documents.of_commuters(commuters)
    if len(documents) < settings.min_cards:
        job.note(
            "Fewer than {min_cards} cards commute, so there are no segments and the maps are empty.",
            min_cards=settings.min_cards,
        )
        nobody = np.full(len(documents), UNKNOWN)
        return Segmentation(nobody, np.zeros((0, WORDS)), {"segments": 0, "segment_names": []})
    # The commuters come in a seeded order, so the first of them are a sample.
    sample = documents.take(slice(max(FIT_DOCUMENTS, SWEEP_DOCUMENTS))).counts()
    with job.stage(None, 0.6):
        candidates = [settings.segments] if settings.segments else range(2, settings.max_segments + 1)
        curve = try_counts(sample, [count for count in candidates if count > 1], settings.seed, job)
    count = settings.segments or choose_count(curve)
    with job.stage(None, 0.2):
        unfitted = DenseLDA(count, FINAL_STARTS, random_state=settings.seed)
        [model] = job.map(lambda lda: lda.fit(sample, outline(sample)), [unfitted])
    with job.stage(None, 1):
        topic, topics = _assign(documents, model, settings.min_cards, job)

    profiles = departures_by_segment(documents, topic, len(topics)).sum(axis=1)
    # Segments are numbered by the hour at which 30% of their departures are over, earliest first.
    progress = np.roll(profiles, -settings.day_start_hour, axis=1).cumsum(axis=1) / profiles.sum(axis=1, keepdims=True)
    order = np.argsort([np.interp(0.3, shares, np.arange(24)) for shares in progress], kind="stable")
    night = np.bincount(topic, commuters["night_worker"]) / np.bincount(topic)
    names = [name_segment(profiles[index], night[index], settings.day_start_hour) for index in order]
    stability = curve.set_index("k")["stability"].get(count)
    _note_doubts(count, len(topics), stability, settings, job)
    facts: SegmentFacts = {
        "segments": len(topics),
        "segment_names": distinct(list(names)),
        "flexible_segments": [number for number, name in enumerate(names, 1) if name.id == FLEXIBLE],
        "segments_chosen": not settings.segments,
        "segment_stability": None if stability is None else round(float(stability), 3),
        "segment_curve": curve.round(3).to_dict("records"),
    }
    return Segmentation((np.argsort(order) + 1).astype(np.int32)[topic], topics[order], facts)


def departures_by_segment(documents: Documents, segment: Array, segments: int) -> Array:
    """Count the departures by segment (numbered from 0), weekday and hour."""
    counts = np.zeros(segments * WORDS, np.int64)
    for rows in documents.blocks(4 * BLOCK_ROWS):
        own = documents.take(rows)
        cell = np.repeat(segment[rows] * WORDS, own.lengths) + own.words_in_order()
        counts += np.bincount(cell, minlength=len(counts))
    return counts.reshape(segments, 7, 24)


def _assign(documents: Documents, model: DenseLDA, min_cards: int, job: Job) -> tuple[Array, Array]:
    """Return each commuter's heaviest topic, and the topics that are kept.

    A topic with under `min_cards` commuters could identify them, so it is dropped and they take their next heaviest.
    """
    blocks = documents.blocks(4 * BLOCK_ROWS)
    shares = np.concatenate(job.map(lambda rows: model.transform(documents.take(rows).counts()), blocks))
    topics = model.components_
    while True:
        topic = shares.argmax(axis=1)
        sizes = np.bincount(topic, minlength=len(topics))
        if sizes.min() >= min_cards:
            return topic, topics
        shares, topics = np.delete(shares, sizes.argmin(), axis=1), np.delete(topics, sizes.argmin(), axis=0)


def _note_doubts(wanted: int, found: int, stability: float | None, settings: Settings, job: Job) -> None:
    if found < wanted:
        job.note(
            "Only {found} of {wanted} segments have {min_cards} commuters or more. The rest were merged into them.",
            found=found,
            wanted=wanted,
            min_cards=settings.min_cards,
        )
    if wanted == 1 and not settings.segments:
        job.note(
            "No division of these commuters repeats on separate halves of them, so they form one segment. "
            "Give SEGMENTS a number to divide them anyway."
        )
    elif stability is not None and stability < REPEATS:
        job.note(
            "{wanted} segments do not repeat well on separate halves of the commuters (adjusted Rand index "
            "{stability:.2f}). Read them as one of several possible divisions, or set SEGMENTS to 0.",
            wanted=wanted,
            stability=stability,
        )


def segment(cards: Parts[Columns], dataset: Dataset, job: Job) -> tuple[Commuters, Dataset]:
    with job.stage(None, 0.1):
        commuters = gather_commuters(cards, dataset.settings.seed, job)
    with job.stage(None, 1):
        found = segment_commuters(commuters, dataset.settings, job)
    return commuters.with_column("segment", found.segment), replace(dataset, segments=found.facts)
