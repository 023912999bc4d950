"""What every analysis is given, and what it gives back."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, cast

import pandas as pd

from ..base.arrays import Array
from ..base.job import Job
from ..base.partitions import Columns, Parts
from ..model.dataset import Dataset
from ..model.facts import Summary
from ..model.figures import Column, Figures, Grouping
from ..model.legs import Cards, Legs
from ..model.maps import Theme
from ..model.result import Result
from ..model.table import Table
from ..model.zones import Zones, zones_of_stops
from ..riders.commuters import Commuters
from ..riders.verdicts.surveycheck import CheckedSurvey
from .part import Part


@dataclass(frozen=True)
class Subject:
    """`profiles` describes the zones. `wanted` names tables that are too long to make unless somebody asks for them."""

    dataset: Dataset
    cards: Parts[Columns]
    commuters: Commuters
    legs: Parts[tuple[Cards, Legs]] | None = None
    given_zones: Zones | None = None
    regions: Zones | None = None
    profiles: Table | None = None
    survey: CheckedSurvey | None = None
    wanted: Collection[str] = ()

    @property
    def zones(self) -> Zones:
        """For an analysis that needs `given_zones`."""
        return cast(Zones, self.given_zones)

    @property
    def segments(self) -> list[str]:
        return self.dataset.segments.get("segment_names", [])

    @cached_property
    def zone_of_stop(self) -> Array:
        return zones_of_stops(self.zones, self.dataset.stops)

    def by(self, row_of_commuter: Array, rows: int) -> Grouping:
        """The commuters, dealt into the rows of a table."""
        return Grouping(row_of_commuter, self.commuters["card_key"], rows)

    def by_zone(self, end: str) -> Grouping:
        """By the zone of their `home_stop` or `work_stop`."""
        return self.by(self.zone_of_stop[self.commuters[end]], len(self.zones))


class Analysis:
    """One question. Its module names it `ANALYSIS`, and the template of the same name beside it is its report section.

    An instance sees the cards, and hands in exact `Figures`. The static methods see only a `Result`, which may be the
    exact one or the public one, so whatever they say is as safe as the tables that they read.
    """

    TITLE: ClassVar[str]
    # The first is in every result that has any of them.
    TABLES: ClassVar[tuple[str, ...]]
    # Attributes of the subject, without any of which the analysis is skipped.
    NEEDS: ClassVar[tuple[str, ...]] = ()
    # scikit-learn can deadlock beside other work.
    RUNS_ALONE: ClassVar[bool] = False

    def __init__(self, subject: Subject) -> None:
        self.subject, self.dataset, self.commuters = subject, subject.dataset, subject.commuters

    def add(self, part: Part) -> None:
        """Add up one partition. Partitions come in any order, on several threads."""

    def finish(self, job: Job) -> list[Figures]:
        raise NotImplementedError

    @staticmethod
    def estimates(result: Result) -> list[Table]:
        """Further tables, made from those of the result."""
        return []

    @staticmethod
    def facts(result: Result) -> Mapping[str, Any]:
        """What it adds to summary.json."""
        return {}

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        """A table's first map is its default style."""
        return []

    @staticmethod
    def findings(result: Result) -> list[str]:
        """Its sentences in the report's opening."""
        return []

    @classmethod
    def template(cls) -> Path:
        return Path(inspect.getfile(cls)).with_suffix(".html")


@dataclass(frozen=True)
class Answers:
    """The exact figures of the analyses that ran, from which both results are made."""

    summary: Summary
    by_analysis: dict[type[Analysis], list[Figures]]

    def figures(self) -> Iterator[Figures]:
        return (figures for own in self.by_analysis.values() for figures in own)

    def exact(self) -> Result:
        return self.result(self.summary | {"exact": True}, lambda column: column.values)

    def result(self, summary: Summary, measure: Callable[[Column], Array]) -> Result:
        result = Result(summary.copy(), {figures.name: figures.table(measure) for figures in self.figures()})
        for analysis in (analysis for analysis, own in self.by_analysis.items() if own):
            result.summary.update(cast(Summary, analysis.facts(result)))
            result.tables.update({table.name: table for table in analysis.estimates(result)})
        return Result(
            result.summary, {name: table for name, table in result.tables.items() if not name.startswith("_")}
        )


def whole(value: Any) -> int | None:
    """A figure as JSON has it."""
    return None if pd.isna(value) else int(value)


def decimal(value: Any) -> float | None:
    return None if pd.isna(value) else float(value)
