"""A country's public holidays and make-up working days, from the `holidays` package."""

import datetime
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from ..base.errors import InputError

# Days that close offices in some places, such as Carnival in Brazil, are filed under these.
OTHER_CATEGORIES = ("bank", "catholic", "de_facto", "government", "optional", "unofficial")


@dataclass(frozen=True)
class CountryDays:
    """Days are numbered from 1970. The `possible` ones are holidays only in a part of the country, or by custom."""

    holidays: list[int] = field(default_factory=list)
    possible: list[int] = field(default_factory=list)
    makeup_days: list[int] = field(default_factory=list)


def country_days(country: str, years: list[int]) -> CountryDays:
    """Return the holidays and make-up working days of a country, given as in Mexico, GB or ES-Barcelona.

    Without a part, the package knows only the days that all parts share: for GB not even Easter Monday. So a day that
    most parts keep counts as the country's.
    """
    if not country.strip():
        return CountryDays()
    import holidays

    codes = {_plain(name): own[1] for module, own in holidays.registry.COUNTRIES.items() for name in (module, *own)}
    # A country's own name may hold a hyphen.
    code, _, typed_part = (country, "", "") if _plain(country) in codes and len(country) > 7 else country.partition("-")
    code, typed_part = codes.get(_plain(code), code.strip()), typed_part.strip()
    try:
        whole = holidays.country_holidays(code.upper(), years=years)
    except NotImplementedError:
        raise InputError(
            f'COUNTRY "{country}" is unknown. Give its English name, or an ISO code such as MX or AU-VIC.'
        ) from None
    spelled = {name.casefold(): name for name in (*whole.subdivisions_aliases, *whole.subdivisions)}
    if typed_part and typed_part.casefold() not in spelled:
        known = f"one of {', '.join(whole.subdivisions)} after it" if whole.subdivisions else "it alone"
        raise InputError(f'COUNTRY "{country}" names no known part of {code.upper()}. Give the ISO code with {known}.')
    parts: list[str | None] = [spelled[typed_part.casefold()]] if typed_part else [*whole.subdivisions] or [None]

    def days_of(part: str | None, categories: list[str] | None = None) -> list[int]:
        return list(map(day_number, holidays.country_holidays(code.upper(), part, years, categories=categories)))

    kept_by = Counter(day for part in parts for day in days_of(part))
    certain = {day for day, count in kept_by.items() if 2 * count > len(parts)}
    others = [name for name in OTHER_CATEGORIES if name in whole.supported_categories]
    possible = {*kept_by, *(day for part in parts if others for day in days_of(part, others))}
    return CountryDays(sorted(certain), sorted(possible - certain), list(map(day_number, whole.weekend_workdays)))


def country_names() -> list[str]:
    import holidays

    return [name.replace("_", " ").title() for name in holidays.registry.COUNTRIES]


def _plain(name: str) -> str:
    """Keep a name's letters, without their case and accents."""
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", name).casefold())


def day_number(date: datetime.date) -> int:
    return (date - datetime.date(1970, 1, 1)).days
