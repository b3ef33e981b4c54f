"""The binary space: the chance that the weighted Hamming distance H is within the threshold."""

import math
from collections.abc import Sequence

import numpy as np

from ...kernel import BadInput
from .thresholds import Threshold, within

MOST_SUMS = 2**21
"""Enough for any 20 parts."""

_AT_ONCE = 2**16  # numbers held in one array, so that it stays in the processor's cache


class Hamming:
    """The expectation of P(H ≤ ε), when each part applies independently with its own chance."""

    def __init__(self, weights: Sequence[float], threshold: Threshold) -> None:
        self.weights, self.total = weights, math.fsum(weights)
        self.uniform = threshold if isinstance(threshold, float) else None
        # A typed b = 0.3 means the total of 0.1 and 0.2, which rounds to a little more.
        self.linear = self.uniform is not None and self.uniform >= self.total * (1 - 1e-15)
        self.strict = self.uniform is not None and self.uniform <= min(filter(None, weights))
        self.sums = 0
        if not (self.linear or self.strict):
            self._enumerate(threshold)

    def __call__(self, chances: Sequence[np.ndarray]) -> np.ndarray:
        weighted = zip(self.weights, chances, strict=True)
        if self.linear and self.uniform:  # Theorem 2, which extends to any b above the total
            mean = np.full(len(chances[0]), max(0.0, 1 - self.total / self.uniform))
            for weight, chance in weighted:
                mean += weight / self.uniform * chance
            return mean.clip(0, 1, out=mean)  # the shares can round to more than 1
        if self.strict:  # every part is necessary
            return np.asarray(math.prod(chance for weight, chance in weighted if weight))
        size = max(1, _AT_ONCE // len(self._final))
        blocks = (slice(start, start + size) for start in range(0, len(chances[0]), size))
        return np.concatenate([self._expect([each[block] for each in chances]) for block in blocks])

    def _enumerate(self, threshold: Threshold) -> None:
        """List the distances that the first 1, 2 … n parts can add up to.

        Outcomes with one distance are merged, as are all that are out of the threshold's reach.
        So n equal weights cost n² and not 2ⁿ.
        """
        distances = np.zeros(1)
        self._branches: list[np.ndarray] = []
        for weight in self.weights:
            reached = np.concatenate([distances, distances + weight])
            reached[within(threshold, reached) == 0] = self.total
            distances, index = np.unique(np.minimum(reached, self.total), return_inverse=True)
            self._branches.append(index.reshape(2, -1))
            self.sums += len(distances)
            if self.sums > MOST_SUMS:
                raise BadInput(
                    f"This conjunction of {len(self.weights)} parts is too large to evaluate "
                    f"exactly: its weights have over {MOST_SUMS:,} partial sums. Use fewer parts, "
                    "small whole numbers as weights, or the default threshold."
                )
        self._final = within(threshold, distances)

    def _expect(self, chances: Sequence[np.ndarray]) -> np.ndarray:
        expected = self._final[:, None]
        for (applies, fails), chance in zip(self._branches[::-1], chances[::-1], strict=True):
            without = expected[fails]
            expected = (expected[applies] - without) * chance
            expected += without
        return expected[0]
