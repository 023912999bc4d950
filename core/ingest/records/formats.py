"""Format files: how an agency's columns and codes map onto ours. docs/data.md describes them for users."""

import difflib
import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...base.errors import InputError
from ...model.legs import Kind
from ...model.settings import DATUMS
from ..text.delimited import encoding_named

VERSION = 1
READY_MADE = Path(__file__).parents[3] / "resources" / "formats"

# Each of our columns, with the other plain names under which it is found without a format file.
COLUMNS = {
    "card_id": (),
    "card_type": (),
    "mode": (),
    "route": ("route_id",),
    "board_time": ("boarding_time",),
    "board_stop": ("boarding_stop",),
    "board_lat": ("board_latitude", "lat", "latitude"),
    "board_lon": ("board_longitude", "board_lng", "lon", "lng", "longitude"),
    "alight_time": ("alighting_time",),
    "alight_stop": ("alighting_stop",),
    "alight_lat": ("alight_latitude",),
    "alight_lon": ("alight_longitude", "alight_lng"),
    "sequence": (),
    "trip": ("trip_id", "trip_id_scheduled"),
    "direction": ("direction_id",),
    "vehicle": ("vehicle_id",),
    "party": ("num_riders",),
}
# A tap has one time and one place, whether it is an entry or an exit.
TAP_NAMES = {"time": "board_time", "stop": "board_stop", "lat": "board_lat", "lon": "board_lon"}
ROW_KINDS = {kind.name.lower(): kind for kind in Kind if kind < Kind.UNREADABLE}


@dataclass(frozen=True)
class Source:
    """Where one value comes from: columns joined, perhaps cut by a pattern, or a constant."""

    columns: tuple[str, ...] = ()
    pattern: str = ""
    value: str | None = None
    # The columns are alternatives, and all of them may be absent.
    any_of: bool = False


@dataclass(frozen=True)
class RowRule:
    kind: Kind
    when: dict[str, list[str]]
    columns: dict[str, Source]


@dataclass(frozen=True, eq=False)
class Layout:
    columns: dict[str, Source]
    rules: list[RowRule] = field(default_factory=list)
    files: str = "*"
    encoding: str = "utf-8"
    delimiter: str = ""
    header: bool = True
    time_format: str = ""
    time_zone: str = ""
    utc: bool = False
    stops_optional: bool = False
    datum: str = "wgs84"
    card_types: dict[str, list[str]] = field(default_factory=dict)
    modes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def sources(self) -> list[Source]:
        return [*self.columns.values(), *(source for rule in self.rules for source in rule.columns.values())]

    def names(self, required: bool = False) -> list[str]:
        """The file's columns that this layout reads, or only those that it cannot do without."""
        named = [name for source in self.sources if not (required and source.any_of) for name in source.columns]
        return list(dict.fromkeys([*named, *(name for rule in self.rules for name in rule.when)]))


def ready_made() -> list[str]:
    return sorted(path.stem for path in READY_MADE.glob("*.json"))


def format_path(name: str) -> Path:
    """The file behind `FORMAT`: a path, or the name of a ready-made format."""
    if Path(name).is_file():
        return Path(name)
    if Path(name).name.lower() in ready_made():
        return READY_MADE / f"{Path(name).name.lower()}.json"
    raise InputError(f"The format {name} was not found. Give a JSON file, or one of: {', '.join(ready_made())}.")


def load_format(name: str = "") -> list[Layout]:
    """The layouts that a format allows. Without one: the standard layout, and TIDES."""
    if not name:
        return [*parse_format({}), *load_format(str(READY_MADE / "tides.json"))]
    path = format_path(name)
    try:
        return parse_format(json.loads(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        place = f" at line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(
            f"The format file {path.name} is not JSON in UTF-8{place}. Check its quotes and commas."
        ) from None
    except InputError as error:
        raise InputError(f"In the format file {path.name}: {error}") from None


def parse_format(document: Any) -> list[Layout]:
    shared = dict(_typed(document, dict, "the whole file"))
    version = _typed(shared.pop("version", VERSION), int, "version")
    if version > VERSION:
        raise InputError(f"it has version {version}, from a newer Commuter Patterns. Update the plugin.")
    layouts = _typed(shared.pop("layouts", [{}]), list, "layouts") or [{}]
    return [_layout({**shared, **_typed(layout, dict, "each layout")}) for layout in layouts]


def _layout(entries: dict[str, Any]) -> Layout:
    texts = ("files", "encoding", "delimiter", "time_format", "time_zone", "datum")
    flags, codes = ("header", "utc", "stops_optional"), ("card_types", "modes")
    _only_known(entries, (*texts, *flags, *codes, "columns", "rows", "description"), "setting")
    values: dict[str, Any] = {key: _typed(entries[key], str, key) for key in texts if key in entries}
    values |= {key: _typed(entries[key], bool, key) for key in flags if key in entries}
    values |= {key: _value_lists(entries[key], key) for key in codes if key in entries}
    values["encoding"] = encoding_named(values.get("encoding", "utf-8"))
    _only_known([values.get("datum", "wgs84")], DATUMS, "datum")
    delimiter = values.get("delimiter", "")
    if len(delimiter.encode(errors="replace")) > 1 or delimiter in ('"', "\n", "\r", "\0"):
        raise InputError('"delimiter" must be one plain character, such as ";" or "\\t".')
    columns = _sources(entries.get("columns", {}))
    taken = {name.casefold() for source in columns.values() for name in source.columns}
    standard = {
        name: Source(tuple(option for option in (name, *others) if option not in taken), any_of=True)
        for name, others in COLUMNS.items()
    }
    rules = [_rule(rule) for rule in _typed(entries.get("rows", []), list, "rows")]
    return Layout(standard | columns, rules, **values)


def _rule(entries: Any) -> RowRule:
    _only_known(_typed(entries, dict, 'each of "rows"'), ("is", "when", "columns"), "setting")
    _only_known([_typed(entries.get("is"), str, "is")], ROW_KINDS, "kind of row")
    columns = _sources(entries.get("columns", {}))
    if columns.keys() & {"board_time", "alight_time"}:
        raise InputError('a time column cannot differ between rows. Move it to the layout\'s own "columns".')
    return RowRule(ROW_KINDS[entries["is"]], _value_lists(entries.get("when", {}), "when"), columns)


def _sources(entries: Any) -> dict[str, Source]:
    _only_known(_typed(entries, dict, "columns"), (*COLUMNS, *TAP_NAMES), "column")
    return {TAP_NAMES.get(name, name): _source(entry, name) for name, entry in entries.items()}


def _source(entry: Any, name: str) -> Source:
    if entry is None:
        return Source()
    if not isinstance(entry, dict):
        return Source(tuple(_texts(entry, name)))
    _only_known(entry, ("column", "any_of", "pattern", "value"), "setting")
    if "value" in entry:
        return Source(value=_typed(entry["value"], str, "value"))
    columns = _texts(entry.get("any_of", entry.get("column")), name)
    return Source(tuple(columns), _typed(entry.get("pattern", ""), str, "pattern"), any_of="any_of" in entry)


def _value_lists(entries: Any, what: str) -> dict[str, list[str]]:
    return {name: _texts(values, name) for name, values in _typed(entries, dict, what).items()}


def _texts(entry: Any, what: str) -> list[str]:
    items = entry if isinstance(entry, list) else [entry]
    if not items or not all(type(item) in (str, int) for item in items):
        raise InputError(f'"{what}" must be a text, a whole number, or a list of them.')
    return [str(item).strip() for item in items]


def _typed(value: Any, kind: type, what: str) -> Any:
    if type(value) is not kind:
        shape = {dict: "an object in { }", list: "a list in [ ]", str: "a text in quotes", bool: "true or false"}
        raise InputError(f"{what} must be {shape.get(kind, 'a whole number')}.")
    return value


def _only_known(names: Collection[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            remedy = f'Did you mean "{close[0]}"?' if close else f"Use one of: {', '.join(known)}."
            raise InputError(f'"{name}" is no known {what}. {remedy}')
