import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from commuter_patterns.core.analyses.excess_commuting import commute_bounds


def test_a_case_solved_by_hand(job):
    """Two people cross over, each to the other's zone, and a third stays."""
    km = np.array([[1.0, 10], [10, 2]])
    means = commute_bounds(np.array([0, 1, 0]), np.array([1, 0, 0]), km, job)
    assert means == pytest.approx({"minimum": 4 / 3, "observed": 7, "random": (4 + 20 + 20 + 2) / 9, "maximum": 7})


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=40), st.integers(0, 999))
def test_the_bounds_hold_and_equal_an_assignment_solvers(job, commuters, seed):
    random = np.random.default_rng(seed)
    points = random.uniform(0, 20, (8, 2))
    km = cdist(points, points) + np.diag(random.uniform(0, 3, 8))
    home, work = np.array(commuters).T
    means = commute_bounds(home, work, km, job)
    for name in ("observed", "random"):
        assert means["minimum"] - 1e-9 <= means[name] <= means["maximum"] + 1e-9
    everyone = km[np.ix_(home, work)]
    solved = [everyone[linear_sum_assignment(everyone, maximize=greatest)].mean() for greatest in (False, True)]
    assert [means["minimum"], means["maximum"], means["random"]] == pytest.approx([*solved, everyone.mean()])
