"""Training-row scores equal scikit-learn's to 1e-9."""

import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gbdt_book import AdaBoostClassifier, RegressionTree
from tests.boosting.cases import CLASS_LOSSES, SPLITTERS, UNGUARDED, booster, scores
from tests.peers.tables import table

GROWTH = {"depth-first": {"max_depth": 3}, "best-first": {"max_depth": None, "max_leaf_nodes": 7}}


@pytest.mark.parametrize("growth", GROWTH)
@pytest.mark.parametrize("loss", ["squared_error", "huber", *CLASS_LOSSES])
def test_gradient_boosting(loss, growth):
    X, y, w = table(0, 250, loss)
    options = {"n_estimators": 20, "learning_rate": 0.2, **GROWTH[growth]}
    is_classes = loss in CLASS_LOSSES
    Peer = ensemble.GradientBoostingClassifier if is_classes else ensemble.GradientBoostingRegressor
    # Without a least decrease, the peer splits on rounding noise under Huber loss.
    peer = Peer(loss=booster(loss).loss, min_impurity_decrease=1e-12, random_state=0, **options)
    expected = scores(peer.fit(X, y, w), X)
    for splitter in SPLITTERS:
        model = booster(loss, splitter=splitter, **UNGUARDED, **options).fit(X, y, w)
        assert_allclose(scores(model, X), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("splitter", SPLITTERS)
@pytest.mark.parametrize(
    "shape", [*GROWTH.values(), {"max_depth": None, "min_samples_leaf": 6}], ids=str
)
def test_a_lone_tree(shape, splitter):
    X, y, w = table(1, 250, "squared_error")
    peer = DecisionTreeRegressor(random_state=0, **shape).fit(X, y, w)
    model = RegressionTree(splitter=splitter, **shape).fit(X, y, w)
    assert_allclose(model.predict(X), peer.predict(X), rtol=0, atol=1e-9)
    assert len(model.tree_.leaves) == peer.get_n_leaves()
    assert_allclose(sorted(model.tree_.weight), sorted(peer.tree_.weighted_n_node_samples))


@pytest.mark.parametrize(("depth", "rate"), [(1, 1.0), (2, 0.5)])
def test_adaboost_has_half_of_scikit_learns_votes(depth, rate):
    X, y, w = table(2, 250, "exponential")
    options = {"n_estimators": 20, "learning_rate": rate}
    tree = DecisionTreeClassifier(max_depth=depth)  # for two classes, Gini is least squares
    peer = ensemble.AdaBoostClassifier(tree, random_state=0, **options).fit(X, y, w)
    model = AdaBoostClassifier(max_depth=depth, **options).fit(X, y, w)
    assert_allclose(model.estimator_errors_, peer.estimator_errors_, rtol=0, atol=1e-9)
    assert_allclose(2 * model.estimator_weights_, peer.estimator_weights_, rtol=0, atol=1e-9)
    # The peer divides its score by the sum of the votes, and doubles it.
    share = model.decision_function(X) / model.estimator_weights_.sum()
    assert_allclose(2 * share, peer.decision_function(X), rtol=0, atol=1e-9)
