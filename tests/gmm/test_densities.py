import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import glimpsekit as gk
from glimpsekit.gmm import Mixture


def correlated(components, features, rng, *, rho=0.99, offset=0.0):
    """Parameters with neighbouring features nearly equal, and rows drawn from them."""
    lags = abs(np.arange(features)[:, None] - np.arange(features))
    scales = rng.uniform(0.5, 5, (components, features))
    covariances = scales[:, :, None] * rho**lags * scales[:, None, :]
    means = offset + rng.normal(size=(components, features))
    weights = rng.dirichlet(np.full(components, 5))
    picked = rng.integers(components, size=300)
    noise = np.linalg.cholesky(covariances)[picked] @ rng.normal(size=(300, features, 1))
    return weights, means, covariances, means[picked] + noise[..., 0]


def scipy_density(weights, means, covariances, x):
    parts = [multivariate_normal(m, c).logpdf(x) for m, c in zip(means, covariances, strict=True)]
    return logsumexp(np.reshape(parts, (len(means), -1)), axis=0, b=weights[:, None])


@given(st.integers(1, 9), st.integers(1, 100), st.sampled_from([0.0, -60.0, 1e6]))
def test_full_densities_agree_with_scipy_on_correlated_data(components, features, offset):
    *parameters, x = correlated(
        components, features, np.random.default_rng(features), offset=offset
    )
    ours = Mixture.from_parameters(*parameters).log_likelihood(x)
    assert ours == pytest.approx(scipy_density(*parameters, x), abs=0.01)


@given(st.integers(1, 40), st.integers(1, 50))
def test_diagonal_densities_agree_with_scipy(components, features):
    weights, means, covariances, x = correlated(components, features, np.random.default_rng(1))
    variances = np.einsum("kii->ki", covariances)
    ours = Mixture.from_parameters(weights, means, variances).log_likelihood(x)
    assert ours == pytest.approx(scipy_density(weights, means, map_diag(variances), x), abs=0.01)


def map_diag(variances):
    return [np.diag(row) for row in variances]


def test_many_overlapping_components_lose_nothing_to_pruning():
    rng = np.random.default_rng(0)
    weights, means, covariances, x = correlated(150, 70, rng)
    covariances[:], means = covariances[0], means * 0.05
    x = rng.multivariate_normal(means[0], covariances[0], 300)
    ours = Mixture.from_parameters(weights, means, covariances).log_likelihood(x)
    assert ours == pytest.approx(scipy_density(weights, means, covariances, x), abs=0.01)


@pytest.mark.parametrize("distance", [1e2, 1e5, 1e9])
def test_a_far_outlier_gets_its_finite_density(distance):
    *parameters, x = correlated(5, 70, np.random.default_rng(2))
    ours = Mixture.from_parameters(*parameters).log_likelihood(x * distance)
    assert ours == pytest.approx(scipy_density(*parameters, x * distance), rel=1e-4)


def test_a_narrow_component_far_from_the_centre_is_scored_accurately():
    parameters = (
        np.array([0.5, 0.5]),
        np.array([[0.0, 0], [1e4, 1e4]]),
        [np.eye(2), 1e-4 * np.eye(2)],
    )
    x = 1e4 + 0.01 * np.random.default_rng(0).normal(size=(50, 2))
    ours = Mixture.from_parameters(*parameters).log_likelihood(x)
    assert ours == pytest.approx(scipy_density(*parameters, x), abs=0.01)


@pytest.mark.parametrize("covariance", ["full", "diagonal", "ppca"])
def test_a_fitted_mixture_scores_as_its_public_parameters_say(covariance):
    x = correlated(3, 40, np.random.default_rng(3))[-1]
    fitted = gk.gmm.fit(x, components=3, covariance=covariance)
    matrices = map_diag(fitted.covariances) if covariance == "diagonal" else fitted.covariances
    expected = scipy_density(fitted.weights, fitted.means, matrices, x)
    assert fitted.log_likelihood(x) == pytest.approx(expected, abs=0.01)
    again = Mixture.from_parts(*fitted.to_parts("a."), "a.")
    assert np.array_equal(again.log_likelihood(x), fitted.log_likelihood(x))


def test_real_patches_agree_with_scipy(data):
    sentences = gk.corpus.read(data / "grid/s1", part="development")[:40]
    windows = [
        np.lib.stride_tricks.sliding_window_view(gk.ratemap(u.sound).db[2:14], (12, 8))
        for u in sentences
    ]
    x = np.concatenate([w.reshape(-1, 96) for w in windows])
    fitted = gk.gmm.fit(x[:-500], components=20, max_iterations=5)
    expected = scipy_density(fitted.weights, fitted.means, fitted.covariances, x[-500:])
    assert fitted.log_likelihood(x[-500:]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("x", "message"),
    [(np.ones((4, 3)), "takes 2"), (np.ones(2), "observations, features"), ([[0, np.nan]], "NaN")],
)
def test_rows_that_cannot_be_scored_are_refused(x, message):
    with pytest.raises(gk.InputError, match=message):
        Mixture.from_parameters([1.0], [[0, 0]], [[1, 1]]).log_likelihood(x)


def test_no_rows_give_no_scores():
    assert (
        Mixture.from_parameters([1.0], [[0, 0]], [[1, 1]]).log_likelihood(np.ones((0, 2))).size == 0
    )
