from contextlib import suppress

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import expit

from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.stats import fit_curve

LEVELS = np.arange(-16.0, 1, 2)


def panel(seed, *, listeners=8, repeats=10, guess=0.0, lapse=0.0, spread=1.5):
    """Trials of listeners whose midpoints scatter around -8 dB."""
    rng = np.random.default_rng(seed)
    x = np.tile(LEVELS, listeners * repeats)
    who = np.repeat(np.arange(listeners), len(LEVELS) * repeats)
    rise = expit(0.6 * (x - rng.normal(-8, spread, listeners)[who]))
    return x, (rng.random(len(x)) < guess + (1 - guess - lapse) * rise).astype(int), who


@given(st.integers(0, 1000))
def test_the_plain_curve_is_statsmodels_logit(seed):
    x, correct, _ = panel(seed, listeners=2)
    curve, peer = fit_curve(x, correct), sm.Logit(correct, sm.add_constant(x)).fit(disp=0)
    np.testing.assert_allclose([curve.intercept, curve.slope], peer.params, rtol=1e-5)
    np.testing.assert_allclose(curve.binomial_covariance[:2, :2], peer.cov_params(), rtol=1e-4)
    assert curve.log_likelihood == pytest.approx(peer.llf)
    assert curve(curve.threshold().value) == pytest.approx(0.5)


@pytest.mark.parametrize("guess", [0.1, 0.5])
@pytest.mark.parametrize("seed", range(4))
def test_guess_and_lapse_reach_the_maximum_that_scipy_finds(seed, guess):
    x, correct, _ = panel(seed, guess=guess, lapse=0.04, spread=0)

    def cost(values):
        p = guess + (1 - guess - values[2]) * expit(values[0] + values[1] * x)
        return -stats.bernoulli.logpmf(correct, p).sum()

    peer = optimize.minimize(cost, [4.8, 0.6, 0.04], bounds=[(0, 20), (0, 3), (0, 0.1)])
    curve = fit_curve(x, correct, guess=guess, lapse=None)
    assert curve.log_likelihood == pytest.approx(-peer.fun, abs=1e-4)
    assert curve.lapse == pytest.approx(peer.x[2], abs=2e-3)


def test_counts_give_the_curve_of_their_trials():
    x, correct, _ = panel(0)
    counts = [correct[x == level].sum() for level in LEVELS]
    assert fit_curve(LEVELS, counts, total=80).slope == pytest.approx(fit_curve(x, correct).slope)


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e4, 1e6), (-1, 0)])
def test_the_unit_of_x_does_not_matter(scale, shift):
    x, correct, who = panel(1)
    plain, moved = (fit_curve(v, correct, listeners=who) for v in (x, scale * x + shift))
    back = (np.array(moved.threshold()) - shift) / scale
    np.testing.assert_allclose(np.sort(back), np.sort(plain.threshold()), rtol=1e-4)


def test_the_interval_is_the_jackknife_over_listeners():
    x, correct, who = panel(2, listeners=12, spread=2.5)
    left_out = [fit_curve(x[who != k], correct[who != k]).threshold().value for k in range(12)]
    half = stats.t.ppf(0.975, 11) * np.sqrt(11 * np.var(left_out))
    point = fit_curve(x, correct, listeners=who).threshold()
    assert point.high - point.value == pytest.approx(half, rel=0.03)


def test_one_listeners_words_widen_the_interval_if_they_go_together():
    x, correct, _ = panel(3, listeners=1)
    single, fivefold = fit_curve(x, correct), fit_curve(x, 5 * correct, total=5)
    widths = [curve.threshold().high - curve.threshold().low for curve in (single, fivefold)]
    assert widths[1] == pytest.approx(widths[0], rel=0.2)


def test_intervals_cover_only_if_they_respect_listeners():
    covered = np.zeros(2)
    for seed in range(300):
        x, correct, who = panel(seed, spread=2)
        points = [fit_curve(x, correct, listeners=labels).threshold() for labels in (who, None)]
        covered += [point.low <= -8 <= point.high for point in points]
    assert 0.92 <= covered[0] / 300 <= 0.98
    assert covered[1] / 300 < 0.7


@pytest.mark.parametrize(
    ("correct", "options", "statement"),
    [
        ([1, 1, 1, 1, 1, 1], {}, "every response is correct"),
        ([0, 0, 0, 0, 0, 0], {}, "every response is wrong"),
        ([0, 0, 0, 1, 1, 1], {}, "separable"),
        ([1, 1, 1, 0, 0, 0], {}, "separable"),
        ([0, 0, 0.5, 1, 1, 1], {}, "separable"),
        ([0, 0, 0, 1, 1, 1], {"guess": 0.1, "lapse": None}, "separable"),
        ([0.5, 0.4, 0.5, 0.4, 0.5, 0.5], {"guess": 0.5}, "at chance"),
        ([0, 1, 0, 1, 1, 0], {}, "cannot be told from zero"),
    ],
)
def test_data_without_a_threshold_get_a_statement(correct, options, statement):
    with pytest.raises(UndefinedError, match=statement):
        fit_curve(range(6), correct, **options).threshold()


def test_a_steep_curve_has_a_threshold_though_its_slope_is_uncertain():
    correct = np.arange(20) < np.array([[2], [3], [13], [20], [20]])
    curve = fit_curve(np.arange(-16, 1, 4).repeat(20), correct.ravel(), guess=0.1)
    assert curve.slope_interval().low < 0
    assert -12 < curve.threshold().low < curve.threshold().high < -7


def test_the_flat_curve_is_statsmodels_null_model():
    x, correct, _ = panel(0)
    peer = sm.Logit(correct, sm.add_constant(x)).fit(disp=0)
    assert fit_curve(x, correct).flat_log_likelihood == pytest.approx(peer.llnull)


def test_no_interval_is_wild_however_steep_the_listener():
    rng, levels, widths = np.random.default_rng(0), np.arange(-16.0, 1, 4), []
    for _ in range(300):
        counts = rng.binomial(10, 0.1 + 0.88 * expit(0.6 * (levels + 8.7)))
        correct = (np.arange(10) < counts[:, None]).ravel()
        with suppress(UndefinedError):
            point = fit_curve(levels.repeat(10), correct, guess=0.1, lapse=None).threshold()
            widths.append(point.high - point.low)
    assert len(widths) > 200
    assert max(widths) <= 2 * np.ptp(levels)


def test_a_point_far_outside_the_levels_is_not_given():
    with pytest.raises(UndefinedError, match="far outside"):
        fit_curve([0, 1], [9500, 9600], total=10_000).threshold()


def test_two_choices_have_a_midpoint_and_no_50_percent_point():
    curve = fit_curve(*panel(0, guess=0.5, repeats=60, spread=0)[:2], guess=0.5)
    assert curve.threshold(curve.halfway).value == pytest.approx(-8, abs=0.5)
    with pytest.raises(UndefinedError, match="never crosses 50%"):
        curve.threshold()


@pytest.mark.parametrize(
    ("x", "correct", "message"),
    [([1, 2], [1], "shapes"), ([1, np.nan], [0, 1], "not finite"), ([1, 2], [0, 3], "total")],
)
def test_bad_trials_are_refused(x, correct, message):
    with pytest.raises(InputError, match=message):
        fit_curve(x, correct)
