"""Who meets whom, and who comes and goes."""

from .game import PopulationGame

__all__ = ["PopulationGame"]
