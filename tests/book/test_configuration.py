"""The lists of pages and of packages agree with what they describe."""

import re
import tomllib
from importlib.metadata import distributions

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tools import CHAPTERS, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"] + EXTRAS["book"] + EXTRAS["dev"]]


def read_yaml(name):
    return yaml.safe_load((ROOT / name).read_text("utf-8"))


def test_contents_list_every_page_once_with_the_chapters_in_order():
    toc = read_yaml("_toc.yml")
    entries = [entry["file"] for part in toc.get("parts", []) for entry in part["chapters"]]
    listed = [toc["root"], *entries]
    assert sorted(listed) == sorted(f"chapters/{page.stem}" for page in CHAPTERS.glob("*.md"))
    numbered = [page for page in listed if page.removeprefix("chapters/")[0].isdigit()]
    assert numbered == sorted(numbered)


def read_pins():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pairs = (line.split("==") for line in lines if not line.startswith("#"))
    return {canonicalize_name(name): version for name, version in pairs}


def test_conda_environment_has_the_packages_of_pyproject_at_their_pinned_versions():
    *_, from_pip = read_yaml("environment.yml")["dependencies"]
    pins, project, *listed = from_pip["pip"]
    assert (pins, project) == ("--constraint constraints.txt", "--editable .")
    assert sorted(map(Requirement, listed), key=str) == sorted(
        [Requirement("jupyter"), *REQUIRED], key=str
    )


def test_every_environment_asks_for_the_same_python():
    python = (ROOT / ".python-version").read_text("utf-8").strip()
    assert PROJECT["requires-python"] == f">={python}"
    assert f"python={python}" in read_yaml("environment.yml")["dependencies"]


def test_every_dependency_is_pinned_within_its_range():
    pins = read_pins()
    for need in REQUIRED:
        assert pins[canonicalize_name(need.name)] in need.specifier, need


def test_jupyter_metapackage_and_its_dependencies_are_pinned():
    """The metapackage is not installed in `.venv`, so its requirements are listed here."""
    direct = {"ipykernel", "ipywidgets", "jupyter-console", "jupyterlab", "nbconvert", "notebook"}
    of_ipywidgets = {"jupyterlab-widgets", "widgetsnbextension"}
    assert {"jupyter", *direct, *of_ipywidgets} - set(read_pins()) == set()


@pytest.mark.parametrize(
    "platform",
    [
        ("linux", "Linux", "posix", "x86_64"),
        ("linux", "Linux", "posix", "aarch64"),
        ("darwin", "Darwin", "posix", "arm64"),
        ("win32", "Windows", "nt", "AMD64"),
    ],
    ids="-".join,
)
def test_transitive_dependencies_are_pinned_on_each_platform(platform):
    marker_names = "sys_platform", "platform_system", "os_name", "platform_machine"
    markers, pins = dict(zip(marker_names, platform, strict=True)), read_pins()
    required_names = {
        canonicalize_name(requirement.name)
        for distribution in distributions()
        if canonicalize_name(distribution.name) in pins
        for requirement in map(Requirement, distribution.requires or [])
        if requirement.marker is None or requirement.marker.evaluate(markers)
    }
    assert "llvmlite" in required_names
    assert required_names - set(pins) == set()


@pytest.mark.parametrize("path", [".ci/run", ".github/workflows/book.yml"])
def test_ci_runs_the_bounds_checked_tests(path):
    assert re.search(r"^[^#]*make .*test-bounds", (ROOT / path).read_text("utf-8"), re.MULTILINE)
