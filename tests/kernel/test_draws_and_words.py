import numpy as np
import pytest
from scipy import stats

from whorf.kernel.draws import mix
from whorf.kernel.loop import next_measure
from whorf.kernel.words import STEP_BITS, name_of
from whorf.lab import run


def test_the_generator_is_splitmix64():
    """The first outputs for the seed 1234567, as Vigna's reference code gives them."""
    states = ((1234567 + k * 0x9E3779B97F4A7C15) % 2**64 for k in (1, 2, 3))
    with np.errstate(over="ignore"):
        found = [int(mix(np.uint64(state))) for state in states]
    assert found == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_pairs_scenes_and_topics_are_uniform_and_independent_of_the_last_game():
    games = run("guessing", seed=1, agents=4, games=40_000, measures=[]).run().played()
    speaker, hearer, scene, topic = (
        np.array(games[k]) for k in ("speaker", "hearer", "scene", "topic")
    )
    assert not (speaker == hearer).any()
    cells = ((speaker * 4 + hearer) * 3 + scene) * 2 + topic
    counts = np.unique(cells[1:] * 4 + speaker[:-1], return_counts=True)[1]
    assert len(counts) == 12 * 6 * 4
    assert stats.chisquare(counts).pvalue > 1e-4


def test_names_are_unique_and_never_read_as_missing():
    words = [
        *range(1, 20_000),
        *(step + (k << STEP_BITS) for step in range(80) for k in range(1, 80)),
    ]
    names = {name_of(word, given={"pave"}) for word in words}
    assert len(names) == len(words)
    assert not names & {"na", "nan", "null", "none", "pave"}


@pytest.mark.parametrize(
    ("step", "following"),
    [(0, 10), (99, 100), (100, 110), (999, 1000), (1000, 1100), (10_000, 11_000)],
)
def test_measures_thin_out_at_round_numbers(step, following):
    assert next_measure(step, 0) == following
