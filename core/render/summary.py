"""summary.json: a run's figures, settings and inputs. It names no card."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.errors import InputError
from ..base.job import Guess
from ..base.packages import plugin_version
from ..ingest.quality import balance_sentence, data_quality
from ..model.calendar import iso
from ..model.dataset import Dataset
from ..model.settings import DEFAULTS
from ..model.table import Table

NAME = "summary.json"
VERSION = 1
HEADLINE = ("rows_read", "rows_kept", "rows_dropped", "cards", "journeys", "working_days", "commuters", "segments")


def summarise(
    dataset: Dataset, tables: Mapping[str, Table], notes: list[str], parameters: Mapping[str, str]
) -> dict[str, Any]:
    """`parameters` are the choices that are no settings: fields, datums and the like."""
    facts = dataset.facts | {"working_days": dataset.working_days}
    return {
        "version": VERSION,
        "plugin_version": plugin_version(),
        **{name: facts[name] for name in HEADLINE},
        **facts,
        "working_dates": [iso(day) for day in dataset.calendar.working_days],
        "data_quality": data_quality(facts),
        "notes": list(dict.fromkeys([*dataset.notes, *notes])),
        "tables": {name: {"title": table.title, "note": table.note} for name, table in tables.items()},
        "settings": asdict(dataset.settings),
        "parameters": dict(parameters),
        "inputs": dataset.inputs,
    }


def write_summary(path: Path, summary: dict[str, Any]) -> None:
    path.write_text(json.dumps(summary, indent=1, ensure_ascii=False, allow_nan=False), encoding="utf-8")


def read_summary(folder: Path) -> dict[str, Any]:
    try:
        summary = json.loads((folder / NAME).read_bytes())
        if summary["version"] > VERSION:
            raise InputError(f"The result in {folder} comes from a newer Commuter Patterns. Update the plugin.")
        if summary.keys() >= {*HEADLINE, "tables", "settings"}:
            return dict(summary, settings=asdict(DEFAULTS) | summary["settings"])
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise InputError(f'{folder} holds no readable {NAME}. Give a folder that "Analyse commuters" wrote.')


def run_tables(summary: Mapping[str, Any]) -> dict[str, Table]:
    """The parts of a summary that the report and the spreadsheet show as tables."""
    defaults = asdict(DEFAULTS)
    settings = [
        (name.upper(), str(value), "" if value == defaults.get(name) else "changed")
        for name, value in summary["settings"].items()
    ]
    settings += [(name, value, "given") for name, value in summary["parameters"].items()]
    inputs = pd.DataFrame(summary["inputs"])
    inputs["modified"] = pd.to_datetime(inputs.pop("modified_ns")).dt.strftime("%Y-%m-%d %H:%M UTC")
    by_rule = pd.DataFrame(summary["commuters_by_rule"].items(), columns=["working_days_needed", "commuters"])
    tables = [
        Table(
            "rule",
            "Commuters by the rule",
            by_rule,
            "Cards that travel between home and work on at least that share of working days."
            + (" Undetermined cards come on top." if summary["undetermined_cards"] else ""),
        ),
        Table(
            "data_quality",
            "What became of the records",
            pd.DataFrame(summary["data_quality"]),
            balance_sentence(summary),
        ),
        Table(
            "guesses",
            "What the inputs left open",
            pd.DataFrame(summary.get("guesses", []), columns=[column.name for column in fields(Guess)]),
            "Each was checked against the records as far as they allow. Correct any that is wrong, and run again.",
        ),
        Table("days", "Riding by day", pd.DataFrame(summary["days"])),
        Table("inputs", "Inputs", inputs.sort_values("role", key=lambda role: role == "records", kind="stable")),
        Table(
            "settings",
            "Settings",
            pd.DataFrame(sorted(settings, key=lambda row: not row[2]), columns=["setting", "value", "note"]),
        ),
    ]
    if "test" in (method := summary["identification"]):
        parts = {"Checked against the records": "test", "Unchecked": "test_without_check"}
        rows = pd.DataFrame([{"survey": title, **method[part]} for title, part in parts.items()])
        note = (
            "On the fifth of the responses that was left out of training, with 95% intervals. Checking a survey against "
            "the records that the model then learns from flatters the score, so both are given."
        )
        tables.append(Table("scores", "The classifier's scores", rows, note))
    return {table.name: table for table in tables}
