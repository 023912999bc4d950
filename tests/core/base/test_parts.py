import numpy as np
import pytest

from commuter_patterns.core.base.bins import as_rows, dealing
from commuter_patterns.core.base.partitions import Parts, spool


@pytest.mark.parametrize(("memory_mb", "held"), [(1000, True), (1, False)])
def test_a_table_stays_in_memory_only_if_it_is_small_beside_the_limit(job, memory_mb, held):
    job.memory_mb = memory_mb
    table = spool(Parts(2, lambda index: {"n": np.arange(10_000) + index}), job)
    assert table.read(1)["n"][:2].tolist() == [1, 2]
    assert (table.read(1) is table.read(1)) == held


def test_a_bin_gives_its_rows_by_type_and_notices_a_cut_off_file(job):
    with dealing(2, job) as dealer:
        for values in (np.int8([1, 2]), np.int64([3, 4]), np.int8([5, 6])):
            dealer.deal(np.array([0, 1]), as_rows({"n": values}))
    whole, cut = dealer.bins()
    assert [rows["n"].tolist() for rows in whole.read()] == [[1, 5], [3]]
    cut.path.write_bytes(cut.path.read_bytes()[:-1])
    with pytest.raises(OSError, match="cut off"):
        cut.read()
