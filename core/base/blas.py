"""Limit BLAS to one thread while our own threads run, so that cores are not overloaded and sums repeat exactly."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401 - It may bring a BLAS of its own, which the search must find.
from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """A context manager for the process's BLAS limit.

    The first user to enter sets it, and the last to leave lifts it.
    """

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
