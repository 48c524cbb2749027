"""The two-class example: the engine and the chapter's tables against numbers worked by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gbdt_book import GBDTClassifier, datasets
from gbdt_book.display import trace
from tests.book.stored import stored_table

CHAPTER = "06-binary-classification"
LABELS = [0, 0, 0, 1, 1, 0, 0, 0, 1, 1]
START = -0.405465
RESIDUALS = {
    1: [-0.4, -0.4, -0.4, 0.6, 0.6, -0.4, -0.4, -0.4, 0.6, 0.6],
    2: [-0.3851, -0.3851, -0.3851, 0.6149, 0.6149, -0.3851, -0.3851, -0.3851, 0.53879, 0.53879],
}
# Each pair is the left of the cut at 8.5, then the right.
LEAVES = {1: (-0.625, 2.5), 2: (-0.570521, 2.168201)}
SCORES = {1: (-0.46797, -0.15547), 2: (-0.52502, 0.06136)}
PROBABILITIES = {1: (0.38510, 0.46121), 2: (0.37168, 0.51533)}

each_round = pytest.mark.parametrize("m", [1, 2])


def assert_rounds_to(actual, expected, decimals):
    assert_allclose(np.asarray(actual, float), expected, rtol=0, atol=0.501 * 10**-decimals)


def by_row(pair):
    return np.repeat(pair, [8, 2])


def stored(name):
    return stored_table(CHAPTER, name)


@pytest.fixture(scope="module")
def history():
    return trace(GBDTClassifier(n_estimators=2, max_depth=1), *datasets.two_classes())


def test_data():
    assert stored("data").to_dict("list") == {"x": list(range(1, 11)), "y": LABELS}


def test_start(history):
    assert_rounds_to(history[1].f_before, START, 6)
    assert_rounds_to(stored("start")["f₀"], START, 6)
    assert_rounds_to(stored("start")["p"], 0.4, 6)


@pytest.mark.parametrize(("m", "name"), [(1, "start"), (2, "round-2")])
def test_residuals(history, m, name):
    assert_rounds_to(history[m].r, RESIDUALS[m], 5)
    assert_rounds_to(stored(name)["r"], RESIDUALS[m], 5)


@each_round
def test_scan(history, m):
    r = np.array(RESIDUALS[m])
    errors = [i * r[:i].var() + (10 - i) * r[i:].var() for i in range(1, 10)]
    assert history.tree(m).threshold[0] == 8.5
    for scan in history.split_scan(m).frame, stored(f"scan-{m}"):
        assert_rounds_to(scan["squared error"], errors, 4)
        assert scan["cut"][scan["chosen"] == "✓"].tolist() == [8.5]


@each_round
def test_leaves(history, m):
    for leaves in history.leaf_table(m).frame, stored(f"leaves-{m}"):
        assert leaves["region"].tolist() == ["x ≤ 8.5", "x > 8.5"]
        assert_rounds_to(leaves["value"], LEAVES[m], 6)
    assert_rounds_to(stored(f"round-{m}")["leaf value"], by_row(LEAVES[m]), 5)


def test_first_leaves_as_fractions(history):
    for leaves in history.leaf_table(1).frame, stored("leaves-1"):
        assert_allclose(leaves["numerator"], [-1.2, 1.2])
        assert_allclose(leaves["denominator"], [1.92, 0.48])


@pytest.mark.parametrize(("m", "name", "f"), [(1, "round-1", "f₁"), (2, "probabilities", "f₂")])
def test_scores_and_probabilities(history, m, name, f):
    for rows in history.probability_table(m).frame, stored(name):
        assert_rounds_to(rows[f], by_row(SCORES[m]), 5)
        assert_rounds_to(rows["p"], by_row(PROBABILITIES[m]), 5)


def test_repeated_newton_steps_reach_the_exact_leaf():
    steps = stored("newton")
    assert_rounds_to(steps.iloc[0, 1:], LEAVES[1], 5)
    assert_rounds_to(steps["left leaf"].iloc[-1], -np.log(2), 5)


@pytest.mark.parametrize(("loss", "start"), [("log_loss", -0.847298), ("exponential", -0.423649)])
def test_starts_with_three_positives_in_ten(loss, start):
    X, _ = datasets.two_classes()
    history = trace(GBDTClassifier(loss=loss, n_estimators=1), X, [1] * 3 + [0] * 7)
    assert_rounds_to(history[1].f_before, start, 6)
    assert_rounds_to(stored("starts").set_index("loss").loc[loss], [start, 0.3], 6)


def test_exponential_leaves():
    # A positive weighs 3/2 times a negative, so the left leaf is (3 − 6) / (3 + 6).
    model = GBDTClassifier(loss="exponential", n_estimators=1, max_depth=1)
    for leaves in trace(model, *datasets.two_classes()).leaf_table(1).frame, stored("exponential"):
        assert_rounds_to(leaves["value"], [-1 / 3, 1], 5)


def test_a_full_step_overshoots_on_a_rare_class():
    # The left leaf holds 96 negatives; the right holds three positives and a negative.
    leaves = np.array([-1 / 0.97, 2.88 / 0.1164])
    for _, row in stored("overshoot").iterrows():
        left, right = np.log(3 / 97) + row["rate"] * leaves
        after = 96 * np.logaddexp(0, left) + 4 * np.logaddexp(0, right) - 3 * right
        assert_rounds_to(row["total loss before"], -3 * np.log(0.03) - 97 * np.log(0.97), 3)
        assert_rounds_to(row["total loss after"], after, 3)


def test_safeguards_on_a_rare_class():
    numerators, denominators = np.array([-2.88, 2.88]), np.array([2.7936, 0.1164])
    for name in "bounded", "penalised":
        assert_rounds_to(stored(name)["formula value"], numerators / denominators, 4)
    assert_rounds_to(stored("bounded")["value"], [-1 / 0.97, 10], 4)
    assert_rounds_to(stored("penalised")["value"], numerators / (denominators + 0.75), 4)


def test_library_safeguards_on_a_rare_class():
    expected = [2.88 / 0.8664, 2.88 / 0.1164, 2.4 / 0.582, 2.4 / 0.582, 1.95 / 2.0185]
    assert_rounds_to(stored("library-safeguards")["leaf value"], expected, 2)


def test_conditions_give_adaboost():
    a, b, c = 0.423649, 0.649641, 0.752039  # the votes of the stumps at 2.5, 8.5 and 5.5
    scores = np.repeat([a + b - c, -a + b - c, -a + b + c, -a - b + c], [3, 3, 3, 1])
    for column in "AdaBoost", "with the conditions":
        assert_rounds_to(stored("adaboost")[column], scores, 3)
