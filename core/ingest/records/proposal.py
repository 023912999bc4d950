"""A first guess at a format, from a file's column names and first rows, for a person to confirm."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from ..text.delimited import Head, find_column, name_key, tidy_ids
from . import times
from .formats import COLUMNS, VERSION, Source

# The words that agencies use, in the order in which columns are handed out.
NAMES = {
    "card_type": "cardtype|ridercategory|producttype|paytype|tipotarjeta|卡类",
    "card_id": "card|tarjeta|cartao|token|user|usuario|rider|卡号",
    "vehicle": "^(id|no|nro|num|numero|cod)?(vehicle|veh|vehiculo|veiculo|veículo|bus|onibus|ônibus|car|coche)"
    "(id|no|nr|num|number|code|ref|label)?$|^interno|车号|车辆(编号|号|id)?$|车牌",
    "alight_lat": "^(alight(ing)?|off|exit|to|end|dest(ination)?)lat",
    "alight_lon": "^(alight(ing)?|off|exit|to|end|dest(ination)?)(lon|lng)",
    "board_lat": "^(board(ing)?|start|gps)?lat|纬度",
    "board_lon": "^(board(ing)?|start|gps)?(lon|lng)|经度",
    "alight_stop": "(alight|off|exit|to|end)(stop|station)|destin|devicelocation|下车站",
    "board_stop": "stop|station|origin|origen|parada|estacion|站",
    "route": "route|line|ruta|线路",
    "mode": "^mod[eo]$",
    "sequence": "^sequence$",
    "trip": "^trip(id(scheduled)?)?$",
    "direction": "^direction(id)?$|^sentido$|上下行",
    "party": "^(party(size)?|(num)?(riders|passengers)|pasajeros)$|人数",
}
POSITION_COLUMNS = ("vehicle", "board_time", "board_lat", "board_lon", "board_stop", "alight_time")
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


@dataclass(frozen=True)
class Rule:
    """An entry of a format's "rows"."""

    kind: str = "ride"
    when: dict[str, list[str]] = field(default_factory=dict)
    columns: dict[str, Source] = field(default_factory=dict)

    def entry(self) -> dict[str, Any]:
        when = {name: values[0] if len(values) == 1 else values for name, values in self.when.items()}
        parts = {"when": when, "is": self.kind, "columns": _entries(self.columns)}
        return {name: part for name, part in parts.items() if part}


@dataclass
class Description:
    """What the dialog's fields hold.

    `date` is a column to join with the times. `kinds` maps `kind_column`'s values, for the rows that fit none of
    `rules`. `codes` maps the agency's codes to our words, under "card_types" and "modes". `settings` holds the rest.
    """

    columns: dict[str, Source] = field(default_factory=dict)
    date: str = ""
    kind_column: str = ""
    kinds: dict[str, str] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    def document(self) -> dict[str, Any]:
        """Return the description as the JSON document of a format file."""
        columns = dict(self.columns)
        for name in columns.keys() & {"board_time", "alight_time"}:
            if self.date and len(columns[name].columns) == 1:
                columns[name] = Source((self.date, *columns[name].columns))
        options: dict[str, Any] = {name: _codes_by_word(words) for name, words in self.codes.items()}
        options["rows"] = [rule.entry() for rule in self._all_rules()]
        basics = {"version": VERSION, **self.settings, "columns": _entries(columns)}
        return basics | {name: value for name, value in options.items() if value}

    def _all_rules(self) -> list[Rule]:
        # A format drops the rows that fit no rule, but in the dialog they stay rides.
        kinds = self.kinds if self.kind_column else {ANY_OTHER: "ride"} if self.rules else {}
        route_in_stop = {"route": self.columns.get("board_stop", Source()), "board_stop": Source()}
        rules = list(self.rules)
        for value in sorted(kinds, key=lambda value: value == ANY_OTHER):
            when = {} if value == ANY_OTHER else {self.kind_column: [value]}
            kind = kinds[value]
            rules.append(Rule("ride", when, route_in_stop) if kind == ROUTE_IN_STOP else Rule(kind, when))
        return rules


def _entries(columns: dict[str, Source]) -> dict[str, Any]:
    return {name: _entry(source) for name, source in columns.items()}


def _entry(source: Source) -> Any:
    if source.value is not None:
        return {"value": source.value}
    if not source.columns:
        return None
    names = source.columns[0] if len(source.columns) == 1 else list(source.columns)
    if not (source.pattern or source.any_of):
        return names
    return {"any_of" if source.any_of else "column": names} | ({"pattern": source.pattern} if source.pattern else {})


def _codes_by_word(words: dict[str, str]) -> dict[str, list[str]]:
    return {word: [code for code in words if words[code] == word] for word in words.values() if word}


def values_in(head: Head, column: str) -> list[str]:
    position = head.names.index(column)
    return [row[position] if position < len(row) else "" for row in head.rows]


def distinct_in(head: Head, column: str) -> list[str]:
    """A column's values, spelled as a rule must name them."""
    return list(dict.fromkeys(tidy_ids(dict.fromkeys(values_in(head, column)))))


def propose(head: Head) -> Description:
    found = Description()
    _propose_times(head, found)
    for name in _free(head, found):
        if len(set(values_in(head, name))) > MAX_ROW_VALUES // 2:
            continue
        if {"entry", "exit"} & set((kinds := kinds_in(head, name)).values()):
            found.kind_column, found.kinds = name, kinds
            break
    _propose_by_name(head, found, NAMES)
    return found


def propose_positions(head: Head) -> Description:
    found = Description()
    _propose_times(head, found)
    # A second time is a departure only if it says so: it may as well be when the position was received.
    if not re.search("depart|leave|salida|saida|离站|出站", name_key("".join(_columns_of(found, "alight_time")))):
        found.columns.pop("alight_time", None)
    _propose_by_name(head, found, [role for role in NAMES if role in POSITION_COLUMNS])
    return found


def _columns_of(found: Description, role: str) -> tuple[str, ...]:
    return found.columns.get(role, Source()).columns


def _free(head: Head, found: Description) -> list[str]:
    taken = {found.date, found.kind_column, *(name for source in found.columns.values() for name in source.columns)}
    return [name for name in head.names if name not in taken]


def _propose_by_name(head: Head, found: Description, roles: Collection[str]) -> None:
    """Hand out the columns that have our own names, and then those with an agency's."""
    for role in roles:
        if column := find_column(_free(head, found), (role, *COLUMNS[role])):
            found.columns[role] = Source((column,))
    for role in roles:
        fitting = [name for name in _free(head, found) if re.search(NAMES[role], name_key(name))]
        if fitting and role not in found.columns:
            found.columns[role] = Source((fitting[0],))


def kinds_in(head: Head, column: str) -> dict[str, str]:
    def kind(value: str) -> str:
        return next((name for name, words in ROW_WORDS.items() if re.search(words, value.lower())), "ride")

    values = distinct_in(head, column)[:MAX_ROW_VALUES]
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
    found.columns |= zip(("board_time", "alight_time"), (Source((name,)) for name in whole), strict=False)
