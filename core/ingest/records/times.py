"""Times as exports write them, turned by SQL into local seconds since 1970."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ...base.database import literal
from ...base.errors import InputError

EARLIEST, LATEST = -2_208_988_800, 7_258_118_400  # 1900 and 2200

_DATES = [
    (r"\d{4}([-/.])\d\d?\1\d\d?", ["%Y{0}%m{0}%d"]),
    (r"\d{4}年\d\d?月\d\d?日", ["%Y年%m月%d日"]),
    (r"\d\d?([-/.])\d\d?\1\d{4}", ["%d{0}%m{0}%Y", "%m{0}%d{0}%Y"]),
    (r"\d\d?([-/.])\d\d?\1\d\d", ["%d{0}%m{0}%y", "%m{0}%d{0}%y", "%y{0}%m{0}%d"]),
    (r"\d\d?([- ]?)[A-Za-z]{3}\1\d{4}", ["%d{0}%b{0}%Y"]),
    (r"\d\d?([- ]?)[A-Za-z]{3}\1\d\d", ["%d{0}%b{0}%y"]),
    (r"\d\d? [A-Za-z]{4,9} \d{4}", ["%d %B %Y"]),
    (r"[A-Za-z]{3} \d\d?(,?) \d{4}", ["%b %d{0} %Y"]),
    (r"(?:19|20)\d{6}", ["%Y%m%d"]),
]
_WHOLE = [
    (r"(19|20)\d{12}", "%Y%m%d%H%M%S"),
    (r"(19|20)\d{10}", "%Y%m%d%H%M"),
    (r"20[0-4]\d{7}", "%Y%m%d%H"),
    (r"\d{8} \d{6}", "%Y%m%d %H%M%S"),
    (r"\d{8}T\d{6}", "%Y%m%dT%H%M%S"),
    (r"\d{9,10}(\.\d+)?", "epoch"),
    (r"\d{12,13}", "epoch_ms"),
    (r"\d{15,16}", "epoch_us"),
    (r"\d{5}[.,]\d+", "spreadsheet"),
]
_EPOCH_UNITS = {"epoch": 1, "epoch_ms": 1000, "epoch_us": 1_000_000}
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([AaPp])\.? ?[Mm]\.?)?"
_OFFSET = r" ?(Z|UTC|[+-]\d\d(?::?\d\d)?)"
_ONES = str.maketrans("23456789", "11111111")
_DIGIT_CLOCKS = ("%H", "%H%M", "%H%M%S")


@dataclass(frozen=True)
class Style:
    """One way to write a time: a `whole` format, or a `date` format with a `clock` after it or beside it.

    `offset_at` is where a UTC offset begins in an ISO time, and `is_utc` says that it is zero.
    """

    whole: str = ""
    date: str = ""
    clock: str = ""
    offset_at: int = 0
    is_utc: bool = False

    def __str__(self) -> str:
        return self.whole or f"{self.date} {self.clock}"

    @property
    def is_iso(self) -> bool:
        return self.date in ("%Y-%m-%d", "%Y/%m/%d") and self.clock in ("%H:%M", "%H:%M:%S")


def styles_of(samples: Sequence[Sequence[str]], time_format: str = "") -> tuple[Style, ...]:
    """Return the styles that fit the commonest kind of time among the samples. There may be none, one or several."""
    # Past a year's third digit, only zeros matter. Values then look alike, so thousands of files stay quick.
    shapes = (
        (parts[0][:3] + parts[0][3:].translate(_ONES), *(part.translate(_ONES) for part in parts[1:]))
        for parts in samples
        if all(parts)
    )
    found = Counter(map(_styles, shapes))
    found.pop((), None)
    styles = found.most_common(1)[0][0] if found else ()
    if not time_format:
        return styles
    if "%z" in time_format.lower() and styles and styles[0].offset_at:
        return styles
    date, hour, rest = time_format.partition(" %H")
    if hour and "%z" not in rest.lower() and (":" in rest or (samples and len(samples[0]) == 2)):
        return (Style(date=date, clock="%H" + rest),)
    return (Style(whole=time_format),)


@lru_cache(4096)
def _styles(parts: tuple[str, ...]) -> tuple[Style, ...]:
    if len(parts) == 1:
        for pattern, whole in _WHOLE:
            if re.fullmatch(pattern, parts[0]):
                return (Style(whole=whole),)
        split = re.fullmatch(r"(.+?),?[ T]+(\d\d?:\d\d.*)", parts[0])
        date, clock = split.groups() if split else ("", "")
    else:
        date, clock = re.sub(r"[ T]0?0:00.*", "", parts[0]), " ".join(parts[1:])
    clocks: Sequence[str] = ()
    offset = ""
    if re.fullmatch(r"\d{1,6}", clock):
        clocks = _DIGIT_CLOCKS[(len(clock) - 1) // 2 :]
    elif match := re.fullmatch(f"{_CLOCK}(?:{_OFFSET})?", clock):
        seconds = ":%S" if match[3] else ""
        clocks, offset = [f"%I:%M{seconds} %p" if match[4] else f"%H:%M{seconds}"], match[5] or ""
    for pattern, dates in _DATES:
        if match := re.fullmatch(pattern, date):
            styles = [Style(date=one.format(*match.groups()), clock=clock) for one in dates for clock in clocks]
            if not offset:
                return tuple(styles)
            if styles[0].is_iso and len(parts) == 1:
                at = len(date) + (9 if styles[0].clock.endswith("%S") else 6)
                return (replace(styles[0], offset_at=at, is_utc=not re.search("[1-9]", offset)),)
    return ()


def seconds_sql(style: Style, parts: Sequence[str], time_zone: str = "", utc: bool = False) -> str:
    """SQL for the local time in `parts`, one or two text columns. NULL where it cannot be read."""
    text = " || ' ' || ".join(parts)
    if style.offset_at and time_zone:
        local = f"timezone({literal(time_zone)}, TRY_CAST({text} AS TIMESTAMPTZ))"
        # DuckDB would take a value without an offset for UTC.
        return _seconds(f"CASE WHEN {_has_offset(text, style)} THEN {local} END")
    if style.offset_at and not style.is_utc:
        # With its offset cut off it is what the clock on the wall said.
        return _seconds(f"TRY_CAST(if(suffix({text}, 'Z'), NULL, left({text}, {style.offset_at})) AS TIMESTAMP)")
    if style.whole in _EPOCH_UNITS:
        seconds = f"TRY_CAST(floor(TRY_CAST({text} AS DOUBLE) / {_EPOCH_UNITS[style.whole]}) AS BIGINT)"
    elif style.whole == "spreadsheet":
        seconds = f"TRY_CAST((TRY_CAST(replace({text}, ',', '.') AS DOUBLE) - 25569) * 86400 AS BIGINT)"
    elif style.whole:
        seconds = _parsed(text, style.whole)
    elif len(parts) == 2:
        seconds = f"{_date(parts[0], style.date)} + {_clock(parts[1], style.clock)}"
    else:
        # DuckDB would turn a value with an offset into UTC.
        iso = _seconds(f"CASE WHEN NOT {_has_offset(text, style)} THEN TRY_CAST({text} AS TIMESTAMP) END")
        usual = iso if style.is_iso else _parsed(text, str(style))
        # Only the rows that fail pay for the slow way, which also reads hours past 24.
        date, clock = (rf"regexp_extract({text}, '^\s*(.+?),?[ T]+(\d\d?:\d\d.*)$', {part})" for part in (1, 2))
        seconds = f"coalesce({usual}, {_parsed(date, style.date)} + {_any_clock(clock)})"
    is_utc = utc or style.is_utc or style.whole in _EPOCH_UNITS or "%z" in style.whole.lower()
    return in_zone(seconds, time_zone) if is_utc else seconds


def in_zone(utc_seconds: str, time_zone: str) -> str:
    if not time_zone:
        raise InputError(
            "The records' times are in UTC, so the hour of the day is unknown. Give the city's time zone, such as "
            'America/New_York, as TIME_ZONE or as "time_zone" in the format file. Give UTC if they are local already.'
        )
    instant = f"to_timestamp(least(greatest({utc_seconds}, {EARLIEST - 10**6}), {LATEST + 10**6}))"
    return _seconds(f"timezone({literal(time_zone)}, {instant})")


def offset_sql(text: str) -> str:
    """SQL for the UTC offset that a time ends in, as it is written."""
    return f"regexp_extract(right(rtrim({text}), 6), {literal(_OFFSET + '$')}, 1)"


def date_in(text: str) -> str:
    """The date that a time in digits begins with."""
    return re.split("[ T,]", text.strip())[0]


def shown(value: str) -> str:
    """Return a time to quote in a message.

    A value that is not like a time may be a card id, so only its shape shows.
    """
    if re.fullmatch(r"(\d{1,4}|[^\W\d]{1,9}|[-/.:,+ ]){3,24}", value) and re.search(r"\d[:/]\d|\d-\d\d?-\d", value):
        return f'"{value}"'
    return 'a value shaped like "' + re.sub(r"\d", "9", re.sub(r"[^\W\d]", "x", value[:40])) + '"'


def _has_offset(text: str, style: Style) -> str:
    bare = style.offset_at or len("2025-03-14 ") + len(style.clock)
    return f"if(strlen({text}) > {bare}, regexp_matches(right(rtrim({text}), 6), '[-+ZC]'), false)"


def _seconds(timestamp: str) -> str:
    return f"(epoch_us({timestamp}) // 1000000)"


def _parsed(text: str, pattern: str) -> str:
    return _seconds(f"try_strptime({text}, {literal(pattern)})")


def _date(text: str, pattern: str) -> str:
    without_midnight = rf"regexp_replace({text}, '[ T]0?0:00.*', '')"
    return f"coalesce({_parsed(text, pattern)}, {_parsed(without_midnight, pattern)})"


def _clock(text: str, pattern: str) -> str:
    if pattern in _DIGIT_CLOCKS:
        digits = f"(TRY_CAST({text} AS UINTEGER)::BIGINT * {100 ** (2 - _DIGIT_CLOCKS.index(pattern))})"
        return _from_parts(f"{digits} // 10000", f"{digits} // 100 % 100", f"{digits} % 100")
    usual = f"try_strptime({text}, {literal(pattern)})"
    return f"coalesce({_seconds(usual)} - {EARLIEST}::BIGINT, {_any_clock(text)})"


def _any_clock(text: str) -> str:
    hour, minute, second, half = (rf"regexp_extract({text}, '^\s*{_CLOCK}\s*$', {part})" for part in (1, 2, 3, 4))
    hours = f"TRY_CAST({hour} AS BIGINT)"
    hours = f"CASE lower({half}) WHEN 'a' THEN {hours} % 12 WHEN 'p' THEN {hours} % 12 + 12 ELSE {hours} END"
    return _from_parts(hours, f"TRY_CAST({minute} AS BIGINT)", f"coalesce(TRY_CAST({second} AS BIGINT), 0)")


def _from_parts(hours: str, minutes: str, seconds: str) -> str:
    valid = f"{hours} < 48 AND {minutes} < 60 AND {seconds} < 60"
    return f"CASE WHEN {valid} THEN ({hours}) * 3600 + ({minutes}) * 60 + {seconds} END"
