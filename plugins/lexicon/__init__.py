"""The lexicon, (meaning, word) → strength, and the three kinds of rule that shape it."""

from .feedback import Linear, Modulated
from .game import LexiconGame, lexicon_table
from .inhibition import FixedInhibition, Lateral, NoInhibition, WinnerTakesAll
from .records import FEEDBACK, INHIBITION, UPDATE, Birth, Candidate, Rival, Use
from .update import Additive, Bayesian, Frequency, NoUpdate, RescorlaWagner

__all__ = [
    "FEEDBACK", "INHIBITION", "UPDATE", "Additive", "Bayesian", "Birth", "Candidate",
    "FixedInhibition", "Frequency", "Lateral", "LexiconGame", "Linear", "Modulated",
    "NoInhibition", "NoUpdate", "RescorlaWagner", "Rival", "Use", "WinnerTakesAll",
    "lexicon_table",
]  # fmt: skip
