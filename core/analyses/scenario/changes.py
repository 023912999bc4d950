"""The changes that make up a scenario, and how they are typed."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ...base.errors import InputError
from ...base.messages import say
from ...model.hours import Hours
from ...model.settings import DATUMS
from .defaults import HEADWAY, HOURS, KMH

VERTICES, ALL_STOPS = "vertices", "all"
_SEPARATORS = ",;，、\n"


def _require(value: float, limits: tuple[float, ...], what: str, unit: str) -> None:
    if not limits[0] <= value <= limits[1]:
        raise InputError(f"{what} is {value:g} {unit}. Give a value from {limits[0]:g} to {limits[1]:g}.")


@dataclass(frozen=True)
class LineChange:
    """A change to the trips of one line that begin within `hours`, or to all its trips."""

    line: str
    hours: str = ""

    def __post_init__(self) -> None:
        Hours.parse(self.hours)

    @property
    def when(self) -> str:
        return f", {self.hours}" if self.hours else ""


@dataclass(frozen=True)
class Removal(LineChange):
    @property
    def title(self) -> str:
        return say("Remove line {line}{when}", line=self.line, when=self.when)


@dataclass(frozen=True)
class Headway(LineChange):
    minutes: float = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(self.minutes, HEADWAY.limits, f"The headway of line {self.line}", "minutes")

    @property
    def title(self) -> str:
        return say("Run line {line} every {minutes:g} min{when}", line=self.line, minutes=self.minutes, when=self.when)


@dataclass(frozen=True)
class Speed(LineChange):
    """The line's new mean speed in `kmh`, or if that is 0, the `percent` by which its speed changes."""

    kmh: float = 0
    percent: float = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        what = f"The speed of line {self.line}"
        if self.percent and not self.kmh:
            _require(self.percent, (-75, 500), f"{what}, as a change,", "%")
        else:
            _require(self.kmh, KMH.limits, what, "km/h")

    @property
    def title(self) -> str:
        if self.kmh:
            return say("Run line {line} at {kmh:g} km/h{when}", line=self.line, kmh=self.kmh, when=self.when)
        return say(
            "Make line {line} faster by {percent:g}%{when}"
            if self.percent > 0
            else "Make line {line} slower by {percent:g}%{when}",
            line=self.line,
            percent=abs(self.percent),
            when=self.when,
        )


@dataclass(frozen=True)
class NewLine:
    """`course` lists longitudes and latitudes. `stops` is "vertices", "all", or the ids of stops in their order."""

    name: str
    course: list[list[float]]
    kmh: float = KMH.default
    headway: float = HEADWAY.default
    hours: str = HOURS.default
    one_way: bool = False
    stops: str = VERTICES

    def __post_init__(self) -> None:
        Hours.parse(self.hours)
        _require(self.kmh, KMH.limits, f"The speed of {self.name}", "km/h")
        _require(self.headway, HEADWAY.limits, f"The headway of {self.name}", "minutes")
        corners = np.array(self.course, float)
        if corners.ndim != 2 or corners.shape[1] != 2 or len(corners) < 2 or not (np.abs(corners) <= (180, 90)).all():
            raise InputError(
                f"{self.name} has no course of two points or more. Draw it again, and check the layer's CRS."
            )

    @property
    def title(self) -> str:
        ways = say(", one way") if self.one_way else ""
        return say(
            "Add {name}: every {headway:g} min at {kmh:g} km/h, {hours}{ways}",
            name=self.name,
            headway=self.headway,
            kmh=self.kmh,
            hours=self.hours or say("all day"),
            ways=ways,
        )


@dataclass(frozen=True)
class Scenario:
    """The changes are made in the order of these fields. `new_timetable` holds the paths of GTFS feeds."""

    name: str = ""
    new_timetable: tuple[str, ...] = ()
    new_timetable_datum: str = DATUMS[0]
    new_timetable_date: str = ""
    speeds: tuple[Speed, ...] = ()
    headways: tuple[Headway, ...] = ()
    remove_lines: tuple[Removal, ...] = ()
    close_stops: tuple[str, ...] = ()
    new_lines: tuple[NewLine, ...] = ()

    def plus(self, other: "Scenario") -> "Scenario":
        """Return the changes of both. The other's name, timetable and date replace this one's."""
        given: dict[str, Any] = {
            own.name: value for own in fields(other) if (value := getattr(other, own.name)) != own.default
        }
        lists = ("speeds", "headways", "remove_lines", "close_stops", "new_lines")
        given |= {name: (*getattr(self, name), *given.get(name, ())) for name in lists}
        return replace(self, **given)


def typed_items(text: str) -> list[str]:
    """Split a typed list. A name that holds a comma goes in double quotes.

    >>> typed_items('12; "Mill Lane, north" , 14X')
    ['12', 'Mill Lane, north', '14X']
    """
    items = (item.replace('"', "").strip() for item in re.findall(rf'(?:"[^"]*"|[^{_SEPARATORS}])+', text))
    return [item for item in items if item]


def typed_removals(text: str) -> tuple[Removal, ...]:
    """Read a list such as "12, 14 @ 19-24"."""
    return tuple(Removal(*map(str.strip, item.rsplit("@", 1))) for item in typed_items(text))


def typed_headways(text: str) -> tuple[Headway, ...]:
    """Read a list such as "12 = 5, 14 = 7.5 @ 7-10"."""
    found = _assignments(text, r"(\d+\.?\d*) *(?:min\w*)?", "HEADWAYS", "12 = 5, 14 = 7.5 @ 7-10")
    return tuple(Headway(line, hours, float(minutes)) for line, minutes, hours in found)


def typed_speeds(text: str) -> tuple[Speed, ...]:
    """Read a list such as "12 = 22, 14 = +15% @ 7-10"."""
    form = r"(?:(\d+\.?\d*) *(?:km/?h)?|([+-]\d+\.?\d*) *%)"
    found = _assignments(text, form, "SPEEDS", "12 = 22, 14 = +15% @ 7-10")
    return tuple(Speed(line, hours, float(kmh or 0), float(percent or 0)) for line, kmh, percent, hours in found)


def _assignments(text: str, value: str, parameter: str, example: str) -> list[tuple[str, ...]]:
    found = []
    for item in typed_items(text):
        if not (match := re.fullmatch(rf"(.+?) *[=:] *{value} *(?:@ *(.+))?", item, re.IGNORECASE)):
            raise InputError(
                f'"{item}" in {parameter} cannot be read. Write each line with its value, as in "{example}".'
            )
        found.append(match.groups(""))
    return found
