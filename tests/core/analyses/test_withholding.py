import numpy as np
import pytest

from commuter_patterns.core.analyses.withholding import everyone


def published(cards, zeros=True):
    cell_of = np.repeat(np.arange(len(cards)), cards)
    counts = everyone(len(cell_of), 5).divide(cell_of, len(cards), zeros=zeros)
    return [int(count) if shown else None for count, shown in zip(counts.cards, counts.shown, strict=True)]


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ([5, 0, 9], [5, 0, 9]),
        ([4, 0, 9, 7], [None, 0, 9, None]),
        ([3, 3, 9], [None, None, 9]),
        ([2, 2, 9, 6], [None, None, 9, None]),
        ([1, 1, 1, 1, 1, 8, 20], [None] * 6 + [20]),
        ([3, 0, 0], [None, None, None]),
    ],
)
def test_a_total_hides_nothing_or_two_cells_and_five_cards(cards, expected):
    assert published(cards) == expected


def test_the_parts_of_a_withheld_count_do_not_add_up_to_it():
    zone = np.repeat([0, 1, 1, 2], [3, 6, 7, 40])
    part = np.repeat([0, 1, 2, 3], [3, 6, 7, 40])
    total = everyone(56, 5)
    zones = total.divide(zone, 3)
    assert list(zones.shown) == [False, False, True]
    assert list(total.divide(part, 4, [zones]).shown) == [False, False, True, True]


def test_a_coarser_count_does_not_give_away_a_finer_one():
    total = everyone(66, 5)
    zones = total.divide(np.repeat([0, 1, 2, 3], [3, 20, 3, 40]), 4)
    assert list(zones.shown) == [False, True, False, True]
    assert not total.divide(np.repeat([0, 1], [23, 43]), 2, [zones]).shown.any()


def test_a_mean_needs_enough_known_values():
    counts = everyone(10, 5).divide(np.repeat([0, 1], 5), 2)
    assert counts.mean(np.array([1, 2, 3, 4, 5, 1, 2, 3, 4, np.nan])) == pytest.approx([3, np.nan], nan_ok=True)
