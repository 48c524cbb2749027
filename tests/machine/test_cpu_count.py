"""The default thread count follows the CPU quota and `NUMBA_NUM_THREADS`."""

from unittest.mock import Mock

import joblib
import numba
import numpy as np
import pytest

from gbdt_book import GBDTRegressor
from gbdt_book.machine import threads
from gbdt_book.machine.threads import Threads


@pytest.fixture
def cpu_count(monkeypatch):
    """Simulate a container with a quota of 3 CPUs on a host with 64."""
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 64)
    monkeypatch.setattr(joblib, "cpu_count", Mock(return_value=3))
    threads.count_usable_cpus.cache_clear()
    yield joblib.cpu_count
    threads.count_usable_cpus.cache_clear()


@pytest.mark.usefixtures("cpu_count")
@pytest.mark.parametrize(
    ("n_jobs", "expected"), [(None, 3), (-1, 3), (-2, 2), (-9, 1), (2, 2), (16, 3)]
)
def test_cpu_quota_limits_thread_count(n_jobs, expected):
    assert Threads(n_jobs).count == expected


@pytest.mark.usefixtures("cpu_count")
@pytest.mark.parametrize("limit", [1, 8, 64])
def test_numba_num_threads_overrides_cpu_quota(set_thread_limit, limit):
    set_thread_limit(limit)
    assert Threads(None).count == limit


def test_cpu_quota_is_read_once(cpu_count):
    X = np.arange(20_000.0)[:, None]
    model = GBDTRegressor().fit(X[:50], X[:50, 0])
    for _ in range(3):
        model.predict(X)
    assert cpu_count.call_count == 1


@pytest.mark.parametrize("limit", [1, 5])
def test_joblib_worker_limit_is_respected(limit):
    with joblib.parallel_config("loky", inner_max_num_threads=limit):
        counts = joblib.Parallel(2)([joblib.delayed(lambda: Threads(None).count)()])
    assert counts == [limit]
