"""The SQL that turns a file's own columns into ours."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...base.database import literal
from ...base.grid import cell_id_sql
from ...model.legs import DAY, Kind
from ...model.settings import Settings, listed
from ..text.delimited import tidy_id
from . import times
from .batches import TIME_COLUMNS, Shape
from .formats import RowRule, Source

ID_SEPARATOR = ":"
TRIPS = "timetable_trips"
LARGEST_PARTY = 99


@dataclass(frozen=True)
class Translation:
    """Builds the SQL that turns the columns of one shape of file into ours.

    `styles` holds the chosen style of each time column. With `placing`, coordinates are kept beside stop ids. Trips
    and directions are read only `on_timetable`, whose trips must then be the table `TRIPS`.

    A stop, route, mode or card type that is a plain column comes as it was typed: tidying each distinct word
    afterwards takes far less than tidying every row.
    """

    shape: Shape
    styles: Sequence[times.Style]
    settings: Settings
    placing: bool = False
    on_timetable: bool = False

    def prepared(self, table: str) -> str:
        """Return SQL for the file's rows with shared values added: each row's rule, its times and its coordinates."""
        rules = [f"WHEN {self._holds(rule)} THEN {number}" for number, rule in enumerate(self.shape.layout.rules)]
        rule = f"CASE {' '.join(rules)} END" if rules else "NULL"
        styles = zip(TIME_COLUMNS, self.styles, strict=True)
        shared = {name: self.time(name, style) for name, style in styles if self.shape.has(name)}
        for name in filter(self.shape.has, ("board_lat", "board_lon", "alight_lat", "alight_lon")):
            text = self.text(name)
            shared[name] = f"coalesce(TRY_CAST({text} AS DOUBLE), TRY_CAST(replace({text}, ',', '.') AS DOUBLE))"
        values = ", ".join(f"{sql} AS read_{name}" for name, sql in shared.items())
        return f"(SELECT *, {values} FROM (SELECT *, {rule} AS rule FROM {table} WHERE {self._is_a_row()}))"  # nosec B608

    def columns(self) -> dict[str, str]:
        """SQL over `prepared` for each of our columns that the file can supply."""
        columns = {"card_id": self.text("card_id"), "kind": self._kind()}
        for name, codes in (("card_type", self.shape.layout.card_types), ("mode", self.shape.layout.modes)):
            if self.shape.has(name):
                columns[name] = _renamed(self.text(name, tidy=bool(codes)), codes)
        if self.shape.has("route"):
            columns["route"] = self.text("route", tidy=False)
        if self.shape.has("vehicle"):
            columns["vehicle"] = self.text("vehicle", tidy=False)
        if self.shape.has("party"):
            riders = f"TRY_CAST({self.text('party')} AS INTEGER)"
            columns["party"] = f"CASE WHEN {riders} BETWEEN 2 AND {LARGEST_PARTY} THEN {riders} END"
        if self.on_timetable and self.shape.has("direction"):
            columns["direction"] = self.text("direction", tidy=False)
        if self.on_timetable and self.shape.has("trip"):
            # Many exports call each row's own number its trip, and those must not all be kept as words.
            trip = self.text("trip")
            columns["trip"] = f"CASE WHEN ({trip}) IN (SELECT id::VARCHAR FROM {TRIPS}) THEN {trip} END"  # nosec B608
        if self.shape.has("sequence"):
            columns["sequence"] = f"TRY_CAST({self.text('sequence')} AS BIGINT)"
        columns |= {name: f"read_{name}" for name in filter(self.shape.has, TIME_COLUMNS)}
        if self.styles[0].offset_at and not (self.settings.time_zone or self.shape.layout.time_zone):
            columns["offset"] = times.offset_sql(self.time_parts("board_time")[0])
        if self._shares_date():
            board, alight = columns["board_time"], columns["alight_time"]
            columns["alight_time"] = f"{alight} + if({alight} < {board} - {DAY // 2}, {DAY}, 0)"
        # A file without stops still has the column, so that every partition does.
        return {"board_stop": "NULL"} | columns | self._place("board") | self._place("alight")

    def _is_a_row(self) -> str:
        """Return an SQL test that is false for a line with nothing but separators and spaces."""
        if self.shape.types:
            return "true"
        first = self.shape.positions(self.shape.layout.columns["board_time"])[0]
        cells = ", ".join(f"c{position}" for position in range(len(self.shape.names)))
        return f"CASE WHEN strlen(c{first}) > 3 THEN true ELSE trim(concat({cells}, spare), ' \t') <> '' END"

    def time_parts(self, name: str) -> list[str]:
        return [self._cell(position) for position in self.shape.positions(self.shape.layout.columns[name])]

    def time(self, name: str, style: times.Style) -> str:
        layout = self.shape.layout
        zone, utc = self.settings.time_zone or layout.time_zone, self.settings.times_in_utc or layout.utc
        if utc or not (modes := listed(self.settings.utc_modes)) or not self.shape.has("mode"):
            return self._seconds(name, style, zone, utc)
        in_utc = _is_one_of(_renamed(self.text("mode"), layout.modes), modes)
        return f"if({in_utc}, {self._seconds(name, style, zone, True)}, {self._seconds(name, style, zone, False)})"

    def _seconds(self, name: str, style: times.Style, zone: str, utc: bool) -> str:
        positions = self.shape.positions(self.shape.layout.columns[name])
        if self.shape.types and len(positions) == 1 and self.shape.types[positions[0]] == "TIMESTAMP":
            seconds = f"(epoch_us(c{positions[0]}) // 1000000)"
            return times.in_zone(seconds, zone) if utc else seconds
        return times.seconds_sql(style, self.time_parts(name), zone, utc)

    def text(self, name: str, tidy: bool = True) -> str:
        usual = self._value(self.shape.layout.columns[name], tidy)
        if not any(name in rule.columns for rule in self.shape.layout.rules):
            return usual
        values = [
            self._value(rule.columns[name]) if name in rule.columns else usual for rule in self.shape.layout.rules
        ]
        return self._by_rule(values, usual)

    def _place(self, end: str) -> dict[str, str]:
        is_located = self.shape.has(f"{end}_lat") and self.shape.has(f"{end}_lon")
        stop = self.text(f"{end}_stop", tidy=is_located) if self.shape.has(f"{end}_stop") else None
        if not is_located:
            return {f"{end}_stop": stop} if stop else {}
        lat, lon = f"read_{end}_lat", f"read_{end}_lon"
        on_earth = f"abs({lat}) < 89 AND abs({lon}) <= 180 AND ({lat} <> 0 AND {lon} <> 0 OR abs({lat}) > 1)"
        cell = f"CASE WHEN {on_earth} THEN {cell_id_sql(lon, lat, self.settings.grid_metres)} END"
        if not stop:
            return {f"{end}_stop": cell}
        columns = {f"{end}_stop": f"coalesce({stop}, {cell})"}
        if self.placing:
            for axis, degrees in (("lat", lat), ("lon", lon)):
                columns[f"{end}_{axis}"] = f"CASE WHEN {on_earth} THEN ({degrees} * 1e6)::INTEGER END"
        return columns

    def _kind(self) -> str:
        rules = self.shape.layout.rules
        kind = self._by_rule([str(int(rule.kind)) for rule in rules], str(int(Kind.NO_TRAVEL if rules else Kind.RIDE)))
        if self.shape.types:
            return kind
        return f"CASE WHEN trim(spare) <> '' THEN {int(Kind.UNREADABLE)} ELSE {kind} END"

    def _by_rule(self, values: Sequence[str], otherwise: str) -> str:
        cases = [f"WHEN rule = {number} THEN {value}" for number, value in enumerate(values)]
        return f"CASE {' '.join(cases)} ELSE {otherwise} END" if cases else otherwise

    def _holds(self, rule: RowRule) -> str:
        tests = [_is_one_of(self._value(Source((name,))), values) for name, values in rule.when.items()]
        return " AND ".join(tests) or "true"

    def _value(self, source: Source, tidy: bool = True) -> str:
        if source.value is not None:
            return literal(source.value)
        parts = [self._cell(position) for position in self.shape.positions(source)]
        if tidy or len(parts) > 1 or source.pattern:
            parts = list(map(tidy_id, parts))
        text = f" || {literal(ID_SEPARATOR)} || ".join(f"({part})" for part in parts) or "NULL::VARCHAR"
        return f"nullif(regexp_extract({text}, {literal(source.pattern)}, 1), '')" if source.pattern else text

    def _cell(self, position: int) -> str:
        return f"c{position}::VARCHAR" if self.shape.types else f"c{position}"

    def _shares_date(self) -> bool:
        """Return whether both times use one date column, so that a ride past midnight seems to end before it began."""
        board, alight = (self.shape.positions(self.shape.layout.columns[name]) for name in TIME_COLUMNS)
        return len(board) == len(alight) == 2 and board[0] == alight[0]


def _is_one_of(text: str, values: Sequence[str]) -> str:
    spellings = {form for value in values for form in (value, value.lower(), value.upper(), value.title())}
    return f"coalesce({text}, '') IN ({', '.join(map(literal, sorted(spellings)))})"


def _renamed(text: str, codes: dict[str, list[str]]) -> str:
    cases = [f"WHEN {_is_one_of(text, values)} THEN {literal(name)}" for name, values in codes.items()]
    return f"CASE {' '.join(cases)} ELSE {text} END" if cases else text
