"""The naming game, the baseline model of the field."""

from .game import Naming

__all__ = ["Naming"]
