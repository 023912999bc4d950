"""Hours of the day as people type them, such as "6-9, 16:30-19"."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from .legs import DAY, HOUR

_CLOCK = r"(\d\d?)(?:[:.h]([0-5]\d)(?::00)?)?h?"
_SPELL = re.compile(rf"{_CLOCK} *(?:[-–—−~]|to) *{_CLOCK}")
# A night's service may be written as running on past 24:00.
LATEST_HOUR = 30


@dataclass(frozen=True)
class Hours:
    """Spells of a day, each as its start and its length in seconds.

    >>> Hours.parse("6-9, 22:30-1").contain(np.array([5, 6, 9, 23, 24]) * HOUR).tolist()
    [False, True, False, True, True]
    """

    spells: tuple[tuple[int, int], ...]

    @classmethod
    def parse(cls, text: str) -> Hours:
        """An empty text stands for the whole day."""
        plain = unicodedata.normalize("NFKC", text).lower()
        spells = [(_seconds(*found[:2]), _seconds(*found[2:])) for found in _SPELL.findall(plain)]
        is_wrong = any(start == end or max(start, end) > LATEST_HOUR * HOUR for start, end in spells)
        if is_wrong or not re.fullmatch(r"(?:[\s,;&+]|and)*", _SPELL.sub("", plain)):
            raise InputError(
                f'"{text}" are no hours of the day. Write them on a 24-hour clock, as in "6-9 & 16:30-19".'
            )
        return cls(tuple((start, (end - start) % DAY or DAY) for start, end in spells) or ((0, DAY),))

    def contain(self, second: Array) -> Array:
        return np.any([(second - start) % DAY < length for start, length in self.spells], axis=0)

    def departures(self, headway_seconds: float) -> Array:
        """Return evenly spaced times from the start of each spell. Where spells overlap, the earlier listed one holds."""
        found = [
            np.round(np.arange(start, start + length, headway_seconds)).astype(int) for start, length in self.spells
        ]
        later = [own[~Hours(self.spells[:position]).contain(own)] for position, own in enumerate(found) if position]
        return np.concatenate([found[0], *later])


def half_hour_edges(text: str) -> Array:
    """Return the start and the end of each spell in turn, in half hours after midnight.

    The array is empty unless the text is spells of whole or half hours.

    >>> half_hour_edges("7h to 9.30, 23-1").tolist(), half_hour_edges("7:15-9").tolist()
    ([14, 19, 46, 50], [])
    """
    try:
        seconds = np.cumsum(Hours.parse(text).spells, axis=1).ravel()
    except InputError:
        return np.array([], int)
    return np.array([], int) if (seconds % 1800).any() else seconds // 1800


def minute_of_day(text: str, parameter: str) -> int:
    found = re.fullmatch(_CLOCK, text.strip())
    if not found or int(found[1]) > LATEST_HOUR:
        raise InputError(f'{parameter} is "{text}". Give a time on a 24-hour clock, as in 07:30.')
    return _seconds(found[1], found[2]) // 60


def _seconds(hour: str, minute: str | None) -> int:
    return int(hour) * HOUR + int(minute or 0) * 60
