"""The drift F(λ): the mean pull of one dialogue on a listener's weights, over an environment."""

from typing import NamedTuple

import attrs
import numpy as np

from .environments import Environment, elements

POINTS = 2**18

_BELOW_ONE = np.nextafter(1.0, 0.0)
_dot = np.einsum  # `@` starts BLAS threads, which cost more than they save on arrays this thin


class Dialogues:
    """What a listener hears, with a column for each dialogue."""

    def __init__(self, fits: np.ndarray, reliability: np.ndarray, altered: bool) -> None:
        self.fits, self.reliability = fits, reliability
        self.best, self.worst = fits.argmax(axis=0), fits.argmin(axis=0)
        self.highest, self.lowest = fits.max(axis=0), fits.min(axis=0)
        self.can_rise = (fits == self.highest).sum(axis=0) == 1
        self.can_fall = ((fits == self.lowest).sum(axis=0) == 1) & altered

    def shortfall(self, weights: np.ndarray) -> np.ndarray:
        """w − μ where the listener acts on it, and 0 elsewhere."""
        gap = self.reliability - _dot("i,in", weights, self.fits)
        return gap * ((gap > 0) & self.can_rise | (gap < 0) & self.can_fall)

    def excess(self, weights: np.ndarray) -> np.ndarray:
        """How far each is past the point of moving the weights: negative if short of it."""
        gap = self.reliability - _dot("i,in", weights, self.fits)
        return np.maximum(np.where(self.can_rise, gap, -1), np.where(self.can_fall, -gap, -1))


class Pull(NamedTuple):
    """The pull on one set of weights, per dialogue and per unit of rate."""

    mean: np.ndarray  # F
    slope: np.ndarray  # its Jacobian
    square: np.ndarray  # G
    updates: float  # the share of dialogues in which the listener updates


@attrs.frozen(eq=False)
class Drift:
    environment: Environment
    reliabilities: np.ndarray
    altered: bool
    _uniforms: np.ndarray = attrs.field(init=False)
    sample: Dialogues = attrs.field(init=False)

    @_uniforms.default  # pyright: ignore[reportAttributeAccessIssue]
    def _quasi_random(self) -> np.ndarray:
        from scipy.stats import qmc

        # Scrambled, since regular points line up with the jump at m₁ = m₂.
        return qmc.Sobol(self.environment.uniforms + 1, seed=0).random(POINTS)  # pyright: ignore[reportCallIssue]

    @sample.default  # pyright: ignore[reportAttributeAccessIssue]
    def _sample(self) -> Dialogues:
        return self._dialogues(self._uniforms)

    def _dialogues(self, uniforms: np.ndarray) -> Dialogues:
        """The last number of each row picks the speaker, and the rest the element."""
        x = elements(self.environment, uniforms[:, :-1]).T
        speakers = (uniforms[:, -1] * len(self.reliabilities)).astype(int)
        return Dialogues(
            np.maximum(x, 1 - x, order="C"), self.reliabilities[speakers], self.altered
        )

    def at(self, weights: np.ndarray) -> Pull:
        """Each update is s·(e_k − λ), with s = min(1, (w − μ)/(m_k − μ))."""
        heard, identity = self.sample, np.eye(len(weights))
        shortfall = heard.shortfall(weights)
        acting = np.flatnonzero(shortfall)
        shortfall, fits = shortfall[acting], heard.fits.take(acting, axis=1)
        k = np.where(shortfall > 0, heard.best[acting], heard.worst[acting])
        above = fits - _dot("i,in", weights, fits)  # m − μ
        room = above[k, np.arange(len(k))]
        s = abs(shortfall) / np.maximum(abs(room), abs(shortfall))
        way = (identity - weights).T.take(k, axis=1)
        pulls = s * way
        easing = np.divide(1 - s, room, out=np.zeros_like(s), where=s < 1)  # ∂s/∂λ = −easing·m
        slope = -s.sum() * identity - _dot("in,jn", way * easing, above)
        totals = pulls.sum(axis=1), slope, _dot("in,jn", pulls, pulls), len(s)
        return Pull(*(total / POINTS for total in totals))  # pyright: ignore[reportArgumentType]

    def objection(self, weights: np.ndarray, tolerance: float) -> np.ndarray | None:
        """A vector c with c·weights > 0, where c·λ ≤ 0 for every λ that never moves.

        It comes from the dialogue that pulls hardest. No sample reaches the very edge of an
        environment, where that usually lies, so climb there from the best sampled one.
        """
        point = self._uniforms[self.sample.excess(weights).argmax()]
        moves = np.vstack([np.zeros(len(point)), np.eye(len(point)), -np.eye(len(point))])
        step = 0.5
        for _ in range(100 * len(point)):
            near = (point + step * moves).clip(0, _BELOW_ONE)
            best = self._dialogues(near).excess(weights).argmax()
            point, step = near[best], step if best else step / 2
            if step < 1e-13:
                break
        found = self._dialogues(point[None])
        (shortfall,) = found.shortfall(weights)
        if abs(shortfall) <= tolerance:
            return None
        return np.sign(shortfall) * (found.reliability - found.fits[:, 0])
