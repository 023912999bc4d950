"""One BLAS thread for each of ours: no oversubscription, and sums that repeat exactly."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401 - It may bring a BLAS of its own, which the search must find.
from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """The limit belongs to the process, so the first to come sets it and the last to leave lifts it."""

    def __init__(self) -> None:
        # Searching for the libraries while another thread computes can deadlock, so it is done once, before any work.
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._lock, self._limit, self._users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(self._libraries.limit(limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _SharedLimit()
