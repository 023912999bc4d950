"""The periods of a day, such as the morning peak."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array, remainder
from ..base.errors import InputError
from ..base.messages import say
from .hours import half_hour_edges
from .legs import HOUR
from .settings import Settings
from .table import half_hour_clock

HALF_HOURS = 48
WHOLE_DAY = "day"
NAMES = ("early", "morning_peak", "midday", "evening_peak", "late")


@dataclass(frozen=True)
class Periods:
    """`of_half_hour` gives the period of each half hour of the service day, which begins `day_start` seconds after midnight."""

    day_start: int
    of_half_hour: Array
    names: tuple[str, ...] = NAMES

    @classmethod
    def of(cls, settings: Settings) -> Periods:
        edges = half_hour_edges(settings.peak_hours) - 2 * settings.day_start_hour
        if len(edges) != 4 or (np.diff(edges) < 0).any() or edges[-1] > HALF_HOURS:
            raise InputError(
                f'PEAK_HOURS is "{settings.peak_hours}". Give the morning and the evening peak on a 24-hour clock, in '
                'whole or half hours, as in "7-9:30, 16-19".'
            )
        return cls(settings.day_start_hour * HOUR, np.searchsorted(edges, np.arange(HALF_HOURS), "right"))

    def half_hour(self, second: Array) -> Array:
        return remainder((second - self.day_start) // 1800, HALF_HOURS)

    def clock(self, half_hours: Array) -> Array:
        return half_hour_clock(half_hours, self.day_start // HOUR)

    @property
    def in_words(self) -> list[str]:
        edges = self.clock(np.searchsorted(self.of_half_hour, np.arange(len(self.names))))
        return [
            say("{name} from {start}", name=name, start=start) for name, start in zip(self.names, edges, strict=True)
        ]
