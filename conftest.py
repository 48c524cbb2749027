"""What the tests and the examples in docstrings share."""

from collections.abc import Callable, Iterator

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def _figures_off_screen() -> Iterator[None]:
    mpl.use("agg")
    with mpl.rc_context():
        yield
    plt.close("all")


@pytest.fixture
def set_thread_limit(monkeypatch: pytest.MonkeyPatch) -> Callable[[int], None]:
    """Simulate starting Python with `NUMBA_NUM_THREADS` set, which may exceed the CPU count."""

    def set_limit(thread_count: int) -> None:
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(thread_count))
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", thread_count)

    return set_limit
