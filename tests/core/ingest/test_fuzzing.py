"""Whatever the bytes or the format, the outcome is a result that balances or a message.

For a long run: ./run test tests/core/ingest/test_fuzzing.py --hypothesis-profile=long
"""

import gzip
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from damage import edited, edits
from hypothesis import given
from hypothesis import strategies as st
from tiny import HEADER, follow, follow_files, ride, stops_text

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.records.formats import COLUMNS, ROW_KINDS
from commuter_patterns.core.ingest.stops.stoptable import read_stop_table
from commuter_patterns.core.ingest.survey import read_survey

ROWS = [
    ride(day, clock, *ends, card=f"0{card}")
    for card in range(3)
    for day in range(2)
    for clock, ends in (("07:05", "AB"), ("17:05", "BA"))
]
RECORDS = "\n".join([HEADER, *ROWS, ""]).encode()


def assert_balances(found):
    facts = found.dataset.facts
    assert facts["rows_read"] == facts["rows_kept"] + sum(facts["rows_dropped"].values())
    assert 0 < len(found.legs) <= facts["rows_kept"]


@pytest.mark.slow
@given(edits, st.booleans())
def test_damaged_records(changes, packed):
    files = (
        {"r.csv.gz": edited(gzip.compress(RECORDS, mtime=0), changes)}
        if packed
        else {"r.csv": edited(RECORDS, changes)}
    )
    with suppress(InputError):
        found = follow_files(files, infer=True)
        assert_balances(found)
        # An edit can join a row to the next, or make two edits swallow the part between them, but no more.
        assert found.dataset.facts["rows_read"] >= len(ROWS) - 2 * len(changes)


@given(edits, edits)
def test_damaged_stops_and_surveys(stop_changes, survey_changes):
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "table.csv"
        with suppress(InputError):
            path.write_bytes(edited(stops_text().encode(), stop_changes))
            assert_balances(follow(ROWS, stops=read_stop_table(path)))
        with suppress(InputError):
            path.write_bytes(
                edited(
                    b"card_id,commuter,days_per_week,first_departure\n007,yes,5,07:30\n8,no,1,9:00 pm\n", survey_changes
                )
            )
            assert set(read_survey(path).commuter.dropna()) <= {0, 1}


words = st.sampled_from(
    [
        *HEADER.split(","),
        "A",
        "1",
        "",
        "'",
        '"; DROP TABLE records; --',
        "(",
        "(.)",
        "%H",
        "%Y-%m-%d %H:%M:%S",
        "epoch",
        "UTC",
        "{}",
    ]
)
anything = st.recursive(
    words | st.none() | st.booleans() | st.integers(-1, 9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
sources = (
    words
    | st.lists(words, max_size=3)
    | st.dictionaries(st.sampled_from(["column", "any_of", "pattern", "value"]), words)
    | anything
)
columns = st.dictionaries(st.sampled_from(list(COLUMNS)), sources, max_size=2)
rules = st.fixed_dictionaries(
    {"is": st.sampled_from(list(ROW_KINDS))},
    optional={"when": st.dictionaries(words, words, max_size=1), "columns": columns},
)
settings = st.sampled_from(
    [
        "time_format",
        "time_zone",
        "utc",
        "encoding",
        "delimiter",
        "header",
        "files",
        "datum",
        "card_types",
        "modes",
        "layouts",
        "version",
    ]
)


@pytest.mark.slow
@given(
    st.fixed_dictionaries({}, optional={"columns": columns, "rows": st.lists(rules, max_size=2)}),
    st.dictionaries(settings, anything, max_size=1),
)
def test_any_format(layout, more):
    with suppress(InputError):
        assert_balances(follow(ROWS, layout=layout | more, infer=True))
