"""Drawing a long curve with few points."""

import numpy as np


def thinned(x: np.ndarray, y: np.ndarray, most: int) -> np.ndarray:
    """The places of each sliver's ends, and of its lowest and highest points, so peaks survive."""
    if len(x) <= most:
        return np.arange(len(x))
    sliver = np.digitize(x, np.linspace(x[0], x[-1], most // 4, endpoint=False))
    first = np.flatnonzero(np.diff(sliver, prepend=-1))
    last = np.append(first[1:], len(x)) - 1
    lowest, highest = (np.lexsort((sign * y, sliver))[first] for sign in (1, -1))
    return np.unique([first, last, lowest, highest])
