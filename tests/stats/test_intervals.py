import numpy as np
import pytest
from scipy import stats

from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.stats import bootstrap_interval, correlation, mean_interval, wilson_interval


@pytest.mark.parametrize(("successes", "trials"), [(0, 7), (3, 10), (40, 40), (1, 1)])
def test_wilson_matches_scipy(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials)[1:] == pytest.approx(tuple(expected))


def test_mean_matches_scipy():
    values = np.random.default_rng(0).normal(size=9)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.9)
    assert mean_interval(values, level=0.9)[1:] == pytest.approx(tuple(expected))


def test_bootstrap_of_a_mean_is_near_the_t_interval_and_repeats():
    values = np.random.default_rng(0).normal(size=200)
    assert bootstrap_interval(values) == pytest.approx(mean_interval(values), abs=0.015)
    assert bootstrap_interval(values, rng=3) == bootstrap_interval(values, rng=3)


def test_correlation_matches_scipy():
    x, noise = np.random.default_rng(0).normal(size=(2, 12))
    peer = stats.pearsonr(x, x + noise)
    expected = (peer.statistic, *peer.confidence_interval(), peer.pvalue, 12)
    assert correlation(x, x + noise) == pytest.approx(expected)


def test_too_little_or_bad_input_is_refused():
    with pytest.raises(UndefinedError):
        mean_interval([1.0])
    with pytest.raises(UndefinedError):
        correlation([1, 1, 1], [1, 2, 3])
    with pytest.raises(InputError):
        wilson_interval(5, 4)
    with pytest.raises(InputError):
        mean_interval([1, np.nan])
