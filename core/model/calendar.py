"""Service days, and which of them are working days. A day is its number since 1970."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..base.arrays import Array, remainder
from ..base.errors import InputError
from ..base.messages import say
from .legs import DAY, HOUR
from .settings import WEEKDAYS, Settings, listed

ALWAYS = 10**6
WORKING, WEEKEND, HOLIDAY = "working", "weekend", "holiday"


@dataclass(frozen=True)
class Calendar:
    """The working days that are analysed, the first and last day whose rows are kept, and the days off among them."""

    working_days: list[int]
    first_day: int = -ALWAYS
    last_day: int = ALWAYS
    rest_days: list[int] = field(default_factory=list)

    def index(self, days: Array) -> Array:
        """Return each day's position among the working days, or -1 if it is not one."""
        before = min(self.working_days, default=0) - 1
        table = np.full(max(self.working_days, default=0) - before + 2, -1, np.int16)
        table[np.array(self.working_days, int) - before] = np.arange(len(self.working_days))
        return table.take(days - before, mode="clip")


def service_day(times: Array, settings: Settings) -> Array:
    return ((times - settings.day_start_hour * HOUR) // DAY).astype(np.int32)


def weekday(days: Array) -> Array:
    """Return each day's weekday, from 0 for Monday to 6 for Sunday."""
    return remainder(days + 3, 7)


def weekend_days(settings: Settings) -> list[int]:
    return sorted({_weekday_named(name) for name in listed(settings.weekend)})


def working_week(settings: Settings) -> int:
    """Return the number of working days in a week without holidays."""
    return 7 - len(weekend_days(settings))


def iso(day: int) -> str:
    return str(np.datetime64(int(day), "D"))


def some_dates(days: Iterable[int]) -> str:
    dates = [iso(day) for day in days]
    return ", ".join(dates[:8]) + (say(" and {count} more", count=len(dates) - 8) if len(dates) > 8 else "")


def _weekday_named(name: str) -> int:
    matches = [number for number, full in enumerate(WEEKDAYS) if full.lower().startswith(name.lower())]
    if len(matches) != 1:
        raise InputError(f'"{name}" in WEEKEND is no day of the week. Write them as in "Friday, Saturday", or "none".')
    return matches[0]
