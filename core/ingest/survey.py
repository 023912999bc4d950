"""A travel survey's answers, as people type them."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..base.errors import InputError
from .stops.stopfields import loose
from .text.delimited import BLANKS, describe_columns, find_column, numbers, read_table, refuse_ruined_ids, tidy_ids
from .text.files import TableFile

REQUIRED = ("card_id", "commuter")
MIN_PER_ANSWER = 20
COUNTS = ("days_per_week", "trips_per_week")
STATIONS = ("home_station", "work_station")
TIMES = ("first_departure", "last_departure")

_YES = ("1", "yes", "y", "true", "t", "commuter", "commuting", "si", "sim", "oui", "ja", "是", "是的", "通勤", "✓")
_NO = (
    *("0", "no", "n", "false", "f", "noncommuter", "non-commuter"),
    *("non commuter", "non-commuting", "nao", "non", "nein", "否", "不是", "非通勤"),
)
_ANSWERS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)


def read_survey(path: Path, encoding: str = "utf-8") -> pd.DataFrame:
    table = read_table(TableFile(path, encoding=encoding), (*REQUIRED, *COUNTS, *STATIONS, *TIMES))
    return parse_survey(table, path.name)


def parse_survey(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Return a survey's answers in a standard form, with a row for each response.

    `commuter` is 1 or 0, times are minutes after midnight, and a missing answer is NaN or empty.
    """
    if missing := [name for name in REQUIRED if not find_column(table.columns, [name])]:
        raise InputError(
            f"The survey {source} lacks the column {' and '.join(missing)}: {describe_columns(table.columns)}. "
            "Name the columns card_id and commuter."
        )
    if table.empty:
        raise InputError(f"The survey {source} has no responses. Give a table with a row for each.")

    def text(name: str) -> pd.Series:
        column = find_column(table.columns, [name])
        values = pd.Series(tidy_ids(table[column]) if column else [""] * len(table), dtype=object)
        return values.where(~values.isin(BLANKS), "")

    # An apostrophe is how people keep a spreadsheet from taking an id for a number.
    answers = {
        "card_id": text("card_id").str.normalize("NFKC").str.removeprefix("'"),
        "commuter": _yes_or_no(text("commuter"), source),
    }
    refuse_ruined_ids(answers["card_id"], source)
    answers |= {name: numbers(text(name)) for name in COUNTS}
    answers |= {name: text(name) for name in STATIONS}
    survey = pd.DataFrame(answers | {name: _minutes(text(name)) for name in TIMES})
    # A row of units or totals answers nothing.
    return survey[survey["commuter"].notna() | survey["card_id"].str.contains(r"\d")].reset_index(drop=True)


def require_both_answers(labels: Array) -> None:
    others, commuters = np.bincount(labels, minlength=2)
    if min(others, commuters) < MIN_PER_ANSWER:
        raise InputError(
            f"The survey has {commuters:,} usable commuters and {others:,} usable non-commuters. Training with "
            f"cross-validation needs at least {MIN_PER_ANSWER} of each. Add responses, or leave SURVEY out to identify "
            "commuters by the rule."
        )


def _yes_or_no(typed: pd.Series, source: str) -> pd.Series:
    answers = typed.map(loose).str.strip(" .!。").map(_ANSWERS).astype(float)
    unclear = answers.isna() & (typed != "")
    # A code such as 1 and 2 would silently lose a whole class.
    if unclear.sum() > 0.2 * len(typed):
        raise InputError(
            f"{unclear.sum():,} of {len(typed):,} answers under commuter in {source} are neither yes nor no, the first "
            f"in response {unclear.argmax() + 1}. Write yes and no, true and false, or 1 and 0."
        )
    return answers


def _minutes(typed: pd.Series) -> pd.Series:
    pattern = r"^(\d\d?)(?:[:.h]?(\d\d))?(?::\d\d(?:\.\d+)?)?\s*(?:([ap])\.?\s?m\.?)?$"
    parts = typed.str.normalize("NFKC").str.lower().str.extract(pattern)
    hour = parts[0].astype(float)
    hour = hour.where(parts[2].isna(), hour % 12 + np.where(parts[2] == "p", 12, 0))
    return hour * 60 + parts[1].astype(float).fillna(0)
