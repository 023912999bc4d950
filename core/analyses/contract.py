"""What every analysis is given, and what it gives back."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..base.blas import one_blas_thread
from ..base.job import Job
from ..base.partitions import Columns, Parts
from ..base.shelf import Shelf, Sums
from ..model.dataset import Dataset
from ..model.facts import Summary
from ..model.figures import Column, Figures, Grouping
from ..model.legs import Cards, Legs
from ..model.maps import Theme
from ..model.result import Result
from ..model.table import Table
from ..model.zones import Zones, zones_of_stops
from ..network.placing import Placer
from ..network.streets import Streets, streets_of
from ..riders.commuters import Commuters
from ..riders.expansion import Expansion
from ..riders.verdicts.surveycheck import CheckedSurvey
from .part import Part
from .places.census import Fifths


@dataclass(frozen=True)
class Subject:
    """Everything that an analysis can read: the dataset, cards, commuters, legs, zones and survey.

    `profiles` is the table of zone profiles. `wanted` names optional tables, which are made only on request.
    There is a `placer` if the run has a network, which it holds, and an `expansion` if cards stand for more riders.
    `fifths` splits the commuters by each of the user's census fields. `shelf` holds what a rerun can use again.
    """

    dataset: Dataset
    cards: Parts[Columns]
    commuters: Commuters
    legs: Parts[tuple[Cards, Legs]] | None = None
    given_zones: Zones | None = None
    regions: Zones | None = None
    profiles: Table | None = None
    survey: CheckedSurvey | None = None
    wanted: Collection[str] = ()
    placer: Placer | None = None
    expansion: Expansion | None = None
    fifths: Mapping[str, Fifths] = field(default_factory=dict)
    shelf: Shelf | None = None

    @property
    def zones(self) -> Zones:
        """The zones. Use this only in an analysis that has "given_zones" among its `NEEDS`."""
        return cast(Zones, self.given_zones)

    @property
    def segments(self) -> list[str]:
        return self.dataset.segments.get("segment_names", [])

    @cached_property
    def zone_of_stop(self) -> Array:
        return zones_of_stops(self.zones, self.dataset.stops)

    @cached_property
    def streets(self) -> Streets:
        return streets_of(cast(Placer, self.placer).network, self.dataset.stops.plane)

    def by(self, row_of_commuter: Array, rows: int) -> Grouping:
        """Group the commuters into a table of `rows` rows, given the row of each."""
        return Grouping(row_of_commuter, self.commuters["card_key"], rows)

    def by_zone(self, end: str) -> Grouping:
        """Group the commuters by the zone of their home or workplace. `end` is "home_stop" or "work_stop"."""
        return self.by(self.zone_of_stop[self.commuters[end]], len(self.zones))


class Kept(NamedTuple):
    """All the sums that an analysis adds partitions to, and the `grounds` on which they rest.

    The legs, the settings, the network, the verdicts and the weights need no mention. Zones and segments do.
    """

    sums: Sequence[Sums]
    grounds: Sequence[Any]


class Analysis:
    """The base class of an analysis, which answers one question with tables, maps and findings.

    Its module assigns it to `ANALYSIS`, and the HTML template of the same name is its section of the report.

    An instance sees the cards, and hands in exact `Figures`. The static methods see only a `Result`, which may be the
    exact one or the public one, so whatever they say is as safe as the tables that they read.
    """

    TITLE: ClassVar[str]
    # The names of the tables that it makes. A result counts as having this analysis if it has the first.
    TABLES: ClassVar[tuple[str, ...]]
    # The attributes of `Subject` that it needs. It is skipped if any of them is missing or empty.
    NEEDS: ClassVar[tuple[str, ...]] = ()
    # Whether it is about commuters, and so is skipped where the records cannot show any.
    OF_COMMUTERS: ClassVar[bool] = True
    # Whether `finish` must wait until all other work is done. Set it if it uses scikit-learn, which can deadlock.
    RUNS_ALONE: ClassVar[bool] = False
    # Whether `add` needs the legs on the network, by `Part.placed` or `Part.ways_to_work`.
    PLACES_LEGS: ClassVar[bool] = False
    # Whether its section is method or diagnostics, and so is folded into the report's appendix.
    IN_APPENDIX: ClassVar[bool] = False

    def __init__(self, subject: Subject) -> None:
        self.subject, self.dataset, self.commuters = subject, subject.dataset, subject.commuters

    def add(self, part: Part) -> None:
        """Add up one partition. Partitions come in any order, on several threads."""

    def kept(self) -> Kept | None:
        """Return the sums that a rerun may take from the last run, and then skip `add`. It pays where `add` is slow."""
        return None

    def finish(self, job: Job) -> list[Figures]:
        raise NotImplementedError

    def card_columns(self) -> Mapping[str, Mapping[int, Array]]:
        """Return any columns of numbers for the private table of cards: by partition, a value for each commuter."""
        return {}

    @staticmethod
    def estimates(result: Result) -> list[Table]:
        """Return any further tables, worked out from the result's own."""
        return []

    @staticmethod
    def facts(result: Result) -> Mapping[str, Any]:
        """Return the entries that this analysis adds to summary.json."""
        return {}

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        """Return this analysis's maps. The first map of a table becomes that layer's default style."""
        return []

    @staticmethod
    def findings(result: Result) -> list[str]:
        """Return this analysis's sentences for the opening of the report, but only those large enough to matter."""
        return []

    @staticmethod
    def leads(result: Result) -> list[str]:
        """Return what this analysis gives the brief to look into next, in words that need no background."""
        return []

    @classmethod
    def template(cls) -> Path:
        return Path(inspect.getfile(cls)).with_suffix(".html")


@dataclass(frozen=True)
class Answers:
    """The exact figures of the analyses that ran, from which the exact and the public result are both made."""

    summary: Summary
    by_analysis: dict[type[Analysis], list[Figures]]
    card_columns: Mapping[str, Mapping[int, Array]] = field(default_factory=dict)

    def added_to(self, cards: Parts[Columns]) -> Parts[Columns]:
        columns = self.card_columns

        def read(index: int) -> Columns:
            part = cards.read(index)
            added = {name: np.full(len(part["commuter"]), np.nan) for name in columns}
            for name, column in added.items():
                column[part["commuter"] == 1] = columns[name][index]
            return part | added

        return Parts(cards.count, read)

    def figures(self) -> Iterator[Figures]:
        return (figures for own in self.by_analysis.values() for figures in own)

    def exact(self) -> Result:
        return self.result(self.summary | {"exact": True}, lambda column: column.values)

    def result(self, summary: Summary, measure: Callable[[Column], Array]) -> Result:
        result = Result(summary.copy(), {figures.name: figures.table(measure) for figures in self.figures()})
        for analysis in (analysis for analysis, own in self.by_analysis.items() if own):
            result.summary.update(cast(Summary, analysis.facts(result)))
            with one_blas_thread():
                result.tables.update({table.name: table for table in analysis.estimates(result)})
        tables = {name: table for name, table in result.tables.items() if not name.startswith("_")}
        return Result(result.summary, tables).in_language()


def whole(value: Any) -> int | None:
    """Return a value as a plain int for JSON, or None if it is missing."""
    return None if pd.isna(value) else int(value)


def decimal(value: Any) -> float | None:
    return None if pd.isna(value) else float(value)
