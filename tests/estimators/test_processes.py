"""Threads, processes, Ctrl-C and the compile cache."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV

import gbdt_book
from gbdt_book import GBDTRegressor

X = np.random.default_rng(0).normal(size=(6000, 12))  # large enough to be shared among threads
X[::7, 1] = np.nan
Y = np.sin(3 * X[:, 0]) + X[:, 2] * X[:, 3]


@pytest.fixture(autouse=True)
def allow_eight_threads(set_thread_limit):
    set_thread_limit(8)


def predictions(n_jobs, **options):
    model = GBDTRegressor(n_estimators=5, subsample=0.8, max_features=4, random_state=0, **options)
    return model.set_params(n_jobs=n_jobs).fit(X, Y).predict(X)


def test_the_number_of_threads_changes_nothing(engine):
    expected = predictions(1, **engine)
    for n_jobs in 2, 3, 8:
        assert_array_equal(predictions(n_jobs, **engine), expected)


@pytest.mark.parametrize(("n_jobs", "expected"), [(1, 1), (2, 2), (-2, 7), (None, 8), (99, 8)])
def test_n_jobs_is_respected(splitter, n_jobs, expected):
    before = threading.active_count()
    rounds = GBDTRegressor(n_estimators=3, n_jobs=n_jobs, splitter=splitter).fit_rounds(X, Y)
    assert max(threading.active_count() for _ in rounds) - before + 1 == expected
    assert threading.active_count() == before


def test_several_python_threads_at_once(engine):
    shared = GBDTRegressor(n_estimators=100, max_depth=2, n_jobs=2, **engine).fit(X[:500], Y[:500])
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: (predictions(2, **engine), shared.predict(X)), range(3)))
    assert_array_equal(results, [(predictions(1, **engine), shared.predict(X))] * 3)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
@pytest.mark.filterwarnings("ignore:.*is multi-threaded")  # pytest's own watchdog thread
def test_fork_after_a_threaded_fit(engine):
    expected = predictions(8, **engine)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(predictions(8, **engine), expected)
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_grid_search_in_worker_processes():
    grid = {"method": ["gradient", "newton"], "splitter": ["exact", "histogram"]}
    one, two = (
        GridSearchCV(GBDTRegressor(n_estimators=3, n_jobs=2), grid, cv=2, n_jobs=n_jobs).fit(X, Y)
        for n_jobs in (1, 2)
    )
    assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])


@pytest.mark.parametrize("delay", [0.01, 0.05, 0.1])
def test_ctrl_c_stops_a_fit_and_leaves_the_last_one(engine, delay):
    model = GBDTRegressor(n_estimators=2, n_jobs=8, **engine).fit(X[:, :3], Y)
    expected, before = model.predict(X[:, :3]), set(threading.enumerate())
    ctrl_c = threading.Timer(delay, signal.raise_signal, [signal.SIGINT])
    handler, started = signal.signal(signal.SIGINT, signal.default_int_handler), time.monotonic()
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012 (the signal may come at once)
        ctrl_c.start()
        model.set_params(n_estimators=100_000).fit(X, Y)
    assert time.monotonic() - started < 3
    ctrl_c.join()
    signal.signal(signal.SIGINT, handler)
    time.sleep(0 if set(threading.enumerate()) <= before else 0.5)  # one caught as it was starting
    assert set(threading.enumerate()) <= before
    assert_array_equal(model.predict(X[:, :3]), expected)


def test_nowhere_to_cache(tmp_path):
    package = tmp_path / "gbdt_book"
    ignored = shutil.ignore_patterns("__pycache__", "datasets", "display")
    shutil.copytree(Path(gbdt_book.__file__).parent, package, ignore=ignored)
    # A file where a folder should be stops even the superuser.
    for place in [tmp_path / "home", *(p.parent / "__pycache__" for p in package.rglob("*.py"))]:
        place.touch()
    env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    env |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    # Windows reports the user's cache directory through an API that ignores the environment.
    env["NUMBA_CACHE_LOCATOR_CLASSES"] = "InTreeCacheLocator" if sys.platform == "win32" else ""
    env["NUMBA_OPT"] = "0"  # halves the wait for the compiler
    script = (
        "import gbdt_book as g; print(g.__file__); "
        "print(g.RegressionTree().fit([[1], [2]], [3, 4]).predict([[2]]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=env, text=True
    )
    assert printed.splitlines() == [str(package / "__init__.py"), "[4.]"]
    assert not list(tmp_path.rglob("*.nbi"))
