import attrs
import numpy as np
import pytest
from scipy import stats

from whorf.kernel import BadInput
from whorf.plugins.labels import (
    Beta,
    Normal,
    Rows,
    Uniform,
    elements,
    expected_weight,
    predict,
    weight_variance,
)

FIGURE_2A = Uniform([[0, 1], [0, 0.5]])
FIGURE_2B = Uniform([[0.25, 0.75], [0, 0.5]])
LOPSIDED = Uniform([[0.9, 1], [0.5, 0.6]])
THREE = Uniform([[0, 1], [0.25, 0.75], [0.4, 0.6]])
AGENTS = 400


@attrs.frozen
class Echo:
    """A user's environment, in which the second attribute sometimes follows the first."""

    dimensions, uniforms = 2, 3

    def attribute(self, draw):
        if draw.dimension == 0:
            return draw.uniforms[0]
        return 0.8 * draw.uniforms[0] if draw.uniforms[2] < 0.6 else draw.uniforms[1]


def echo(rng):
    first, other, coin = rng.random((3, AGENTS))
    return np.stack([first, np.where(coin < 0.6, 0.8 * first, other)], axis=1)


def box(environment):
    low, high = np.transpose(environment.ranges)
    return lambda rng: rng.uniform(low, high, (AGENTS, len(low)))


def simulate(draw, reliability, dialogues, rate, altered=False):
    """Independent listeners, by the paper's formula in two dimensions and ours in more."""
    rng = np.random.default_rng(0)
    size = draw(rng).shape[1]
    weights = rng.dirichlet(np.ones(size), AGENTS)
    for _ in range(dialogues):
        x, w = draw(rng), rng.choice(np.atleast_1d(reliability), AGENTS)
        m = np.maximum(x, 1 - x)
        mu = (weights * m).sum(axis=1)
        if size == 2:
            a = np.clip((w - m[:, 1]) / (m[:, 0] - m[:, 1]), 0, 1)
            target = np.stack([a, 1 - a], axis=1)
        else:
            k = np.where(mu <= w, m.argmax(axis=1), m.argmin(axis=1))
            s = np.minimum(1, (w - mu) / (m[np.arange(AGENTS), k] - mu))
            target = weights + s[:, None] * (np.eye(size)[k] - weights)
        weights += rate * (target - weights) * ((mu <= w) | altered)[:, None]
    return weights


@pytest.mark.parametrize(
    ("w", "weight", "sd"),
    [(0.7, 0.4828, 0.0090), (0.8, 0.3648, 0.0098), (0.9, 0.2802, 0.0095), (1, 0.25, 0.0097)],
)
def test_figure_2b(w, weight, sd):
    prediction = predict(FIGURE_2B, w)
    assert prediction.kind == "interior"
    assert prediction.weights == pytest.approx((weight, 1 - weight), abs=2e-4)
    assert prediction.sd[0] == pytest.approx(sd, rel=0.06)  # the figure is a sample SD of ten


@pytest.mark.parametrize(("w", "sd"), [(0.7, 0.0086), (0.8, 0.0087), (0.9, 0.0099), (1, 0.0109)])
def test_figure_2a(w, sd):
    prediction = predict(FIGURE_2A, w)
    assert prediction.weights[0] == pytest.approx(0.5, abs=2e-4)
    assert prediction.sd[0] == pytest.approx(sd, rel=0.06)


@pytest.mark.parametrize(
    ("w", "weight"),
    [(0, 0.75), (0.5, 0.75), (0.6, 0.7191), (0.7, 0.6069), (0.8, 0.3931), (0.9, 0.2809), (1, 0.25)],
)
def test_the_altered_model_goes_to_the_mean_target(w, weight):
    assert predict(FIGURE_2B, w, model="altered").weights[0] == pytest.approx(weight, abs=2e-4)


@pytest.mark.parametrize(
    ("w", "weights"), [(1, (0.737, 0.237, 0.027)), (0.8, (0.621, 0.341, 0.038))]
)
def test_three_dimensions(w, weights):
    assert predict(THREE, w).weights == pytest.approx(weights, abs=6e-4)


@pytest.mark.parametrize(
    ("environment", "w", "interval"),
    [
        (LOPSIDED, 0.7, (0.5, 1)),
        (FIGURE_2B, 0.5, (0, 1)),
        (Uniform([[0.1, 0.83], [0.05, 0.2]]), 0.6, (0, 2 / 3)),  # the least m is mid-range
        (Rows([[0.9, 0.4], [0.6, 0.1]]), 0.7, (1 / 3, 2 / 3)),  # no element has both least m's
        (Rows([[0.75, 0.25]]), 1, (0, 1)),  # m₁ = m₂
    ],
)
def test_frozen_weights_are_reported_in_place_of_a_number(environment, w, interval):
    prediction = predict(environment, w)
    assert (prediction.kind, prediction.roots) == ("frozen", ())
    assert prediction.frozen[0] == pytest.approx(interval, abs=1e-7)
    with pytest.raises(BadInput, match=r"no single prediction.*frozen"):
        _ = prediction.weights


def test_a_root_can_lie_outside_a_frozen_region():
    prediction = predict(Rows([[0.9, 0.5, 0.8], [0.5, 0.9, 0.8]]), 0.75)
    assert prediction.frozen[2] == pytest.approx((0.5, 1))  # where 0.7 + 0.1·λ₃ ≥ 0.75
    assert [root.weights for root in prediction.roots] == [pytest.approx((0.5, 0.5, 0), abs=1e-4)]


def test_two_resting_places_are_both_reported():
    prediction = predict(Rows([[0.9, 0.5, 0.8], [0.5, 0.9, 0.8]]), 0.8)
    assert prediction.kind == "several"
    found = sorted(root.weights for root in prediction.roots)
    assert found == [(0, 0, 1), pytest.approx((0.5, 0.5, 0), abs=1e-4)]


@pytest.mark.parametrize("w", [0.9, 0.95, 1])
def test_a_root_on_the_boundary(w):
    prediction = predict(LOPSIDED, w)
    assert (prediction.kind, prediction.weights, prediction.sd) == ("boundary", (1, 0), (0, 0))


def test_updates_too_rare_to_integrate_give_no_number():
    assert predict(FIGURE_2B, 0.501).kind == "unresolved"


@pytest.mark.parametrize(
    ("environment", "draw", "w", "model"),
    [
        (Beta([2, 0.5], [5, 0.7]), lambda r: r.beta([2, 0.5], [5, 0.7], (AGENTS, 2)), 0.85, None),
        (Echo(), echo, 0.8, None),
        (Echo(), echo, 0.7, "altered"),
        (FIGURE_2B, box(FIGURE_2B), [0.4, 0.7, 0.7, 1], None),
        (THREE, box(THREE), 0.7, "altered"),
        (FOUR := Uniform([[0, 1], [0.1, 0.6], [0.3, 1], [0.2, 0.9]]), box(FOUR), 0.8, None),
    ],
)
def test_prediction_matches_simulation(environment, draw, w, model):
    prediction = predict(environment, w, model=model or "lewis-lawry", rate=0.005)
    weights = simulate(draw, w, 5000, 0.005, altered=model == "altered")
    sd = np.array(prediction.sd)
    # Four standard errors each.
    assert (abs(weights.mean(axis=0) - prediction.weights) < 4 * sd / AGENTS**0.5).all()
    assert weights.std(axis=0, ddof=1) == pytest.approx(sd, rel=4 / (2 * AGENTS) ** 0.5)


@pytest.mark.parametrize("dialogues", [0, 30, 100, 1000])
def test_theorem_5_matches_simulation(dialogues):
    weights = simulate(box(FIGURE_2B), 1, dialogues, 0.02)[:, 0]
    sd = weight_variance(0.25, dialogues, 0.02) ** 0.5
    mean = expected_weight(0.25, dialogues, 0.02)
    assert weights.mean() == pytest.approx(mean, abs=4 * sd / AGENTS**0.5)
    assert weights.std(ddof=1) == pytest.approx(sd, rel=4 / (2 * AGENTS) ** 0.5)


def test_theorem_5_matches_the_recurrence_of_the_moments():
    p, h, mean, square = 0.25, 0.1, 1 / 2, 1 / 3
    for n in range(300):
        assert expected_weight(p, n, h) == pytest.approx(mean)
        assert weight_variance(p, [n], h) == pytest.approx([square - mean**2])
        square = (1 - h) ** 2 * square + 2 * h * (1 - h) * p * mean + h**2 * p
        mean += h * (p - mean)
    assert predict(FIGURE_2B, 1, rate=h).sd[0] ** 2 == pytest.approx(square - mean**2, rel=1e-3)


@pytest.mark.parametrize(
    ("environment", "distribution"),
    [
        (Uniform([[0.2, 0.5]]), stats.uniform(0.2, 0.3)),
        (Beta([2], [5]), stats.beta(2, 5)),
        (Beta([0.3], [0.5], [[0.5, 0.9]]), stats.beta(0.3, 0.5, 0.5, 0.4)),
        (Normal([0.5], [0.01]), stats.norm(0.5, 0.01)),
        (Normal([0.2], [0.3], [[0.2, 0.8]]), stats.truncnorm(0, 2, 0.2, 0.3)),
    ],
)
def test_environments_follow_their_distributions(environment, distribution):
    uniforms = np.concatenate([[1e-9, 0.5, 1 - 1e-9], np.random.default_rng(0).random(2000)])
    drawn = elements(environment, uniforms[:, None])[:, 0]
    np.testing.assert_allclose(drawn, distribution.ppf(uniforms), rtol=0, atol=1e-5)


class TooLarge(Echo):
    def attribute(self, draw):
        return 1.5


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: predict(FIGURE_2A, 1.2), "reliability must be from 0 to 1, not 1.2"),
        (lambda: predict(FIGURE_2A, [0.5, -0.1]), "reliability must be from 0 to 1, not -0.1"),
        (lambda: predict(FIGURE_2A, float("nan")), "reliability must be a number"),
        (lambda: predict(FIGURE_2A, rate=0), "rate must be above 0"),
        (lambda: predict(FIGURE_2A, model="alterd"), 'Did you mean "altered"'),
        (lambda: predict([[0, 1], [0, 1]]), "not an environment"),
        (lambda: predict(Uniform([[0, 1]])), "at least 2 dimensions"),
        (lambda: predict(Uniform([[0, 1]] * 21)), "the predictor's limit is 20"),
        (lambda: Beta([2] * 100_000, [2] * 100_000), "the limit is 1,000"),
        (lambda: predict(TooLarge()), "Attribute 0 of TooLarge must be from 0 to 1, not 1.5"),
        (lambda: Uniform([[0, 1], [0.5, 0.2]]), r"reversed range: \[0.5, 0.2\]"),
        (lambda: Uniform([[0, 2], [0, 1]]), "ranges must be from 0 to 1"),
        (lambda: Uniform([0, 1]), "pair for each dimension"),
        (lambda: Uniform([[0, 0.5, 1]]), "pair for each dimension"),
        (lambda: Beta([1, 2, 3], [1, 2]), "Mismatched dimensions: alpha has 3, beta has 2"),
        (lambda: Normal(sd=[0.1, 0]), "sd must be above 0"),
        (lambda: Normal(ranges=[[0, 1], [0.5, 0.5]]), "wider than a point"),
        (lambda: Rows([[0.1, 0.2], [0.3]]), "all of one length"),
        (lambda: expected_weight(0.25, -1), "dialogues cannot be negative"),
        (lambda: weight_variance(2, 10), "positive must be from 0 to 1"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(BadInput, match=message):
        attempt()
