"""Memory, growth with the number of rows, and the wait for a first fit."""

import os
import sys
import tempfile
from statistics import median

from benchmarks.models import LIBRARIES
from benchmarks.timing import US, duration, print_head, print_row, run_python

# Linux can reset a process's record of its peak memory, so that the table itself is left out.
MEMORY = """
import re, time
from pathlib import Path
from benchmarks.models import histogram_models
from benchmarks.tables import generated

def megabytes(field):
    return int(re.search(field + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024

table = generated({n}, 28, 2)
model = histogram_models(table, 31)[{library!r}].set_params(**{changes})
model.fit(table.X[:500], table.y[:500])
Path("/proc/self/clear_refs").write_text("5")
before, start = megabytes("VmRSS"), time.perf_counter()
model.fit(table.X, table.y)
print(time.perf_counter() - start, megabytes("VmHWM") - before)
"""

FIRST_FIT = """
import time
start = time.perf_counter()
from gbdt_book import GBDTRegressor
GBDTRegressor(splitter={splitter!r}).fit([[1.0], [2.0], [3.0]], [1, 2, 3]).predict([[2.0]])
print(time.perf_counter() - start)
"""

IMPORT = """
import time
start = time.perf_counter()
import sklearn.ensemble
print(time.perf_counter() - start)
"""


def _fit_alone(library: str, n: int, **changes: object) -> tuple[float, float]:
    """The seconds and the extra megabytes of one fit in a new process."""
    seconds, megabytes = run_python(MEMORY.format(library=library, n=n, changes=changes)).split()
    return float(seconds), float(megabytes)


def skip_unless_linux(benchmark_name: str) -> bool:
    """Return True, and print the reason, if this platform cannot run `MEMORY`."""
    is_skipped = sys.platform != "linux"
    if is_skipped:
        print(f"\nSkipped {benchmark_name}: measuring peak memory requires Linux's /proc.")
    return is_skipped


def memory() -> None:
    if skip_unless_linux("memory"):
        return
    print_head("Peak memory beyond the table: 1,000,000 × 28, binary, 31 leaves", *LIBRARIES)
    print_row(f"{_fit_alone(library, 1_000_000)[1]:.0f} MB" for library in LIBRARIES)


def scaling() -> None:
    if skip_unless_linux("scaling"):
        return
    title = "Ten times the rows: 28 features, binary, 31 leaves, 20 rounds"
    print_head(title, "splitter", "100,000 rows", "1,000,000 rows", "time", "memory")
    for splitter in "exact", "histogram":
        few, many = (_fit_alone(US, n, splitter=splitter, n_estimators=20) for n in (10**5, 10**6))
        cells = [f"{duration(seconds)}, {megabytes:.0f} MB" for seconds, megabytes in (few, many)]
        print_row([splitter, *cells, f"{many[0] / few[0]:.1f}×", f"{many[1] / few[1]:.1f}×"])


def startup() -> None:
    title = "Import, first fit and first prediction"
    print_head(title, "splitter", "cold cache", "warm", "importing sklearn.ensemble")
    for splitter in "exact", "histogram":
        with tempfile.TemporaryDirectory() as cache:
            code = FIRST_FIT.format(splitter=splitter)
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            cold, *warm = (float(run_python(code, environment)) for _ in range(4))
        imports = median(float(run_python(IMPORT)) for _ in range(3))
        print_row([splitter, *map(duration, (cold, median(warm), imports))])
