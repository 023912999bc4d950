"""A country's ISO code, from its code or its English name."""

import re
import unicodedata


def split_country(country: str) -> tuple[str, str]:
    """Return the code of a country as in Mexico, GB or ES-Barcelona, or the text itself if it is unknown, and its part."""
    if not country.strip():
        return "", ""
    from holidays.registry import COUNTRIES

    codes = {_plain(name): own[1] for module, own in COUNTRIES.items() for name in (module, *own)}
    # A country's own name may hold a hyphen.
    name, _, part = (country, "", "") if _plain(country) in codes and len(country) > 7 else country.partition("-")
    return codes.get(_plain(name), name.strip()), part.strip()


def country_names() -> list[str]:
    from holidays.registry import COUNTRIES

    return [name.replace("_", " ").title() for name in COUNTRIES]


def _plain(name: str) -> str:
    """Keep a name's letters, without their case and accents."""
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", name).casefold())
