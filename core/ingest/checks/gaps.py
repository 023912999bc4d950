"""Find what an export lacks, so that a gap in the data is not read as riders who stayed at home.

A day that lacks much is left out for everyone. A smaller gap is kept as a `Gap`, and the cards that it touches are
judged on their other days.
"""

from collections import defaultdict

import numpy as np

from ...base.arrays import Array, begins_run
from ...base.messages import say
from ...model.calendar import service_day, weekday
from ...model.dataset import Gap
from ...model.legs import Legs
from ...model.settings import Settings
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

EVENLY_THIN_DAY = 0.82
DAY_PARTS = [0, 9, 15, 17, 20]

INCOMPLETE, LIKE_HOLIDAY, FEW_BOARDINGS = (
    say("part of the records missing"),
    say("like a holiday"),
    say("too few boardings"),
)


def odd_days(activity: Activity, days: Array, possible_holidays: Array, min_days: int) -> dict[str, Array]:
    """Return the working days to leave out, by reason. At least a third of the days, and `min_days`, always stay."""
    rank = max(min_days, -(-len(days) // 3))
    total = activity.totals(days)
    if len(days) <= rank or np.sort(total)[-rank] < MIN_DAILY_BOARDINGS:
        return {}
    volume = _against_usual(total, days, rank)
    peak = _against_usual(activity.by("hour", days)[MORNING_PEAK].sum(axis=0), days, len(days) // 2 + 1)

    lacking = {kind: _missed(activity.by(kind, days), days, kind) for kind in MIN_USUAL}
    # An hour or two can be a school's, while a file that was cut off lacks more.
    lacking["hour"] *= np.count_nonzero(lacking["hour"], axis=0) >= 3
    missed = np.max([own.sum(axis=0) for own in lacking.values()], axis=0)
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
    is_thin = (volume < THIN_DAY) | _thinned_evenly(activity.by("hour", days), volume)
    odd[FEW_BOARDINGS] = is_thin & ~incomplete & ~like_holiday
    for _ in range(len(odd)):
        if np.count_nonzero(~np.any(list(odd.values()), axis=0)) < rank:
            del odd[max(odd, key=lambda name: odd[name].sum())]
    return {status: days[chosen] for status, chosen in odd.items() if chosen.any()}


def quiet_mornings(activity: Activity, days: Array) -> Array:
    """Return the days whose morning peak and total are far under the median day's, even if that happens every week."""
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


def find_gaps(activity: Activity, days: Array, sample: Legs, settings: Settings) -> list[Gap]:
    """The lines and stops that are missing on some of the days, the largest loss first."""
    day, gaps = service_day(sample.board_time, settings), []
    for kind in ("route", "stop"):
        missed = _missed(activity.by(kind, days), days, kind)
        codes_by_days = defaultdict(list)
        for code in np.flatnonzero(missed.any(axis=1)).tolist():
            codes_by_days[tuple(days[missed[code] > 0].tolist())].append(code)
        for missing, codes in codes_by_days.items():
            present = np.setdiff1d(days, missing)
            is_replaced = kind == "route" and _riders_carry_on(sample, day, codes, present, np.array(missing))
            gaps += [Gap(kind, code, list(missing), round(missed[code].sum()), is_replaced) for code in codes]
    return sorted(gaps, key=lambda gap: (-gap.boardings, gap.kind, gap.code))


def _riders_carry_on(sample: Legs, day: Array, routes: list[int], present: Array, missing: Array) -> bool:
    """Return whether the regular riders of some lines make up most of those rides on the days the lines are missing."""
    on_routes = np.bincount(sample.card, np.isin(sample.route, routes) & np.isin(day, present)) / len(present)
    regular = on_routes >= 0.8
    with_them, without = (np.sum(regular[sample.card] & np.isin(day, own)) / len(own) for own in (present, missing))
    return bool(regular.sum() >= 3 and with_them - without < on_routes[regular].sum() / 2)


def _thinned_evenly(by_hour: Array, volume: Array) -> Array:
    """Days with a fifth fewer boardings in every hour alike, as when some cards are lost. Holidays thin the peaks most."""
    thin = volume < EVENLY_THIN_DAY
    if thin.sum() < 3 or thin.all():
        return thin & False
    one, other = (by_hour[:, own].sum(axis=1) / max(by_hour[:, own].sum(), 1) for own in (thin, ~thin))
    shifted = np.abs(np.add.reduceat(one - other, DAY_PARTS)).sum() / 2
    return thin & (shifted < 0.1 * (1 - volume[thin].mean()))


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
    """Return each day's count over a usual day's, which is the `rank`th busiest.

    A weekday that is always quieter is compared with the busiest day of that weekday instead.
    """
    alike = weekday(days)[:, None] == weekday(days)
    of_weekday = np.where(alike.sum(axis=1) > 1, (alike * counts).max(axis=1), np.inf)
    usual = np.minimum(np.sort(counts)[-rank], of_weekday)
    return np.where(usual > 0, counts / usual.clip(1), 1)
