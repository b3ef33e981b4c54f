"""Where the weights of the weights game settle, and how far they spread, without playing it.

The paper answers this for a reliability of 1 (Theorem 5). The rest is our extension: weights
settle at a stable root of the drift, and scatter about it as its slope and noise dictate.
"""

from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ...kernel import BadInput, suggest
from .checks import numbers, positives, proportions, tuples
from .drift import POINTS, Drift
from .environments import Environment, Pairs, require_environment

MAX_DIMENSIONS = 20  # its work grows as their cube

_MODELS = ("lewis-lawry", "altered")
_SAME = 1e-6  # weights closer than this are one
_FEWEST = 200  # sampled dialogues that must update at a root, for it to be trusted


@attrs.frozen
class Root:
    """A place where weights come to rest."""

    weights: tuple[float, ...]
    sd: tuple[float, ...]
    """Each weight's standard deviation between agents, in the long run."""
    updates: float
    """The share of dialogues in which a listener there updates. The fewer, the slower it is."""


@attrs.frozen
class Prediction:
    """The long run of the weights game. `print` it for a sentence."""

    kind: Literal["interior", "boundary", "frozen", "several", "unresolved"]
    roots: tuple[Root, ...] = ()
    frozen: Pairs | None = None
    """The least and greatest of each weight, over the weights that never move."""

    @property
    def weights(self) -> tuple[float, ...]:
        """Where all agents settle. If there is no one such place, this raises `BadInput`."""
        return self._root.weights

    @property
    def sd(self) -> tuple[float, ...]:
        return self._root.sd

    @property
    def _root(self) -> Root:
        if self.kind not in ("interior", "boundary"):
            raise BadInput(f"There is no single prediction. {self}")
        return self.roots[0]

    def __str__(self) -> str:
        if self.frozen and all(high == 1 for _, high in self.frozen):
            return "All weights are frozen: none ever moves."
        roots = " or ".join(
            f"{_show(root.weights)} with SD {_show(root.sd)}" for root in self.roots
        )
        region = " × ".join(f"[{low:.4g}, {high:.4g}]" for low, high in self.frozen or ())
        others = f", or settle at {roots}" if roots else ""
        return {
            "interior": f"The weights settle at {roots}.",
            "boundary": f"The weights settle on the boundary, at {roots}.",
            "several": f"Depending on where they start, the weights settle at {roots}.",
            "frozen": f"Weights are frozen in a region that spans {region}. "
            f"Any that start outside it creep towards its edge{others}.",
            "unresolved": "No stable root was found at which listeners update in at least "
            f"1 dialogue in {POINTS // _FEWEST:,}. The weights may hardly move.",
        }[self.kind]


def predict(
    environment: Environment,
    reliability: ArrayLike = 1.0,
    *,
    model: str = "lewis-lawry",
    rate: float = 0.001,
) -> Prediction:
    """Predict the weights game. A list of reliabilities is of speakers heard equally often."""
    reliabilities = proportions(reliability, "reliability", "a number or a list of them", 0, 1)
    rate = _as_rate(rate)
    if model not in _MODELS:
        raise BadInput(f'There is no model "{model}". {suggest(str(model), _MODELS)}')
    require_environment(environment)
    if environment.dimensions > MAX_DIMENSIONS:
        raise BadInput(
            f"The world has {environment.dimensions:,} dimensions, and the predictor's limit is"
            f" {MAX_DIMENSIONS}. Play the game instead."
        )
    drift = Drift(environment, np.sort(reliabilities, axis=None), model == "altered")

    frozen = _frozen(drift)
    if frozen is not None and np.ptp(frozen, axis=1).max() > _SAME:
        return Prediction("frozen", tuple(filter(None, _roots(drift, rate))), tuples(frozen))
    found = _roots(drift, rate)
    roots = tuple(root for root in found if root)
    if frozen is not None:  # one point, which weights approach with ever smaller steps
        roots += (Root(tuples(frozen[:, 0]), (0.0,) * len(frozen), 0.0),)
    elif None in found:
        return Prediction("unresolved", roots)
    inside = all(all(root.weights) for root in roots)
    return Prediction("several" if len(roots) > 1 else "interior" if inside else "boundary", roots)


def expected_weight(positive: float, dialogues: ArrayLike, rate: float = 0.001) -> Any:
    """Theorem 5: the mean of λ after so many dialogues as listener, at a reliability of 1.

    `positive` is p⁺ = P(m₁ > m₂), which is `predict(environment).weights[0]`. Dialogues with
    m₁ = m₂ do not count.
    """
    p, memory = _theorem_5(positive, dialogues, rate)
    return p + (0.5 - p) * memory


def weight_variance(positive: float, dialogues: ArrayLike, rate: float = 0.001) -> Any:
    """The variance that goes with `expected_weight`, for λ that starts uniform on [0, 1]."""
    p, memory = _theorem_5(positive, dialogues, rate)
    return memory**2 / 12 + rate * p * (1 - p) / (2 - rate) * (1 - memory**2)


def _theorem_5(positive: float, dialogues: ArrayLike, rate: float) -> tuple[float, Any]:
    """p⁺, and the share (1 − h)ⁿ of the starting weight that remains."""
    counts = numbers(dialogues, "dialogues", "a count or a list of them", 0, 1)
    if counts.min() < 0:
        raise BadInput(f"dialogues cannot be negative, but is {counts.min():g}.")
    return float(proportions(positive, "positive", "a number", 0)), (1 - _as_rate(rate)) ** counts


def _as_rate(rate: float) -> float:
    return float(proportions(positives(rate, "rate", "a number", 0).item(), "rate", "a number", 0))


def _frozen(drift: Drift) -> np.ndarray | None:
    """The range of each weight over the region where μ never calls for an update, if any.

    Each dialogue cuts the region with a plane. Only a few cuts matter, so add them as needed.
    """
    from scipy.optimize import linprog

    size = drift.environment.dimensions
    cuts, corners = [np.zeros(size)], []
    for direction in (*np.eye(size), *-np.eye(size)):
        while True:
            corner = linprog(direction, cuts, np.zeros(len(cuts)), np.ones((1, size)), [1]).x
            if corner is None:
                return None
            if (cut := drift.objection(corner, tolerance=1e-9)) is None:
                break
            cuts.append(cut * 1e3)  # so that the solver's tolerance of 1e-7 lies inside ours
        corners.append(corner)
    return np.stack([np.min(corners, axis=0), np.max(corners, axis=0)], axis=1).round(9) + 0.0


def _roots(drift: Drift, rate: float) -> list[Root | None]:
    """The different places that the drift leads to, with None for any that is no clear root."""
    size = drift.environment.dimensions
    # In two dimensions F never rises, so one start is enough. In more, try near each corner.
    starts = [np.full(2, 0.5)] if size == 2 else 0.9 * np.eye(size) + 0.1 / size
    roots: list[Root | None] = []
    for start in starts:
        root = _follow(drift, start, rate)
        known = (each.weights for each in roots if each)
        if not (root and any(np.allclose(root.weights, each, 0, 1e-4) for each in known)):
            roots.append(root)
    return roots


def _follow(drift: Drift, weights: np.ndarray, rate: float) -> Root | None:
    """Follow the drift by implicit steps, which lengthen until they are Newton's method."""
    pull, stride = drift.at(weights), 1.0
    for _ in range(200):
        if abs(pull.mean).max() <= 1e-11 * pull.updates:
            return _describe(drift, weights, rate)
        inertia = np.eye(len(weights)) * pull.updates / stride
        ahead = (weights + np.linalg.solve(inertia - pull.slope, pull.mean)).clip(0)
        ahead /= ahead.sum()
        there, step = drift.at(ahead), ahead - weights
        if there.mean @ step < -0.5 * (pull.mean @ step):  # overshot
            stride /= 4
        else:
            weights, pull, stride = ahead, there, min(3 * stride, 1e9)
    return None


def _describe(drift: Drift, weights: np.ndarray, rate: float) -> Root | None:
    from scipy.linalg import solve_continuous_lyapunov

    pull = drift.at(weights)
    at_rest = abs(drift.sample.shortfall(weights)).max() < _SAME  # the frozen region's edge
    if at_rest or pull.updates * POINTS < _FEWEST:
        return None
    # The weights sum to 1, so the last is no freedom of its own.
    free = np.vstack([np.eye(len(weights) - 1), -np.ones(len(weights) - 1)])
    slope = (pull.slope @ free)[:-1]
    if np.linalg.eigvals(slope).real.max() >= 0:
        return None
    # h·G/(2|F′|) in matrix form. With 2 − h for 2, it is exact wherever F is linear.
    covariance = solve_continuous_lyapunov(slope, -2 * rate / (2 - rate) * pull.square[:-1, :-1])
    sd = np.sqrt(np.diag(free @ covariance @ free.T).clip(0))
    weights = weights.round(8)
    return Root(tuples(weights), tuples(sd.round(8) * (weights > 0)), pull.updates)


def _show(values: tuple[float, ...]) -> str:
    return f"({', '.join(f'{value:.4f}' for value in values)})"
