"""Bounding boxes of labels, for six-figure targets and 120-character names."""

from itertools import combinations
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from gbdt_book import AdaBoostClassifier, GBDTClassifier, GBDTRegressor
from gbdt_book.display import (
    Panel,
    draw_tree,
    plot,
    plot_fit,
    plot_shap_summary,
    plot_surface,
    plot_waterfall,
    scan_slider,
    slider,
    split_scan,
    surface_slider,
    trace,
    use_book_style,
)
from gbdt_book.display.style import PAGE_WIDTH
from tools.browser import chromium

NAME_PREFIXES = {
    "short": "x",
    "medium": "distance to the nearest school in km ",
    "sentence": ("how satisfied were you with your stay " * 4)[:119],
    "capitals": ("MEDIAN_HOUSEHOLD_INCOME_" * 5)[:119],
}


@pytest.fixture(params=NAME_PREFIXES)
def data(request):
    names = [NAME_PREFIXES[request.param] + suffix for suffix in "abcde"]
    rng = np.random.default_rng(0)
    a, b, codes = rng.random(60), rng.random(60), rng.integers(0, 5, 60)
    columns = [
        (1e5 + 8e5 * a).round(),
        (151.209 + 1e-3 * b).round(7),
        pd.Categorical.from_codes(codes, names),
        pd.Categorical.from_codes(rng.integers(0, 5, 60), names, ordered=True),
    ]
    X = pd.DataFrame(dict(zip(names, columns, strict=False)))
    y = pd.Series(1e5 + 4e5 * a + 3e5 * b + 2e5 * (codes % 2), name=names[4])
    return SimpleNamespace(
        X=X,
        one=X.iloc[:, [0]],
        two=X.iloc[:, :2],
        ordered=X.iloc[:, [3]],
        mixed=X.iloc[:, [1, 3]],
        y=y,
        binary=np.array(names)[(a + b > 1) * 1],
        multiclass=np.array(names)[codes % 3],
    )


def fit_model(X, y):
    return trace_model(X, y).model


def trace_model(X, y):
    model_class = GBDTRegressor if y.dtype.kind == "f" else GBDTClassifier
    return trace(model_class(n_estimators=2, learning_rate=1), X, y)


FIGURES = {
    "waterfall": lambda d: plot_waterfall(fit_model(d.X, d.y), d.X[:1]),
    "class waterfall": lambda d: plot_waterfall(fit_model(d.X, d.binary), d.X[:1]),
    "shap summary": lambda d: plot_shap_summary(fit_model(d.X, d.y), d.X),
    "fit": lambda d: plot_fit(fit_model(d.one, d.y), d.one, d.y),
    "ordered fit": lambda d: plot_fit(fit_model(d.ordered, d.binary), d.ordered, d.binary),
    "surface": lambda d: plot_surface(fit_model(d.mixed, d.y), d.mixed, d.y),
    "scan": lambda d: split_scan(d.X, d.y).plot(),
    "rounds": lambda d: trace_model(d.X, d.y).plot_rounds(),
    "surface rounds": lambda d: trace_model(d.two, d.y).plot_rounds(),
    "class rounds": lambda d: trace_model(d.one, d.multiclass).plot_rounds(),
    "adaboost": lambda d: trace(AdaBoostClassifier(n_estimators=2), d.two, d.binary).plot_rounds(),
}


def get_visible_tick_labels(axis):
    low, high = sorted(axis.get_view_interval())
    ticks = axis.get_major_ticks(len(axis.get_majorticklocs()))
    labels = [(t.label1, t.label2) for t in ticks if low <= t.get_loc() <= high]
    return [label for pair in labels for label in pair if label.get_visible()]


def collect_labels(ax):
    labels = [*ax.texts, ax.title, ax._left_title]
    if ax.axison:
        for axis in ax.xaxis, ax.yaxis:
            labels += [axis.label, axis.offsetText, *get_visible_tick_labels(axis)]
    if ax.get_legend():
        labels += ax.get_legend().get_texts()
    return [label for label in labels if label.get_text()]


def assert_labels_are_disjoint_and_inside(figure):
    figure.draw_without_rendering()
    boxes = [(t, t.get_window_extent()) for ax in figure.axes for t in collect_labels(ax)]
    assert [(s, t) for (s, a), (t, b) in combinations(boxes, 2) if a.overlaps(b)] == []
    page = figure.bbox.padded(1)
    assert [t for t, box in boxes if not all(page.contains(*xy) for xy in box.corners())] == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FIGURES)
def test_figure_is_legible(name, data):
    use_book_style()
    FIGURES[name](data)
    figure = plt.gcf()
    assert_labels_are_disjoint_and_inside(figure)
    for ax in figure.axes:
        if ax.get_label() != "<colorbar>":
            assert ax.bbox.width / figure.dpi > 1.5
            assert ax.bbox.height / figure.dpi > 0.9
            assert len(get_visible_tick_labels(ax.xaxis)) >= 2


@pytest.mark.parametrize("max_depth", [1, 2, 4])
def test_tree_fits_page_and_keeps_names(max_depth, data):
    model = GBDTRegressor(n_estimators=1, max_depth=max_depth).fit(data.X, data.y)
    ax = draw_tree(model)
    assert_labels_are_disjoint_and_inside(ax.figure)
    assert ax.figure.get_figwidth() <= 1.2 * PAGE_WIDTH
    root_name = data.X.columns[model.trees_[0][0].feature[0]]
    assert "".join(ax.texts[0].get_text().split()).startswith("".join(root_name.split()))


def test_shortened_names_stay_distinct(data):
    ax = plot_shap_summary(fit_model(data.X, data.y), data.X)
    assert sorted(label.get_text()[-1] for label in ax.get_yticklabels()) == list("abcd")


@pytest.mark.parametrize(
    "limits", [(151.2091, 151.2094), (1e5, 9e5), (-3e-9, 4e-9), (2e12, 5e12), (1, 1 + 1e-7)]
)
def test_tick_labels_give_whole_values(limits):
    ax = plot(Panel("x", "y").line(limits, limits))
    assert_labels_are_disjoint_and_inside(ax.figure)
    for axis in ax.xaxis, ax.yaxis:
        printed = [float(label.get_text().replace("−", "-")) for label in axis.get_ticklabels()]
        assert len(printed) >= 3
        assert printed == pytest.approx(axis.get_ticklocs(), rel=0, abs=np.ptp(limits) / 1e3)


def test_slider_labels_distinguish_close_values():
    values = [151.2091, 151.2094]
    panel = Panel("x", "y").heat([0, 1], [0, 1], [values, values], values, "longitude")
    shown = slider(lambda _: panel, values, label="lon", alt="", start=151.2094)
    assert shown.start == 1
    for expected in "lon = 151.2091<", "lon = 151.2094<", "longitude: 151.2091":
        assert expected in shown._repr_html_()


FIND_SLIDER_ERRORS = """() => [...document.querySelectorAll('.gbdt-slider')].flatMap(slider => {
    const errors = slider.scrollWidth > slider.clientWidth ? ['overflow'] : [];
    for (const svg of slider.querySelectorAll('div > svg')) {
        const outer = svg.getBoundingClientRect();
        const texts = [...svg.querySelectorAll('text')].filter(
            text => text.textContent && getComputedStyle(text).visibility == 'visible');
        texts.forEach((text, index) => {
            const a = text.getBoundingClientRect();
            if (a.left < outer.left - 1 || a.right > outer.right + 1 ||
                a.top < outer.top - 1 || a.bottom > outer.bottom + 1)
                errors.push(`clipped: ${text.textContent}`);
            for (const other of texts.slice(0, index)) {
                const b = other.getBoundingClientRect();
                if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
                    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1)
                    errors.push(`overlap: ${text.textContent} / ${other.textContent}`);
            }
        });
    }
    return errors;
})"""


@pytest.mark.browser
def test_sliders_are_legible(data):
    sliders = [
        scan_slider(data.one, data.y),
        scan_slider(data.mixed, data.y),
        scan_slider(data.ordered, data.y),
        surface_slider(fit_model(data.mixed, data.y), data.mixed, data.y),
        trace_model(data.X, data.y).slider(),
        trace_model(data.two, data.y).slider(),
        trace_model(data.one, data.multiclass).slider(),
    ]
    with chromium() as browser:
        page = browser.new_page()
        page.set_content("".join(shown._repr_html_() for shown in sliders))
        for width in 900, 360:
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(FIND_SLIDER_ERRORS) == []
