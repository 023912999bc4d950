"""All that is known of a set of records besides its cards. Every step table carries it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.job import Job
from ..base.messages import Message, phrasebook, phrases_in, with_messages
from .calendar import Calendar
from .facts import RecordFacts, SegmentFacts, VerdictFacts, average_day
from .settings import DEFAULTS, Settings
from .stops import Stops

_FACT_TYPES = {"facts": RecordFacts, "verdicts": VerdictFacts, "segments": SegmentFacts}
_STOP_TYPES = {"stop_id": object, "name": object, "lon": float, "lat": float, "group": np.int32}


@dataclass(frozen=True)
class Gap:
    """A line or a stop group that is missing from the records on some working days.

    `kind` is "route" or "stop", and `boardings` estimates how many are missing. A line `is_replaced` if its riders ride
    as much as usual on those days, as when it has only been renamed.
    """

    kind: str
    code: int
    days: list[int]
    boardings: int
    is_replaced: bool = False


@dataclass(frozen=True)
class Dataset:
    """The stops, calendar and vocabularies that give the codes in the legs their meaning, and what each step found.

    `tick` is the resolution of the records' clock in seconds, and `times_rides` is false where that clock cannot show
    how long a ride takes. `route_stops` pairs the code of each route in a feed with those of its stops.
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
    notes: list[Message] = field(default_factory=list)
    guesses: list[Message] = field(default_factory=list)
    facts: RecordFacts = field(default_factory=RecordFacts)
    verdicts: VerdictFacts = field(default_factory=VerdictFacts)
    segments: SegmentFacts = field(default_factory=SegmentFacts)
    gaps: list[Gap] = field(default_factory=list)
    times_rides: bool = True
    trips: list[str] = field(default_factory=list)
    directions: list[str] = field(default_factory=list)
    vehicles: list[str] = field(default_factory=list)
    parties: list[str] = field(default_factory=list)

    @property
    def working_days(self) -> int:
        return len(self.calendar.working_days)

    @property
    def has_commuters(self) -> bool:
        """Whether commuters were identified. They are not in records that are too short, or whose ids keep changing."""
        return "commuters" in self.verdicts

    @property
    def average_day(self) -> str:
        return average_day(self.facts)

    def source(self) -> list[Any]:
        """Return values that identify the import, to check that two step tables come from the same one."""
        return [[item for item in self.inputs if item["role"] == "records"], self.facts["rows_kept"], self.calendar]

    def vocabulary(self, name: str) -> Array:
        """The text behind the codes of a column of some kind, such as `stop` or `route`."""
        return np.array(
            self.stops.stop_id if name == "stop" else getattr(self, "parties" if name == "party" else f"{name}s"),
            object,
        )

    def type_codes(self, names: Iterable[str]) -> list[int]:
        wanted = {name.casefold() for name in names}
        return [code for code, name in enumerate(self.card_types) if name in wanted]

    def with_messages(self, job: Job) -> Dataset:
        """Return a copy that also has the job's notes and guesses, without repeats."""
        notes = [*self.notes, *(note for note in job.notes if note not in self.notes)]
        guesses = [*self.guesses, *(guess for guess in job.guesses if guess not in self.guesses)]
        return replace(self, notes=notes, guesses=guesses)

    def to_json(self) -> dict[str, Any]:
        stops = {
            name: np.where(column == column, column, None).tolist() for name, column in self.stops.columns().items()
        }
        document = asdict(replace(self, stops=self.stops.take(np.arange(0)), route_stops=[]))
        facts = {name: fact for group in _FACT_TYPES for name, fact in document.pop(group).items()}
        settings = self.settings.by_name()
        document |= {name: [own.to_json() for own in getattr(self, name)] for name in ("notes", "guesses")}
        document["phrases"] = phrases_in(facts)
        return document | {"settings": settings, "stops": stops, "route_stops": self.route_stops, "facts": facts}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Dataset:
        """Rebuild a dataset from `to_json`. Format 1 has no gaps or guesses, and its notes are plain sentences."""
        parts: dict[str, Any] = {
            "settings": DEFAULTS.changed(**document["settings"]),
            "stops": Stops(**{name: np.array(document["stops"][name], kind) for name, kind in _STOP_TYPES.items()}),
            "calendar": Calendar(**document["calendar"]),
            "gaps": [Gap(**gap) for gap in document.get("gaps", [])],
            "times_rides": document.get("times_rides", document["tick"] == 1),
        }
        parts |= {name: list(map(Message.from_json, document.get(name, []))) for name in ("notes", "guesses")}
        facts = with_messages(document["facts"], phrasebook(document.get("phrases", [])))
        for group, kind in _FACT_TYPES.items():
            parts[group] = {name: fact for name, fact in facts.items() if name in kind.__annotations__}
        return cls(**{name: own for name, own in (document | parts).items() if name != "phrases"})


def describe_input(role: str, path: Path) -> dict[str, Any]:
    status = path.stat()
    return {"role": role, "path": str(path.absolute()), "bytes": status.st_size, "modified_ns": status.st_mtime_ns}
