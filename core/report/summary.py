"""summary.json: a run's figures, settings and inputs. It names no card."""

from __future__ import annotations

import configparser
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..records.days import iso
from ..records.study import Study

VERSION = 1
HEADLINE = ("rows_read", "rows_kept", "rows_dropped", "cards", "journeys", "working_days", "commuters", "segments")


def summarise(study: Study, notes: list[str]) -> dict[str, Any]:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(Path(__file__).parents[2] / "metadata.txt", encoding="utf-8")
    facts = study.facts | {"working_days": study.working_days}
    return {
        "version": VERSION,
        "plugin_version": metadata["general"]["version"],
        **{name: facts[name] for name in HEADLINE if name in facts},
        **facts,
        "working_dates": [iso(day) for day in study.calendar.working_days],
        "notes": list(dict.fromkeys([*study.notes, *notes])),
        "settings": asdict(study.settings),
        "inputs": study.inputs,
    }


def write_summary(path: Path, summary: dict[str, Any]) -> None:
    path.write_text(json.dumps(summary, indent=1, ensure_ascii=False, allow_nan=False), encoding="utf-8")


def balance_sentence(facts: dict[str, Any]) -> str:
    dropped = ", ".join(f"{rows:,} {reason.replace('_', ' ')}" for reason, rows in facts["rows_dropped"].items())
    return f"Of {facts['rows_read']:,} rows, {facts['rows_kept']:,} were kept" + (
        f". Dropped: {dropped}." if dropped else "."
    )
