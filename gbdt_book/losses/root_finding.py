"""The numerical line search of a loss that has no formula for its leaf values."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

MAX_DOUBLINGS = 60
UNDERFLOW_RATIO = 1e-6  # a function that decays below this fraction and then is 0 has underflowed


def find_root(function: Callable[[float], float], scale: float) -> float:
    """The root of a decreasing function, searched from 0 in steps relative to `scale`.

    Returns ±∞ if the function keeps its sign, or reaches 0 only by underflow.
    """
    initial = previous = function(0.0)
    if initial == 0:
        return 0.0
    # Bracket the root by doubling the step, then refine with brentq.
    direction = float(np.sign(initial))
    near, far = 0.0, direction * scale / 2**20
    for _ in range(MAX_DOUBLINGS):
        current = function(far)
        if np.isnan(current) or (current == 0 and abs(previous / initial) < UNDERFLOW_RATIO):
            break
        if direction * current <= 0:
            return brentq(function, near, far, xtol=abs(far) * 1e-15)
        near, far, previous = far, 2 * far, current
    return direction * np.inf
