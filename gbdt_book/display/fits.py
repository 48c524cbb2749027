"""What a fitted model predicts, over one feature or two."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gbdt_book.arrays import Floats
from gbdt_book.display.columns import Feature, check_round, collect_thresholds
from gbdt_book.display.figures import plot
from gbdt_book.display.formatting import counted
from gbdt_book.display.panels import Panel, limits
from gbdt_book.display.sliders import Frame, Slider, slider
from gbdt_book.display.style import COLOURS

SLIDER_GRID, FIGURE_GRID = 72, 300
MAX_POSITIONS = 20


def target_name(y: Any) -> str:
    """The name of a series, or "y"."""
    return str(getattr(y, "name", None) or "y")


def point_size(rows: int) -> float:
    """Points get smaller as they get more numerous."""
    return float(np.clip((40 / rows) ** 0.25, 0.4, 1.0))


def some_rounds(rounds: int, most: int = MAX_POSITIONS) -> list[int]:
    """Every round or, of too many, a choice that is densest at the start, where most happens.

    >>> some_rounds(100, 5)
    [1, 4, 12, 34, 100]
    """
    if rounds <= most:
        return list(range(1, rounds + 1))
    return [i + round(m) for i, m in enumerate(np.geomspace(1, rounds - most + 1, most))]


def _coordinates(model: Any, X: Any, dimensions: int) -> tuple[list[Feature], Floats]:
    features = Feature.all_of(model)
    names = [feature.name for feature in features]
    if len(features) != dimensions or not all(feature.is_plottable for feature in features):
        wanted = counted(dimensions, "numeric feature", "numeric features")
        raise ValueError(f"This picture needs a model of exactly {wanted}; this one has {names}.")
    return features, model.columns_.encode(X).astype(float)


def create_surface_panel(features: list[Feature], title: str) -> Panel:
    """An empty panel whose axes are two features."""
    x, y = features
    return Panel(
        x.name, y.name, title, xtick_labels=x.get_tick_labels(), ytick_labels=y.get_tick_labels()
    )


def _predict(model: Any, points: Floats, m: int | None) -> Floats:
    """Predictions, or probabilities by class, after round m or at the end."""
    names = getattr(model, "feature_names_in_", None)
    columns = zip(Feature.all_of(model), points.T, strict=True)
    frame = pd.DataFrame({j: f.values(f.snap_to_levels(x)) for j, (f, x) in enumerate(columns)})
    X = frame.to_numpy() if names is None else frame.set_axis(names, axis=1)
    method = "predict_proba" if hasattr(model, "classes_") else "predict"
    rounds = len(model.trees_)
    if m is None or check_round(m, rounds) == rounds - 1:
        return getattr(model, method)(X)
    return next(islice(getattr(model, f"staged_{method}")(X), m - 1, None))


def step_edges(trees: Iterable[Any], x: Floats, feature: Feature) -> Floats:
    """The trees' thresholds on their one feature, between the ends of an axis that shows x."""
    (low, high), _ = limits(Panel("", "").points(x, 0))
    cuts = feature.locate_thresholds(collect_thresholds(trees, 0))
    return np.r_[low, np.unique(cuts[(low < cuts) & (cuts < high)]), high]


def step_function(model: Any, X: Any, m: int | None = None) -> tuple[Floats, Floats]:
    """The exact steps `(edges, values)` of a one-feature model, across the range of X.

    The values are predictions, or probabilities by class, after round m or at the end.

    >>> from gbdt_book import RegressionTree, datasets
    >>> X, y = datasets.ten_points()
    >>> step_function(RegressionTree(max_depth=1).fit(X, y), X)
    (array([ 0.46,  6.5 , 10.54]), array([6.23666667, 8.9125    ]))
    """
    (feature,), points = _coordinates(model, X, 1)
    edges = step_edges(chain.from_iterable(model.trees_[:m]), points[:, 0], feature)
    # A step includes its right edge, since x ≤ t goes left.
    return edges, _predict(model, edges[1:, None], m)


def fit_panel(model: Any, X: Any, y: Any, m: int | None = None, *, title: str = "") -> Panel:
    """The panel that `plot_fit` draws, for use in a slider.

    >>> from gbdt_book import RegressionTree, datasets
    >>> X, y = datasets.ten_points()
    >>> fit_panel(RegressionTree().fit(X, y), X, y).xlabel
    'x'
    """
    (feature,), points = _coordinates(model, X, 1)
    x, size = points[:, 0], point_size(len(points))
    edges, values = step_function(model, X, m)
    panel = Panel(feature.name, target_name(y), title, xlim=(edges[0], edges[-1]))
    panel.xtick_labels = feature.get_tick_labels()
    if not hasattr(model, "classes_"):
        colour = COLOURS.data if len(x) <= 100 else COLOURS.muted  # or a crowd hides the fit
        return panel.points(x, y, colour, size=size).steps(edges, values)
    labels, panel.ylim = np.asarray(y), (-0.08, 1.08)
    if len(model.classes_) == 2:
        panel.ylabel = f"probability of class {model.classes_[1]}"
        panel.steps(edges, values[:, 1], COLOURS.data)
        return panel.classes(x, labels == model.classes_[1], labels, size)
    panel.ylabel, panel.ylim = "probability", (-0.04, 1.195)  # short of a tick at 1.2
    for k in range(len(model.classes_)):
        panel.steps(edges, values[:, k], COLOURS.of_class(k))
    # The rows go above the curves, a class to a line, so that equal x do not hide each other.
    heights = np.linspace(1.16, 1.04, len(model.classes_))
    _, codes = np.unique(labels, return_inverse=True)
    return panel.classes(x, heights[codes % len(heights)], labels, size)


def plot_fit(
    model: Any, X: Any, y: Any, m: int | None = None, *, title: str = "", ax: Axes | None = None
) -> Axes:
    """Draw the data and a one-feature model's exact steps, after round m or at the end.

    >>> from gbdt_book import RegressionTree, datasets
    >>> X, y = datasets.ten_points()
    >>> ax = plot_fit(RegressionTree(max_depth=2).fit(X, y), X, y)
    """
    return plot(fit_panel(model, X, y, m, title=title), ax=ax)


def grid_over(points: Floats, cells: int) -> tuple[Floats, Floats, Floats]:
    """The centres of a square grid round these points: along x, along y, and all, row by row."""
    # Rounded, so that noise cannot move a centre across a threshold that it sits on.
    xs, ys = (
        np.array([float(f"{v:.13g}") for v in np.linspace(low, high, 2 * cells + 1)[1::2]])
        for low, high in limits(Panel("", "").points(points[:, 0], points[:, 1]))
    )
    return xs, ys, np.c_[np.tile(xs, cells), ys.repeat(cells)]


def surface_panel(
    model: Any, X: Any, y: Any, m: int | None = None, *, title: str = "", grid: int = SLIDER_GRID
) -> Panel:
    """The panel that `plot_surface` draws, on a coarser grid, for use in a slider.

    >>> from gbdt_book import RegressionTree, datasets
    >>> X, y = datasets.heights()
    >>> surface_panel(RegressionTree().fit(X, y), X, y).xlabel
    'age'
    """
    features, points = _coordinates(model, X, 2)
    a, b, size = points[:, 0], points[:, 1], point_size(len(points))
    xs, ys, cells = grid_over(points, grid)
    values = _predict(model, cells, m)
    panel = create_surface_panel(features, title)
    if hasattr(model, "classes_"):
        return panel.regions(xs, ys, values.reshape(grid, grid, -1)).classes(a, b, y, size)
    scale = float(np.min(np.asarray(y))), float(np.max(np.asarray(y)))
    panel.heat(xs, ys, values.reshape(grid, grid), scale, f"predicted {target_name(y)}")
    return panel.points(a, b, size=size)


def plot_surface(
    model: Any, X: Any, y: Any, m: int | None = None, *, title: str = "", ax: Axes | None = None
) -> Axes:
    """Draw the data on a two-feature model's classes or predictions, after round m or at the end.

    >>> from gbdt_book import RegressionTree, datasets
    >>> X, y = datasets.heights()
    >>> ax = plot_surface(RegressionTree().fit(X, y), X, y)
    """
    return plot(surface_panel(model, X, y, m, title=title, grid=FIGURE_GRID), ax=ax)


def surface_slider(
    model: Any,
    X: Any,
    y: Any,
    rounds: Iterable[int] | None = None,
    *,
    alt: str = "The model's predictions over two features, as rounds are added.",
    start: int | None = None,
) -> Slider:
    """`plot_surface` with a slider over `rounds`; by default, up to twelve of them.

    >>> from gbdt_book import GBDTRegressor, datasets
    >>> X, y = datasets.heights()
    >>> surface_slider(GBDTRegressor(n_estimators=3).fit(X, y), X, y).values
    [1, 2, 3]
    """
    _, points = _coordinates(model, X, 2)

    def draw(m: int) -> Frame:
        text = ""
        if hasattr(model, "classes_"):
            predicted = model.classes_[_predict(model, points, m).round(9).argmax(axis=1)]
            text = f"{np.sum(predicted != np.asarray(y))} of {len(points)} rows misclassified"
        return Frame(surface_panel(model, X, y, m), text=text)

    values = list(some_rounds(len(model.trees_), 12) if rounds is None else rounds)
    first = values[-1] if start is None and values else start
    return slider(draw, values, label="rounds", alt=alt, start=first)
