"""Which of a feed's services run on each day of the records."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...base.arrays import Array
from ...model.calendar import weekday
from ...model.settings import WEEKDAYS
from .files import FeedFiles, codes_of

# A feed covers a day if it has at least this share of the trips that it has on a like day.
COVERED_SHARE = 0.5
# Like days are sought within so many days of the records, or of the feed's nearest date.
SEARCHED_DAYS = 366
_DAY_NAMES = [name.lower() for name in WEEKDAYS]


@dataclass(frozen=True)
class ServiceCalendar:
    """Each service's weekdays between its `first` and `last` day, and the `exceptions` by service, day and whether it runs."""

    weekdays: Array
    first: Array
    last: Array
    exceptions: pd.DataFrame

    def running(self, days: Array) -> Array:
        """Return whether each service runs on each of some distinct days."""
        runs = self.weekdays[:, weekday(days)] & (self.first[:, None] <= days) & (days <= self.last[:, None])
        column = pd.Index(days).get_indexer(self.exceptions["day"])
        listed = self.exceptions[column >= 0]
        runs[listed["service"], column[column >= 0]] = listed["runs"]
        return runs

    def span(self) -> tuple[int, int]:
        regular, added = self.weekdays.any(axis=1), self.exceptions["day"][self.exceptions["runs"]]
        days = np.concatenate([self.first[regular], self.last[regular], added])
        return int(days.min()), int(days.max())


def read_calendar(feed: FeedFiles, services: Array) -> ServiceCalendar:
    weeks = feed.table("calendar.txt", ("service_id", *_DAY_NAMES, "start_date", "end_date"))
    dates = feed.table("calendar_dates.txt", ("service_id", "date", "exception_type"))
    weeks, dates = (rows[rows["service_id"].isin(services)].drop_duplicates() for rows in (weeks, dates))
    # Otherwise the order of the rows would decide.
    for name, keys in (("calendar.txt", weeks[["service_id"]]), ("calendar_dates.txt", dates[["service_id", "date"]])):
        if len(twice := keys[keys.duplicated()]):
            raise feed.damaged(name, f"has rows that disagree about the service {' on '.join(twice.iloc[0])[:60]}")
    flags = pd.Series(weeks[_DAY_NAMES].to_numpy().ravel(), dtype=object)
    feed.require_form("calendar.txt", flags, "[01]", "a weekday that is not 0 or 1")
    feed.require_form("calendar_dates.txt", dates["exception_type"], "[12]", "an exception_type that is not 1 or 2")
    calendar = ServiceCalendar(
        np.zeros((len(services), 7), bool),
        np.zeros(len(services), np.int64),
        np.zeros(len(services), np.int64),
        pd.DataFrame(
            {
                "service": codes_of(dates["service_id"], services),
                "day": _days(dates["date"], feed, "calendar_dates.txt"),
                "runs": (dates["exception_type"] == "1").to_numpy(bool),
            }
        ),
    )
    service = codes_of(weeks["service_id"], services)
    calendar.weekdays[service] = weeks[_DAY_NAMES] == "1"
    calendar.first[service] = _days(weeks["start_date"], feed, "calendar.txt")
    calendar.last[service] = _days(weeks["end_date"], feed, "calendar.txt")
    # A service may end before one of its weekdays comes round.
    calendar.weekdays[
        (np.arange(7) - weekday(calendar.first)[:, None]) % 7 > (calendar.last - calendar.first)[:, None]
    ] = 0
    if not (calendar.weekdays.any() or calendar.exceptions["runs"].any()):
        raise feed.damaged(
            "calendar.txt", "is missing or gives no trip a day on which it runs, as does calendar_dates.txt"
        )
    return calendar


def choose_days(calendar: ServiceCalendar, trips_of_service: Array, days: Array, like_weekday: Array) -> Array:
    """Return the date whose timetable serves for each day: its own if the feed covers it, or else a typical one's.

    `like_weekday` says which weekday each day resembles: a holiday is like a Sunday. A typical date is the nearest
    that has the median number of trips for its weekday.
    """
    first, last = calendar.span()
    nearest = int(np.clip(np.median(days), first, last))
    dates = np.arange(max(first, nearest - SEARCHED_DAYS), min(last, nearest + SEARCHED_DAYS) + 1)
    trips = trips_of_service @ calendar.running(dates)
    chosen = days.copy()
    if not trips.any():
        return chosen
    own_trips = trips_of_service @ calendar.running(days)
    for like in np.unique(like_weekday):
        same_kind = (weekday(dates) < 5) == (like < 5)
        options = next(own for kind in (weekday(dates) == like, same_kind, True) if (own := kind & (trips > 0)).any())
        # A feed often has a long tail of dates on which only a few of its services still run.
        options &= trips >= COVERED_SHARE * trips[options].max()
        usual = np.sort(trips[options])[options.sum() // 2]
        typical = dates[options & (trips == usual)]
        # A day off with only a few trips is covered all the same, if it is within the feed's dates.
        is_day_off = (like >= 5) & (days >= first) & (days <= last)
        uncovered = (like_weekday == like) & (own_trips < COVERED_SHARE * usual) & ~(is_day_off & (own_trips > 0))
        chosen[uncovered] = typical[np.abs(typical - nearest).argmin()]
    return chosen


def _days(texts: pd.Series, feed: FeedFiles, name: str) -> Array:
    # Feeds without an end or a start write a year such as 9999 or 0001, which older pandas cannot hold.
    digits = texts.astype(str).str.replace("-", "").str.replace(r"^(2[2-9]|[3-9]\d)\d\d", "2200", regex=True)
    digits = digits.str.replace(r"^000\d", "1900", regex=True)
    # With a digit missing, pandas would guess between 1 November and 11 January.
    dates = pd.to_datetime(digits.where(digits.str.len() == 8), format="%Y%m%d", errors="coerce")
    if dates.isna().any():
        raise feed.damaged(name, f"has a date that is not written like 20250131: {texts[dates.isna()].iloc[0][:20]}")
    return dates.to_numpy("datetime64[D]").astype(np.int64)
