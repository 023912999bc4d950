"""Service days, and which of them are working days. A day is its number since 1970."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..engine.job import Job
from ..engine.runs import Array
from ..errors import InputError
from ..settings import DEFAULTS, WEEKDAYS, Settings, listed
from .legs import DAY, HOUR

ALWAYS = 10**6
ENOUGH_TO_JUDGE = 1000
MORNING_PEAK = (6, 7, 8, 9)


@dataclass(frozen=True)
class Calendar:
    """The working days that are analysed, and the first and last day whose rows are kept."""

    working_days: list[int]
    first_day: int = -ALWAYS
    last_day: int = ALWAYS

    def index(self, days: Array) -> Array:
        """Each day's position among the working days, or -1."""
        before = min(self.working_days, default=0) - 1
        table = np.full(max(self.working_days, default=0) - before + 2, -1, np.int16)
        table[np.array(self.working_days, int) - before] = np.arange(len(self.working_days))
        return table.take(days - before, mode="clip")


def service_day(times: Array, settings: Settings) -> Array:
    return ((times - settings.day_start_hour * HOUR) // DAY).astype(np.int32)


def weekday(days: Array) -> Array:
    """Monday is 0."""
    return (days + 3) % 7


def working_week(settings: Settings) -> int:
    """How many days a usual week has."""
    return 7 - len(set(CalendarRules.of(settings).weekend))


def iso(day: int) -> str:
    return str(np.datetime64(int(day), "D"))


def day_number(date: datetime.date) -> int:
    return (date - datetime.date(1970, 1, 1)).days


@dataclass(frozen=True)
class CalendarRules:
    """The user's calendar settings, checked before any record is read."""

    settings: Settings
    weekend: list[int]
    holidays: list[int]
    makeup_days: list[int]
    first_day: int
    last_day: int

    @classmethod
    def of(cls, settings: Settings) -> CalendarRules:
        first = _days(settings.first_date, "FIRST_DATE") or [-ALWAYS]
        last = _days(settings.last_date, "LAST_DATE") or [ALWAYS]
        if first[0] > last[0]:
            raise InputError("FIRST_DATE is after LAST_DATE. Swap them.")
        _country_days(settings.country, [])
        weekend = [_weekday_named(name) for name in listed(settings.weekend)]
        holidays, makeup = _days(settings.holidays, "HOLIDAYS"), _days(settings.makeup_days, "MAKEUP_DAYS")
        return cls(settings, weekend, holidays, makeup, first[0], last[0])

    def choose(self, boardings: pd.Series, job: Job) -> tuple[Calendar, pd.DataFrame]:
        """The calendar for records with these boardings in each hour since 1970, and a table of their days."""
        settings = self.settings
        _refuse_odd_clock(boardings, settings)
        hours = boardings.index.to_numpy()
        day_of_hour = service_day(hours * HOUR, settings)
        per_day = boardings.groupby(day_of_hour).sum()
        days = per_day.index.to_numpy()
        status = self._status(days)
        asked = (days >= self.first_day) & (days <= self.last_day)
        if not asked.any():
            raise InputError(
                f"The records run from {iso(days[0])} to {iso(days[-1])}, outside the dates asked for. "
                "Change FIRST_DATE and LAST_DATE."
            )
        status[~asked] = "outside the dates"
        busiest = per_day[status == "working"].to_numpy().max(initial=0)
        quiet = (status == "working") & (per_day.to_numpy() * 100 < busiest * settings.quiet_day_percent)
        status[quiet] = "too few boardings"
        if quiet.any():
            job.note(
                f"Left out for having under {settings.quiet_day_percent:g}% of the busiest working day's boardings: "
                f"{_some(days[quiet])}. That is usual at the edge of an export."
            )
        working, first_day = days[status == "working"], self.first_day
        if len(working) > settings.max_working_days and not (settings.first_date or settings.last_date):
            latest = working[-settings.latest_working_days :]
            job.note(
                f"The records hold {len(working)} working days. People move and change jobs, so only the latest "
                f"{len(latest)} were analysed, from {iso(latest[0])}. Give FIRST_DATE and LAST_DATE for another period."
            )
            working, first_day = latest, int(latest[0])
            status[days < first_day] = "outside the dates"
        peak = boardings.where(np.isin(hours % 24, MORNING_PEAK), 0).groupby(day_of_hour).sum()
        _point_out_odd_days(per_day[working], peak[working], job)
        table = pd.DataFrame(
            {
                "date": [iso(day) for day in days],
                "weekday": np.array(WEEKDAYS)[weekday(days)],
                "boardings": per_day.to_numpy(),
                "status": status,
            }
        )
        return Calendar(working.tolist(), first_day, self.last_day), table

    def _status(self, days: Array) -> Array:
        years = np.unique(days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970)
        public, made_up = _country_days(self.settings.country, years.tolist())
        status = np.full(len(days), "working", object)
        status[np.isin(weekday(days), self.weekend)] = "weekend"
        # The user's own lists come last, so that they overrule the country's.
        for chosen, name in (
            (public, "holiday"),
            (made_up, "working"),
            (self.holidays, "holiday"),
            (self.makeup_days, "working"),
        ):
            status[np.isin(days, chosen)] = name
        return status


def _refuse_odd_clock(boardings: pd.Series, settings: Settings) -> None:
    """Times in UTC, or on a 12-hour clock, would cut each day in its middle and swap homes with workplaces."""
    by_hour = np.bincount(boardings.index.to_numpy() % 24, boardings, 24)
    if by_hour.sum() < ENOUGH_TO_JUDGE or settings.time_zone or settings.day_start_hour != DEFAULTS.day_start_hour:
        return
    if by_hour[0] == by_hour.sum():
        raise InputError(
            "Every time is midnight, so the column holds only dates. Give the column with the time of day too."
        )
    four_hours = np.sum([np.roll(by_hour, -step) for step in range(4)], axis=0) / by_hour.sum()
    if four_hours[1] > max(0.04, 4 * four_hours.min()):
        quietest = int(four_hours.argmin())
        raise InputError(
            f"{four_hours[1]:.0%} of boardings are between 01:00 and 05:00, and the fewest between {quietest:02}:00 and "
            f"{(quietest + 4) % 24:02}:00, so the times do not look local. If they are in UTC, give TIME_ZONE and switch on "
            "TIMES_IN_UTC. If they are local, give TIME_ZONE alone."
        )


def _point_out_odd_days(boardings: pd.Series, morning_peak: pd.Series, job: Job) -> None:
    if len(boardings) < 5:
        return
    odd = boardings.index[(morning_peak < 0.55 * morning_peak.median()) & (boardings < 0.8 * boardings.median())]
    if len(odd):
        job.note(
            f"Riding looks like a holiday's on these working days: {_some(odd)}. "
            "If they were holidays, add them to HOLIDAYS, with the right year. If they come every week, check WEEKEND."
        )


def _some(days: Iterable[int]) -> str:
    dates = [iso(day) for day in days]
    return ", ".join(dates[:8]) + (f" and {len(dates) - 8} more" if len(dates) > 8 else "")


def _days(text: str, setting: str) -> list[int]:
    days = []
    for item in listed(text.replace(" ", ",")):
        try:
            days.append(day_number(datetime.datetime.strptime(item, "%Y-%m-%d").date()))
        except ValueError:
            raise InputError(f'"{item}" in {setting} is no date. Write year-month-day, such as 2025-05-01.') from None
    return days


def _weekday_named(name: str) -> int:
    matches = [number for number, full in enumerate(WEEKDAYS) if full.lower().startswith(name.lower())]
    if len(matches) != 1:
        raise InputError(f'"{name}" in WEEKEND is no day of the week. Write them as in "Friday, Saturday", or "none".')
    return matches[0]


def _country_days(country: str, years: list[int]) -> tuple[list[int], list[int]]:
    """A country's public holidays and make-up working days."""
    if not country.strip():
        return [], []
    import holidays

    code, _, part = country.strip().upper().partition("-")
    try:
        calendar = holidays.country_holidays(code, subdiv=part or None, years=years)
    except NotImplementedError:
        raise InputError(f'COUNTRY "{country}" is unknown. Give an ISO code such as CN, MX or AU-VIC.') from None
    return [day_number(date) for date in calendar], [day_number(date) for date in calendar.weekend_workdays]
