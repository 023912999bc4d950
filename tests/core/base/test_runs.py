import numpy as np
import pytest

from commuter_patterns.core.base import arrays


@pytest.mark.parametrize("top", [50, 2**62])
def test_stable_order_with_small_and_huge_keys(top):
    key = np.random.default_rng(0).integers(0, top, 50).repeat(20)
    assert np.array_equal(arrays.stable_order(key), np.argsort(key, kind="stable"))


def test_a_tie_goes_to_what_came_first_and_unknowns_do_not_count():
    tally = arrays.tally(np.array([0, 0, 0, 0, 2, 2, 2]), np.array([9, 3, 3, 9, -1, -1, 4]), 3)
    assert [list(column) for column in tally.commonest()] == [[9, -1, 4], [2, 0, 1]]


def test_quantiles_are_numpys():
    random = np.random.default_rng(0)
    card, value = np.sort(random.integers(1, 9, 60)), random.integers(0, 99_999, 60)
    found = np.array(arrays.quantiles_per_card(card, value, 9, [0.25, 0.5]))
    assert np.isnan(found[:, 0]).all()
    assert (
        pytest.approx(np.array([np.quantile(value[card == one], [0.25, 0.5]) for one in range(1, 9)])) == found[:, 1:].T
    )


@pytest.mark.parametrize(
    ("time", "size"), [(1, 4), (2**32 - 1, 4), (arrays.NO_TIME, 4), (0, 8), (-86_400, 8), (2**32, 8), (2**32 + 5, 8)]
)
def test_times_are_packed_only_where_none_is_lost(time, size):
    times = np.array([1_746_000_000, time])
    packed = arrays.packed_times(times)
    assert packed.itemsize == size
    assert arrays.unpacked_times(packed).tolist() == times.tolist()
