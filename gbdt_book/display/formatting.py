"""Numbers and names as text that is the same on every platform."""

import math
import unicodedata
from decimal import ROUND_HALF_UP, Context, Decimal

# MathJax leaves alone whatever is inside an element with these classes.
NO_TEX = "tex2jax_ignore mathjax_ignore"

_PENCIL = Context(prec=400, rounding=ROUND_HALF_UP)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def fixed(value: float, decimals: int) -> str:
    """Round as one does by hand, halves away from zero, and never to a negative zero.

    >>> fixed(0.1476225, 6), fixed(-1e-17, 3)
    ('0.147623', '0.000')
    """
    if not abs(value) < 1e15:
        return f"{value:.6g}"
    # Rounding twice stops noise in the last bits from deciding which way an exact half goes.
    settled = Decimal(f"{value:.{decimals + 5}f}")
    rounded = _PENCIL.quantize(settled, Decimal(1).scaleb(-decimals))
    return f"{rounded if rounded else abs(rounded):f}"


def number(value: float, decimals: int = 5) -> str:
    """A rounded number without trailing zeros, for a label or a slider's line of text.

    >>> number(2 / 3, 3), number(6.5), number(-1e-17)
    ('0.667', '6.5', '0')
    """
    text = fixed(value, decimals)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def significant(value: float) -> str:
    """A number on any scale, such as a threshold: six digits, or more to reach the hundredths.

    >>> significant(1.5e-8), significant(1700000001.5)
    ('1.5e-08', '1700000001.5')
    """
    if 1e-4 <= abs(value) < 1e15:
        return number(value, max(2, 5 - math.floor(math.log10(abs(value)))))
    return f"{value + 0.0:.6g}"


def subscript(symbol: str, m: int) -> str:
    """A symbol with a number below the line.

    >>> subscript("f", 12)
    'f₁₂'
    """
    return symbol + str(m).translate(_SUBSCRIPTS)


def counted(count: int, one: str, many: str) -> str:
    """A count with its noun.

    >>> counted(1, "leaf", "leaves"), counted(1500, "leaf", "leaves")
    ('1 leaf', '1,500 leaves')
    """
    return f"{count:,} {one if count == 1 else many}"


def format_class(label: object) -> str:
    """A class label for a legend or an axis. A label that is not a string needs the noun.

    >>> format_class("good"), format_class(1)
    ('good', 'class 1')
    """
    return str(label) if isinstance(label, str) else f"class {label}"


def text_width(text: str) -> int:
    """The width of a text in characters, counting a Chinese character as two."""
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
