"""A segment's name, from when its commuters travel."""

import numpy as np

from ...base.arrays import Array
from ...base.messages import Message, say

# Shares of a segment's departures within its busiest two hours, and within its next busiest two.
PEAK, FAINT = 0.3, 0.1
FLEXIBLE = "Flexible hours, most at {hour}"


def name_segment(departures: Array, night_share: float, day_start_hour: int) -> Message:
    """Return a segment's name, such as "Morning peak, 08:00", from its number of departures in each clock hour."""
    shares = np.roll(departures, -day_start_hour) / departures.sum()
    windows = shares[:-1] + shares[1:]

    def peak(hours: Array) -> tuple[int, int]:
        """Return the busiest clock hour within a mask of hours, and the busier two-hour window that holds it."""
        top = int(np.where(hours, shares, -1).argmax())
        return day_start_hour + top, max(range(max(top - 1, 0), min(top + 1, 23)), key=windows.__getitem__)

    main_hour, main = peak(np.full(24, True))
    second_hour, second = peak(np.abs(np.arange(24) - main - 0.5) > 3)
    early, late = (f"{hour % 24:02}:00" for hour in sorted((main_hour, second_hour)))
    part_of_day = say("Morning") if main_hour < 12 else say("Afternoon") if main_hour < 18 else say("Evening")
    hour = f"{main_hour % 24:02}:00"
    if night_share > 0.5:
        return say("Night shift, {late} and {early}", early=early, late=late)
    if windows[main] < PEAK:
        return say(FLEXIBLE, hour=hour)
    if windows[second] < FAINT and shares[np.abs(np.arange(24) - main) > 3].sum() < 2 * FAINT:
        return say("{part_of_day} only, {hour}", part_of_day=part_of_day, hour=hour)
    if windows[second] < windows[main] / 2:
        return say("{part_of_day} peak, {hour}", part_of_day=part_of_day, hour=hour)
    if min(main_hour, second_hour) >= 12:
        return say("Late shift, {early} and {late}", early=early, late=late)
    return say("Two peaks, {early} and {late}", early=early, late=late)


def distinct(names: list[str]) -> list[str]:
    return [
        name + f" ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]
