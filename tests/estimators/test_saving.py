"""A saved model comes back whole, and a failed save does no harm."""

import json
import os
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from gbdt_book import AdaBoostClassifier, GBDTClassifier, GBDTRegressor, RegressionTree, load
from gbdt_book.estimators import saving
from gbdt_book.losses import HuberLoss, PoissonLoss, QuantileLoss

X, Y = [[1, 0], [2, 1], [3, 0], [4, 1]], [1, 2, 6, 9]


def state(model):
    """Every attribute of a model, in a form that can be compared."""
    forest = model.forest_
    trees = [(t.nodes.tolist(), t.level_bits) for trees in forest.trees for t in trees]
    parts = {"forest_": (forest.start, forest.rates, trees), "columns_": model.columns_.to_dict()}
    types = {name: (type(v), getattr(v, "dtype", None)) for name, v in vars(model).items()}
    return type(model), vars(model) | parts, types


@pytest.mark.filterwarnings("ignore:max_leaf_nodes")
@pytest.mark.parametrize("seed", range(30))
def test_a_loaded_model_is_whole(seed, splitter, messy, reopen):
    random, (frame, y) = np.random.default_rng(seed), messy(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    model, y = [
        (RegressionTree(), y),
        (AdaBoostClassifier(), y > 2),
        (GBDTRegressor(), y),
        (GBDTRegressor(loss="poisson"), np.abs(y).round()),
        (GBDTRegressor(loss="huber", alpha=0.7), y),
        (GBDTRegressor(loss="absolute_error"), y),
        (GBDTRegressor(loss=pick(QuantileLoss(0.2), HuberLoss(delta=np.inf))), y),
        (GBDTClassifier(), y > 2),
        (GBDTClassifier(loss="exponential"), np.where(y > 2, "high", "low")),
        (GBDTClassifier(), np.digitize(y, [0, 2, 4])),
    ][seed % 10]
    options = {
        "splitter": splitter,
        "random_state": seed,
        "n_estimators": pick(1, 8),
        "max_depth": pick(1, 3, None),
        "max_leaf_nodes": pick(None, 6),
        "max_features": pick(None, "sqrt", 0.8),
        "method": "gradient" if seed % 10 in (4, 5, 6) else pick("gradient", "newton"),
        "min_split_gain": pick(0, 2.0),
        "subsample": pick(1, 0.7),
        "n_iter_no_change": pick(None, 2),
    }
    model.set_params(**{k: v for k, v in options.items() if k in model.get_params()})
    w = pick(None, random.integers(3, size=len(y)))
    loaded = reopen(model.fit(frame, y, w))

    assert_equal(state(loaded), state(model))
    new, _ = messy(seed + 100)
    for method in "predict", "predict_proba", "decision_function", "apply":
        if hasattr(model, method):
            assert_array_equal(getattr(loaded, method)(new), getattr(model, method)(new))
    assert_equal(state(loaded.fit(frame, y, w)), state(model))


@pytest.mark.parametrize(
    ("name", "given", "kept"),
    [
        ("n_estimators", np.int8(3), 3),
        ("learning_rate", np.float32(0.25), 0.25),
        ("max_features", np.float64(1), 1.0),
        ("verbose", np.False_, False),
        ("loss", np.str_("huber"), "huber"),
        ("random_state", np.uint32(7), 7),
        ("random_state", np.random.RandomState(0), None),
        ("random_state", np.random.default_rng(0), None),
        ("categorical_features", np.array([False, True]), [False, True]),
        ("categorical_features", pd.Index(["x1"]), ["x1"]),
        ("categorical_features", range(1, 2), [1]),
        ("categorical_features", {np.int64(1)}, [1]),
    ],
)
def test_parameters_become_plain_values(name, given, kept, reopen):
    model = GBDTRegressor(n_estimators=2).set_params(**{name: given}).fit(X, Y)
    assert repr(reopen(model).get_params()[name]) == repr(kept)


def test_a_parameter_set_after_the_fit_does_not_change_the_saved_model(reopen):
    model = GBDTRegressor(n_estimators=1, learning_rate=1).fit(X, Y)
    model.set_params(loss="poisson", learning_rate=0.1, n_estimators=7)
    assert_array_equal(reopen(model).predict(X), Y)


def test_a_readers_loss_must_be_given_again(reopen):
    class Counts(PoissonLoss):
        pass

    model = GBDTRegressor(loss=Counts(), n_estimators=3).fit(X, Y)
    for wrong in None, PoissonLoss(), Counts:
        with pytest.raises(ValueError, match=r"your own loss.*load\(path, loss=Counts\("):
            reopen(model, loss=wrong)
    assert_equal(state(reopen(model, loss=Counts())), state(model))
    with pytest.raises(ValueError, match="leave out loss="):
        reopen(GBDTRegressor(n_estimators=1).fit(X, Y), loss=Counts())


def test_a_model_may_hold_other_models(reopen, monkeypatch):
    class Pair(saving.Saveable):
        def __init__(self, estimator):
            self.estimator = estimator

        def fit(self, X, y):
            self.halves_ = [clone(self.estimator).fit(X[i::2], y[i::2]) for i in (0, 1)]
            return self

    monkeypatch.setitem(saving.MODELS, "Pair", Pair)
    loaded = reopen(Pair(RegressionTree(max_depth=1)).fit(X, Y))
    assert repr(loaded.estimator) == "RegressionTree(max_depth=1)"
    assert [half.predict(X).tolist() for half in loaded.halves_] == [[1, 1, 6, 6], [2, 2, 2, 9]]


def test_the_file_opens_with_numpy_and_json_alone(tmp_path):
    RegressionTree(max_depth=1).fit(X, Y).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        header = json.loads(archive.read("model.json"))
    assert (header["version"], header["model"]["class"]) == (2, "RegressionTree")
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        assert arrays["forest_/threshold"][0] == 2.5
        assert arrays["forest_/value"][1:].tolist() == [1.5, 7.5]


# The longest file name, except on Windows, where the whole path is limited to 260 characters.
LONG_NAME = "m" * (100 if os.name == "nt" else 255)


@pytest.mark.parametrize("name", ["model", "v1.2", "面积 model.json", LONG_NAME], ids=len)
def test_the_path_is_used_as_given(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RegressionTree().fit(X, Y).save(name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert_array_equal(load(name).predict(X), Y)


@pytest.mark.skipif(
    os.name == "nt", reason="Windows has no POSIX modes, and its symbolic links need a privilege"
)
def test_permissions_and_links_are_as_with_any_file(tmp_path):
    path, link, ordinary = tmp_path / "model", tmp_path / "link", tmp_path / "ordinary"
    ordinary.touch()
    RegressionTree(max_depth=1).fit(X, Y).save(path)
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path)
    RegressionTree().fit(X, Y).save(link)
    assert path.stat().st_mode & 0o777 == 0o640
    assert_array_equal(load(path).predict(X), Y)


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file(failure, tmp_path, monkeypatch):
    def fail(*args, **kwargs):
        raise failure

    path = tmp_path / "model"
    RegressionTree().fit(X, Y).save(path)
    before = path.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(type(failure)):
        RegressionTree(max_depth=1).fit(X, Y).save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_what_cannot_be_saved(tmp_path):
    class Mine(RegressionTree):
        pass

    with pytest.raises(NotFittedError):
        RegressionTree().save(tmp_path / "model")
    with pytest.raises(TypeError, match="cannot hold a Mine"):
        Mine().fit(X, Y).save(tmp_path / "model")
    model = RegressionTree().fit(X, Y)
    with pytest.raises(FileNotFoundError) as raised:
        model.save(tmp_path / "absent" / "model")
    assert raised.value.filename == str(tmp_path / "absent" / "model")
    with pytest.raises(OSError, match="is a folder"):
        model.save(tmp_path)
    with pytest.raises(ValueError, match="max_depth must be"):
        model.set_params(max_depth=0).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
