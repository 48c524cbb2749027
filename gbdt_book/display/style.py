"""The book's colours and its matplotlib settings."""

from functools import cache
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager
from matplotlib.text import Text
lazy from matplotlib_inline.backend_inline import set_matplotlib_formats

from gbdt_book.display.text_layout import POINTS_PER_INCH, wrap_text

PAGE_WIDTH = 7.6  # inches; at the book's resolution this fills the text column
MARKERS = ("o", "s", "^")  # classes differ in shape too, so that they survive a grey print


class Colours(NamedTuple):
    """A colour for each role. The hues are Okabe and Ito's, chosen for colour-blind readers."""

    data: str = "#333333"
    fit: str = "#0072b2"
    residual: str = "#d55e00"
    tree: str = "#009e73"
    cut: str = "#b5568c"
    train: str = "#0072b2"
    test: str = "#e69f00"
    muted: str = "#9a9a9a"
    grid: str = "#ebebeb"
    classes: tuple[str, ...] = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")

    def of_class(self, k: int) -> str:
        """The colour of class k; the colours repeat after six."""
        return self.classes[k % len(self.classes)]


COLOURS = Colours()


def tint(colour: str, strength: float) -> str:
    """Mix a colour with white: strength 0 is white and 1 is the colour itself.

    >>> tint("#000000", 0.2)
    '#cccccc'
    """
    channels = (round(255 - strength * (255 - 255 * c)) for c in mpl.colors.to_rgb(colour))
    return "#" + "".join(f"{c:02x}" for c in channels)


@cache
def _font_families() -> list[str]:
    """Matplotlib's own font, then fonts for Chinese, Japanese and Korean, then placeholders."""
    wanted = [
        "DejaVu Sans",
        "Noto Sans CJK SC",
        "Noto Sans CJK JP",
        "PingFang SC",
        "Hiragino Sans GB",
        "Microsoft YaHei",
        "Last Resort High-Efficiency",
    ]
    # Matplotlib logs a complaint for every family that it is given and cannot find.
    installed = set(fontManager.get_font_names())
    return [family for family in wanted if family in installed]


def keep_literal(*texts: Text) -> None:
    """Show these matplotlib texts as typed, in any script and never as TeX.

    >>> keep_literal(figure().set_xlabel("from $5 to $10"))
    """
    for text in texts:
        text.set_parse_math(False)
        text.set_fontfamily(_font_families())


def wrap_label(label: Text, max_width: float, max_lines: int) -> None:
    """Show `label` as typed, wrapped to `max_width` inches and shortened to `max_lines` lines."""
    width_in_ems = max_width * POINTS_PER_INCH / label.get_fontproperties().get_size_in_points()
    label.set_text(wrap_text(label.get_text(), width_in_ems, max_lines))
    keep_literal(label)


def use_book_style() -> None:
    """Give every later matplotlib figure the book's look. Call it once, at the top of a notebook.

    >>> with mpl.rc_context():
    ...     use_book_style()
    ...     mpl.rcParams["axes.spines.top"]
    False
    """
    if "inline" in mpl.get_backend():  # only a notebook has an output format to choose
        set_matplotlib_formats("retina")
    mpl.style.use(
        {
            "figure.figsize": (6.0, 3.4),
            "figure.dpi": 90,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "figure.constrained_layout.wspace": 0.06,
            "figure.constrained_layout.hspace": 0.05,
            "font.family": _font_families(),
            "font.size": 10,
            "text.color": COLOURS.data,
            "axes.prop_cycle": cycler(color=COLOURS.classes),
            "axes.facecolor": "white",
            "axes.edgecolor": COLOURS.muted,
            "axes.labelcolor": COLOURS.data,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 10.5,
            "axes.titlelocation": "left",
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": COLOURS.grid,
            "xtick.color": COLOURS.muted,
            "ytick.color": COLOURS.muted,
            "xtick.labelcolor": COLOURS.data,
            "ytick.labelcolor": COLOURS.data,
            "xtick.labelsize": 9,
            "ytick.labelsize": 9,
            "lines.linewidth": 2,
            "lines.markersize": 5.5,
            "legend.frameon": False,
            "legend.fontsize": 9,
            "image.cmap": "cividis",
        }
    )


class _QuietAxes(Axes):
    """Axes that print nothing as a cell's last value: the notebook shows their figure anyway."""

    def _ipython_display_(self) -> None:
        pass


class _QuietRow(tuple[Axes, ...]):
    """Several axes, as quiet as one."""

    def _ipython_display_(self) -> None:
        pass


def figure(
    columns: int = 1,
    rows: int = 1,
    *,
    width: float | None = None,
    height: float | None = None,
    **options: Any,
) -> Any:
    """Start a figure that fits the page; return its axes, or a flat tuple of them, row by row.

    `width` and `height` are in inches. Other options, such as `sharey`, go to `plt.subplots`.

    >>> left, right = figure(2, sharey=True)
    """
    alone = columns * rows == 1
    width = width or (6.0 if columns == 1 else PAGE_WIDTH)
    height = height or (3.4 if alone else 0.6 + 2.4 * rows)
    _, grid = plt.subplots(
        rows,
        columns,
        figsize=(width, height),
        layout="constrained",
        squeeze=False,
        subplot_kw={"axes_class": _QuietAxes},
        **options,
    )
    return grid[0, 0] if alone else _QuietRow(grid.flat)
