"""Cross-validated loss at each library's defaults, and at equal rounds, learning rate and depth."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold, RepeatedStratifiedKFold

import gbdt_book
from benchmarks.models import LIBRARIES, held_out_loss, suits_scikit_learn
from benchmarks.tables import (
    Table,
    bikes,
    flights,
    generated,
    load_rare_delays,
    load_scikit_learn_tables,
    penguin_mass,
    penguins,
)
from benchmarks.timing import US, print_head, print_row

# Our default has no minimum leaf size, and every peer's has.
PENALISED = "with leaf limits"


def accuracy() -> None:
    _compare_defaults()
    _compare_at_equal_depth()


def _compare_defaults() -> None:
    title = "Five-fold log loss at each library's defaults"
    print_head(title, "data", "rows", *LIBRARIES, "against the best", "against the constant")
    models = {
        US: gbdt_book.GBDTClassifier(),
        "scikit-learn": ensemble.HistGradientBoostingClassifier(random_state=0),
        "XGBoost": xgboost.sklearn.XGBClassifier(),
        "LightGBM": lightgbm.LGBMClassifier(verbose=-1),
    }
    rare = [load_rare_delays(minutes) for minutes in (120, 240, 360, 480)]
    for table in [penguins(), *load_scikit_learn_tables(), flights(tail_numbers=False), *rare]:
        # On a few hundred rows, one partition's losses vary severalfold with its seed.
        n_repeats = 10 if len(table.y) < 1000 else 1
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=n_repeats, random_state=0)
        engine_loss, *peer_losses = (
            _cross_validate(models[name], table, folds) for name in LIBRARIES
        )
        constant = _cross_validate(DummyClassifier(), table, folds)
        cells = [f"{loss:.3g}" for loss in (engine_loss, *peer_losses)]
        ratios = [f"{engine_loss / baseline:.2f}×" for baseline in (min(peer_losses), constant)]
        print_row([table.name, f"{len(table.y):,}", *cells, *ratios])


def _compare_at_equal_depth() -> None:
    title = "Five-fold loss: 100 rounds at rate 0.1"
    ours, peers = (US, PENALISED), LIBRARIES[1:]
    print_head(title, "data", "depth", *ours, *peers)
    real = [penguins(), penguin_mass(), bikes(), flights(tail_numbers=False), flights()]
    folds = KFold(5, shuffle=True, random_state=0)
    for table in [*real, load_rare_delays(240), load_rare_delays(360), *_with_noise_column()]:
        for depth in 3, 6:
            models = _models(table, depth)
            loss = {name: _cross_validate(model, table, folds) for name, model in models.items()}
            best = min(loss[name] for name in peers if name in loss)
            cells = [f"{loss[name]:.4g} ({loss[name] / best - 1:+.1%})" for name in ours]
            cells += [f"{loss[name]:.4g}" if name in loss else "" for name in peers]
            print_row([table.name, depth, *cells])


def _with_noise_column() -> list[Table]:
    """A generated table, alone and beside a column of 2,000 meaningless levels."""
    tables = []
    for n in 10_000, 40_000:
        _, X, y, _ = generated(n, 6)
        frame = pd.DataFrame(X).add_prefix("x")
        noise = pd.Categorical(np.random.default_rng(1).integers(2000, size=n))
        tables.append(Table(f"generated, {n:,} rows", frame, y))
        tables.append(Table("the same with 2,000 random levels", frame.assign(noise=noise), y))
    return tables


def _models(table: Table, depth: int) -> dict[str, Any]:
    kind = "Classifier" if table.n_classes else "Regressor"
    limits: dict[str, Any] = {"method": "newton", "l2_regularization": 1}
    limits["min_child_weight"] = 1 if table.n_classes else 20
    models = {
        US: getattr(gbdt_book, "GBDT" + kind)(max_depth=depth),
        PENALISED: getattr(gbdt_book, "GBDT" + kind)(max_depth=depth, **limits),
        "XGBoost": getattr(xgboost, "XGB" + kind)(max_depth=depth, learning_rate=0.1),
        "LightGBM": getattr(lightgbm, "LGBM" + kind)(
            max_depth=depth, num_leaves=2**depth, verbose=-1
        ),
    }
    if suits_scikit_learn(table):
        models["scikit-learn"] = getattr(ensemble, "HistGradientBoosting" + kind)(
            max_depth=depth, max_leaf_nodes=None, early_stopping=False, random_state=0
        )
    return models


def _cross_validate(model: Any, table: Table, folds: Any) -> float:
    X, y = table.X, np.asarray(table.y)
    losses = []
    for train, test in folds.split(X, y):
        fitted = clone(model).fit(X.iloc[train], y[train])
        losses.append(held_out_loss(fitted, table._replace(X=X.iloc[test], y=y[test])))
    return float(np.mean(losses))
