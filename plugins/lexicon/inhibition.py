"""Inhibition rules: the strength of an entry that competes with one that just succeeded."""

from typing import Literal

import attrs

from ...kernel import between, hookimpl
from .records import Rival


@attrs.frozen
class _Selective:
    rivals: Literal["both", "synonyms", "homonyms"] = "both"
    """Which competing entries are hit."""

    @property
    def spares_synonyms(self) -> bool:
        return self.rivals == "homonyms"

    @property
    def spares_homonyms(self) -> bool:
        return self.rivals == "synonyms"


def _spared(rule: _Selective, rival: Rival) -> bool:
    return rule.spares_synonyms if rival.is_synonym else rule.spares_homonyms


@attrs.frozen
class Lateral(_Selective):
    """Inhibit rivals by the update rule (De Beule & De Vylder 2005)."""

    def inhibit(self, rival: Rival) -> float:
        return rival.strength if _spared(self, rival) else rival.weakened


@attrs.frozen
class FixedInhibition(_Selective):
    """Take a fixed amount from rivals."""

    amount: float = attrs.field(default=0.2, validator=between(0))
    """That amount."""

    def inhibit(self, rival: Rival) -> float:
        return rival.strength if _spared(self, rival) else rival.strength - self.amount


@attrs.frozen
class WinnerTakesAll(_Selective):
    """Forget rivals at once."""

    def inhibit(self, rival: Rival) -> float:
        return rival.strength if _spared(self, rival) else 0.0


@attrs.frozen
class NoInhibition:
    """Change nothing."""

    def inhibit(self, rival: Rival) -> float:
        return rival.strength


@hookimpl
def register_inhibition_rules() -> dict[str, type]:
    return {
        "lateral": Lateral,
        "fixed": FixedInhibition,
        "winner-takes-all": WinnerTakesAll,
        "none": NoInhibition,
    }
