"""What became of each commuter between two periods, and how much of that noise alone would give."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ...base import database, geodesy
from ...base.arrays import UNKNOWN, Array, look_up
from ...base.job import Job
from ...base.messages import say
from ...base.partitions import Columns, Parts
from ...ingest.records.cardids import caseless_sql
from ...model.calendar import Calendar
from ...model.dataset import Dataset
from ...model.figures import Cells, card_keys
from ...model.legs import Cards, Legs
from ...model.steptables import StepTable
from ...model.stops import Stops
from ...riders.cardtable import describe_cards
from ...riders.journeys import chain_journeys
from ...riders.segments.documents import WORDS, Documents
from ...riders.segments.lda import DenseLDA
from ...riders.verdicts.classifier import Classifier
from ...riders.verdicts.judge import Judge

COLUMNS = ("commuter", "segment", "home_stop", "work_stop", "home_share", "work_share")
JOINED = (*COLUMNS, "undetermined")
# A home or workplace with a smaller share of a card's evidence is one of several, so a change in it is no move.
SETTLED_SHARE = 0.55
ALIKE = 0.85
# Card ids count as reissued if a smaller share of the commuters still ride, or a larger share of those live elsewhere.
MIN_STILL_RIDING, MAX_MOVED = 0.1, 0.6


# `CHANGES` gives each kind of change a title, and the kinds that add up to the total of which it is a share.
EARLIER, LATER, BOTH = ("stayed", "stopped_riding", "fell_under"), ("stayed", "began_riding", "rose_over"), ("stayed",)
CHANGES = {
    "stayed": (say("Commuted in both periods"), EARLIER),
    "stopped_riding": (say("Lost: stopped riding"), EARLIER),
    "fell_under": (say("Lost: still ride, under the line"), EARLIER),
    "began_riding": (say("Gained: new cards"), LATER),
    "rose_over": (say("Gained: rode before, under the line"), LATER),
    "moved_home": (say("Moved home"), BOTH),
    "moved_work": (say("Moved workplace"), BOTH),
    "changed_segment": (say("Changed segment"), BOTH),
}


@dataclass(frozen=True)
class Side:
    """One period's columns for the compared cards. `commuter` is 1, 0, or -1 if a card rode on no working day."""

    columns: Columns
    stops: Stops

    def points(self, end: str) -> Array:
        return self.stops.points[self.columns[f"{end}_stop"]]


def card_changes(before: Side, after: Side, families: tuple[Array, Array], move_metres: float) -> pd.DataFrame:
    """Return a row for each card, with a flag for each kind of change. `families` comes from `match_segments`."""
    was, now = before.columns["commuter"], after.columns["commuter"]
    stayed = (was == 1) & (now == 1)

    def far(one: str, other: str) -> Array:
        return geodesy.metres_between(before.points(one), after.points(other)) > move_metres

    def moved(end: str) -> Array:
        settled = np.minimum(before.columns[f"{end}_share"], after.columns[f"{end}_share"]) >= SETTLED_SHARE
        # A home and a workplace that have only been swapped do not count as a move.
        return stayed & far(end, end) & settled & (far("home", "work") | far("work", "home"))

    one, other = family_of(before.columns["segment"], families[0]), family_of(after.columns["segment"], families[1])
    flags = {
        "stayed": stayed,
        "stopped_riding": (was == 1) & (now == UNKNOWN),
        "fell_under": (was == 1) & (now == 0),
        "began_riding": (was == UNKNOWN) & (now == 1),
        "rose_over": (was == 0) & (now == 1),
        "moved_home": moved("home"),
        "moved_work": moved("work"),
        "changed_segment": stayed & (one != other),
    }
    elsewhere = (was == 1) & (now != UNKNOWN) & far("home", "home") & far("home", "work")
    return pd.DataFrame(flags | {"elsewhere": elsewhere})


def were_reissued(changes: pd.DataFrame) -> bool:
    """Return whether card ids seem reissued: the earlier commuters' ids are gone, or their holders live elsewhere."""
    riding = (changes["stayed"] | changes["fell_under"]).sum()
    stopped, elsewhere = changes["stopped_riding"].sum(), changes["elsewhere"].sum()
    return bool(riding < MIN_STILL_RIDING * (riding + stopped) or elsewhere > MAX_MOVED * riding)


def joined(before: StepTable, after: StepTable, job: Job) -> tuple[Array, Side, Side]:
    """Return the ids of the cards that commute in either period, and their columns in the earlier and the later one."""
    with job.connection(all_threads=True) as connection:
        values = []
        for name, table in (("earlier", before), ("later", after)):
            stop_ids = table.dataset.stops.stop_id
            database.register(connection, f"{name}_stops", {"stop_id": stop_ids, "code": np.arange(len(stop_ids))})
            connection.execute(
                f"CREATE VIEW {name} AS SELECT {caseless_sql('card_id')} AS card_id, card_id AS spelling, segment, "  # nosec B608
                "coalesce(commuter, false)::INTEGER AS commuter, (commuter IS NULL)::INTEGER AS undetermined, "
                f"home.code AS home_stop, work.code AS work_stop, home_share, work_share FROM {database.parquet([table.path])} "
                f"LEFT JOIN {name}_stops AS home ON home_stop = home.stop_id "
                f"LEFT JOIN {name}_stops AS work ON work_stop = work.stop_id"
            )
            values += [f"coalesce({name}.{column}, {UNKNOWN}) AS {name}_{column}" for column in JOINED]
        connection.execute(
            "CREATE TABLE wanted AS SELECT card_id FROM earlier WHERE commuter UNION SELECT card_id FROM later WHERE commuter"
        )
        sides = " ".join(f"LEFT JOIN {name} USING (card_id)" for name in ("earlier", "later"))
        rows = job.execute(
            connection,
            f"SELECT coalesce(later.spelling, earlier.spelling) AS id, {', '.join(values)} FROM wanted {sides} ORDER BY id",  # nosec B608
        ).fetchnumpy()

    def side(name: str, table: StepTable) -> Side:
        return Side({column: np.asarray(rows[f"{name}_{column}"]) for column in JOINED}, table.dataset.stops)

    return np.asarray(rows["id"], object), side("earlier", before), side("later", after)


def match_segments(before: Array, after: Array) -> tuple[Array, Array]:
    """Match two periods' segments by their hours of travel, and return a family number for each segment of each.

    The inputs are departures by segment, weekday and hour. A segment joins the family of the most similar one in the
    other period, if they are alike enough, so segments that were split or merged count as the same.
    """
    one, other = (np.sqrt(own.sum(axis=1) / own.sum(axis=(1, 2))[:, None]) for own in (before, after))
    likeness = one @ other.T
    likest = (likeness == likeness.max(axis=0, initial=0)) | (likeness == likeness.max(axis=1, initial=0)[:, None])
    links = np.zeros((len(one) + len(other),) * 2, bool)
    links[: len(one), len(one) :] = likest & (likeness >= ALIKE)
    family = connected_components(links, directed=False)[1]
    return family[: len(one)], family[len(one) :]


def family_of(segment: Array, families: Array, unknown: int = UNKNOWN) -> Array:
    """Return each card's family from `match_segments`, or `unknown` for a card without a segment."""
    return look_up(families, np.maximum(segment, 0) - 1, unknown)


def noise(
    legs: Parts[tuple[Cards, Legs]], dataset: Dataset, classifier: Classifier | None, departures: Array, job: Job
) -> Cells:
    """Count the changes between one period's odd and even working days.

    Nobody can have moved for good between those, so the counts show how much change chance alone gives.
    """
    working, resting = dataset.calendar.working_days, dataset.calendar.rest_days
    # Days off alternate by date, so Saturdays and Sundays each fall in both halves in turn.
    halves = [
        replace(dataset, calendar=Calendar(working[turn::2], rest_days=[day for day in resting if day % 2 == turn]))
        for turn in range(2)
    ]
    topics = DenseLDA(max(len(departures), 1), components_=departures.reshape(-1, WORDS) + 1.0)

    def side(cards: Cards, journeys: Any, half: Dataset) -> Side:
        table = describe_cards(cards, journeys, half)
        table |= Judge.of(half, classifier).verdicts(table)
        table["commuter"], table["segment"] = np.maximum(table["commuter"], 0), np.full(len(table["n_day"]), UNKNOWN)
        if len(rows := np.flatnonzero(table["commuter"])) and len(departures):
            documents = Documents.of(table["departures"][rows], table["n_trip"][rows])
            table["segment"][rows] = 1 + topics.predict(documents.counts())
        row = pd.Index(table["card_id"], dtype=object).get_indexer(pd.Index(cards.card_id, dtype=object))
        return Side({name: look_up(table[name], row) for name in COLUMNS}, dataset.stops)

    def of_part(part: tuple[Cards, Legs]) -> Array:
        journeys = chain_journeys(part[1], dataset)
        odd, even = (side(part[0], journeys, half) for half in halves)
        changes = card_changes(odd, even, (np.arange(len(departures)),) * 2, dataset.settings.move_metres)
        return np.array(list(cells_of(changes, part[0].card_id).columns().values()))

    return Cells(*np.sum(legs.then(of_part).collect(job), axis=0))


def cells_of(changes: pd.DataFrame, card_ids: Array) -> Cells:
    """Return the number of cards, and the sum of their keys, for each kind of change in `CHANGES`."""
    flags = changes[list(CHANGES)].to_numpy(np.int64)
    return Cells(flags.sum(axis=0), card_keys(card_ids) @ flags)
