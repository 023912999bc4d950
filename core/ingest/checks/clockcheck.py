"""Check the records' times against how people live: cities sleep at night, and rides take minutes."""

import datetime
import zoneinfo

import numpy as np
import pandas as pd

from ...base.arrays import NO_TIME, Array
from ...base.errors import InputError
from ...model.calendar import iso, service_day, weekday
from ...model.legs import DAY, HOUR, Legs
from ...model.settings import DEFAULTS, Settings
from ...model.stops import Stops

ENOUGH_TO_JUDGE = 1000
QUARTER_HOUR = 900
# A rounded clock shows many of the day's quarter hours, while a few fixed departures do not.
ROUNDED_CLOCK_VALUES, ROUNDED_CLOCK_RIDES = 12, 100
NIGHT_SERVICE_SHARE = 0.9
OR_LOCAL = "If they are local, switch off CHECK_RECORDS."


def refuse_odd_clock(legs: Legs, modes: list[str], settings: Settings) -> None:
    """Raise an error if the times look like UTC, a 12-hour clock or bare dates, which would garble each day.

    An export may join systems with different clocks, so each mode and each week is also looked at alone.
    """
    time = legs.board_time
    if len(time) < ENOUGH_TO_JUDGE or settings.day_start_hour != DEFAULTS.day_start_hour or not settings.check_records:
        return
    if not np.any(time % DAY // HOUR):
        raise InputError(
            "Every time is midnight, so the column holds only dates. Give the column with the time of day too."
        )
    shares = _hour_shares(time)
    if shares[13:].sum() < 0.005 and shares[1:5].sum() > 0.04:
        raise InputError(
            "Nobody boards after 13:00 and many do before 05:00, so the times are on a 12-hour clock without AM and PM. "
            "Export them again on a 24-hour clock, or join the column that holds AM and PM to them in a format file."
        )
    if odd := _odd_parts(time, legs.mode):
        names = [modes[code] for code in odd if code >= 0] or ["the rows without a mode"]
        raise InputError(
            f"On {names[0]}, {next(iter(odd.values()))}, so its times do not look local, though the others do. If they "
            f"are in UTC, give TIME_ZONE, and {', '.join(names)} as UTC_MODES. {OR_LOCAL}"
        )
    day = service_day(time, settings)
    for monday, oddity in _odd_parts(time, day - weekday(day)).items():
        raise InputError(
            f"In the week of {iso(monday)}, {oddity}, so its times do not look local, though other weeks' do. If its "
            f'files are in UTC, give TIME_ZONE, and give them a layout with "utc": true in a format file. {OR_LOCAL}'
        )
    if oddity := _oddity(time):
        if not settings.time_zone:
            raise InputError(
                f"{oddity[0].upper()}{oddity[1:]}, so the times do not look local. If they are in UTC, give TIME_ZONE and "
                "switch on TIMES_IN_UTC. If they are local, give TIME_ZONE alone."
            )
        middle = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=int(np.median(time)))
        offset = zoneinfo.ZoneInfo(settings.time_zone).utcoffset(middle) or datetime.timedelta()
        if not settings.times_in_utc and not _oddity(time + int(offset.total_seconds())):
            raise InputError(
                f"{oddity[0].upper()}{oddity[1:]}, so the times do not look local. Read as UTC they fit "
                f"{settings.time_zone}: if that is what they are, switch on TIMES_IN_UTC. {OR_LOCAL}"
            )


def hides_ride_times(legs: Legs) -> bool:
    """True if a tenth of the timed rides are of a mode whose clock cannot show how long a ride takes."""
    timed = legs.take(legs.alight_time != NO_TIME)
    rides = pd.DataFrame({"board": timed.board_time % DAY, "alight": timed.alight_time % DAY})

    def is_rounded(clock: pd.Series) -> bool:
        is_varied = len(clock) >= ROUNDED_CLOCK_RIDES and clock.nunique() >= ROUNDED_CLOCK_VALUES
        return is_varied and (clock % QUARTER_HOUR == 0).mean() > 0.95

    def hides(own: pd.DataFrame) -> bool:
        is_copied = (own["board"] == own["alight"]).mean() > 0.5
        return is_copied or not (own % HOUR).to_numpy().any() or is_rounded(own["board"]) or is_rounded(own["alight"])

    return sum(len(own) for _, own in rides.groupby(timed.mode) if hides(own)) > 0.1 * len(rides)


def modes_with_false_exit_times(legs: Legs, stops: Stops) -> list[int]:
    """Return the modes whose exit times cannot be real, since even their shortest rides take an hour at a crawl.

    Such an exit is on another clock, or is the time at which the ticket expires.
    """
    timed = legs.take(legs.alight_time != NO_TIME)
    hours = (timed.alight_time - timed.board_time) / HOUR
    kmh = stops.metres(timed.board_stop, timed.alight_stop) / 1000 / hours.clip(0.01)
    rides = pd.DataFrame({"hours": hours, "kmh": kmh})
    modes = rides.groupby(timed.mode)
    is_slow = modes["kmh"].median() < 8
    is_false = (modes.size() >= ROUNDED_CLOCK_RIDES) & (modes["hours"].quantile(0.05) > 0.95) & is_slow
    return list(is_false.index[is_false])


def _odd_parts(time: Array, part: Array) -> dict[int, str]:
    """Return the modes or weeks in `part` whose times do not look local, each with the reason.

    None is returned unless the other parts look local and peak at other hours.
    """
    sizes = pd.Series(part).value_counts().sort_index()
    found = {code: _oddity(time[part == code]) for code in sizes.index[sizes >= ENOUGH_TO_JUDGE]}
    odd = {code: oddity for code, oddity in found.items() if oddity and not _is_night_service(time[part == code])}
    is_odd = np.isin(part, list(odd))
    if not odd or np.count_nonzero(~is_odd) < ENOUGH_TO_JUDGE or _oddity(time[~is_odd]):
        return {}
    own, rest = _hour_shares(time[is_odd]), _hour_shares(time[~is_odd])
    return odd if np.argmax([np.roll(own, shift) @ rest for shift in range(24)]) else {}


def _oddity(time: Array) -> str:
    """Return a phrase that says why these times do not look local, or "" if they do."""
    shares = _hour_shares(time)
    four_hours = np.sum([np.roll(shares, -step) for step in range(4)], axis=0)
    quietest = int(four_hours.argmin())
    fewest = f"the fewest between {quietest:02}:00 and {(quietest + 4) % 24:02}:00"
    if four_hours[1] > max(0.04, 4 * four_hours.min()):
        return f"{four_hours[1]:.0%} of boardings are between 01:00 and 05:00, and {fewest}"
    # From Tuesday to Thursday, nearly everywhere, the early morning is far busier than the hours after midnight.
    midweek = time[np.isin(weekday(time // DAY), (1, 2, 3))]
    shares = _hour_shares(midweek)
    wakes_late = shares[5:9].sum() < 0.08 < shares[9:13].sum()
    if wakes_late and shares[:3].sum() > max(shares[5:8].sum(), 10 / len(midweek)):
        return f"more riders board in the three hours after midnight than between 05:00 and 08:00, and {fewest}"
    return ""


def _is_night_service(time: Array) -> bool:
    return bool(np.roll(_hour_shares(time), 2)[:9].sum() >= NIGHT_SERVICE_SHARE)


def _hour_shares(time: Array) -> Array:
    return np.bincount(time // HOUR % 24, minlength=24) / max(len(time), 1)
