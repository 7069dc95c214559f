import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import glimpsekit as gk
from glimpsekit.gmm import Mixture, em, fit, select_components
from glimpsekit.gmm import data as gmm_data

FORMS = ["full", "diagonal", "ppca"]


def clusters(count=4, features=6, rows=2000, spacing=3.0, seed=0):
    """Overlapping clusters, each with its own strong correlations."""
    rng = np.random.default_rng(seed)
    means, shapes = (
        spacing * rng.normal(size=(count, features)),
        rng.normal(size=(count, features, features)),
    )
    picked = rng.integers(count, size=rows)
    return means[picked] + (shapes[picked] @ rng.normal(size=(rows, features, 1)))[..., 0] - 50


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("features", [3, 24, 40])
@pytest.mark.parametrize(("ours", "theirs"), [("full", "full"), ("diagonal", "diag")])
def test_em_follows_scikit_learn_from_the_same_start(ours, theirs, features):
    x = clusters(features=features, spacing=0.5, rows=3000)
    spread = np.cov(x.T) if ours == "full" else x.var(axis=0)
    weights, means, covariances = np.full(4, 0.25), x[:4], np.array([spread] * 4)
    precisions = np.linalg.inv(covariances) if ours == "full" else 1 / covariances
    peer = GaussianMixture(
        4,
        covariance_type=theirs,
        reg_covar=0.01,
        max_iter=6,
        tol=0,
        init_params="random",
        weights_init=weights,
        means_init=means,
        precisions_init=precisions,
    ).fit(x)
    start = Mixture.from_parameters(weights, means, covariances)
    fitted = fit(
        x,
        components=4,
        covariance=ours,
        start=start,
        prior=0,
        variance_floor=0.01,
        max_iterations=6,
        tolerance=0,
    )
    assert fitted.history == pytest.approx(peer.lower_bounds_, abs=0.005)
    assert fitted.weights == pytest.approx(peer.weights_, abs=1e-3)
    assert fitted.means == pytest.approx(peer.means_, abs=0.02)
    assert fitted.covariances == pytest.approx(
        peer.covariances_, abs=0.01 * peer.covariances_.max()
    )


def test_one_ppca_component_is_scikit_learns_probabilistic_pca():
    x = clusters(count=1, features=10)
    fitted = fit(x, components=1, covariance="ppca", rank=3, prior=0)
    expected = PCA(3).fit(x).get_covariance() * (len(x) - 1) / len(x)
    assert fitted.covariances[0] == pytest.approx(expected, abs=1e-3)
    assert fitted.free_parameters == 10 + (30 - 3 + 1)


def test_ppca_with_all_but_one_axis_is_the_full_model():
    x = clusters()
    ppca, full = fit(x, components=4, covariance="ppca", rank=5), fit(x, components=4)
    assert ppca.log_likelihood(x) == pytest.approx(full.log_likelihood(x), abs=0.02)


@given(st.sampled_from(FORMS), st.integers(1, 20), st.integers(1, 35), st.integers(20, 400))
def test_any_size_gives_a_rising_history_and_a_proper_density(form, components, features, rows):
    x = clusters(features=features, rows=rows)
    fitted = fit(x, components=components, covariance=form, max_iterations=20)
    assert fitted.weights.sum() == pytest.approx(1)
    assert np.isfinite(fitted.log_likelihood(x)).all()
    assert fitted.history[-1] >= fitted.history[0]


def test_the_stop_reason_is_honest():
    x = clusters(spacing=0.5)
    cut = fit(x, components=4, max_iterations=2)
    assert (cut.stop_reason, len(cut.history)) == ("max_iterations", 2)
    done = fit(x, components=4, tolerance=1e-3, max_iterations=500)
    assert done.stop_reason == "converged"
    assert done.history[-1] - done.history[-2] < 1e-3


def test_restarts_find_a_better_optimum():
    x = clusters(count=12, features=3, spacing=4)
    single = [fit(x, components=8, rng=seed).history[-1] for seed in range(6)]
    assert fit(x, components=8, restarts=8).history[-1] > np.mean(single)
    assert fit(x, components=8, restarts=8).history[-1] >= single[0]


def test_dropping_finishes_only_an_early_leader(monkeypatch):
    x, steps, iterate = clusters(count=12, features=3, spacing=4), [], em._Run.iterate
    monkeypatch.setattr(em._Run, "iterate", lambda run: steps.append(run) or iterate(run))
    raced, raced_steps = fit(x, components=8, restarts=6, drop_restarts=True).history, len(steps)
    steps.clear()
    fit(x, components=8, restarts=6)
    leaders = sorted((tuple(run.history) for run in set(steps)), key=lambda h: h[2])[3:]
    assert raced == max(leaders, key=lambda history: history[5])
    assert raced_steps < len(steps) / 2


def test_the_prior_helps_components_with_few_rows():
    x = clusters(features=30, rows=600)
    with_prior, without = (
        fit(x[:160], components=4, prior=p).log_likelihood(x[160:]) for p in (None, 0)
    )
    assert with_prior.mean() > without.mean() + 10


def test_shortlists_reach_the_likelihood_of_exact_em():
    x = clusters(count=30, features=8, rows=9000, spacing=1)
    quick, exact = (fit(x, components=30, search_every=n).log_likelihood(x).mean() for n in (4, 1))
    assert quick == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("form", FORMS)
def test_a_starved_component_is_revived(form):
    x = clusters(count=3, spacing=10)
    spread = np.ones(6) * 50 if form == "diagonal" else np.eye(6) * 50
    start = Mixture.from_parameters([0.4, 0.4, 0.2], [x[0], x[1], x[0] + 1e4], [spread] * 3)
    assert fit(x, components=3, covariance=form, start=start).weights.min() > 0.05


@pytest.mark.parametrize("form", FORMS)
def test_workers_parts_and_files_do_not_change_the_fit(form, tmp_path, monkeypatch):
    x = clusters(count=30, features=24, rows=20_000)
    monkeypatch.setattr("glimpsekit.gmm.mixture._WORTH_THREADS", 0)
    options = {"components": 10, "covariance": form, "max_iterations": 3}
    expected = fit(x, workers=1, **options)
    assert np.array_equal(fit(x, workers=3, **options).means, expected.means)
    np.save(tmp_path / "x.npy", x[7000:])
    monkeypatch.setattr(gmm_data, "_KEPT_BYTES", 0)
    chunked = fit([x[:7000], np.load(tmp_path / "x.npy", mmap_mode="r")], **options)
    assert chunked.history == pytest.approx(expected.history, abs=1e-3)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("prior", [None, 0])
@pytest.mark.parametrize("fault", ["constant", "copied", "repeated", "floored", "scales", "few"])
def test_degenerate_data_gives_a_sound_model(form, prior, fault):
    x = clusters(features=20)
    x = {
        "constant": np.c_[x, np.full(len(x), 0.1)],
        "copied": np.c_[x, x],
        "repeated": np.tile(x[:6], (300, 1)),
        "floored": np.maximum(x, np.quantile(x, 0.9)),
        "scales": x * np.logspace(-3, 3, 20),
        "few": x[:5],
    }[fault]
    fitted = fit(x, components=4, covariance=form, prior=prior)
    assert np.isfinite(fitted.log_likelihood(x)).all()
    assert fitted.weights @ fitted.means == pytest.approx(x.mean(axis=0), rel=1e-3)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones((50, 3)), {}, "every observation is the same"),
        (np.eye(3), {}, "too few for 4"),
        (np.tile(np.eye(3), (50, 1)), {}, "only 3 different"),
        (np.full((9, 2), np.inf), {}, "infinity"),
        (np.eye(9), {"covariance": "tied"}, "choose from"),
        (np.eye(9), {"rank": 2}, "rank is for"),
        (np.eye(9), {"covariance": "ppca", "rank": 9}, "from 0 to 8"),
    ],
)
def test_impossible_fits_name_their_cause(x, options, message):
    with pytest.raises(gk.InputError, match=message):
        fit(x, components=4, **options)


def test_cross_validation_finds_the_true_count_only_if_groups_stay_whole():
    x = np.repeat(clusters(count=3, features=4, rows=240, spacing=8), 5, axis=0)
    x += 0.01 * np.random.default_rng(0).normal(size=x.shape)
    options = {"counts": [1, 3, 30], "prior": 0}
    assert select_components(x, groups=np.arange(len(x)) // 5, **options).best == 3
    assert select_components(x, groups=np.arange(len(x)), **options).best == 30


def test_too_few_groups_are_refused():
    with pytest.raises(gk.InputError, match="cannot fill 5 folds"):
        select_components(clusters(), groups=np.arange(2000) % 3, counts=[2])
