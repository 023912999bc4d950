import re
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import HEADER, follow_files, ride

from commuter_patterns.core.base.job import Job
from commuter_patterns.core.ingest.records import linecheck
from commuter_patterns.core.ingest.records.batches import Batch, Shape
from commuter_patterns.core.ingest.records.formats import Layout

ENDS = st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"])
REMARKS = ["", "plain", '"a, b"', '"say ""no"""', '"two{0}lines"', '"{0}{0}"', '"-{0}站{0}"', '5" gap', '"end{0}"']


@given(st.text("a, \r\n", max_size=60), st.integers(1, 9), st.integers(1, 20), st.booleans())
def test_lines_are_counted_whatever_the_blocks(text, block, stretch, words_only):
    with tempfile.TemporaryDirectory() as folder, patch.multiple(linecheck, BLOCK=block, STRETCH=stretch):
        (path := Path(folder) / "r.csv").write_bytes(text.encode())
        portion = Batch(Shape(Layout({}), ()), [], paths=[path, path])
        counted = linecheck.lines_in(portion, Job(Path(folder)), b", " if words_only else b"")
    assert counted == [len(re.findall("a[^\r\n]*" if words_only else "[^\r\n]+", text))] * 2


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.sampled_from(REMARKS), st.sampled_from(["", "", "{0}", ",,,{0}", "  {0}"])), min_size=1),
    st.sampled_from(["", "\ufeff", "Export{0}{0}", '"Export{0}of March"{0}']),
    ENDS,
    st.booleans(),
    st.sampled_from([1, 9]),
)
def test_a_sound_file_gives_every_card_and_is_never_refused(rows, title, end, ends_in_a_break, files):
    lines = [f"{gap}{ride(0, '07:05', 'A', 'B', card=card)},{remark}" for card, (remark, gap) in enumerate(rows, 1)]
    text = "{0}".join([f"{title}{HEADER},remark", *lines, *[""] * ends_in_a_break]).format(end)
    found = follow_files({f"{number}.csv": text for number in range(files)})
    assert found.dataset.facts["rows_read"] == files * len(rows)
    assert sorted(found.legs.card_id) == sorted(str(card) for card in range(1, len(rows) + 1))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_with_a_line_for_each_row_is_parsed_once(end, monkeypatch):
    monkeypatch.delattr(linecheck, "query")
    text = end.join(['"Wrapped', 'title"', "", HEADER, ride(0, "07:05", "A", "B"), "", ""])
    assert len(follow_files({"r.csv": text}).legs) == 1
