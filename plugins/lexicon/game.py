"""The base of every game in which agents align a lexicon."""

from typing import Any, ClassVar

import attrs
import numpy as np

from ...kernel import PER_GROUP, BadInput, Cause, Column, Outcome, Stage, Table, between
from ..population import START, PopulationGame
from .records import INHIBITION, UPDATE

AGE = Table("age", (), "games")
UNHEARD = Outcome("unheard", "{speaker} says {word}, but {hearer} does not hear it.")


def lexicon_table(meaning: str) -> Table:
    return Table("lexicon", (Column(meaning), Column("word", "word")), "strength")


def meanings(stage: Stage, needed_by: str) -> tuple[str, list[str]]:
    """What the game calls a meaning, and the label of each, if all agents share a fixed list."""
    kind = next(t.keys[0].name for t in stage.setup.game.tables if t.name == "lexicon")
    if not (labels := stage.labels(kind)):
        raise BadInput(
            f"{needed_by} needs a list of meanings that all agents share, but in the game"
            f' "{stage.setup.name}" each agent makes its own.'
        )
    return kind, [str(label) for label in labels]


@attrs.frozen(kw_only=True)
class LexiconGame(PopulationGame):
    """Its tables include a `lexicon_table`, and its outcomes `UNHEARD`."""

    speaker_reinforces: bool = False
    """Whether the speaker, like the hearer, reinforces its entry after a success."""
    noise: float = attrs.field(default=0.0, validator=between(0, 1))
    """The chance that the hearer hears nothing."""
    beta: float = attrs.field(default=1.0, validator=between(0, 1))
    """The chance that a success leads to alignment."""
    learns: bool = attrs.field(default=True, metadata=PER_GROUP)
    """Turn this off for committed agents, who speak and hear but never change."""

    parts: ClassVar = {
        **PopulationGame.parts,
        START: "words",
        UPDATE: "rescorla-wagner",
        INHIBITION: "lateral",
    }
    causes: ClassVar = (
        *PopulationGame.causes,
        Cause("invent", "invent", rule="update"),
        Cause("adopt", "adopt", rule="update"),
        Cause("reinforce", rule="update"),
        Cause("inhibit", rule="update"),
        Cause("compete", rule="inhibition"),
        Cause("age"),
    )

    def inherits(self) -> bool:
        return not self.learns  # or it would be left without a word for ever

    def keeps_age(self, stage: Stage) -> bool:
        return stage.mentioned("age")

    def build(self, stage: Stage) -> dict[str, Any]:
        (keys,) = (table.keys for table in self.tables if table.name == "lexicon")
        notes = stage.setup.notes
        return super().build(stage) | {
            "wants_weakened": stage.mentioned("weakened"),
            "accidents": stage.stream("accidents"),
            "note_tables": np.array([stage.add_table(Table(name, keys)) for name in notes], int),
            "note_defaults": np.array(list(notes.values()), float),
            "age_table": stage.add_table(AGE) if self.keeps_age(stage) else -1,
        }
