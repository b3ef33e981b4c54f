"""Feedback rules: how much success in language counts when an agent picks a category."""

import attrs

from ...kernel import between, hookimpl
from .records import Candidate


@attrs.frozen
class Modulated:
    """Score a category by s_o^(1−λ) · s_l^λ (De Beule & De Vylder 2005)."""

    lambda_: float = attrs.field(default=1.0, validator=between(0, 1))
    """The weight of language: 0 is no feedback, and 1 is full feedback."""

    def score(self, category: Candidate) -> float:
        return category.ontological ** (1 - self.lambda_) * category.lexical**self.lambda_


@attrs.frozen
class Linear:
    """Score a category by (1−λ) · s_o + λ · s_l."""

    lambda_: float = attrs.field(default=1.0, validator=between(0, 1))
    """The weight of language. s_o is a count, so it soon outweighs s_l unless this is near 1."""

    def score(self, category: Candidate) -> float:
        return (1 - self.lambda_) * category.ontological + self.lambda_ * category.lexical


@hookimpl
def register_feedback_rules() -> dict[str, type]:
    return {"modulated": Modulated, "linear": Linear}
