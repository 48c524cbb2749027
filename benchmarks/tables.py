"""The tables that the benchmark learns from."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

from gbdt_book.datasets import load_bikes, load_flights, load_penguins


class Table(NamedTuple):
    name: str
    X: Any
    y: Any
    n_classes: int = 0  # 0 for regression

    def split(self, n_test: int) -> tuple[Table, Table]:
        X, X_test, y, y_test = train_test_split(self.X, self.y, test_size=n_test, random_state=0)
        return self._replace(X=X, y=y), self._replace(X=X_test, y=y_test)


def generated(n: int, d: int, n_classes: int = 0) -> Table:
    """Normal features; a target with curves, an interaction, weak linear terms and noise."""
    random = np.random.default_rng(0)
    X = random.normal(size=(n, d))
    weak = X[:, 3:15].sum(axis=1)
    y: Any = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + 0.4 * weak + random.normal(size=n)
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    return Table(
        {0: "regression", 2: "binary"}.get(n_classes, f"{n_classes} classes"), X, y, n_classes
    )


def mixed(n: int) -> Table:
    """A generated frame of 15 numeric and 5 categorical columns, each a tenth missing."""
    random = np.random.default_rng(1)
    _, X, y, _ = generated(n, 15)
    columns: dict[str, Any] = {
        f"x{j}": np.where(random.random(n) < 0.1, np.nan, x) for j, x in enumerate(X.T)
    }
    for n_levels in (3, 10, 30, 60, 200):
        codes = random.integers(n_levels, size=n)
        y = y + random.normal(0, 0.4, n_levels)[codes]
        codes[random.random(n) < 0.1] = -1
        levels = pd.Index([f"level {i}" for i in range(n_levels)])
        columns[f"c{n_levels}"] = pd.Categorical.from_codes(codes, levels)
    return Table("categories and gaps", pd.DataFrame(columns), y)


def bikes() -> Table:
    return Table("bikes", *load_bikes())


def penguins() -> Table:
    X, species = load_penguins()
    return Table("penguins' species", X, pd.factorize(species)[0], 3)


def penguin_mass() -> Table:
    X, species = load_penguins()
    X = X.assign(species=species.astype("category")).dropna(subset="body_mass_g")
    return Table("penguins' mass", X.drop(columns="body_mass_g"), X["body_mass_g"] / 1000)


def load_scikit_learn_tables() -> list[Table]:
    """The small classification tables that come with scikit-learn."""
    tables = []
    for name in "iris", "wine", "breast cancer":
        X, y = getattr(datasets, f"load_{name.replace(' ', '_')}")(return_X_y=True, as_frame=True)
        tables.append(Table(name, X, y, y.nunique()))
    return tables


def load_rare_delays(minutes: int) -> Table:
    """Whether a flight is more than `minutes` late, from the columns that every peer takes."""
    y = (load_flights()[1] > minutes).astype(int)
    name = f"flights over {minutes // 60} h late ({y.mean():.2%})"
    return flights(tail_numbers=False)._replace(name=name, y=y)


def flights(tail_numbers: bool = True) -> Table:
    """Whether a flight is 15 minutes late. The peers take no dates, so that column goes."""
    X, delay = load_flights()
    X = X.select_dtypes(["number", "category"])
    X = X if tail_numbers else X.drop(columns="tail_number")
    name = "flights" if tail_numbers else "flights, no tail numbers"
    return Table(name, X, (delay >= 15).astype(int), 2)
