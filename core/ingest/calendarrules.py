"""Choose the working days to analyse, from the user's calendar settings and the days that the records hold."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.job import Job
from ..base.messages import fixed, say
from ..model.calendar import (
    ALWAYS,
    HOLIDAY,
    WEEKEND,
    WORKING,
    Calendar,
    iso,
    service_day,
    some_dates,
    weekday,
    weekend_days,
)
from ..model.facts import Day
from ..model.legs import HOUR
from ..model.settings import WEEKDAYS, Settings, listed
from .publicholidays import CountryDays, country_days, day_number

# In a short period, a day is whole if each of these spans of hours has this share of its boardings. That cannot be told
# from a few boardings.
PEAKS, PEAK_SHARE, MANY_BOARDINGS = ((5, 11), (15, 21)), 0.08, 200
# A part of a day is named by its hours that have this share of the busiest one's boardings.
BUSY_HOUR_SHARE = 0.01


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
        country_days(settings.country, [])
        weekend = weekend_days(settings)
        holidays, makeup = _days(settings.holidays, "HOLIDAYS"), _days(settings.makeup_days, "MAKEUP_DAYS")
        return cls(settings, weekend, holidays, makeup, first[0], last[0])

    def choose(self, boardings: pd.Series, job: Job) -> tuple[Calendar, pd.DataFrame, list[str]]:
        """Choose the working days, given the boardings in each hour since 1970.

        Returns the calendar, and a table of each day's boardings and status. Records without a whole working day are
        analysed on the days that they have, and the last value then names those with their hours.
        """
        settings = self.settings
        hours = boardings.index.to_numpy()
        day_of_hour = service_day(hours * HOUR, settings)
        per_day = boardings.groupby(day_of_hour).sum()
        days = per_day.index.to_numpy()
        _refuse_swapped_dates(days[per_day >= 0.2 * per_day.max()])
        status = self._status(days)
        asked = (days >= self.first_day) & (days <= self.last_day)
        if not asked.any():
            raise InputError(
                f"The records run from {iso(days[0])} to {iso(days[-1])}, outside the dates asked for. "
                "Change FIRST_DATE and LAST_DATE."
            )
        status[~asked] = say("outside the dates")
        busiest = per_day[status == WORKING].to_numpy().max(initial=0)
        quiet = (status == WORKING) & (per_day.to_numpy() * 100 < busiest * settings.quiet_day_percent)
        status[quiet] = say("too few boardings")
        if quiet.any():
            job.note(
                "Left out for having under {quiet_day_percent:g}% of the busiest working day's boardings: {dates}. That "
                "is usual at the edge of an export.",
                quiet_day_percent=settings.quiet_day_percent,
                dates=some_dates(days[quiet]),
            )
        is_short = np.sum(status == WORKING) < settings.min_working_days
        present = self._of_short_period(boardings, days, status, asked, job) if is_short else []
        working, first_day = days[status == WORKING], self.first_day
        if len(working) > settings.max_working_days and not (settings.first_date or settings.last_date):
            latest = working[-settings.latest_working_days :]
            job.note(
                "The records hold {count} working days. People move and change jobs, so only the latest {analysed} were "
                "analysed, from {first}. Give FIRST_DATE and LAST_DATE for another period.",
                count=len(working),
                analysed=len(latest),
                first=iso(latest[0]),
            )
            working, first_day = latest, int(latest[0])
            status[days < first_day] = say("outside the dates")
        table = pd.DataFrame({"boardings": per_day.to_numpy(), "status": status}, days)
        return Calendar(working.tolist(), first_day, self.last_day), table, present

    def _of_short_period(self, boardings: pd.Series, days: Array, status: Array, asked: Array, job: Job) -> list[str]:
        """Leave out the working days that lack a peak, or use all days if none has both. `status` is changed in place."""
        start = self.settings.day_start_hour
        day, hour = np.divmod(boardings.index.to_numpy() - start, 24)
        by_hour = np.zeros((len(days), 24))
        by_hour[np.searchsorted(days, day), hour] = boardings
        totals, clock = by_hour.sum(axis=1), (np.arange(24) + start) % 24
        peaks = [by_hour[:, (clock >= first) & (clock < last)].sum(axis=1) for first, last in PEAKS]
        is_whole = (status == WORKING) & (np.min(peaks, axis=0) >= PEAK_SHARE * totals)
        if is_whole.any():
            if (partial := (status == WORKING) & ~is_whole).any() and totals.sum() >= MANY_BOARDINGS:
                status[partial] = say("part of a day")
                job.note("Left out for lacking a morning or an evening peak: {dates}.", dates=some_dates(days[partial]))
            return []
        if (status == WORKING).any() and totals.sum() < MANY_BOARDINGS:
            return []
        used = asked & (totals * 100 >= self.settings.quiet_day_percent * totals[asked].max())
        status[asked], status[used] = say("too few boardings"), WORKING
        if (asked & ~used).any():
            job.note("Left out for having only a few of the boardings: {dates}.", dates=some_dates(days[asked & ~used]))
        hours = [
            np.flatnonzero(own >= BUSY_HOUR_SHARE * own.max())[[0, -1]] + [start, start + 1] for own in by_hour[used]
        ]
        present: list[str] = [
            say(
                "{weekday} {day:date}, {first:02}:00 to {last:02}:00",
                weekday=fixed(WEEKDAYS[weekday(own)]),
                day=iso(own),
                first=first % 24,
                last=last % 24,
            )
            for own, (first, last) in zip(days[used], hours, strict=True)
        ]
        job.note(
            "The records hold no whole working day, so every figure for a day is the average of these: {days}.",
            days=present,
        )
        return present

    def country_days(self, days: Array) -> CountryDays:
        years = np.unique(days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970)
        return country_days(self.settings.country, years.tolist())

    def _status(self, days: Array) -> Array:
        country = self.country_days(days)
        status = np.full(len(days), WORKING, object)
        status[np.isin(weekday(days), self.weekend)] = WEEKEND
        # The user's own lists come last, so that they overrule the country's.
        for source in (country, self):
            status[np.isin(days, source.holidays)] = HOLIDAY
            status[np.isin(days, source.makeup_days)] = WORKING
        return status


def day_table(days: pd.DataFrame) -> list[Day]:
    """The days of `CalendarRules.choose`, as summary.json lists them."""
    numbers = days.index.to_numpy()
    named = {"date": [iso(day) for day in numbers], "weekday": np.array(WEEKDAYS)[weekday(numbers)]}
    return cast(list[Day], pd.DataFrame(named | {name: days[name].to_numpy() for name in days}).to_dict("records"))


def _refuse_swapped_dates(busy_days: Array) -> None:
    """Raise an error if busy days stand alone a month apart, which shows that some dates have day and month swapped."""
    gaps = np.diff(busy_days, prepend=-ALWAYS, append=ALWAYS)
    is_alone = np.minimum(gaps[:-1], gaps[1:]) > 5
    lone = pd.DatetimeIndex(busy_days[is_alone].astype("datetime64[D]"))
    if not is_alone.all() and len(lone) >= 3 and lone.day.max() <= 12 and pd.Series(lone.day).value_counts().max() >= 3:
        raise InputError(
            f"The records have lone days a month apart, such as {some_dates(busy_days[is_alone][:3])}, so some of their "
            "dates seem to have day and month the other way round. Export them again with one order, or put each order "
            "into files of its own."
        )


def _days(text: str, setting: str) -> list[int]:
    days = []
    for item in listed(text.replace(" ", ",")):
        try:
            days.append(day_number(datetime.datetime.strptime(item, "%Y-%m-%d").date()))
        except ValueError:
            raise InputError(f'"{item}" in {setting} is no date. Write year-month-day, such as 2025-05-01.') from None
    return days
