import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose

from gbdt_book import AdaBoostClassifier, GBDTClassifier, RegressionTree, datasets
from gbdt_book.display import COLOURS, plot_shap_summary, plot_waterfall

# y = 2 a + 10 [b is "v"] − 4 c on a full grid, so each value is a term less its mean.
X = pd.DataFrame([(a, b, c) for a in (0, 1) for b in "uv" for c in (0, 1)], columns=list("abc"))
Y = 2 * X.a + 10 * (X.b == "v") - 4 * X.c


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_a_waterfall_steps_from_the_mean_to_the_score():
    ax = plot_waterfall(RegressionTree().fit(X, Y), X.iloc[[7]])
    assert names(ax) == ["expected value", "b = v", "c = 1", "a = 1", "this row's score"]
    assert_allclose([(b.get_x(), b.get_width()) for b in ax.patches], [(4, 5), (9, -2), (7, 1)])
    assert [text.get_text() for text in ax.texts] == ["4.00", "+5.00", "−2.00", "+1.00", "8.00"]


def test_small_features_share_a_bar():
    ax = plot_waterfall(RegressionTree().fit(X, Y), X.iloc[[7]], max_features=1)
    assert names(ax)[1:-1] == ["b = v", "2 other features"]
    assert_allclose([bar.get_width() for bar in ax.patches], [5, -1])


def test_a_summary_orders_features_and_colours_numbers():
    ax = plot_shap_summary(RegressionTree().fit(X, Y), X)
    assert names(ax) == ["b", "c", "a"]
    b, c, _ = ax.collections
    assert_allclose(c.get_offsets()[:, 0], 2 - 4 * X.c)
    assert_allclose(c.get_facecolors()[:2, :3], [to_rgb(COLOURS.fit), to_rgb(COLOURS.test)])
    assert_allclose(b.get_facecolors()[:, :3], [to_rgb(COLOURS.muted)] * 8)


def test_a_class_is_chosen_and_missing_values_are_named():
    X, y = datasets.load_penguins()
    model = GBDTClassifier(n_estimators=3).fit(X, y)
    ax = plot_waterfall(model, X.iloc[[3]], k=2)
    assert ax.get_xlabel() == "score for Gentoo"
    assert "bill_length_mm is missing" in names(ax)
    assert_allclose(ax.lines[0].get_xdata()[1], model.decision_function(X)[3, 2])
    assert plot_shap_summary(model, X, k=1).get_xlabel() == "SHAP value for Chinstrap"


@pytest.mark.parametrize("draw", [plot_waterfall, plot_shap_summary])
def test_awkward_names_and_a_model_with_no_splits_are_drawn(draw, awkward_name):
    X = pd.DataFrame({awkward_name: [1.0, 2.0], "empty": np.nan})
    ax = draw(RegressionTree().fit(X, [3, 3]), X[:1])
    ax.figure.canvas.draw()
    assert any(name.startswith(awkward_name) for name in names(ax))


def test_refusals_name_the_cause():
    model = RegressionTree().fit(X, Y)
    with pytest.raises(ValueError, match="one row, and X has 8"):
        plot_waterfall(model, X)
    with pytest.raises(IndexError, match="k=1"):
        plot_shap_summary(model, X, k=1)
    with pytest.raises(ValueError, match="max_features must be at least 1"):
        plot_shap_summary(model, X, max_features=0)
    with pytest.raises(ValueError, match="call fit first"):
        plot_shap_summary(RegressionTree(), X)


@pytest.mark.parametrize("model_class", [GBDTClassifier, AdaBoostClassifier])
@pytest.mark.parametrize(
    ("arguments", "label", "sign"), [({}, "good", 1), ({"k": 1}, "good", 1), ({"k": 0}, "bad", -1)]
)
def test_binary_figures_name_class_k(model_class, arguments, label, sign):
    model = model_class(n_estimators=3).fit(X, np.where(Y > 9, "good", "bad"))
    ax = plot_waterfall(model, X[2:3], **arguments)
    assert ax.get_xlabel() == f"score for {label}"
    expected = [model.expected_value_, model.decision_function(X)[2]]
    assert_allclose(ax.lines[0].get_xdata(), sign * np.array(expected))
    ax = plot_shap_summary(model, X, **arguments)
    assert ax.get_xlabel() == f"SHAP value for {label}"
    expected = model.shap_values(X)[:, X.columns.get_loc(names(ax)[0])]
    assert_allclose(ax.collections[0].get_offsets()[:, 0], sign * expected)


@pytest.mark.parametrize("k", [-1, 2])
def test_binary_waterfall_rejects_k_out_of_range(k):
    with pytest.raises(IndexError, match=f"classes_, from 0 to 1; got k={k}"):
        plot_waterfall(GBDTClassifier(n_estimators=1).fit(X, Y > 9), X[:1], k=k)
