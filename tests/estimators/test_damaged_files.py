"""A damaged model file gets an error that says what is wrong, and never reaches compiled code."""

import io
import json
import pickle
import tracemalloc
import zipfile
from contextlib import suppress
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gbdt_book import GBDTClassifier, load

# The first tree: node 0 splits on x, its children 1 and 2 on the town, and 3 to 6 are leaves.
X = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1, 1, 1], "town": list("aabcabbc")})
Y = [0, 0, 0, 1, 1, 2, 2, 0]


class File:
    """The parts of a model file, to be altered and put back."""

    def __init__(self, path):
        self.path = path
        self.model = GBDTClassifier(n_estimators=2, max_depth=2).fit(X, Y)
        self.model.save(path)
        with np.load(path) as members:
            self.members = dict(members)
        self.header = json.loads(self.members.pop("model.json"))

    def load(self, compression=zipfile.ZIP_STORED):
        with zipfile.ZipFile(self.path, "w", compression) as archive:
            archive.writestr("model.json", json.dumps(self.header))
            for name, content in self.members.items():
                with archive.open(name + ".npy", "w") as member:
                    member.write(content) if isinstance(content, bytes) else np.save(
                        member, content
                    )
        return load(self.path)


@pytest.fixture
def file(tmp_path):
    return File(tmp_path / "model")


def test_taking_a_file_apart_does_not_itself_damage_it(file):
    assert file.members["forest_/feature"][:7].tolist() == [0, 1, 1, -1, -1, -1, -1]
    assert_array_equal(file.load().predict_proba(X), file.model.predict_proba(X))


@pytest.mark.parametrize(
    ("name", "position", "value", "fault"),
    [
        ("left", 0, 6, "child index is out of range"),
        ("left", 0, 2**31 - 1, "child index is out of range"),
        ("left", 0, -1, "cycle"),
        ("left", 1, 0, "cycle"),
        ("left", 1, 1, "cycle"),
        ("left", 1, 4, "child is shared"),
        ("left", 3, 5, "leaf has a child"),
        ("feature", 0, 2, "feature is out of range"),
        ("feature", 0, -2, "feature is out of range"),
        ("feature", 0, 1, "does not fit its feature"),
        ("level_bytes", 1, 2, "does not fit its feature"),
        ("level_bytes", 0, -1, "does not fit its feature"),
        ("level_start", 1, 3, "level set is out of range"),
        ("level_start", 1, -1, "level set is out of range"),
        ("level_start", 1, 2**63 - 1, "level set is out of range"),
        ("level_bits", 0, 0b1000, "level that its feature lacks"),
        ("level_bits", 1, 0b1000, "level that its feature lacks"),
        ("depth", 3, 1, "wrong depth"),
        ("weight", 3, -1, "weight is negative"),
        ("count", 3, 0, "no rows"),
        ("threshold", 0, np.nan, "threshold is NaN"),
        ("value", 3, np.inf, "value is not finite"),
        ("rates", 0, np.nan, "rates is not finite"),
        ("tree_nodes", 0, 2**62, "wrong size"),
        ("tree_nodes", 0, 0, "wrong size"),
        ("tree_bytes", 0, 2**62, "wrong size"),
    ],
)
def test_one_wrong_number(file, name, position, value, fault):
    file.members["forest_/" + name][position] = value
    with pytest.raises(ValueError, match=f"Cannot load .*model: .*{fault}"):
        file.load()


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("forest_/value", lambda a: a[1:], "value has the wrong size"),
        ("forest_/left", lambda a: a.astype(float), "left is not a flat array of int32"),
        ("forest_/left", lambda a: a[:, None], "left is not a flat array"),
        ("forest_/left", lambda a: a.astype(object), "not a plain array"),
        ("forest_/start", lambda a: a[1:], "lacks or has extra trees"),
        ("classes_", lambda a: a[1:], "loss is for 3 classes"),
        ("classes_", lambda a: 0 * a, "same class twice"),
        ("train_score_", lambda a: a[1:], "lacks some rounds"),
    ],
)
def test_a_wrong_array(file, name, change, fault):
    file.members[name] = change(file.members[name])
    with pytest.raises(ValueError, match=fault):
        file.load()


def test_every_array_is_needed(file):
    for name in list(file.members):
        array = file.members.pop(name)
        with pytest.raises(ValueError, match=f"{name.split('/')[-1]} is missing"):
            file.load()
        file.members[name] = array


def test_sizes_are_not_taken_on_trust(file):
    with pytest.raises(ValueError, match="compressed"):
        file.load(zipfile.ZIP_DEFLATED)
    claim = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
    np.lib.format.write_array_header_1_0(claim, header)
    file.members["forest_/value"] = claim.getvalue()
    with pytest.raises(ValueError, match="not of the size it declares"):
        file.load()


@pytest.mark.parametrize(
    ("place", "value", "fault"),
    [
        ("version", 3, "version 3 of the format"),
        ("version", 0, "version 0 of the format"),
        ("model.fitted.l2_regularization_", "auto", "l2_regularization_ is missing"),
        ("model.fitted.max_delta_step_", "auto", "max_delta_step_ is missing"),
        ("format", "other", "not a gbdt_book model"),
        ("model.class", "Pipeline", "unknown class 'Pipeline'"),
        ("model.class", "GBDTRegressor", "wrong number of scores"),
        ("model.parameters.n_jobs", 0, "n_jobs must be"),
        ("model.parameters.learning_rate", np.nan, "NaN is not JSON"),
        ("model.parameters.colour", 1, "colour"),
        ("model.fitted", {}, "not fitted"),
        ("model.fitted.predict", 1, "not the name of a fitted attribute"),
        ("model.fitted.forest_", None, "forest_ is missing"),
        ("model.fitted.n_features_in_", 1, "n_features_in_ disagrees"),
        ("model.fitted.feature_names_in_.objects", ["town", "x"], "feature_names_in_ disagrees"),
        ("model.fitted.loss_.loss", "Other", "unknown loss 'Other'"),
        ("model.fitted.loss_.fields.n_classes", 10**12, "wrong number of scores"),
        ("model.fitted.loss_", {"loss": "LogLoss", "fields": {}}, "wrong number of scores"),
        (
            "model.fitted.columns_.columns.levels",
            [None, ["a", "b"]],
            "level that its feature lacks",
        ),
    ],
)
def test_a_wrong_header(file, place, value, fault):
    *parents, key = place.split(".")
    reduce(getitem, parents, file.header)[key] = value
    with pytest.raises(ValueError, match=fault):
        file.load()


def test_cut_short_or_another_kind_of_file(file):
    whole, arrays = file.path.read_bytes(), io.BytesIO()
    np.savez(arrays, x=[1])
    cuts = [whole[:size] for size in (0, 10, len(whole) // 2, len(whole) - 1)]
    for content in *cuts, pickle.dumps(file.model), arrays.getvalue():
        file.path.write_bytes(content)
        with pytest.raises(ValueError, match="is not a model file"):
            load(file.path)


def test_a_flipped_bit_is_refused_or_harmless(file):
    whole, expected = file.path.read_bytes(), file.model.predict_proba(X)
    for bit in np.random.default_rng(0).integers(8 * len(whole), size=300).tolist():
        content = bytearray(whole)
        content[bit // 8] ^= 1 << bit % 8
        file.path.write_bytes(content)
        with suppress(ValueError):
            assert_array_equal(load(file.path).predict_proba(X), expected)


@pytest.mark.parametrize("kind", ["zeros", "arrays", "other model"])
def test_large_file_of_another_kind_is_refused_without_reading_it(tmp_path, kind):
    path, content = tmp_path / "large", bytes(20_000_000)
    if kind == "zeros":
        path.write_bytes(content)
    else:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("weights.npy", content)
            if kind == "other model":
                archive.writestr("model.json", '{"layers": []}')
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"not a (gbdt_book )?model file"):
            load(path)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < len(content) / 10
