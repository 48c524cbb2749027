"""Run all the benchmarks, or those named: `python -m benchmarks exact predict`."""

import argparse
from importlib.metadata import version

import xgboost

from benchmarks.accuracy import accuracy
from benchmarks.encoding import leaves
from benchmarks.explaining import shap
from benchmarks.fitting import exact, large, small
from benchmarks.footprint import memory, scaling, startup
from benchmarks.frames import frames
from benchmarks.options import options
from benchmarks.predicting import predict
from benchmarks.ranking import ranking
from gbdt_book.machine.threads import count_usable_cpus

ALL = (
    exact,
    small,
    large,
    options,
    predict,
    frames,
    memory,
    scaling,
    startup,
    shap,
    leaves,
    ranking,
    accuracy,
)
BY_NAME = {benchmark.__name__: benchmark for benchmark in ALL}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BY_NAME))
names = parser.parse_args().names or list(BY_NAME)
if unknown := set(names) - set(BY_NAME):
    parser.error(f"there is no benchmark {min(unknown)!r}; choose from {', '.join(BY_NAME)}")

versions = [f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn", "lightgbm")]
print(f"{count_usable_cpus()} cores; {', '.join(versions)}, xgboost {xgboost.__version__}")
for name in names:
    BY_NAME[name]()
