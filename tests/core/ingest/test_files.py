import gzip
import io
import zipfile

import pandas as pd
import pytest
from tiny import HEADER, follow_files, ride

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.records.batches import in_portions, make_batches
from commuter_patterns.core.ingest.records.formats import load_format
from commuter_patterns.core.ingest.records.scanning import in_parallel_if_possible, scanning
from commuter_patterns.core.ingest.text.files import find_records, tables_in

ROWS = [
    ride(day, clock, *ends, route="环1", card=card)
    for card in ("007", "8")
    for day in range(3)
    for clock, ends in (("07:05", "AB"), ("17:05", "BA"))
]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"
MANY = HEADER + "\n" + "".join(ride(0, "07:05", "A", "B", card=f"55501{card}") + "\n" for card in range(3000))


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "."), text)
    return packed.getvalue()


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 4),
    "CRLF and CR": CLEAN.replace("\n", "\r\n").replace("A\r\n", "A\r"),
    "header as words": CLEAN.replace(HEADER, " Card ID ,ROUTE,Board Time,boardStop,Alight-Time,alight stop"),
    "columns reversed": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "title": 'Export "March", all modes\r\n\r\n' + CLEAN.replace("\n", "\r\n"),
    "title, and doubled carriage returns": ("Export\n\n" + CLEAN).replace("\n", "\r\r\n"),
    "wrapped title": '"Export\nof\nMarch"\n' + CLEAN,
    "wrapped header": each_line(lambda line: '"a\n\nnote\n",' + line),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n   \n", 3),
    "many empty rows at the top": CLEAN.replace("\n", "\n" + ",,,,,\n" * 300, 1),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "spaces": CLEAN.replace(",", ", "),
    "trailing separator": each_line(lambda line: line + ","),
    "whole numbers with a point": CLEAN.replace("\n8,", "\n8.0,"),
    "a remark over two lines": each_line(lambda line: line + ',"seen by the driver,\nwho said nothing at all"').replace(
        '"seen by the driver,\nwho said nothing at all"', "remark", 1
    ),
}


@pytest.fixture(scope="module")
def clean():
    return follow_files({"r.csv": CLEAN})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "layout"),
    [
        *(pytest.param("r.csv", text, None, id=how) for how, text in SAVED.items()),
        pytest.param("r.csv", CLEAN.encode("utf-16"), {"encoding": "UTF-16"}, id="UTF-16"),
        pytest.param("r.csv.gz", gzip.compress(CLEAN.encode("gb18030")), {"encoding": "gb18030"}, id="GB18030 in gzip"),
        pytest.param("r.zip", zipped(a_csv=CLEAN, readme_md="hello"), None, id="zip"),
        pytest.param("it's [a] *copy?.CSV", CLEAN, None, id="an odd name"),
    ],
)
def test_a_file_as_people_save_it(clean, name, content, layout):
    found = follow_files({name: content}, layout)
    pd.testing.assert_frame_equal(found.legs, clean.legs)
    assert found.dataset.facts == clean.dataset.facts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.csv", CLEAN.replace("\n8,", "\n7.51E+13,"), "a spreadsheet has rounded them"),
        ("r.csv", CLEAN.encode("utf-16"), "is not UTF-8"),
        ("r.csv", MANY.encode() + CLEAN.encode("gb18030"), "is not UTF-8"),
        ("r.csv.gz", gzip.compress(MANY.encode())[:-2000], "cut off"),
        ("r.zip", zipped(a_csv=MANY)[:-100], "cut off"),
        ("r.csv", MANY.replace("555012900,1,", '555012900,"1,'), "never closed"),
        (
            "r.csv",
            MANY.replace("555012900,1,", '555012900,"1,').replace("555012950,1,", '555012950,1",'),
            "never closed",
        ),
        ("r.csv", MANY.replace(",A,", ",A,north,", 400), "400 of 3,000 rows have more values"),
        ("r.csv", HEADER + "\n", "no rows"),
        ("r.csv", CLEAN.replace("route", "card_id", 1), "two columns named card_id"),
        ("r.csv", "x" * 200_000, "line of over"),
        ("r.csv", "a," * 2000 + "\n", "limit is 1,000"),
        ("r.parquet", b"PAR1 and no more", "not a whole Parquet"),
        ("r.xlsx", b"PK", "is a spreadsheet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_bad_file_never_passes_as_a_smaller_city(name, content, message):
    with pytest.raises(InputError, match=message) as error:
        follow_files({name: content})
    assert "55501" not in str(error.value)


def test_files_folders_and_patterns_give_each_file_once(tmp_path):
    for name in ("a.csv", "b.CSV.gz", "stops.csv", "README.txt", ".hidden.csv", "notes.docx", "deep/c.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = find_records(
        [str(tmp_path), str(tmp_path / "a.csv"), str(tmp_path / "**" / "*.csv")], [tmp_path / "stops.csv"]
    )
    assert [path.name for path in found] == ["a.csv", "b.CSV.gz", "c.csv"]
    with pytest.raises(InputError, match="No records were found"):
        find_records([str(tmp_path / "*.parquet")])


def test_line_breaks_in_values_deep_in_a_large_file_add_and_lose_no_row():
    """Threads begin in the middle of the file, where the second line of a value looks like a row."""
    remark = '"' + "see the note\n" * 300 + '"'
    plain = [ride(0, "07:05", "A", "B", card="{}") + ",none"] * 300
    rows = [*plain, *[plain[0].replace("none", remark)] * 12_000]
    text = f"{HEADER},remark\n" + "\n".join(row.format(card) for card, row in enumerate(rows))
    found = follow_files({"r.csv": text})
    assert (found.dataset.facts["rows_read"], len(found.legs)) == (12_300, 12_300)


@pytest.mark.parametrize("fault", ["Value with unterminated quote found", "Invalid unicode"])
def test_a_fault_that_only_a_reading_on_several_threads_finds_is_none(fault, job, tmp_path):
    """Which thread speaks first in the test above is chance, so here the fault is raised on purpose."""
    paths = [tmp_path / "r.csv"]
    paths[0].write_text(MANY)
    [batch] = make_batches(tables_in(paths[0]), load_format(""), job)
    [portion] = in_portions(batch, job)

    def read(parallel):
        with scanning(portion, parallel, job) as connection:
            return connection.execute("SELECT count(if(?, error(?), 1)) FROM records", [parallel, fault]).fetchone()

    assert in_parallel_if_possible(read) == (3000,)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "other_files"),
    [
        *((before, 1_300_000 - before, 0) for before in (1000, 550_000, 1_200_000)),
        (571_400, 100, 0),
        # With over twice as many files as threads, DuckDB reads each from the top down and reports less.
        (300_000, 400_000, 300),
        (571_400, 100, 300),
        (1000, 100_000, 300),
    ],
)
def test_a_stray_quote_in_a_file_larger_than_duckdbs_buffer(before, after, other_files):
    row = ride(0, "07:05", "A", "B", card="555010000") + "\n"
    text = f"{HEADER}\n" + row * before + row.replace(",A,", ',"A,') + row * after
    with pytest.raises(InputError, match=r"^bad\.csv(, near line [\d,]+)? has a quote .* never closed"):
        follow_files({f"{number}.csv": CLEAN for number in range(other_files)} | {"bad.csv": text})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MANY.encode() + CLEAN.encode("gb18030"), "is not UTF-8"),
        (MANY.replace("alight_stop", 'alight_stop,"remark'), "has a quote .* among its column names"),
        (
            MANY.replace("alight_stop", 'alight_stop,"remark').replace("5550150,1,", '5550150,1",'),
            "has a quote .* among its column names",
        ),
        (MANY.replace(",B\n555012900,", ',B,one,too,"many\n555012900,'), "has a quote"),
        (MANY.replace("555012900,1,", '555012900,"1,').replace("\n", "\r"), "has a quote"),
    ],
    ids=["encoding", "header", "header, closed later", "value without a column", "carriage returns"],
)
def test_a_bad_file_among_sound_ones_is_named(content, message):
    with pytest.raises(InputError, match=rf"^bad\.csv(, near line [\d,]+)? {message}"):
        follow_files({"a.csv": CLEAN, "bad.csv": content, "c.csv": CLEAN})


@pytest.mark.parametrize("shift", ["", "x", "xx"])
def test_an_error_that_duckdb_cuts_inside_a_character(shift):
    row = f"555010000,1,2025-03-03 07:05:00,{shift}{'站' * 400}".encode() + b"\xff,,B\n"
    with pytest.raises(InputError, match="is not UTF-8"):
        follow_files({"r.csv": MANY.encode() + row})


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_line_of_a_fault_is_the_one_that_an_editor_shows(end):
    text = MANY.replace("555012900,1,", "555012900," + "1" * 2_100_000 + ",").replace("\n", end)
    with pytest.raises(InputError, match="near line 2,902,"):
        follow_files({"r.csv": text})
