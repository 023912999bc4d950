"""One run's threads, memory, scratch folder, progress and cancelling."""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from . import database
from .blas import one_blas_thread
from .errors import CancelledError
from .messages import Message, fixed, say

T = TypeVar("T")
U = TypeVar("U")

POLL_SECONDS, TRIM_SECONDS = 0.1, 1
MEMORY_MB = 4000
# What one thread needs for a partition, and the shares of the limit that the threads, or DuckDB alone, may take.
THREAD_MEMORY_MB = 450
THREADS_SHARE, DATABASE_SHARE = 0.7, 0.5


class Listener(Protocol):
    def progress(self, fraction: float) -> None: ...
    def say(self, text: str) -> None: ...
    def warn(self, text: str) -> None: ...
    def is_cancelled(self) -> bool: ...


class Silence:
    def progress(self, fraction: float) -> None: ...
    def say(self, text: str) -> None: ...
    def warn(self, text: str) -> None: ...
    def is_cancelled(self) -> bool:
        return False


class Job:
    def __init__(
        self, scratch: Path, listener: Listener | None = None, threads: int = 0, memory_mb: int = MEMORY_MB
    ) -> None:
        self.scratch = scratch
        self.listener = listener or Silence()
        self.memory_mb = memory_mb
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.threads = threads or cores
        self.hold(0)
        self.notes: list[Message] = []
        self.guesses: list[Message] = []
        self.seconds: dict[str, float] = {}
        self._start, self._width = 0.0, 1.0
        self._trimmed_at = 0.0
        self._stopping = threading.Event()
        self._abandoned = False
        self._busy: set[database.Connection] = set()
        self._idle: list[database.Connection] = []
        self._lock = threading.Lock()

    def hold(self, megabytes: float) -> None:
        """Declare how much memory stays in use beside the partitions, and lower the number of threads to fit."""
        fitting = int(self.memory_mb * THREADS_SHARE - megabytes) // THREAD_MEMORY_MB
        self.threads = max(1, min(self.threads, fitting))
        self._is_short = fitting < 2 or megabytes >= self.memory_mb / 4
        self.has_room = self.threads > 1 and not self._is_short

    def release_memory(self) -> None:
        """Where memory is short, give back all that is no longer used."""
        if self._is_short:
            gc.collect()
            self._trim()

    def _trim(self) -> None:
        """Hand freed memory back to the system. Only Linux's allocator would keep it."""
        if sys.platform == "linux":
            getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
        self._trimmed_at = time.monotonic()

    def note(self, template: str | Message, **values: Any) -> None:
        """Log a warning for the reader of the results, and keep it for the summary. Notes are public."""
        message = template if isinstance(template, Message) else say(template, **values)
        if message not in self.notes:
            self.notes.append(message)
            self.listener.warn(str(message))

    def guess(self, question: str | Message, taken_as: str | Message, because: str | Message, to_change: str) -> None:
        """Record a guess about the inputs for the report: the question, the answer, why, and how to overrule it.

        The answer and the remedy are translated only if they are messages, since they often name a field.
        """
        guess = say(
            "{question}: {taken_as}. {because}",
            question=fixed(question),
            taken_as=taken_as,
            because=fixed(because),
            to_change=to_change,
        )
        self.repeat((), [guess])

    def repeat(self, notes: Iterable[Message], guesses: Iterable[Message] = ()) -> None:
        """Take over the notes and guesses of another job."""
        for note in notes:
            self.note(note)
        for guess in guesses:
            if guess not in self.guesses:
                self.guesses.append(guess)
                self.listener.say(str(guess))

    def check(self) -> None:
        if self._abandoned or self._stopping.is_set() or self.listener.is_cancelled():
            raise CancelledError
        # All long work checks often, so this is where memory can be kept from piling up.
        if self._is_short and time.monotonic() > self._trimmed_at + TRIM_SECONDS:
            self._trim()

    def new_path(self, suffix: str = "") -> Path:
        return self.scratch / f"{uuid.uuid4().hex[:12]}{suffix}"

    @contextmanager
    def stage(self, title: str | None, share: float) -> Iterator[None]:
        """Mark a stage of the work, which gets `share` of the progress that is left in the enclosing stage."""
        self.check()
        if title:
            self.listener.say(title)
        began, start, width = time.perf_counter(), self._start, self._width
        self._width = width * share
        yield
        self._start, self._width = start + width * share, width * (1 - share)
        self._report(0)
        if title:
            self.seconds[title] = self.seconds.get(title, 0) + time.perf_counter() - began

    @contextmanager
    def connection(self, all_threads: bool = False) -> Iterator[database.Connection]:
        """Yield a private DuckDB connection, which cancelling interrupts.

        Connections with one thread are reused, since each takes 25 ms to start.
        """
        threads = self.threads if all_threads else 1
        with self._lock:
            connection = self._idle.pop() if self._idle and not all_threads else None
        memory_mb = int(self.memory_mb * DATABASE_SHARE * threads / self.threads)
        connection = connection or database.connect(threads, memory_mb, self.new_path())
        with self._lock:
            self._busy.add(connection)
        try:
            yield connection
        finally:
            with self._lock:
                self._busy.remove(connection)
                if all_threads:
                    connection.close()
                else:
                    self._idle.append(connection)

    def execute(self, connection: database.Connection, sql: str) -> database.Connection:
        """Run one long statement, with DuckDB's own progress."""
        return self._run(connection.execute, [sql], lambda _: max(connection.query_progress(), 0) / 100)[0]

    def map(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """Call `work` on each item, on the job's threads, and return the results in the items' order."""
        listed = list(items)
        with one_blas_thread():
            try:
                return self._run(work, listed, lambda done: done / max(len(listed), 1))
            finally:
                self._idle.clear()

    def drain(self, work: Callable[[T], object], items: Iterator[T], fraction: Callable[[], float]) -> None:
        """Call `work` on each item in any order. A thread takes an item only when it is free, so few are in memory."""
        taking = threading.Lock()

        def take() -> T | None:
            self.check()
            with taking:
                return next(items, None)

        def worker(_: int) -> None:
            for item in iter(take, None):
                work(item)

        self._run(worker, list(range(self.threads)), lambda _: min(fraction(), 1))

    @contextmanager
    def meanwhile(self, work: Callable[[Job], T]) -> Iterator[Future[T]]:
        """Run `work` in the background during the `with` block, or before it if threads or memory are short.

        `work` gets a job of its own, whose notes are added to this one's at the end.
        """
        aside = Job(self.scratch, None, self.threads - self.has_room, self.memory_mb)
        aside._is_short = self._is_short
        with one_blas_thread(), ThreadPoolExecutor(1) as pool:
            future = pool.submit(work, aside)
            # What the work holds can then be freed as soon as it is done.
            del work
            try:
                if not self.has_room:
                    self._wait_for(future)
                yield future
                self._wait_for(future)
            finally:
                aside._abandoned = True
        self.repeat(aside.notes, aside.guesses)

    def _wait_for(self, future: Future[T]) -> None:
        while wait([future], POLL_SECONDS).not_done:
            self.check()
        future.result()

    def _run(self, work: Callable[[T], U], items: list[T], fraction: Callable[[int], float]) -> list[U]:
        with ThreadPoolExecutor(self.threads) as pool:
            futures = [pool.submit(work, item) for item in items]
            try:
                while True:
                    done, pending = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    self.check()
                    if not pending:
                        return [future.result() for future in futures]
                    self._report(fraction(len(done)))
            except BaseException:
                self._stopping.set()
                pool.shutdown(wait=False, cancel_futures=True)
                while any(future.running() for future in futures):
                    with self._lock:
                        for connection in self._busy:
                            connection.interrupt()
                    time.sleep(POLL_SECONDS / 5)
                self._stopping.clear()
                raise

    def _report(self, fraction: float) -> None:
        self.listener.progress(self._start + self._width * fraction)
