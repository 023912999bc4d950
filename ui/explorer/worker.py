"""Work in the background for a dock, of which only the latest request matters."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal

from ...core.base.errors import CancelledError, InputError
from ...core.base.job import Job, Silence


class _Request(Silence):
    def __init__(self, then: Callable[[Any], None]) -> None:
        self.then, self.is_dropped = then, False

    def is_cancelled(self) -> bool:
        return self.is_dropped


class Worker(QObject):
    refused = pyqtSignal(str)
    _finished = pyqtSignal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1)
        self._request: _Request | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._request is not None

    def start(self, work: Callable[[Job], Any], then: Callable[[Any], None]) -> None:
        """Drop any earlier request, run `work` on another thread, and call `then` with its outcome on this one."""
        self.drop()
        self._request = request = _Request(then)

        def run() -> Any:
            # This work writes no files, so its job needs no scratch folder.
            job = Job(Path(), request)
            job.check()
            return work(job)

        self._thread.submit(run).add_done_callback(lambda future: self._finished.emit(request, future))

    def drop(self) -> None:
        if self._request:
            self._request.is_dropped = True
        self._request = None

    def stop(self) -> None:
        self.drop()
        self._thread.shutdown()

    def _deliver(self, request: _Request, future: Future[Any]) -> None:
        if request is not self._request:
            return
        self._request = None
        try:
            outcome = future.result()
        except (InputError, CancelledError, OSError) as error:
            self.refused.emit(str(error))
        else:
            request.then(outcome)
