from contextlib import closing

import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from commuter_patterns.core.base import database
from commuter_patterns.core.base.streaming import stream
from commuter_patterns.core.base.texts import Texts, Vocabulary, sorted_codes

# Few letters, so that values often differ only after their first eight bytes.
blocks_of_text = st.lists(st.lists(st.text("0é站", max_size=14), min_size=1, max_size=30), min_size=1, max_size=4)


def as_texts(values):
    encoded = [value.encode() for value in values]
    return Texts.of(np.array(list(map(len, encoded))), [np.frombuffer(b"".join(encoded), np.uint8)])


def test_the_first_block_comes_before_the_query_ends():
    with closing(
        stream(database.connect(2, 200), "SELECT i, i::VARCHAR AS text FROM range(10_000_000_000) t(i)")
    ) as blocks:
        block = next(blocks)
    vocabulary = Vocabulary()
    codes = vocabulary.code(block["text"])
    assert list(vocabulary.words()[codes[:1000]]) == list(map(str, block["i"][:1000]))


def test_an_error_in_a_late_block_is_raised_as_duckdbs_own():
    with pytest.raises(duckdb.Error, match="too late"):
        list(stream(database.connect(), "SELECT if(i > 2_500_000, error('too late'), i) FROM range(3_000_000) t(i)"))


@given(blocks_of_text)
def test_a_word_keeps_one_code_from_block_to_block(blocks):
    vocabulary = Vocabulary()
    codes = [vocabulary.code(as_texts(block)) for block in blocks]
    assert [list(vocabulary.words()[own]) for own in codes] == blocks
    assert len(set(vocabulary.words())) == len(vocabulary.words())


@given(blocks_of_text)
def test_ids_of_any_length_are_sorted_as_text(blocks):
    groups = [(block, *group) for block in blocks for group in as_texts(block).by_width()]
    ids, codes = sorted_codes([values for _, _, values in groups])
    assert list(ids) == sorted({value for block in blocks for value in block})
    assert list(ids[codes]) == [value for block, rows, _ in groups for value in np.array(block, object)[rows]]
