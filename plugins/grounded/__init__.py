"""Games in which agents form their own categories from what they perceive."""

from .categories import CATEGORISER, Categoriser, add_category, merge_categories, remove_category
from .game import Colours, GroundedGame, TalkingHeads
from .prototypes import Prototypes
from .scenes import Space, distance, scaled
from .trees import Trees
from .worlds import WORLD, Chips, TableWorld, Uniform

__all__ = [
    "CATEGORISER", "WORLD", "Categoriser", "Chips", "Colours", "GroundedGame", "Prototypes",
    "Space", "TableWorld", "TalkingHeads", "Trees", "Uniform", "add_category", "distance",
    "merge_categories", "remove_category", "scaled",
]  # fmt: skip
