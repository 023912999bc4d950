"""All that is known of a set of records besides its cards. Every step table carries it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Array
from .calendar import Calendar
from .settings import Settings
from .stops import Stops

_STOP_TYPES = {"stop_id": object, "name": object, "lon": float, "lat": float, "group": np.int32}


@dataclass(frozen=True)
class Gap:
    """A `route` or a `stop` group that the records lack on some working days, with the boardings that it would have had.

    A route `is_replaced` if its riders ride as much on those days, as when it has only been renamed.
    """

    kind: str
    code: int
    days: list[int]
    boardings: int
    is_replaced: bool = False


@dataclass(frozen=True)
class Dataset:
    """
    `tick` is the resolution of the records' clock in seconds, and `route_stops` pairs each route's code with
    its stops'. `times_rides` is false where that clock cannot show how long a ride takes.
    `facts` gathers what the steps found, under the names that summary.json gives them.
    """

    settings: Settings
    stops: Stops
    calendar: Calendar
    routes: list[str] = field(default_factory=list)
    modes: list[str] = field(default_factory=list)
    card_types: list[str] = field(default_factory=list)
    tick: int = 1
    route_stops: list[list[int]] = field(default_factory=list)
    inputs: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    times_rides: bool = True

    @property
    def working_days(self) -> int:
        return len(self.calendar.working_days)

    def source(self) -> list[Any]:
        """What two tables have in common if they come from one import."""
        return [[item for item in self.inputs if item["role"] == "records"], self.facts["rows_kept"], self.calendar]

    def vocabulary(self, name: str) -> Array:
        """The text behind the codes of a `stop`, `route`, `mode` or `card_type` column."""
        words = {"stop": self.stops.stop_id, "route": self.routes, "mode": self.modes, "card_type": self.card_types}
        return np.array(words[name], object)

    def type_codes(self, names: Iterable[str]) -> list[int]:
        wanted = {name.casefold() for name in names}
        return [code for code, name in enumerate(self.card_types) if name in wanted]

    def to_json(self) -> dict[str, Any]:
        document = {item.name: getattr(self, item.name) for item in fields(self)}
        stops = {
            name: np.where(column == column, column, None).tolist() for name, column in self.stops.columns().items()
        }
        document["gaps"] = [asdict(gap) for gap in self.gaps]
        return document | {"settings": asdict(self.settings), "calendar": asdict(self.calendar), "stops": stops}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Dataset:
        stops = Stops(**{name: np.array(document["stops"][name], kind) for name, kind in _STOP_TYPES.items()})
        parts: dict[str, Any] = {
            "settings": Settings(**document["settings"]),
            "calendar": Calendar(**document["calendar"]),
            "gaps": [Gap(**gap) for gap in document.get("gaps", [])],
            "times_rides": document.get("times_rides", document["tick"] == 1),
        }
        return cls(**{**document, **parts, "stops": stops})


def describe_input(role: str, path: Path) -> dict[str, Any]:
    status = path.stat()
    return {"role": role, "path": str(path.absolute()), "bytes": status.st_size, "modified_ns": status.st_mtime_ns}
