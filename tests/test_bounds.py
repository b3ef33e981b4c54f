"""Every game and measure, down its less usual paths. CI repeats this with bounds checks on."""

import pytest

from whorf.kernel.parts import MEASURE
from whorf.lab import run
from whorf.lab.choosing import fields_of
from whorf.lab.registry import Registry

REGISTRY = Registry()


@pytest.mark.parametrize("game", REGISTRY.games(), ids=lambda offer: offer.name)
def test_a_game_plays_through_growth_turnover_and_networks(game):
    offered = REGISTRY.offers(MEASURE, game.part)
    conditions = {
        "pair": {"agents": 2},
        "ring": {"agents": 40, "network": "ring", "game.turnover_every": 25},
        "groups": {"agents": 6, "groups.few.agents": 2, "game.pairing": "round-robin"},
    }
    measures = [offer.name for offer in offered if "word" not in fields_of(offer.part)]
    log = run(
        game.name,
        seed=1,
        games=10_000,
        measure_every=2500,
        measures=measures,
        conditions=conditions,
    )
    assert log.runs()["status"] == ["finished"] * 3
    assert log.runs()["games"] == [10_000] * 3
