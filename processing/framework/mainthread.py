"""Layouts and the open project belong to the main thread, while an algorithm in the desktop runs on another."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from qgis.PyQt.QtCore import QCoreApplication, QObject, Qt, QThread, pyqtSignal, pyqtSlot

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
