"""A scenario as a small file, to run again on another result."""

import json
import os
from collections import Counter
from dataclasses import MISSING, asdict, fields, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from ...base.errors import InputError
from ...model.settings import DATUMS
from .changes import Headway, NewLine, Removal, Scenario, Speed

VERSION = 1
CHANGES, PRIVATE_CHANGES = "changes.json", "private/changes.json"
_KINDS = {float: "a number", str: "a text in quotes", bool: "true or false", list: "a list in [ ]", dict: "in { }"}
_ITEMS = {"speeds": Speed, "headways": Headway, "remove_lines": Removal, "new_lines": NewLine}


def as_document(scenario: Scenario) -> dict[str, Any]:
    return {"version": VERSION, **asdict(scenario)}


def without_folders(scenario: Scenario) -> Scenario:
    """Name the feeds by their files alone, since a folder's name can hold a login."""
    return replace(scenario, new_timetable=tuple(PureWindowsPath(path).name for path in scenario.new_timetable))


def save_scenario(path: Path, scenario: Scenario) -> None:
    lines = (
        f" {json.dumps(name)}: {json.dumps(own, ensure_ascii=False)}" for name, own in as_document(scenario).items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def load_scenario(path: Path) -> Scenario:
    """Read a changes.json, or the changes within a scenario.json.

    A feed that is named without its folder is sought beside the file, and then where the private copy says.
    """
    scenario = _read(path)
    private = path.parent / PRIVATE_CHANGES
    known = _read(private).new_timetable if scenario.new_timetable and private.exists() else ()
    found = {PureWindowsPath(own).name: own for own in known}
    # `Path.exists` would raise for a name that no file can have.
    feeds = (
        path.parent / feed if os.path.exists(path.parent / feed) else found.get(feed, feed)  # noqa: PTH110
        for feed in scenario.new_timetable
    )
    return replace(scenario, new_timetable=tuple(map(str, feeds)))


def _read(path: Path) -> Scenario:
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_entries, parse_int=float)
        _require_kind(document, dict, "the whole file")
        if "tables" in document and "timetable_date" not in document:
            raise ValueError("it is the summary of another kind of result")
        document = _require_kind(document.get("changes", document), dict, '"changes"')
        if _require_kind(document.pop("version", float(VERSION)), float, '"version"') > VERSION:
            raise InputError(f"{path.name} comes from a newer Commuter Patterns. Update the plugin.")
        for name, kind in _ITEMS.items():
            document[name] = [_built(kind, item) for item in _require_kind(document.get(name, []), list, f'"{name}"')]
        scenario = _built(Scenario, document)
        if not all(isinstance(own, str) for own in (*scenario.close_stops, *scenario.new_timetable)):
            raise ValueError("stops and feeds must be in quotes")
        if scenario.new_timetable_datum not in DATUMS:
            raise ValueError(f"the datum must be one of {', '.join(DATUMS)}")
        # JSON can spell half a character, which no result could be written with.
        json.dumps(asdict(scenario), ensure_ascii=False).encode()
        return scenario
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f'{path.name} is no scenario file: {error}. Give the {CHANGES} that "Test a scenario" wrote.'
        ) from None


def _entries(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last of two entries of one name, and so drop a change."""
    names = Counter(name for name, _ in pairs)
    if twice := [name for name, count in names.items() if count > 1]:
        raise ValueError(f'it has the entry "{twice[0]}" twice')
    return dict(pairs)


def _require_kind(value: Any, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{what} is of the wrong kind, and must be {_KINDS[kind]}")
    return value


def _built(kind: Any, given: dict[str, Any]) -> Any:
    """Make one of the changes from a file's values. A misspelt name or a wrong type must not pass as a default."""
    declared: dict[str, Any] = {own.name: own.type for own in fields(kind)}
    for name, value in _require_kind(given, dict, "each change").items():
        if name not in declared:
            raise ValueError(f'it has the unknown entry "{name}"')
        _require_kind(value, declared[name] if declared[name] in _KINDS else list, f'"{name}"')
    if missing := [own.name for own in fields(kind) if own.default is MISSING and own.name not in given]:
        raise ValueError(f'a change lacks its "{missing[0]}"')
    return kind(
        **{name: tuple(own) if kind is Scenario and isinstance(own, list) else own for name, own in given.items()}
    )
