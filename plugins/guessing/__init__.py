"""The guessing game of De Beule & De Vylder (2005)."""

from .game import Guessing
from .worlds import WORLD, Equation1, RandomWorld, Scenes, complexity

__all__ = ["WORLD", "Equation1", "Guessing", "RandomWorld", "Scenes", "complexity"]
