"""Some exports date a ride at 00:30 by the evening before. Tell that from the rides around it, and put it right."""

import numpy as np

from ...base.arrays import NO_TIME, Array
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import Message, say
from ...model.legs import DAY, HOUR, Rides
from ...model.settings import Settings

MIN_TELLING_RIDES, MIN_DAYS = 10, 5
# A reading explains a ride if it puts it this near to another ride of the card, and so much nearer than its rival.
NEAR_HOURS, NEARER_HOURS = 12, 3
CLEAR_SHARE = 0.75


def uses_service_dates(sample: Rides, has_date_column: bool, settings: Settings, job: Job) -> bool:
    """Return whether rides after midnight bear the date of the evening before. `sample` is sorted by card and time.

    If that is unclear, the user is asked to settle it, but only where the date has a column of its own.
    """
    if answer := settings.service_dates.strip().lower():
        return answer == "yes"
    if len(np.unique(sample.board_time // DAY)) < MIN_DAYS:
        return False
    key = (sample.card.astype(np.int64) << 36) + sample.board_time
    small_hours = _in_small_hours(sample.board_time, settings)
    others = np.concatenate([[-(2**62)], key[~small_hours], [2**62]])

    def hours_to_nearest(moments: Array) -> Array:
        after = np.searchsorted(others, moments)
        return np.minimum(others[after] - moments, moments - others[after - 1]) / HOUR

    as_dated, day_later = hours_to_nearest(key[small_hours]), hours_to_nearest(key[small_hours] + DAY)
    calendar, service = (
        int(np.sum((one <= NEAR_HOURS) & (other - one > NEARER_HOURS)))
        for one, other in ((as_dated, day_later), (day_later, as_dated))
    )
    telling = calendar + service
    is_service = telling >= MIN_TELLING_RIDES and service >= CLEAR_SHARE * telling
    is_calendar = calendar > 2 * service
    are_many = small_hours.sum() >= max(5 * MIN_TELLING_RIDES, 0.002 * len(key))
    if has_date_column and are_many and not (is_service or is_calendar):
        raise InputError(
            "It is unclear whether a ride after midnight bears the date of the evening before. If the date column is "
            "the service date, set SERVICE_DATES to yes. If it is the calendar date, set it to no."
        )
    if is_service or (has_date_column and small_hours.any()):
        why: Message | str = say("Too few rides after midnight can show otherwise.")
        if telling >= MIN_TELLING_RIDES:
            why = say(
                "That puts {fitting:,} of {telling:,} telling rides beside the card's other rides.",
                fitting=service if is_service else calendar,
                telling=telling,
            )
        taken_as = say("The service date: the evening before") if is_service else say("The calendar date")
        job.guess("The date of a ride after midnight", taken_as, why, "SERVICE_DATES")
    return is_service


def on_calendar_dates(board_time: Array, alight_time: Array, settings: Settings) -> tuple[Array, Array]:
    """Times that bear their service date, with those after midnight moved to the next day."""
    board_time = board_time + DAY * (_in_small_hours(board_time, settings) & (board_time != NO_TIME))
    return board_time, alight_time + DAY * ((alight_time != NO_TIME) & (alight_time < board_time - DAY // 2))


def _in_small_hours(time: Array, settings: Settings) -> Array:
    return time % DAY < settings.day_start_hour * HOUR
