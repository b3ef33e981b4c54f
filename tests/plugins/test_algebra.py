import itertools
import math
from fractions import Fraction

import attrs
import numpy as np
import pytest
from scipy import stats

from whorf.kernel import BadInput
from whorf.plugins.labels import Conjunction, Label

L1, L2, L3 = (Label(1, on=i, name=f"L{i + 1}") for i in range(3))  # each has μ = x
X = [0.9, 0.3, 0.6]


def exactly(value):
    return pytest.approx(value, abs=1e-11)


def brute_force(chances, weights, near_enough):
    """The definition: P(H ≤ ε), averaged over all 2ⁿ outcomes."""
    return sum(
        math.prod(p if applies else 1 - p for p, applies in zip(chances, outcome, strict=True))
        * near_enough(sum(w for w, applies in zip(weights, outcome, strict=True) if not applies))
        for outcome in itertools.product([True, False], repeat=len(chances))
    )


def uniform(b):
    return lambda distance: max(0, 1 - distance / b)


def random_parts(rng, x):
    """Signed labels on some dimensions of the points x, with their μ and their weights."""
    parts, chances = [], []
    for i in rng.permutation(x.shape[1])[: rng.integers(1, x.shape[1] + 1)]:
        prototype, b = rng.random(), rng.uniform(0.3, 1.5)
        label, mu = Label(prototype, b, on=i), np.maximum(0, 1 - abs(x[:, i] - prototype) / b)
        negated = rng.random() < 0.5
        parts.append(~label if negated else label)
        chances.append(1 - mu if negated else mu)
    return parts, chances, rng.uniform(0.1, 3, len(parts))


@pytest.mark.parametrize(
    ("b", "mu"), [(None, 47 / 60), (6, 47 / 60), (1, 189 / 500), (3, 3 / 5), (12, 107 / 120)]
)
def test_exact_conjunctions(b, mu):
    assert Conjunction([L1, ~L2, L3], [3, 2, 1], b)(X) == exactly(mu)


def test_exact_compounds():
    theta = Conjunction([L1, L2], [3, 1])
    agreeing = Conjunction([theta, Conjunction([L2, L3])], [2, 1])
    assert agreeing(X) == exactly(13 / 20)
    assert agreeing.flat_weights() == exactly({L1: 1 / 2, L2: 1 / 3, L3: 1 / 6})
    opposed = Conjunction([theta, Conjunction([~L2, L3])], [2, 1])
    assert opposed(X) == exactly(43 / 60)
    assert opposed.flat_weights() == exactly({L1: 1 / 2, L2: 1 / 6, ~L2: 1 / 6, L3: 1 / 6})


@pytest.mark.parametrize("seed", range(20))
def test_theorem_2_and_other_thresholds_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((5, 7))
    parts, chances, weights = random_parts(rng, x)
    total = weights.sum()
    cases = [(None, uniform(total)), (stats.expon(scale=2), lambda d: math.exp(-d / 2))]
    cases += [(b, uniform(b)) for b in (weights.min(), total * rng.random(), total * 1.7)]
    cases += [(stats.uniform(1, 2), lambda d: min(1, max(0, (3 - d) / 2)))]
    for threshold, near_enough in cases:
        expected = brute_force(chances, weights, near_enough)
        assert Conjunction(parts, weights, threshold)(x) == exactly(expected)


@pytest.mark.parametrize("seed", range(20))
def test_theorem_3_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    x, w = rng.random((5, 5)), rng.uniform(0.1, 3, 2)
    both = [random_parts(rng, x) for _ in range(2)]
    concepts = [Conjunction(parts, weights) for parts, _, weights in both]
    mus = [brute_force(chances, weights, uniform(weights.sum())) for _, chances, weights in both]
    expected = brute_force(mus, w, uniform(w.sum()))
    compound = Conjunction(concepts, w)
    assert compound(x) == exactly(expected)
    for concept, mu in (compound, expected), (~compound, 1 - expected):
        flat = concept.flat_weights()
        assert sum(weight * label(x) for label, weight in flat.items()) == exactly(mu)
    narrow = Conjunction([concepts[0], ~concepts[1]], w, w.max())
    assert narrow(x) == exactly(brute_force([mus[0], 1 - mus[1]], w, uniform(w.max())))


def test_many_equal_weights_follow_the_binomial():
    concept = Conjunction([Label(1, on=i) for i in range(100)], threshold=30)
    expected = stats.binom(100, 0.2).expect(lambda failures: np.maximum(0, 1 - failures / 30))
    assert concept([0.8] * 100) == exactly(expected)


def test_twenty_unequal_weights_are_exact():
    weights = np.random.default_rng(0).random(20)
    concept = Conjunction([Label(1, on=i) for i in range(20)], weights, stats.expon())
    assert concept([0.7] * 20) == exactly(np.prod(0.7 + 0.3 * np.exp(-weights)))
    with pytest.raises(BadInput, match="too large to evaluate exactly on 10,000 points"):
        concept(np.zeros((10_000, 20)))


def test_a_distance_equal_to_a_discrete_threshold_is_within_it():
    assert Label(0, stats.randint(0, 4))([0, 1, 1.5, 3, 4]) == exactly([1, 0.75, 0.5, 0.25, 0])
    crisp = stats.rv_discrete(values=([0.3], [1]))
    assert Conjunction([L1, L2], [0.1, 0.2], crisp)(X) == 1  # though 0.1 + 0.2 > 0.3


def test_a_part_of_no_weight_does_not_count():
    for b in None, 1, 1.5:
        assert Conjunction([L1, L2, L3], [2, 0, 1], b)(X) == exactly(
            brute_force([0.9, 0.6], [2, 1], uniform(b or 3))
        )


@pytest.mark.parametrize(
    ("metric", "distance"),
    [
        ("euclidean", 5),
        ("cityblock", 7),
        ("chebyshev", 4),
        (lambda points, prototype: abs(points - prototype) @ [2, 0.5], 8),
    ],
)
def test_distance_is_to_the_nearest_prototype(metric, distance):
    label = Label([[0, 0], [50, 50]], 10, metric=metric)
    assert label([[3, 4], [47, 54], [25, 25]]) == exactly([1 - distance / 10] * 2 + [0])


def test_results_have_the_shape_of_the_points():
    concept = Conjunction([L1, ~Label([1, 0], 2, on=[2, 1])], [2, 1], 2.5)
    x = np.random.default_rng(0).random((3, 25_000, 3))  # more than one block
    chances = [x[..., 0], np.hypot(x[..., 2] - 1, x[..., 1]) / 2]
    np.testing.assert_allclose(concept(x), brute_force(chances, [2, 1], uniform(2.5)))
    assert concept(np.empty((0, 3))).shape == (0,)
    assert isinstance(concept(X), float)
    assert Label(1)(0.25) == 0.25
    assert Label(1)([0.25, 0.5]).tolist() == Label(1)([[0.25], [0.5]]).tolist() == [0.25, 0.5]


def test_concepts_are_values():
    assert ~~L1 == L1 == Label(1, stats.uniform(0, 1), on=0, name="L1")
    concept = Conjunction([L1, ~L2], [Fraction(1, 2), 1])
    assert str(concept) == "(L1 ∧ ¬L2)"
    assert attrs.evolve(concept, threshold=0.5)(X) == exactly(0.9 * 0.7)


@pytest.mark.parametrize("b", [1, 2.5, 6, 12])
def test_necessity_is_the_weight_over_the_threshold(b):
    concept = Conjunction([L1, ~L2, L3], [3, 2, 1], b)
    assert concept.necessity(L1) == exactly(min(1, 3 / b))
    assert concept.necessity(~L2) == concept.impossibility(L2) == exactly(min(1, 2 / b))
    assert concept.necessity(L2) == concept.impossibility(L1) == concept.necessity(Label(5)) == 0


def test_necessity_passes_through_compounds_and_any_threshold():
    inner = Conjunction([L1, L2], [3, 1], stats.expon())
    assert inner.necessity(L1) == exactly(1 - math.exp(-3))
    assert Conjunction([inner, L3], threshold=1).necessity(L1) == exactly(1 - math.exp(-3))
    assert Conjunction([inner, L3]).necessity(inner) == exactly(0.5)
    assert (~Conjunction([L1, L2], [3, 1])).impossibility(L1) == exactly(0.75)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Conjunction([L1, L2], [1, -2]), "negative, but one is -2"),
        (lambda: Conjunction([L1, L2], [0, 0]), "all zero"),
        (lambda: Conjunction([L1, L2], [1]), "needs 2 weights, not 1"),
        (lambda: Conjunction([L1, L2], [1, math.nan]), "weights must be a list of finite"),
        (lambda: Conjunction([]), "one or more parts"),
        (lambda: Conjunction(L1, L2), "one or more parts"),
        (lambda: Conjunction({L1: 3, L2: 1}), "then their weights"),
        (lambda: Conjunction([L1, "L2"]), "Each part"),
        (lambda: Conjunction([L1] * 30, np.sqrt(np.arange(30) + 0.3), stats.expon()), "too large"),
        (lambda: Conjunction([L1, L2], threshold=1).flat_weights(), "no flat weights"),
        (lambda: Label([0, 0])(X), "has 2, but the points have 3"),
        (lambda: Label(1)([[0.5, 0.5]]), "has 1, but the points have 2"),
        (lambda: L3([0.5, 0.5]), "L3 is on dimension 2"),
        (lambda: Label([0, 0], on=1), "Mismatched dimensions"),
        (lambda: Label(0, on=-1), "on must be"),
        (lambda: Label([[0, 0], [1]]), "prototype must be"),
        (lambda: Label(0, 0), "threshold must be above 0"),
        (lambda: Label(0, stats.norm(0, -1)), "Check its parameters"),
        (lambda: Label(0, stats.gamma), "survival function cannot be used"),
        (lambda: Label(0, metric="euclidian"), 'Did you mean "euclidean"'),
        (lambda: Label(0, metric=lambda x, p: 1.0)([1, 2]), "one distance for each row"),
        (lambda: Label(0, metric=lambda x, p: x[:, 0])([-1]), "not a distance"),
        (lambda: L1([math.nan]), "missing or infinite"),
        (lambda: L1([[1, 2], [3]]), "rows of one length"),
        (lambda: L1.necessity("L1"), "An attribute must be"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(BadInput, match=message):
        attempt()
