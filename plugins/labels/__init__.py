"""Label semantics: combining concepts, agreeing on their weights, and coining new ones."""

from .algebra import Concept, Conjunction, Label, Negation
from .coining import Coining
from .environments import Beta, Draw, Emergent, Environment, Normal, Rows, Uniform, elements
from .predictor import Prediction, Root, expected_weight, predict, weight_variance
from .table import Objects
from .updates import WEIGHT_UPDATE, Altered, Dialogue, LewisLawry
from .weights import Weights
from .worlds import WORLD

__all__ = [
    "WEIGHT_UPDATE", "WORLD", "Altered", "Beta", "Coining", "Concept", "Conjunction", "Dialogue",
    "Draw", "Emergent", "Environment", "Label", "LewisLawry", "Negation", "Normal", "Objects",
    "Prediction", "Root", "Rows", "Uniform", "Weights", "elements", "expected_weight", "predict",
    "weight_variance",
]  # fmt: skip
