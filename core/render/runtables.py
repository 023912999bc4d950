"""The tables about a run itself: its inputs, settings, days and guesses."""

import pandas as pd

from ..analyses import all_settings
from ..ingest.quality import balance_sentence
from ..model.facts import Summary
from ..model.table import Table
from ..riders.verdicts.scoring import SCORE_HEADINGS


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
    guesses = pd.DataFrame(summary.get("guesses", []), columns=["question", "taken_as", "because", "to_change"])
    guess_note = "Each was checked against the records as far as they allow. Correct any that is wrong, and run again."
    quality = pd.DataFrame(summary["data_quality"])
    changed_first = pd.DataFrame(sorted(settings, key=lambda row: not row[2]), columns=["setting", "value", "note"])
    rule_note = "Cards that travel between home and work on at least that share of working days."
    rule_note += " Undetermined cards come on top." if summary.get("undetermined_cards") else ""
    tables = [
        *([Table("rule", "Commuters by the rule", by_rule, rule_note)] if len(by_rule) else []),
        Table("data_quality", "What became of the records", quality, balance_sentence(summary)),
        Table("guesses", "What the inputs left open", guesses, guess_note),
        Table("days", "Riding by day", pd.DataFrame(summary["days"])),
        Table("inputs", "Inputs", inputs.sort_values("role", key=lambda role: role == "records", kind="stable")),
        Table("settings", "Settings", changed_first),
    ]
    if "test" in (method := summary.get("identification", {})):
        parts = {"Checked against the records": "test", "Unchecked": "test_without_check"}
        rows = pd.DataFrame([{"survey": title, **method[part]} for title, part in parts.items()])
        note = (
            "On the fifth of the responses that was left out of training, with 95% intervals. Checking a survey against "
            "the records that the model then learns from flatters the score, so both are given."
        )
        tables.append(Table("scores", "The classifier's scores", rows, note, headings=SCORE_HEADINGS))
    return {table.name: table for table in tables}
