"""Layouts and the open project belong to the main thread, while an algorithm in the desktop runs on another."""

import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from qgis.PyQt.QtCore import QCoreApplication, QEvent, QObject, Qt, QThread, pyqtSignal, pyqtSlot

T = TypeVar("T")


class _Courier(QObject):
    asked = pyqtSignal(object, object)

    @pyqtSlot(object, object)
    def run(self, work: Callable[[], object], outcome: Future[object]) -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)


def on_main_thread(work: Callable[[], T]) -> T:
    main = QCoreApplication.instance().thread()
    if QThread.currentThread() == main:
        return work()
    outcome: Future[T] = Future()
    courier = _Courier()
    courier.moveToThread(main)
    courier.asked.connect(courier.run, Qt.ConnectionType.BlockingQueuedConnection)
    courier.asked.emit(work, outcome)
    return outcome.result()


@contextmanager
def closing_layers() -> Iterator[None]:
    """At the end of the block, close the files of the layers that it has dropped. Windows cannot move an open file."""
    try:
        yield
    except BaseException as error:
        # The frames of a traceback would keep their layers alive.
        traceback.clear_frames(error.__traceback__)
        raise
    finally:
        _delete_dropped()
        on_main_thread(_delete_dropped)


def _delete_dropped() -> None:
    """QGIS leaves this to the thread's event loop, which qgis_process never runs."""
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
