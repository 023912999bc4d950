"""The examples beside the paper's formulas."""

import doctest

import pytest

from commuter_patterns.core.riders import indicators
from commuter_patterns.core.riders.segments import perplexity


@pytest.mark.parametrize(("module", "formulas"), [(indicators, 7), (perplexity, 1)])
def test_the_examples_run(module, formulas):
    assert sum(bool(test.examples) for test in doctest.DocTestFinder().find(module)) >= formulas
    assert doctest.testmod(module).failed == 0
