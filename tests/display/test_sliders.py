import re

import numpy as np
import pytest
from bs4 import BeautifulSoup

from gbdt_book import GBDTClassifier, GBDTRegressor, datasets
from gbdt_book.display import Frame, Panel, scan_slider, slider, surface_slider, trace
from tools.browser import chromium


def moving_cut(noise=0.0, name="x"):
    def draw(cut):
        panel = Panel(name, name, name, xlim=(0, 4), ylim=(0, 4))
        panel.points([1, 2, 3], np.array([1, 2, 3]) + noise, label=name).vline(cut + noise)
        return Frame(panel, text=name)

    return slider(draw, [1, 2, 3], label=name, alt=name, start=2)


def parse(shown):
    return BeautifulSoup(shown._repr_html_(), "html.parser")


def test_layers_sit_where_their_data_says():
    area = parse(moving_cut()).select_one("svg svg")
    width, height = int(area["width"]), int(area["height"])
    points = np.array(re.findall(r"M(\d+) (\d+)", area.path["d"]), dtype=float)
    expected = [[width * v / 4, height * (1 - v / 4)] for v in (1, 2, 3)]
    np.testing.assert_allclose(points, expected, atol=0.5)


def test_a_square_is_a_line_with_some_length_so_that_it_prints():
    def draw(x):
        return Frame(Panel("x", "y", xlim=(0, 4), ylim=(0, 4)).points([x], [1], marker="s"))

    square = parse(slider(draw, [1, 2], label="x", alt="x")).select_one("[stroke-linecap=square]")
    assert re.fullmatch(r"M\d+ \d+h1", square["d"])


def test_what_stands_still_is_written_once_and_only_the_start_is_visible():
    area = parse(moving_cut()).select_one("svg svg")
    assert len(area.find_all("path")) == 1 + 3
    assert [g["style"] for g in area.find_all("g")] == [
        f"visibility:{state}" for state in ("hidden", "inherit", "hidden")
    ]


def test_noise_in_the_last_bits_changes_nothing():
    assert moving_cut(1e-13)._repr_html_() == moving_cut(-1e-13)._repr_html_()


def test_a_heat_map_covers_each_cell_once_with_its_shade():
    values = np.random.default_rng(0).integers(0, 2, (6, 5))
    panel = Panel("a", "b").heat(range(5), range(6), values, (0, 1))
    pale, dark = parse(slider(lambda _: panel, [0], label="", alt="")).select("svg svg path")
    for path, expected in (pale, 1 - values), (dark, values):
        painted = np.zeros_like(values)
        for box in re.findall(r"M(\d+) (\d+)H(\d+)V(\d+)", path["d"]):
            x0, y0, x1, y1 = map(int, box)
            painted[y0:y1, x0:x1] += 1
        np.testing.assert_array_equal(painted, expected)


def test_names_stay_text(awkward_name):
    name = awkward_name + '"'
    page = parse(moving_cut(name=name))
    assert page.input["aria-label"] == name
    assert [b.text for b in page.find_all("b")] == [f"{name} = {v}" for v in (1, 2, 3)]
    assert [text.text for text in page.find_all("text")].count(name) == 3


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="at least one value"):
        slider(Panel, [], label="", alt="")
    with pytest.raises(ValueError, match="start=5 is not one"):
        slider(Panel, [1, 2], label="", alt="", start=5)
    with pytest.raises(TypeError, match="Panel or a Frame"):
        slider(str, [1], label="", alt="")
    with pytest.raises(ValueError, match="same number of panels"):
        slider(lambda n: Frame(*[Panel("", "")] * n), [1, 2], label="", alt="")
    with pytest.raises(ValueError, match="2 values need 3 edges"):
        Panel("", "").steps([0, 1], [0, 1])


def test_the_scan_slider_starts_at_the_best_cut():
    shown = scan_slider(*datasets.ten_points())
    assert shown.values[shown.start] == 6.5
    assert shown.frames[shown.start].text == "means 6.237 and 8.913, squared error 1.93"


def test_ready_made_sliders_are_small():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.digitize(np.hypot(*X.T), [0.9, 1.5])
    surface = surface_slider(GBDTClassifier(n_estimators=50).fit(X, y), X, y)
    rounds = trace(GBDTRegressor(), *datasets.ten_points()).slider()
    assert len(surface._repr_html_()) < 100_000
    assert len(rounds._repr_html_()) < 25_000


@pytest.mark.browser
def test_the_keyboard_moves_one_slider_and_not_its_neighbour():
    with chromium() as browser:
        page = browser.new_page()
        page.set_content(moving_cut()._repr_html_() * 2)
        page.locator("input").first.press("ArrowRight")
        assert page.locator("b:visible").all_inner_texts() == ["x = 3", "x = 2"]
        assert page.locator("input").first.get_attribute("aria-valuetext") == "x = 3: x"
        visible = "gs => gs.filter(g => g.style.visibility != 'hidden').map(g => g.dataset.frames)"
        assert page.locator("g[data-frames]").evaluate_all(visible) == ["2", "1"]
