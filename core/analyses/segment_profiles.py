"""What each segment is like (the paper's Figure 3 and Table 6)."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..base.job import Job
from ..model.calendar import weekday
from ..model.dataset import Dataset
from ..model.settings import WEEKDAYS
from ..model.table import Table, clock
from ..riders.commuters import Commuters
from ..riders.segments.documents import WORDS, Documents
from ..riders.segments.selection import REPEATS
from .withholding import Counts, everyone

BLOCK_ROWS = 16_384


def segment_counts(commuters: Commuters, dataset: Dataset) -> Counts:
    """A cell for each segment, from 0."""
    total = everyone(len(commuters), dataset.settings.min_cards)
    return total.divide(np.maximum(commuters["segment"] - 1, 0), max(dataset.facts["segments"], 1))


def profile_segments(commuters: Commuters, dataset: Dataset, job: Job) -> list[Table]:
    if not dataset.facts["segments"]:
        return []
    sizes = segment_counts(commuters, dataset)
    tables = [_profiles(commuters, sizes, dataset), _hours(commuters, sizes, dataset, job)]
    if curve := dataset.facts["segment_curve"]:
        note = (
            "Perplexity is that of commuters left out of the fit; lower is better. Stability is the agreement between fits "
            f"on separate halves: 1 is identical, 0 is chance, and under {REPEATS} the segments do not repeat."
        )
        tables.append(Table("segment_curve", "Choosing the number of segments", pd.DataFrame(curve), note))
    return tables


def _profiles(commuters: Commuters, sizes: Counts, dataset: Dataset) -> Table:
    count = len(sizes.cards)

    def usual(name: str) -> Array:
        medians = pd.Series(commuters[name]).groupby(sizes.cell_of).median().reindex(range(count))
        return np.where(np.isfinite(sizes.mean(commuters[name])), medians, np.nan)

    rows = pd.DataFrame({"segment": np.arange(1, count + 1), "segment_name": dataset.facts["segment_names"]})
    rows["commuters"] = sizes.published()
    rows["share"] = np.where(sizes.shown, sizes.cards / len(commuters), np.nan).round(4)
    rows["daily_journeys"] = sizes.mean(commuters["n_trip"] / commuters["n_day"]).round(2)
    for name in ("e_time", "e_place"):
        rows[name] = sizes.mean(commuters[name]).round(3)
    for end in ("first", "last"):
        rows[f"{end}_departure"], rows[f"{end}_spread"] = (
            clock(usual(f"{end}_departure")),
            usual(f"{end}_spread").round(),
        )
    rows["commute_km"] = sizes.mean(commuters["commute_km"]).round(2)
    rows["commute_minutes"] = sizes.mean(commuters["commute_minutes"]).round(1)
    note = "Departures are the median commuter's; a spread is the range that holds the middle half of their days."
    if dataset.type_codes(["student"]):
        is_student = np.isin(commuters["card_type"], dataset.type_codes(["student"]))
        # Each gives the other away, so a segment's figure needs both to be safe.
        students, others = (
            everyone(int(side.sum()), sizes.min_cards).divide(sizes.cell_of[side], count, zeros=True)
            for side in (is_student, ~is_student)
        )
        shown = np.where(students.shown & others.shown & sizes.shown, students.cards, np.nan)
        rows["student_share"], rows["share_of_students"] = (
            (shown / sizes.cards).round(4),
            (shown / max(is_student.sum(), 1)).round(4),
        )
    return Table("segments", "Segments", rows, note)


def _hours(commuters: Commuters, sizes: Counts, dataset: Dataset, job: Job) -> Table:
    documents, count = Documents.of_commuters(commuters), len(sizes.cards)

    def of_block(rows: slice) -> Array:
        counts = documents.take(rows).counts()
        member = (sizes.cell_of[rows] == np.arange(count)[:, None]).astype(np.float32)
        return np.array([member @ counts, member @ np.minimum(counts, 1)], np.int64)

    departures, cards = np.sum(job.map(of_block, documents.blocks(BLOCK_ROWS)), axis=0).reshape(2, -1)
    # An hour in which only a few cards depart would describe those few.
    cell = np.flatnonzero(cards)
    hours = everyone(cards[cell], sizes.min_cards).divide(cell // WORDS, count).divide(cell, count * WORDS, zeros=True)
    segment, day, hour = np.unravel_index(np.arange(count * WORDS), (count, 7, 24))
    days = np.bincount(weekday(np.array(dataset.calendar.working_days)), minlength=7)[day]
    rate = np.where(
        hours.shown & sizes.shown[segment], 100 * departures / sizes.cards[segment] / np.maximum(days, 1), np.nan
    )
    rows = pd.DataFrame(
        {"segment": segment + 1, "weekday": np.array(WEEKDAYS)[day], "hour": hour, "departure_rate": rate.round(1)}
    )
    note = "Departures in each hour for every 100 of a segment's commuters, on an average such weekday."
    return Table("segment_hours", "When each segment travels", rows[days > 0].reset_index(drop=True), note)


def save_profiles(path: Path, tables: Mapping[str, Table]) -> None:
    """The published profiles, and not the topics themselves, in which one rider's odd hour would show."""
    segments = []
    for segment, name in (
        tables["segments"].rows[["segment", "segment_name"]].to_numpy() if "segments" in tables else ()
    ):
        hours = tables["segment_hours"].rows.query(f"segment == {segment}")
        rates = hours["departure_rate"].astype(object).where(hours["departure_rate"].notna(), None)
        segments.append(
            {"name": name, "departures_per_100": rates.groupby(hours["weekday"], sort=False).agg(list).to_dict()}
        )
    path.write_text(
        json.dumps({"kind": "commuter_patterns segments", "version": 1, "segments": segments}), encoding="utf-8"
    )
