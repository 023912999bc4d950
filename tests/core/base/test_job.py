import pandas as pd
import pytest
from threadpoolctl import ThreadpoolController

from commuter_patterns.core.base.errors import CancelledError
from commuter_patterns.core.base.job import Job, Silence
from commuter_patterns.core.model.table import Table
from commuter_patterns.core.render.csvtables import write_csv
from commuter_patterns.core.render.spreadsheet import write_spreadsheet


class CancelsOnceWorkBegins(Silence):
    reports = 0

    def progress(self, fraction):
        self.reports += 1

    def is_cancelled(self):
        return self.reports > 0


def test_cancelling_interrupts_a_query_that_would_never_end(tmp_path):
    job = Job(tmp_path, CancelsOnceWorkBegins())
    with pytest.raises(CancelledError), job.connection(all_threads=True) as connection:
        job.execute(connection, "SELECT sum(hash(i)) FROM range(1000000000000000) t(i)")


def test_stages_share_out_the_progress_that_is_left(tmp_path):
    listener = Silence()
    seen = []
    listener.progress = seen.append
    job = Job(tmp_path, listener)
    with job.stage("outer", 0.5), job.stage(None, 0.5):
        pass
    with job.stage("rest", 1):
        pass
    assert seen == [0.25, 0.5, 1]


def test_threads_follow_the_memory_limit(tmp_path):
    assert [Job(tmp_path, threads=64, memory_mb=limit).threads for limit in (1000, 4000)] == [1, 6]


def test_what_is_held_in_memory_leaves_room_for_fewer_threads(tmp_path):
    job = Job(tmp_path, threads=64)
    job.hold(1700)
    assert job.threads == 2


@pytest.mark.parametrize("threads", [1, 2])
def test_work_done_meanwhile_gives_its_result_and_its_notes(tmp_path, threads):
    job = Job(tmp_path, threads=threads)
    with job.meanwhile(lambda aside: aside.note("aside") or 7) as future:
        job.note("own")
    assert (future.result(), list(map(str, job.notes))) == (7, ["own", "aside"])


def test_blas_has_one_thread_until_the_last_work_ends_and_is_not_searched_for_meanwhile(tmp_path, monkeypatch):
    libraries = ThreadpoolController().select(user_api="blas")
    monkeypatch.delattr(ThreadpoolController, "_load_libraries")

    def threads(_=None):
        return {library["num_threads"] for library in libraries.info()}

    job = Job(tmp_path, threads=2)
    with libraries.limit(limits=2):
        with job.meanwhile(lambda aside: aside.map(threads, [1])) as beside:
            during = [*job.map(threads, [1]), *beside.result(), threads()]
        assert (during, threads()) == ([{1}] * 3, {2})


@pytest.mark.parametrize(("write", "name"), [(write_csv, "long.csv"), (write_spreadsheet, "tables.xlsx")])
def test_a_cancelled_job_writes_no_further_table(tmp_path, write, name):
    class Cancelled(Silence):
        def is_cancelled(self):
            return True

    rows = pd.DataFrame({"riders": [1]})
    with pytest.raises(CancelledError):
        write(tmp_path / name, rows if write is write_csv else [Table("loads", "", rows)], Job(tmp_path, Cancelled()))
    assert not (tmp_path / name).exists()
