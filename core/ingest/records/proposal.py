"""A first guess at a format, from a file's column names and first rows, for a person to confirm."""

import re
from dataclasses import dataclass, field
from typing import Any

from ..text.delimited import Head, name_key
from . import times
from .formats import VERSION

# The words that agencies use, in the order in which columns are handed out.
NAMES = {
    "card_type": "cardtype|ridercategory|producttype|paytype|tipotarjeta|卡类",
    "card_id": "card|tarjeta|cartao|token|user|usuario|rider|卡号",
    "board_lat": "^(board)?lat",
    "board_lon": "^(board)?(lon|lng)",
    "alight_stop": "(alight|off|exit|to|end)(stop|station)|destin|devicelocation|下车站",
    "board_stop": "stop|station|origin|origen|parada|estacion|站",
    "route": "route|line|ruta|线路",
    "mode": "^mod[eo]$",
    "sequence": "^sequence$",
}
# In the order in which they are tried: "check out" must not be read as "in".
ROW_WORDS = {
    "exit": r"exit|\bout\b|\boff\b|salida|出站",
    "transfer_entry": "transfer entr",
    "entry": r"enter|entry|\bin\b|\bon\b|entrada|入站|进站",
    "no_travel": r"top.?up|purchase|\badd\b|load|recarga|充值",
}
# A ride whose stop column holds its route, as on Shenzhen's buses.
ROUTE_IN_STOP = "ride_with_route_in_stop"
ANY_OTHER = "(any other)"
MAX_ROW_VALUES = 20


@dataclass
class Description:
    """What the dialog's fields hold. `date` is a column to join with the times, and `kinds` maps `kind_column`'s values."""

    columns: dict[str, str] = field(default_factory=dict)
    date: str = ""
    kind_column: str = ""
    kinds: dict[str, str] = field(default_factory=dict)
    time_format: str = ""
    time_zone: str = ""
    encoding: str = "utf-8"
    header: bool = True

    def document(self) -> dict[str, Any]:
        """Return the description as the JSON document of a format file."""
        columns: dict[str, Any] = {name: column or None for name, column in self.columns.items()}
        for name in ("board_time", "alight_time"):
            if self.date and columns.get(name):
                columns[name] = [self.date, columns[name]]
        rows = []
        for value, kind in self.kinds.items() if self.kind_column else ():
            when = {} if value == ANY_OTHER else {"when": {self.kind_column: value}}
            rule: dict[str, Any] = {**when, "is": kind}
            if kind == ROUTE_IN_STOP:
                rule |= {"is": "ride", "columns": {"route": columns.get("board_stop"), "stop": None}}
            rows.append(rule)
        options = {"time_format": self.time_format, "time_zone": self.time_zone, "rows": rows}
        basics = {"version": VERSION, "encoding": self.encoding, "header": self.header, "columns": columns}
        return basics | {name: value for name, value in options.items() if value}


def values_in(head: Head, column: str) -> list[str]:
    position = head.names.index(column)
    return [row[position] if position < len(row) else "" for row in head.rows]


def propose(head: Head) -> Description:
    found = Description()
    _propose_times(head, found)
    free = [name for name in head.names if name not in (*found.columns.values(), found.date)]
    for name in free:
        kinds = kinds_in(head, name)
        if {"entry", "exit"} & set(kinds.values()) and len(set(values_in(head, name))) <= MAX_ROW_VALUES // 2:
            found.kind_column, found.kinds = name, kinds
            free.remove(name)
            break
    for role, pattern in NAMES.items():
        if column := next((name for name in free if re.search(pattern, name_key(name))), ""):
            found.columns[role] = column
            free.remove(column)
    return found


def kinds_in(head: Head, column: str) -> dict[str, str]:
    def kind(value: str) -> str:
        return next((name for name, words in ROW_WORDS.items() if re.search(words, value.lower())), "ride")

    values = list(dict.fromkeys(values_in(head, column)))[:MAX_ROW_VALUES]
    return {value: kind(value) for value in values} | {ANY_OTHER: "no_travel"}


def _propose_times(head: Head, found: Description) -> None:
    def reads(*names: str) -> bool:
        samples = list(zip(*(values_in(head, name) for name in names), strict=True))[:20]
        return bool(times.styles_of(samples))

    def named_as_time(name: str) -> bool:
        is_named_so = bool(re.search("time|date|hora|fecha|inicio|时间", name_key(name)))
        return is_named_so or ":" in "".join(values_in(head, name)[:5])

    # A long number may be a card as well as a time, and a settlement date is the same on every row.
    likely = [name for name in head.names if named_as_time(name)]
    whole = [
        name
        for name in likely
        if reads(name) and not all(value.endswith("00:00:00") for value in values_in(head, name))
    ]
    if not whole:
        pairs = [(date, clock) for date in likely for clock in likely if date != clock and reads(date, clock)]
        found.date = pairs[0][0] if pairs else ""
        whole = [clock for date, clock in pairs if date == found.date]
    found.columns |= zip(("board_time", "alight_time"), whole, strict=False)
