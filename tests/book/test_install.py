"""The wheel, installed where the checkout cannot be imported.

To need no network, an environment borrows from this one the packages that the wheel requires,
and no others. A dependency that pyproject.toml leaves out is therefore missing there too.
"""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distributions
from pathlib import Path

import nbformat
import pytest
from nbformat.sign import NotebookNotary
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.book.stored import stored_notebook
from tools import CHAPTERS, ROOT
from tools.notebooks import code_cells

NOTEBOOKS = sorted(path.name for path in CHAPTERS.glob("*.ipynb"))
CHAPTER = "02-boosting-trees"


def required_by(package, extra):
    """The installed packages that a package needs, directly or not, by name."""
    installed = {canonicalize_name(dist.name): dist for dist in distributions()}
    seen, waiting = set(), [(package, extra)]
    while waiting:
        dist, extra = waiting.pop()
        for need in map(Requirement, dist.requires or []):
            if need.marker is None or need.marker.evaluate({"extra": extra}):
                new = {(canonicalize_name(need.name), e) for e in ["", *need.extras]} - seen
                waiting += [(installed[name], extra) for name, extra in new]
                seen |= new
    return {name: installed[name] for name, _ in seen}


def link_or_copy(source, destination):
    if sys.platform == "win32":  # creating a symbolic link requires a privilege
        source.copy(destination)
    else:
        destination.symlink_to(source)


class Reader:
    """A reader's folder, with a new environment that holds the wheel."""

    def __init__(self, home, wheel, extra=""):
        self.home, prefix = home, home / "env"
        venv.create(prefix, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
        self.python = Path(paths["scripts"], "python")
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index"]
        subprocess.run([*pip, "--target", paths["purelib"], wheel], check=True)
        (package,) = distributions(path=[paths["purelib"]])
        self.packages = required_by(package, extra)
        borrowed = {
            file.parts[0]: dist.locate_file(file.parts[0])
            for dist in self.packages.values()
            for file in dist.files
            if file.parts[0] not in {"..", "__pycache__"}
        }
        for name, source in borrowed.items():
            link_or_copy(Path(source), Path(paths["purelib"], name))

    def run(self, *arguments, succeeds=True):
        done = subprocess.run(
            [self.python, *arguments],
            cwd=self.home,
            env=os.environ | {"PYTHONPATH": "", "JUPYTER_DATA_DIR": str(self.home)},
            capture_output=True,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stdout if succeeds else done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def plain(tmp_path_factory, wheel):
    return Reader(tmp_path_factory.mktemp("plain"), wheel)


def test_packages_are_copied_on_windows(tmp_path, monkeypatch):
    (tmp_path / "package").mkdir()
    (tmp_path / "package" / "module.py").write_text("x = 1")
    monkeypatch.setattr(sys, "platform", "win32")
    link_or_copy(tmp_path / "package", tmp_path / "copy")
    assert not (tmp_path / "copy").is_symlink()
    assert (tmp_path / "copy" / "module.py").read_text() == "x = 1"


def test_the_plain_install_has_no_jupyter_and_no_peer(plain):
    assert "numba" in plain.packages
    barred = ("jupyter", "ipy", "nb", "xgboost", "lightgbm")
    assert [name for name in plain.packages if name.startswith(barred)] == []


def test_the_plain_install_fits_a_model_and_loads_its_data(plain):
    code = """\
import gbdt_book
from gbdt_book import datasets, display
print(gbdt_book.__file__)
loaders = datasets.load_penguins, datasets.load_bikes, datasets.load_flights
print(*[len(load()[1]) for load in loaders])
model = gbdt_book.GBDTRegressor(n_estimators=1, learning_rate=0.5)
display.trace(model, [[1], [2], [3], [4]], [0, 0, 4, 4]).plot_rounds()
print(*model.predict([[1], [4]]))"""
    file, rows, predictions = plain.run("-c", code).splitlines()
    assert Path(file).is_relative_to(plain.home)
    assert rows == "344 8645 100000"
    assert predictions == "1.0 3.0"  # from the mean, 2, half of the way to 0 and to 4


def test_copying_leaves_a_readers_file_alone_and_says_so(plain):
    folder = plain.home / "my notes"
    folder.mkdir()
    mine = folder / f"{CHAPTER}.ipynb"
    mine.write_text("my own work")
    said = plain.run("-m", "gbdt_book", folder)
    assert mine.read_text() == "my own work"
    assert sorted(path.name for path in folder.iterdir()) == NOTEBOOKS
    assert said.count("Skipped") == 1
    assert f"Skipped {mine}" in said
    assert "[book] extra" in said
    assert "is a file, not a folder" in plain.run("-m", "gbdt_book", mine, succeeds=False)


def test_a_copied_notebook_is_trusted_and_runs_with_the_book_extra(tmp_path, wheel):
    reader = Reader(tmp_path, wheel, "book")
    reader.run("-m", "gbdt_book", "new/book")
    file = tmp_path / "new" / "book" / f"{CHAPTER}.ipynb"
    copied = nbformat.read(file, as_version=4)
    assert copied.cells == stored_notebook(CHAPTER).cells
    assert "jupytext" not in copied.metadata
    with NotebookNotary(data_dir=str(tmp_path)) as notary:
        assert notary.check_signature(copied)

    for cell in code_cells(copied):
        cell.outputs = []
    copied.cells.append(nbformat.v4.new_code_cell("import gbdt_book; print(gbdt_book.__file__)"))
    nbformat.write(copied, file)
    reader.run("-m", "nbconvert", "--execute", "--inplace", file)
    ran = nbformat.read(file, as_version=4)
    assert Path(ran.cells[-1].outputs[0].text.strip()).is_relative_to(tmp_path)
    assert "gbdt-slider" in file.read_text("utf-8")
