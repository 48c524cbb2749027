"""Saving and loading models. docs/saving.md describes the file."""

import struct
import zipfile
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from gbdt_book.estimators.archive import (
    Arrays,
    open_archive,
    read_arrays,
    read_header,
    require,
    write_archive,
)
from gbdt_book.estimators.columns import Columns
from gbdt_book.estimators.migrations import MIGRATIONS
from gbdt_book.estimators.parameters import RANDOM_OBJECTS, check_parameters
from gbdt_book.estimators.saved_forest import forest_from_arrays, forest_to_arrays
from gbdt_book.estimators.saved_values import from_json, to_json
from gbdt_book.losses import BUILT_IN, Loss
from gbdt_book.trees import Forest

FORMAT, VERSION = "gbdt_book", 2

# A file can name these classes and no others.
MODELS: dict[str, type[Saveable]] = {}
LOSSES = {kind.__name__: kind for kind in BUILT_IN}

# What zipfile, NumPy and our own reading raise on meeting something other than they expect.
DAMAGE = (
    *(zipfile.BadZipFile, struct.error, OSError, EOFError, RuntimeError, SyntaxError, TokenError),
    *(LookupError, TypeError, AttributeError, ArithmeticError),
)


class Saveable(BaseEstimator):
    """An estimator that can write its parameters and fitted attributes to a file."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to one file, which `gbdt_book.load` opens. It holds no code."""
        check_is_fitted(self)
        writer = _Writer()
        header = {"format": FORMAT, "version": VERSION, "model": writer.model(self, "")}
        write_archive(Path(path), header, writer.arrays)

    def _check_loaded(self) -> None:
        """Refuse fitted attributes that are missing or that disagree with each other."""

    def _require(self, **kinds: type) -> None:
        for name, kind in kinds.items():
            require(isinstance(vars(self).get(name), kind), f"{name} is missing or malformed")


def loadable[Model: type[Saveable]](kind: Model) -> Model:
    """Allow model files to name a class."""
    MODELS[kind.__name__] = kind
    return kind


def load(path: str | PathLike[str], *, loss: Loss | None = None) -> Any:
    """Open a model that `save` wrote. A damaged file gets a `ValueError` that says what is wrong.

    A file holds no code, so a model fitted with your own loss needs it again: `loss=MyLoss()`.

    >>> import tempfile
    >>> from gbdt_book import RegressionTree
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     RegressionTree().fit([[1], [2]], [10, 20]).save(f"{folder}/tree.gbdt")
    ...     load(f"{folder}/tree.gbdt").predict([[2]])
    array([20.])
    """
    with Path(path).open("rb") as file:
        try:
            with open_archive(file) as archive:
                return _read_model(archive, loss)
        except ValueError as error:
            raise ValueError(f"Cannot load {path}: {str(error).rstrip('.')}.") from error
        except DAMAGE as error:
            raise ValueError(f"Cannot load {path}: it is damaged ({error!r}).") from error


def _read_model(archive: zipfile.ZipFile, loss: Loss | None) -> Saveable:
    """Check the header before reading any array, to refuse another kind of file quickly."""
    header = read_header(archive)
    is_model = isinstance(header, dict) and header.get("format") == FORMAT
    require(is_model, "it is not a gbdt_book model file")
    require(
        header["version"] in range(1, VERSION + 1),
        f"it is in version {header['version']!r} of the format, and this gbdt_book reads "
        f"versions 1 to {VERSION}",
    )
    reader = _Reader(read_arrays(archive), loss, header["version"])
    model = reader.model(header["model"])
    check_is_fitted(model)
    require(loss is None or reader.used_loss, "its loss is built in, so leave out loss=")
    return model


@dataclass
class _Writer:
    """Turns a model into JSON, setting its arrays aside under their attributes' names."""

    arrays: Arrays = field(default_factory=dict)

    def model(self, model: BaseEstimator, prefix: str) -> dict[str, Any]:
        name, parameters = type(model).__name__, model.get_params(deep=False)
        if MODELS.get(name) is not type(model):
            raise TypeError(f"A model file holds no code, so it cannot hold a {name}. Use pickle.")
        check_parameters(parameters)
        parameters = {key: _plain(value) for key, value in parameters.items()}
        fitted = {key: value for key, value in sorted(vars(model).items()) if _is_fitted(key)}
        return {
            "class": name,
            "parameters": {key: self.value(v, prefix + key) for key, v in parameters.items()},
            "fitted": {key: self.value(v, prefix + key) for key, v in fitted.items()},
        }

    def value(self, value: Any, name: str) -> Any:
        match value:
            case list():
                return [self.value(item, f"{name}/{i}") for i, item in enumerate(value)]
            case np.ndarray() if value.dtype != object:
                self.arrays[name] = value
                return {"array": name}
            case Forest():
                self.arrays |= {f"{name}/{k}": v for k, v in forest_to_arrays(value).items()}
                return {"forest": name}
            case Columns():
                return {"columns": value.to_dict()}
            case Loss() if type(value) in BUILT_IN:
                fields = {key: to_json(part) for key, part in vars(value).items()}
                return {"loss": type(value).__name__, "fields": fields}
            case Loss():
                return {"own_loss": type(value).__name__}
            case BaseEstimator():
                return self.model(value, name + "/")
        return to_json(value)


@dataclass
class _Reader:
    """The reverse of `_Writer`, trusting nothing."""

    arrays: Arrays
    loss: Loss | None
    version: int
    used_loss: bool = False

    def model(self, saved: dict[str, Any]) -> Saveable:
        require(saved["class"] in MODELS, f"it holds the unknown class {saved['class']!r}")
        for version in range(self.version, VERSION):
            saved = MIGRATIONS[version](saved, self.loss)
        parameters = {key: self.value(value) for key, value in saved["parameters"].items()}
        check_parameters(parameters)
        model, fitted = MODELS[saved["class"]](**parameters), saved["fitted"]
        for key in sorted(fitted, key=lambda key: key != "columns_"):  # forests need the columns
            require(_is_fitted(key), f"{key!r} is not the name of a fitted attribute")
            setattr(model, key, self.value(fitted[key], vars(model).get("columns_")))
        if fitted:
            model._check_loaded()
        return model

    def value(self, value: Any, columns: Columns | None = None) -> Any:
        match value:
            case list():
                return [self.value(item, columns) for item in value]
            case {"array": name}:
                require(name in self.arrays, f"the array {name} is missing")
                return self.arrays[name]
            case {"forest": name} if isinstance(columns, Columns):
                paths = {key: key.rpartition("/") for key in self.arrays}
                arrays = {end: self.arrays[k] for k, (at, _, end) in paths.items() if at == name}
                return forest_from_arrays(arrays, columns)
            case {"columns": description}:
                return Columns.from_dict(description)
            case {"loss": name, "fields": saved}:
                require(name in LOSSES, f"it holds the unknown loss {name!r}")
                fields = {key: from_json(part) for key, part in saved.items()}
                check_parameters(fields)
                return LOSSES[name](**fields)
            case {"own_loss": name}:
                require(
                    isinstance(self.loss, Loss) and type(self.loss).__name__ == name,
                    f"it was fitted with your own loss, {name}, and a model file holds no code. "
                    f"Pass that loss as it was then: load(path, loss={name}(...))",
                )
                self.used_loss = True
                return self.loss
            case {"class": _}:
                return self.model(value)
        return from_json(value)


def _is_fitted(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _plain(parameter: Any) -> Any:
    """A parameter as a file holds it."""
    if isinstance(parameter, RANDOM_OBJECTS):
        return None  # it has moved on since the fit, so its state could not repeat that fit
    is_collection = np.iterable(parameter) and not isinstance(parameter, str)
    return list(parameter) if is_collection else parameter
