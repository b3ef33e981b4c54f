"""Who meets whom, what they begin with, and who comes and goes."""

from .edges import Edges
from .exported import StateTable
from .game import PopulationGame
from .generated import Communities, Generated, Lattice, Random, Ring, ScaleFree, SmallWorld
from .network import NETWORK, Complete
from .starting import ENTRY, START, Empty, Endowment

__all__ = [
    "ENTRY", "NETWORK", "START", "Communities", "Complete", "Edges", "Empty", "Endowment",
    "Generated", "Lattice", "PopulationGame", "Random", "Ring", "ScaleFree", "SmallWorld",
    "StateTable",
]  # fmt: skip
