import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import FastICA

import glimpsekit as gk
from glimpsekit.enhancement import extract_sources, projection_pursuit


def mixed(microphones, seed=0, length=20_000):
    rng = np.random.default_rng(seed)
    sources = rng.laplace(size=(microphones, length)) * rng.random((microphones, length))
    return sources, gk.Sound(rng.normal(size=(microphones, microphones)) @ sources + 3, 8000)


def test_iterates_are_equations_2_to_5_written_out():
    _, mixture = mixed(3)
    centred = mixture.samples - mixture.samples.mean(axis=1, keepdims=True)
    root = np.linalg.cholesky(np.cov(centred, bias=True))
    x, w = np.linalg.solve(root, centred), root[0] / np.linalg.norm(root[0])
    pursuit = projection_pursuit(mixture, start=[1, 0, 0], max_iterations=5)
    assert (pursuit.stopped, len(pursuit.kurtosis)) == ("max_iterations", 6)
    for iterate, kurtosis in enumerate(pursuit.kurtosis):
        assert kurtosis == pytest.approx(np.mean((w @ x) ** 4) - 3)
        np.testing.assert_allclose(pursuit.sound(iterate).samples, w @ x * centred.std(), atol=1e-8)
        w = w + (x * (w @ x) ** 3).mean(axis=1)
        w /= np.linalg.norm(w)


@given(st.integers(0, 1000), st.integers(2, 5), st.sampled_from([0.3, 1, 100]))
def test_kurtosis_never_falls(seed, microphones, step):
    start = np.random.default_rng(seed).normal(size=microphones)
    pursuit = projection_pursuit(mixed(microphones, seed, 500)[1], start=start, step=step)
    assert (np.diff(pursuit.kurtosis) > 0).all()
    assert stats.kurtosis(pursuit.sound().samples) == pytest.approx(pursuit.kurtosis[-1])


@pytest.mark.parametrize("microphones", [2, 3, 6])
def test_sources_agree_with_fastica_and_the_truth(microphones):
    sources, mixture = mixed(microphones)
    ours = [pursuit.sound().samples for pursuit in extract_sources(mixture)]
    peer = FastICA(fun="cube", random_state=0).fit_transform(mixture.samples.T).T
    for others in (peer, sources):
        likeness = np.abs(np.corrcoef(ours, others)[:microphones, microphones:])
        assert likeness.max(axis=0).min() > 0.995


def test_dead_and_copied_microphones_add_no_sources_and_faint_ones_do():
    first, second = mixed(2)[1].samples
    rows = np.stack([first, 0 * first + 0.1, 1e-7 * second, -2 * first])
    assert len(extract_sources(gk.Sound(rows, 8000))) == 2


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (np.arange(9.0), {}),
        (np.zeros((2, 9)), {}),
        (mixed(2)[1].samples, {"start": [0, 0]}),
        (mixed(2)[1].samples, {"start": [1, 0, 0]}),
        (mixed(2)[1].samples, {"step": 0}),
    ],
)
def test_bad_input_is_refused(samples, options):
    with pytest.raises(gk.InputError):
        projection_pursuit(gk.Sound(samples, 8000), **options)
