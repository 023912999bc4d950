"""Find what an export lacks, so that a gap in the data is not read as riders who stayed at home.

A day that lacks much is left out for everyone. A smaller gap is kept as a `Gap`, and the cards that it touches are
judged on their other days.
"""

from __future__ import annotations

import numpy as np

from ...base.arrays import Array, begins_run
from ...model.calendar import weekday
from ...model.dataset import Gap
from .activity import Activity

MORNING_PEAK = slice(6, 10)
# Under this many boardings, a day's ups and downs are chance.
MIN_DAILY_BOARDINGS = 50
# A line, stop, mode or hour is missing on a day when it has under this share of its usual boardings.
MISSING_UNDER = 0.1
# A gap needs so many usual boardings a day, and so many in all, or a few riders' leave would pass for one.
MIN_USUAL, MIN_MISSED = {"route": 6, "stop": 12, "mode": 6, "hour": 6}, 30
# A day is left out if this share of its boardings is on missing lines, stops, modes or hours.
LARGE_GAP = 0.1
# Shares of a usual day's boardings, and of its morning peak.
THIN_DAY, HOLIDAY_TOTAL, HOLIDAY_PEAK, LOCAL_HOLIDAY_PEAK, WORKED_PEAK = 0.6, 0.8, 0.55, 0.8, 0.75

INCOMPLETE, LIKE_HOLIDAY, FEW_BOARDINGS = "part of the records missing", "like a holiday", "too few boardings"


def odd_days(activity: Activity, days: Array, possible_holidays: Array, min_days: int) -> dict[str, Array]:
    """The working days to leave out, under their status. A third of the days, and `min_days`, always stay."""
    rank = max(min_days, -(-len(days) // 3))
    total = activity.totals(days)
    if len(days) <= rank or np.sort(total)[-rank] < MIN_DAILY_BOARDINGS:
        return {}
    volume = _against_usual(total, days, rank)
    peak = _against_usual(activity.by("hour", days)[MORNING_PEAK].sum(axis=0), days, len(days) // 2 + 1)

    missed = np.max([_missed(activity.by(kind, days), days, kind).sum(axis=0) for kind in MIN_USUAL], axis=0)
    # When a line really opens or closes, its riders are on other lines before or after, and the total holds.
    missed_share = (missed - np.sort(missed)[rank - 1]) / (total + missed).clip(1)
    incomplete = missed_share >= LARGE_GAP
    if incomplete.any():
        incomplete &= np.maximum(volume, np.median(volume[incomplete])) <= 1 - missed_share / 2
    placed = activity.by("stop", days).sum(axis=0) / total.clip(1)
    incomplete |= placed <= np.sort(placed)[-rank] - LARGE_GAP
    # A holiday flattens the peaks, while lost records thin the whole day alike.
    like_holiday = (peak < HOLIDAY_PEAK) & (volume < HOLIDAY_TOTAL) & (peak < 0.85 * volume)
    like_holiday |= (peak < LOCAL_HOLIDAY_PEAK) & np.isin(days, possible_holidays)
    odd = {LIKE_HOLIDAY: like_holiday, INCOMPLETE: incomplete & ~like_holiday}
    odd[FEW_BOARDINGS] = (volume < THIN_DAY) & ~incomplete & ~like_holiday
    for _ in range(len(odd)):
        if np.count_nonzero(~np.any(list(odd.values()), axis=0)) < rank:
            del odd[max(odd, key=lambda name: odd[name].sum())]
    return {status: days[chosen] for status, chosen in odd.items() if chosen.any()}


def quiet_mornings(activity: Activity, days: Array) -> Array:
    """The days that look like holidays beside the middle one, be it every week."""
    total, peak = activity.totals(days), activity.by("hour", days)[MORNING_PEAK].sum(axis=0)
    if len(days) < 5:
        return days[:0]
    return days[(peak < HOLIDAY_PEAK * np.median(peak)) & (total < HOLIDAY_TOTAL * np.median(total))]


def worked_weekend_days(activity: Activity, working: Array, weekend: Array) -> Array:
    """Weekend days with a working day's morning peak, where the same day of other weeks has none."""
    if len(working) < 5 or not len(weekend):
        return weekend[:0]
    usual, peak = (activity.by("hour", days)[MORNING_PEAK].sum(axis=0) for days in (working, weekend))
    share = peak / max(np.median(usual), MIN_DAILY_BOARDINGS)
    quiet_alike = (weekday(weekend)[:, None] == weekday(weekend)) & (share < HOLIDAY_PEAK)
    is_busy = activity.totals(weekend) >= HOLIDAY_TOTAL * np.median(activity.totals(working))
    return weekend[(share >= WORKED_PEAK) & is_busy & (quiet_alike.sum(axis=1) >= 2)]


def find_gaps(activity: Activity, days: Array) -> list[Gap]:
    """The lines and stops that are missing on some of the days, the largest loss first."""
    gaps = []
    for kind in ("route", "stop"):
        missed = _missed(activity.by(kind, days), days, kind)
        gaps += [
            Gap(kind, int(code), days[missed[code] > 0].tolist(), round(missed[code].sum()))
            for code in np.flatnonzero(missed.any(axis=1))
        ]
    return sorted(gaps, key=lambda gap: -gap.boardings)


def _missed(counts: Array, days: Array, kind: str) -> Array:
    """For each row and day, the boardings that it usually has if it is missing on that day, and otherwise 0."""
    if len(days) < 2 or not len(counts):
        return np.zeros(counts.shape)
    missing = counts < MISSING_UNDER * np.sort(counts)[:, [-2]]
    usual = (counts * ~missing).sum(axis=1, keepdims=True) / (~missing).sum(axis=1, keepdims=True)
    # A line that never runs on some day of the week, and runs in every week, keeps to its timetable.
    week = days - weekday(days)
    weeks_seen = np.sum([(~missing[:, week == monday]).any(axis=1) for monday in np.unique(week)], axis=0)
    for own in (weekday(days) == number for number in range(7)):
        missing[:, own] &= ~(missing[:, own].all(axis=1) & (weeks_seen > 1))[:, None]

    flat = np.pad(missing, ((0, 0), (0, 1))).ravel()
    run = np.cumsum(begins_run(flat))
    run_length = np.bincount(run)[run].reshape(len(counts), -1)[:, :-1]
    return usual * (missing & (usual >= MIN_USUAL[kind]) & (usual * run_length >= MIN_MISSED))


def _against_usual(counts: Array, days: Array, rank: int) -> Array:
    """Over the `rank`th busiest day's count. A weekday that is always quieter is held against its own busiest."""
    alike = weekday(days)[:, None] == weekday(days)
    of_weekday = np.where(alike.sum(axis=1) > 1, (alike * counts).max(axis=1), np.inf)
    usual = np.minimum(np.sort(counts)[-rank], of_weekday)
    return np.where(usual > 0, counts / usual.clip(1), 1)
