"""A tree as boxes and branches."""

import re
import textwrap
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from gbdt_book.display.columns import Feature
from gbdt_book.display.formatting import counted
from gbdt_book.display.precision import format_value
from gbdt_book.display.rules import count_leaves, cut_off, descend, pick_tree, question
from gbdt_book.display.style import COLOURS, PAGE_WIDTH, figure, keep_literal, tint
from gbdt_book.display.text_layout import POINTS_PER_INCH, count_lines, measure_text, wrap_text
from gbdt_book.trees import Tree

# Sizes are in inches.
FONT_SIZE = 9.5
EM, LINE, PADDING = FONT_SIZE / POINTS_PER_INCH, 0.165, 0.16
GAP, BRANCH = 0.1, 0.44
INDENT = BRANCH + PADDING
MAX_SIDEWAYS_WIDTH = 1.2 * PAGE_WIDTH  # a page scales a wider figure down too far to read
MAX_BOX_WIDTH, MAX_BOX_LINES = 4.6, 10
MAX_DRAWN_NODES, MAX_DRAWN_DEPTH = 511, 30

type Point = tuple[float, float]


class _Layout(NamedTuple):
    """Each node's text, centre and the origin of its branches, and the size of the figure."""

    texts: dict[int, str]
    centres: dict[int, Point]
    origins: dict[int, Point]
    size: Point
    sideways: bool


def draw_tree(
    model: Any,
    m: int = 1,
    k: int = 0,
    *,
    X: Any = None,
    max_depth: int = 4,
    decimals: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a model's tree for round m and class k, or a bare tree, and return the axes.

    A tree that is too wide for the page grows from left to right. Branches below `max_depth`
    are replaced by a count of their leaves. A leaf shows its value without the learning rate,
    and its node number, which is what the model's `apply` returns. Thresholds are exact or,
    given the training rows `X`, rounded as far as those rows allow.

    >>> from gbdt_book import RegressionTree, datasets
    >>> ax = draw_tree(RegressionTree(max_depth=1).fit(*datasets.ten_points()))
    >>> ax.texts[0].get_text()
    'x ≤ 6.5'
    """
    return draw(*pick_tree(model, m, k, X), max_depth=max_depth, decimals=decimals, ax=ax)


def draw(
    tree: Tree,
    features: list[Feature],
    noise_level: float,
    *,
    max_depth: int = 4,
    decimals: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree whose features are known."""
    nodes = descend(tree, max_depth=max_depth)
    _check_drawing_size(len(nodes), int(tree.depth[nodes].max()), max_depth)
    is_leaf, leaf_counts = tree.is_leaf, count_leaves(tree)
    questions, endings = {}, {}
    for node in nodes:
        rows = counted(int(tree.count[node]), "row", "rows")
        if is_leaf[node]:
            value = format_value(tree.value[node], noise_level, decimals, min_decimals=3)
            endings[node] = [value.replace("-", "−"), rows, f"node {node}"]
        elif tree.depth[node] == max_depth:
            endings[node] = [cut_off(leaf_counts[node]), rows]
        else:
            questions[node] = _question(tree, node, features)
    layout = _select_layout(tree, nodes, questions, endings)
    width, height = layout.size

    if ax is None:
        ax = figure(width=width, height=height)
        ax.figure.set_layout_engine("none")
        ax.set_position((0, 0, 1, 1))
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    for node in nodes:
        colour = COLOURS.tree if is_leaf[node] else COLOURS.muted
        box = {
            "boxstyle": "round,pad=0.4",
            "facecolor": tint(colour, 0.14),
            "edgecolor": colour,
            "linestyle": "-" if node in questions or is_leaf[node] else "--",
        }
        _write(ax, layout.centres[node], layout.texts[node], FONT_SIZE, box)
    for node in questions:
        for child, answer in (tree.left[node], "yes"), (tree.left[node] + 1, "no"):
            centre, size = layout.centres[child], _size(layout.texts[child])
            _branch(ax, layout.origins[node], centre, size, answer, layout.sideways)
    return ax


def _check_drawing_size(node_count: int, depth: int, max_depth: int) -> None:
    if node_count > MAX_DRAWN_NODES or depth > MAX_DRAWN_DEPTH:
        raise ValueError(
            f"max_depth={max_depth} would draw {node_count:,} nodes to depth {depth:,}, and the "
            f"limit is {MAX_DRAWN_NODES} nodes and depth {MAX_DRAWN_DEPTH}. "
            "Reduce max_depth, or use rules_table."
        )


def _question(tree: Tree, node: int, features: list[Feature]) -> str:
    text = question(tree, node, features).replace("≤ -", "≤ −")
    if tree.saw_missing[node] and not tree.missing_left[node] and not text.endswith("is present"):
        text += ", not missing"
    # A sign stays on the same line as the value that follows it.
    return re.sub(r"(≤|=| or| not) ", "\\1\N{NO-BREAK SPACE}", text)


def _select_layout(
    tree: Tree, nodes: list[int], questions: dict[int, str], endings: dict[int, list[str]]
) -> _Layout:
    """The first layout that fits the page: top-down, left to right, or an indented list."""

    def wrap_questions(column_count: int) -> dict[int, str]:
        wrapper = textwrap.TextWrapper(column_count, break_long_words=False, break_on_hyphens=False)
        return {node: wrapper.fill(text) for node, text in questions.items()}

    stacked = {node: "\n".join(lines) for node, lines in endings.items()}
    inline = {node: f"{value} ({', '.join(rest)})" for node, (value, *rest) in endings.items()}
    two_lines = {node: f"{value}\n{', '.join(rest)}" for node, (value, *rest) in endings.items()}
    for texts, sideways, max_width in (
        (wrap_questions(20) | stacked, False, PAGE_WIDTH),
        (wrap_questions(12) | inline, True, PAGE_WIDTH),
        (wrap_questions(12) | two_lines, True, MAX_SIDEWAYS_WIDTH),
    ):
        centres, size = _layout(tree, nodes, texts, sideways)
        if size[0] <= max_width and max(map(count_lines, texts.values())) <= MAX_BOX_LINES:
            return _Layout(texts, centres, centres, size, sideways)
    texts = {n: wrap_text(text, MAX_BOX_WIDTH / EM, MAX_BOX_LINES) for n, text in questions.items()}
    return _compute_indented_layout(tree, nodes, texts | inline)


def _compute_indented_layout(tree: Tree, nodes: list[int], texts: dict[int, str]) -> _Layout:
    """One box per row, indented by depth, so that the width is that of one box."""
    centres, origins = {}, {}
    width, top = 0.0, GAP / 2
    for node in nodes:
        box_width, box_height = _size(texts[node])
        left = GAP / 2 + INDENT * int(tree.depth[node])
        centres[node] = left + box_width / 2, top + box_height / 2
        origins[node] = left + PADDING, top + box_height / 2
        width, top = max(width, left + box_width + GAP / 2), top + box_height + GAP
    return _Layout(texts, centres, origins, (width, top - GAP / 2), sideways=True)


def _size(text: str) -> Point:
    # 3% allows for hinting, which rounds the width of each glyph.
    return 1.03 * EM * measure_text(text) + PADDING, LINE * count_lines(text) + PADDING / 2


def _layout(
    tree: Tree, nodes: list[int], boxes: dict[int, str], sideways: bool
) -> tuple[dict[int, Point], Point]:
    """The centre of each box, and the size of the whole.

    Each subtree gets a lane of its own, wide enough for its children's lanes and for its box,
    and each depth gets a band of its own, so no two boxes can meet.
    """

    def turn(a: float, b: float) -> Point:
        return (b, a) if sideways else (a, b)

    sizes = {node: turn(*_size(boxes[node])) for node in nodes}
    children = {n: (tree.left[n], tree.left[n] + 1) for n in nodes if tree.left[n] in sizes}

    lane: dict[int, float] = {}
    offset: dict[int, float] = {}  # of a box's centre from the start of its lane
    shift: dict[int, float] = {}  # of the children's lanes from the same place
    for node in reversed(nodes):
        half = (sizes[node][0] + GAP) / 2
        middle = below = 0.0
        if node in children:
            left, right = children[node]
            middle, below = (
                (offset[left] + lane[left] + offset[right]) / 2,
                lane[left] + lane[right],
            )
        offset[node] = max(middle, half)
        shift[node] = offset[node] - middle
        lane[node] = max(shift[node] + below, offset[node] + half)

    bands = [0.0] * (max(tree.depth[nodes]) + 1)
    for node in nodes:
        bands[tree.depth[node]] = max(bands[tree.depth[node]], sizes[node][1])

    start, centres = {0: 0.0}, {}
    for node in nodes:
        depth = tree.depth[node]
        along = GAP / 2 + sum(bands[:depth]) + BRANCH * depth + bands[depth] / 2
        centres[node] = turn(start[node] + offset[node], along)
        if node in children:
            left, right = children[node]
            start[left] = start[node] + shift[node]
            start[right] = start[left] + lane[left]
    return centres, turn(lane[0], GAP + sum(bands) + BRANCH * (len(bands) - 1))


def _branch(
    ax: Axes, parent: Point, child: Point, size: Point, answer: str, sideways: bool
) -> None:
    """An elbow from the parent's side to the child, with the answer just before the child."""
    if sideways:
        corner, label = (parent[0], child[1]), (child[0] - size[0] / 2 - 0.22, child[1])
    else:
        corner, label = (child[0], parent[1]), (child[0], child[1] - size[1] / 2 - 0.2)
    ax.plot(*zip(parent, corner, child, strict=True), color=COLOURS.muted, linewidth=1.1)
    _write(
        ax, label, answer, FONT_SIZE - 1, {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    )


def _write(ax: Axes, at: Point, text: str, size: float, box: dict[str, Any]) -> None:
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    keep_literal(ax.text(*at, text, ha="center", va="center", fontsize=size, bbox=box))
