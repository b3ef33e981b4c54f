"""Every game and measure, down its less usual paths. CI repeats this with bounds checks on."""

import pytest

from whorf.kernel.parts import MEASURE
from whorf.lab import run
from whorf.lab.choosing import fields_of
from whorf.lab.registry import Registry
from whorf.plugins.lexicon import LexiconGame

REGISTRY = Registry()
WEIGHTED = {"source": [0, 1, 2, 2, 3], "target": [1, 2, 0, 3, 4], "weight": [1, 2, 3, 4, 5]}
ANY_GAME = {
    "pair": {"agents": 2},
    "ring": {"agents": 40, "network": "ring", "game.turnover_every": 25},
    "groups": {"agents": 6, "groups.few.agents": 2, "game.pairing": "round-robin"},
    "directed": {
        "network": {"use": "edges", "data": WEIGHTED, "directed": True},
        "game.pairing": "hearer-first",
    },
    "started": {"agents": 5, "start": "state.csv", "game.turnover_every": 100},
}
WITH_A_LEXICON = {
    "committed": {
        **ANY_GAME["started"],
        "groups.few": {"agents": 2, "game": {"learns": False}},
        "game.noise": 0.2,
        "game.beta": 0.5,
        "update": "bayesian",  # which keeps notes
    },
}


def measures_for(game):
    for offer in REGISTRY.offers(MEASURE, game.part):
        fields = fields_of(offer.part)
        if "trials" in fields:
            yield {"use": offer.name, "trials": 1000}
        elif "word" not in fields and (game.name, offer.name) != ("colours", "lexical_coherence"):
            yield offer.name


@pytest.mark.parametrize("game", REGISTRY.games(), ids=lambda offer: offer.name)
def test_a_game_plays_through_growth_turnover_networks_and_starting_states(whorf, game):
    settings = {"seed": 1, "jobs": 1, "measure_every": 2500, "measures": [*measures_for(game)]}
    run(game.name, agents=5, games=1000, **settings)
    assert whorf("export", "whorf.db", "state", "-o", "state.csv").code == 0
    conditions = ANY_GAME | (WITH_A_LEXICON if issubclass(game.part, LexiconGame) else {})
    runs = run(game.name, games=10_000, conditions=conditions, **settings).runs()
    assert runs["status"] == ["finished"] * len(conditions)
    assert runs["games"] == [10_000] * len(conditions)
