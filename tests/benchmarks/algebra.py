"""The algebra on a million points, against the same formulas written directly in NumPy.

Usage: python tests/benchmarks/algebra.py. Exits with 1 if any takes over twice as long.
"""

import sys
import time
import timeit

import numpy as np
from scipy import stats

from whorf.plugins.labels import Conjunction, Label

x = np.random.default_rng(0).random((1_000_000, 3))
L1, L2, L3 = (Label(1, on=i) for i in range(3))
normal = stats.norm(0.5, 0.2)


def mu(i):
    return np.maximum(0, 1 - np.abs(x[:, i] - 1))


def sphere():
    offset = x - [0.2, 0.5, 0.7]
    return np.maximum(0, 1 - np.sqrt(np.einsum("ij,ij->i", offset, offset)) / 0.8)


def narrow():
    """Under b = 3, L1 must apply, and at most one of the others may fail."""
    a, b, c = mu(0), 1 - mu(1), mu(2)
    return a * (b * c + b * (1 - c) * (2 / 3) + (1 - b) * c / 3)


def compound():
    shared = mu(1)
    return (2 * (3 * mu(0) + shared) / 4 + (shared + mu(2)) / 2) / 3


CASES = {
    "label, 1 dimension": (L1, lambda: mu(0)),
    "label, 3 dimensions": (Label([0.2, 0.5, 0.7], 0.8), sphere),
    "label, normal threshold": (Label(1, normal, on=0), lambda: normal.sf(np.abs(x[:, 0] - 1))),
    "conjunction": (
        Conjunction([L1, ~L2, L3], [3, 2, 1]),
        lambda: (3 * mu(0) + 2 * (1 - mu(1)) + mu(2)) / 6,
    ),
    "conjunction, enumerated": (Conjunction([L1, ~L2, L3], [3, 2, 1], 3), narrow),
    "compound": (
        Conjunction([Conjunction([L1, L2], [3, 1]), Conjunction([L2, L3])], [2, 1]),
        compound,
    ),
}


def milliseconds(function):
    return 1000 * min(timeit.repeat(function, timer=time.process_time, number=1, repeat=15))


def main():
    ratios = []
    for name, (concept, formula) in CASES.items():
        np.testing.assert_allclose(concept(x), formula(), atol=1e-12)
        ours, direct = milliseconds(lambda concept=concept: concept(x)), milliseconds(formula)
        ratios.append(ours / direct)
        print(f"{name:25} {ours:6.1f} ms   NumPy {direct:6.1f} ms   {ratios[-1]:.2f}×")
    return int(max(ratios) > 2)


if __name__ == "__main__":
    sys.exit(main())
