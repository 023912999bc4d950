"""The tables about a run itself: its inputs, settings, days and guesses."""

from typing import Any

import pandas as pd

from ..analyses import all_settings
from ..base.messages import say
from ..ingest.quality import balance_sentence
from ..model.facts import Summary
from ..model.table import Table, headings
from ..riders.verdicts.scoring import SCORE_HEADINGS

QUALITY_HEADINGS = headings(finding="Finding", count="Count", of="Of", share="Share", what_to_do="What to do")
GUESS_HEADINGS = headings(question="Question", taken_as="Taken as", because="Because", to_change="To change")


def run_tables(summary: Summary) -> dict[str, Table]:
    """The parts of a summary that the report and the spreadsheet show as tables."""
    defaults = {name: setting.default for name, setting in all_settings().items()}
    settings = [
        (name.upper(), str(value), "" if value == defaults.get(name) else "changed")
        for name, value in summary["settings"].items()
    ]
    settings += [(name, value, "given") for name, value in summary["parameters"].items()]
    inputs = pd.DataFrame(summary["inputs"])
    inputs["modified"] = pd.to_datetime(inputs.pop("modified_ns")).dt.strftime("%Y-%m-%d %H:%M UTC")
    by_rule = pd.DataFrame(summary.get("commuters_by_rule", {}).items(), columns=["working_days_needed", "commuters"])
    guesses = _rows(summary.get("guesses", []), list(GUESS_HEADINGS))
    guess_note = say(
        "Each was checked against the records as far as they allow. Correct any that is wrong, and run again."
    )
    quality = _rows(summary["data_quality"], list(QUALITY_HEADINGS))
    changed_first = pd.DataFrame(sorted(settings, key=lambda row: not row[2]), columns=["setting", "value", "note"])
    rule_note = say("Cards that travel between home and work on at least that share of working days.")
    rule_note += say(" Undetermined cards come on top.") if summary.get("undetermined_cards") else ""
    tables = [
        *([Table("rule", "Commuters by the rule", by_rule, rule_note)] if len(by_rule) else []),
        Table(
            "data_quality", "What became of the records", quality, balance_sentence(summary), headings=QUALITY_HEADINGS
        ),
        Table("guesses", "What the inputs left open", guesses, guess_note, headings=GUESS_HEADINGS),
        Table("days", "Riding by day", pd.DataFrame(summary["days"])),
        Table("inputs", "Inputs", inputs.sort_values("role", key=lambda role: role == "records", kind="stable")),
        Table("settings", "Settings", changed_first),
    ]
    if "test" in (method := summary.get("identification", {})):
        parts = {say("Checked against the records"): "test", say("Unchecked"): "test_without_check"}
        rows = pd.DataFrame([{"survey": title, **method[part]} for title, part in parts.items()])
        note = say(
            "On the fifth of the responses that was left out of training, with 95% intervals. Checking a survey "
            "against the records that the model then learns from flatters the score, so both are given."
        )
        tables.append(Table("scores", "The classifier's scores", rows, note, headings=SCORE_HEADINGS))
    return {table.name: table for table in tables}


def _rows(records: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    """Return a table whose messages stay messages."""
    rows = pd.DataFrame(records, columns=columns, dtype=object)
    return rows.astype({name: kind for name, kind in (("count", int), ("share", float)) if name in columns})
