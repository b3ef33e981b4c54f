"""What each kind of rule can see. Every field has a default, so a test can make one up."""

import attrs

from ...kernel import Kind, Notes, Question


@attrs.define
class Candidate:
    """A category that could express the topic. A feedback rule's `score` gets one."""

    ontological: float = 1.0
    """How often the category has discriminated a topic."""
    lexical: float = 0.5
    """The strength of its strongest word, or 0 with none."""
    step: float = 1.0
    """The number of the game."""
    age: float = 1.0
    """The games that the agent has taken part in, this one included."""


@attrs.define
class Use:
    """An entry to reinforce or inhibit. An update rule's `update` gets one."""

    strength: float = 0.5
    """The entry's strength now."""
    reinforce: bool = True
    """False if it is to be inhibited."""
    is_speaker: bool = False
    """Whether the agent spoke in this game."""
    is_rival: bool = False
    """True if the entry was not used: the answer is then the inhibition rule's `weakened`."""
    step: float = 1.0
    """The number of the game."""
    age: float = 1.0
    """The games that the agent has taken part in, this one included."""
    random: float = 0.5
    """A fresh draw from 0 up to 1."""
    notes: Notes = attrs.field(factory=Notes)
    """The numbers that the rules have declared for each entry. Assign to keep a new value."""


@attrs.define
class Birth:
    """An entry about to be made. An update rule's `initial` gets one, if it has that method."""

    adopted: bool = False
    """True if the word was heard, and False if it is being invented."""
    step: float = 1.0
    """The number of the game."""
    age: float = 1.0
    """The games that the agent has taken part in, this one included."""
    random: float = 0.5
    """A fresh draw from 0 up to 1."""
    notes: Notes = attrs.field(factory=Notes)
    """The entry's notes, at their declared values. Assign to start them elsewhere."""


@attrs.define
class Rival:
    """An entry that competes with one that just succeeded. An inhibition rule gets one."""

    strength: float = 0.5
    """The rival's strength now."""
    winner: float = 0.65
    """The strength of the entry that succeeded, after any reinforcement."""
    is_synonym: bool = True
    """True for another word with the same meaning, False for the same word with another."""
    weakened: float = 0.35
    """What the update rule would make of the rival, if told to inhibit it."""
    is_speaker: bool = False
    """Whether the agent spoke in this game."""
    step: float = 1.0
    """The number of the game."""
    age: float = 1.0
    """The games that the agent has taken part in, this one included."""
    random: float = 0.5
    """A fresh draw from 0 up to 1."""
    notes: Notes = attrs.field(factory=Notes)
    """The rival's notes. Assign to keep a new value."""


FEEDBACK = Kind("feedback", "register_feedback_rules", (Question("score", Candidate),))
UPDATE = Kind(
    "update",
    "register_update_rules",
    (Question("update", Use), Question("initial", Birth, default=0.5)),
)
INHIBITION = Kind("inhibition", "register_inhibition_rules", (Question("inhibit", Rival),))
