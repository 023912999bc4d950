"""The languages of what is handed on: their gettext catalogues, and how they write numbers, dates and lists."""

from __future__ import annotations

import datetime
import gettext
import re
import string
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

CODES = ("en", "es", "zh")
CATALOGUES, DOMAIN = Path(__file__).parents[2] / "resources" / "locale", "commuter_patterns"
# Where Spanish is written with a decimal point.
POINT_COUNTRIES = ("MX", "GT", "HN", "NI", "PA", "PR", "DO", "SV", "PE", "US")
MONTHS = "January February March April May June July August September October November December"
DATE, LAST_TWO, LIST_MARK = "{day} {month} {year}", "{one} and {other}", {"zh": "、"}
_SWAPPED_MARKS = str.maketrans(",.", ".,")


class Phrase(str):
    """English text with the template and the values that made it."""

    id: str
    arguments: dict[str, Any]


class Shown(str):
    """Text that is in its reader's language already."""


@dataclass(frozen=True)
class Language(string.Formatter):
    """Besides Python's own formats, a template may use `date` for an ISO date, `rough` for a number that has a decimal
    only under 10, and `and` or `sentences` for a list.
    """

    code: str = "en"
    country: str = ""

    def __call__(self, text: str) -> str:
        """Say a message, or a fixed text of the plugin's own, in this language. Never give it a user's text."""
        if isinstance(text, Shown):
            return text
        if isinstance(text, Phrase):
            return Shown(self.fill(self.translated(text.id), text.arguments))
        return Shown(self.translated(text))

    def translated(self, template: str) -> str:
        if self.code == "en" or not has_letters(template):
            return template
        return template.replace(template.strip(), _catalogue(self.code).gettext(template.strip()))

    def fill(self, template: str, values: Mapping[str, Any]) -> str:
        text = self.vformat(template, (), values)
        # Chinese marks carry their own space.
        return re.sub("(?<=[。；：，]) ", "", text) if self.code == "zh" else text

    def format_field(self, value: Any, spec: str = "") -> str:
        if isinstance(value, list):
            return self._listed(value, spec)
        if spec == "date":
            date = datetime.date.fromisoformat(value)
            month = self.translated(MONTHS).split()[date.month - 1]
            return self.translated(DATE).format(day=date.day, month=month, year=date.year)
        if spec == "rough":
            spec = ",.0f" if abs(value) >= 10 else ".1f"
        text = format(self(value) if isinstance(value, Phrase) else value, spec)
        has_comma = self.code == "es" and self.country not in POINT_COUNTRIES
        return text.translate(_SWAPPED_MARKS) if has_comma and isinstance(value, Real) else text

    def _listed(self, items: list[Any], spec: str) -> str:
        *others, last = [self.format_field(item) for item in items] or [""]
        mark = " " if spec == "sentences" else LIST_MARK.get(self.code, ", ")
        if spec == "and" and others:
            return self.translated(LAST_TWO).format(one=mark.join(others), other=last)
        return mark.join([*others, last])


ENGLISH = Language()


def has_letters(template: str) -> bool:
    """Whether a template has any words of its own to translate. The date's has none, but its order differs."""
    return template == DATE or any(letter.isalpha() for letter in re.sub(r"\{[^{}]*\}", "", template))


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    return gettext.translation(DOMAIN, CATALOGUES, [code], fallback=True)
