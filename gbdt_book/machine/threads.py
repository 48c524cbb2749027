"""Threads that belong to one call of `fit` or `predict`.

They are ordinary Python threads running code that releases the GIL. No pool outlives its call,
so there is nothing for `fork` to break and nothing for two callers to share. (numba's own
parallel loops are unsafe in one of those two ways unless Intel's TBB is installed.)
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Thread, current_thread
from typing import Self

import joblib
import numba
import numpy as np

from gbdt_book.machine.compiler import IS_COMPILING


def pieces(n: int) -> list[slice]:
    """Runs of rows for threads to share. They depend on n alone, so sums do too."""
    size = max(n // 16 + 1, 1 << 17)
    return [slice(start, start + size) for start in range(0, n, size)]


@cache
def count_usable_cpus() -> int:
    """The CPU count within the affinity mask and cgroup quota. Cached, because it reads files."""
    return joblib.cpu_count()


def get_max_threads() -> int:
    """`NUMBA_NUM_THREADS` if it is set, as in joblib's workers, and otherwise the CPU count."""
    if not IS_COMPILING:
        return 1
    if "NUMBA_NUM_THREADS" in os.environ:
        return numba.config.NUMBA_NUM_THREADS
    return min(numba.config.NUMBA_NUM_THREADS, count_usable_cpus())


class Threads:
    """The calling thread and `n_jobs - 1` more, until the end of a `with` block."""

    def __init__(self, n_jobs: int | None = 1) -> None:
        limit, requested = get_max_threads(), n_jobs or -1
        self.count = min(requested, limit) if requested > 0 else max(limit + 1 + requested, 1)
        self._executors: list[ThreadPoolExecutor] = []
        self._started: list[Thread] = []
        self.abandoned = np.zeros(1, bool)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.abandoned[0] = True  # after Ctrl-C, members may be waiting for one that never comes
        for executor in self._executors:
            executor.shutdown()
        for thread in self._started:  # an executor loses a thread if Ctrl-C comes as it starts
            thread.join()

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Call `work` on each item. Up to `count` items run concurrently, and may share a barrier.

        The first exception in any thread permanently cancels the pool and is raised in the caller.
        """
        if self.count == 1 or len(items) <= 1:
            return [work(item) for item in items]
        results: dict[int, Result] = {}
        errors: list[BaseException] = []
        pending_indexes = iter(range(len(items)))

        def process_items() -> None:
            try:
                for i in pending_indexes:
                    if not self.abandoned[0]:
                        results[i] = work(items[i])
            except BaseException as error:
                errors.append(error)  # before cancelling, which raises in the other threads
                self.abandoned[0] = True

        executors = self._get_executors(min(self.count, len(items)) - 1)
        futures = [executor.submit(process_items) for executor in executors]
        process_items()
        for future in futures:
            future.result()
        if errors:
            raise errors[0]
        return [results[i] for i in range(len(items))]

    def _get_executors(self, worker_count: int) -> list[ThreadPoolExecutor]:
        """One single-thread executor for each worker, created on first use.

        A shared executor can overcount its idle threads and start too few, deadlocking a barrier.
        """
        started = self._started
        while len(self._executors) < worker_count:
            executor = ThreadPoolExecutor(1, initializer=lambda: started.append(current_thread()))
            self._executors.append(executor)
        return self._executors[:worker_count]
