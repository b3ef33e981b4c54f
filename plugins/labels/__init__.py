"""Label semantics: combining concepts, and agreeing on the weights of their dimensions."""

from .algebra import Concept, Conjunction, Label, Negation
from .environments import Beta, Draw, Environment, Normal, Rows, Uniform, elements
from .predictor import Prediction, Root, expected_weight, predict, weight_variance

__all__ = [
    "Beta",
    "Concept",
    "Conjunction",
    "Draw",
    "Environment",
    "Label",
    "Negation",
    "Normal",
    "Prediction",
    "Root",
    "Rows",
    "Uniform",
    "elements",
    "expected_weight",
    "predict",
    "weight_variance",
]
