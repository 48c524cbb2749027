"""Fit, predict and SHAP with 8 threads, on a machine with any number of CPUs."""

import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gbdt_book import GBDTRegressor
from gbdt_book.machine.threads import Threads

THREAD_COUNT = 8
TIMEOUT_SECONDS = 120  # includes compilation on a loaded machine
X = np.random.default_rng(0).normal(size=(6000, 12))
X[::7, 1] = np.nan
X[:, 4] = np.arange(len(X)) % 9
Y = np.sin(3 * X[:, 0]) + X[:, 2] * X[:, 3] + X[:, 4] % 2

# Each operation, with the module of the function that it maps over the threads.
OPERATIONS = {
    "binning": ("trees.bins", lambda model: model.fit(X, Y).apply(X[:500])),
    "growth": ("machine.team", lambda model: model.fit(X, Y).predict(X[:500])),
    "predict": ("trees.traversal", lambda model: model.predict(np.tile(X, (12, 1)))),
    "shap": ("explanation.shap", lambda model: model.shap_values(np.tile(X, (4, 1)))),
}


@pytest.fixture(autouse=True)
def cancel_on_timeout(monkeypatch, set_thread_limit):
    """Allow 8 threads, and turn a deadlock into a failure by cancelling the active pool."""
    set_thread_limit(THREAD_COUNT)
    pools, timed_out, enter = [], threading.Event(), Threads.__enter__

    def cancel_pools():
        timed_out.set()
        for pool in pools:
            pool.abandoned[0] = True

    monkeypatch.setattr(Threads, "__enter__", lambda pool: pools.append(pool) or enter(pool))
    timer = threading.Timer(TIMEOUT_SECONDS, cancel_pools)
    timer.start()
    yield
    timer.cancel()
    timer.join()
    assert not timed_out.is_set(), f"deadlock: still running after {TIMEOUT_SECONDS} s"


@pytest.fixture(params=["exact", "histogram"])
def model(request):
    options = {"n_estimators": 8, "subsample": 0.8, "max_features": 9, "random_state": 0}
    return GBDTRegressor(splitter=request.param, categorical_features=[4], n_jobs=1, **options)


@pytest.fixture
def frequent_preemption(monkeypatch):
    """Switch threads often, and preempt an executor's worker just before it reports being idle."""
    original_interval, original_release = sys.getswitchinterval(), threading.Semaphore.release

    def release_after_delay(semaphore, n=1):
        time.sleep(1e-4)
        original_release(semaphore, n)

    monkeypatch.setattr(threading.Semaphore, "release", release_after_delay)
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(original_interval)


def intercept_work(monkeypatch, module, on_start):
    """Hold the first items mapped by `module` until 8 threads have one, then call `on_start`."""
    barrier, started_threads, original_map = threading.Barrier(THREAD_COUNT), set(), Threads.map

    def map_with_barrier(pool, work, items):
        def run_item(item):
            if threading.current_thread() not in started_threads:
                started_threads.add(threading.current_thread())
                on_start(barrier.wait(TIMEOUT_SECONDS / 4))
            return work(item)

        is_selected = work.__module__ == f"gbdt_book.{module}" and len(items) > 1
        return original_map(pool, run_item if is_selected else work, items)

    monkeypatch.setattr(Threads, "map", map_with_barrier)


@pytest.mark.parametrize("method", ["gradient", "newton"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_eight_threads_run_and_match_one_thread(monkeypatch, model, operation, method):
    module, run_operation = OPERATIONS[operation]
    expected, thread_ids = run_operation(model.set_params(method=method).fit(X, Y)), set()
    intercept_work(monkeypatch, module, lambda _: thread_ids.add(threading.get_ident()))
    assert_array_equal(run_operation(model.set_params(n_jobs=None)), expected)
    assert len(thread_ids) == THREAD_COUNT


@pytest.mark.parametrize("in_caller", [False, True], ids=["worker", "caller"])
@pytest.mark.parametrize("error_type", [MemoryError, SystemExit])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_exception_in_one_thread_reaches_caller(
    monkeypatch, model, operation, error_type, in_caller
):
    module, run_operation = OPERATIONS[operation]
    expected, initial_threads = model.fit(X, Y).predict(X), set(threading.enumerate())
    caller, error, lock = threading.current_thread(), error_type("injected"), threading.Lock()

    def raise_once(_):
        if (threading.current_thread() is caller) == in_caller and lock.acquire(blocking=False):
            raise error

    with monkeypatch.context() as patch:
        intercept_work(patch, module, raise_once)
        with pytest.raises(error_type) as raised:
            run_operation(model.set_params(n_jobs=None))
    assert raised.value is error
    assert set(threading.enumerate()) <= initial_threads
    assert_array_equal(model.predict(X), expected)


def test_failure_to_start_a_thread_reaches_caller(monkeypatch, model):
    initial_threads, original_start = set(threading.enumerate()), threading.Thread.start

    def start_at_most_three(thread):
        if threading.active_count() - len(initial_threads) == 3:
            raise RuntimeError("can't start new thread")
        original_start(thread)

    monkeypatch.setattr("gbdt_book.trees.grower.CELLS_A_THREAD", 100)
    monkeypatch.setattr(threading.Thread, "start", start_at_most_three)
    with pytest.raises(RuntimeError, match="can't start new thread"):
        model.set_params(n_jobs=None).fit(X[:100], Y[:100])
    assert set(threading.enumerate()) <= initial_threads


@pytest.mark.usefixtures("frequent_preemption")
def test_many_small_fits_do_not_deadlock(monkeypatch, model):
    monkeypatch.setattr("gbdt_book.trees.grower.CELLS_A_THREAD", 1)
    model.set_params(n_estimators=1, max_depth=1)
    expected = model.fit(X[:40], Y[:40]).predict(X[:40])
    model.set_params(n_jobs=None)
    for _ in range(100):
        assert_array_equal(model.fit(X[:40], Y[:40]).predict(X[:40]), expected)


def test_small_inputs_start_no_thread(monkeypatch, model):
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    model.set_params(n_jobs=None).fit(X[:100], Y[:100])
    assert model.predict(X[:100]).shape == (100,)
    assert model.shap_values(X[:1]).shape == (1, 12)


def test_interpreter_exits_with_a_suspended_fit():
    script = (
        "import threading, numpy as np, gbdt_book; "
        "X = np.random.default_rng(0).normal(size=(6000, 12)); "
        "rounds = gbdt_book.GBDTRegressor().fit_rounds(X, X[:, 0]); next(rounds); "
        "print(threading.active_count())"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[2], timeout=TIMEOUT_SECONDS
    )
    assert int(output) == THREAD_COUNT
