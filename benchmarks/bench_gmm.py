"""The EM engine against scikit-learn, on the 12 x 8 patches of one channel of Grid talker 1.

scikit-learn's time is linear in the rows, so it is given a share of them. `gmm_convergence.py`
times whole fits at the paper's size, which take it many minutes.
"""

from functools import cache, partial

import numpy as np
from harness import Case
from sklearn.mixture import GaussianMixture

import glimpsekit as gk
from glimpsekit.gmm.em import TOLERANCE_A_FEATURE
from glimpsekit.patches import Patch
from glimpsekit.patches.features import read_tape

CHANNEL = 14
MODELS = {"full": 200, "diagonal": 800}
ITERATIONS = 5
FLOOR = 0.01  # With its default of 1e-6, scikit-learn stops with an error in float32.
TARGETS = {"float64": 10, "float32": 4}


def cases(data):
    for covariance, components in MODELS.items():
        x, held_out = (patches(data, part, covariance) for part in ("train", "development"))
        density = gk.gmm.fit(x, components=components, covariance=covariance, max_iterations=10)
        about = f"{components} {covariance} components"
        for dtype in TARGETS:
            yield scoring_case(about, density, held_out[:140], dtype, share=1)
            yield scoring_case(about, density, held_out, dtype, share=8)
            yield iteration_case(about, density, x, dtype)
        yield from fit_cases(x[: len(x) // 5], held_out, components // 5, covariance)


@cache
def tape(data, part):
    return read_tape(gk.corpus.read(data / "grid/s1", part=part))


def patches(data, part, covariance):
    """Raw patches for full covariances, and their DCT for diagonal ones, as in the paper."""
    patch = Patch(CHANNEL, 12, 8, dct=covariance == "diagonal")
    band = tape(data, part).under(patch)
    return patch.rows(band.db, band.starts(patch.frames)).astype(float)


def twin(density, dtype):
    """scikit-learn's mixture with the same parameters."""
    peer = GaussianMixture(
        len(density.weights), covariance_type=density.covariance[:4], reg_covar=FLOOR
    )
    peer.weights_, peer.means_ = density.weights.astype(dtype), density.means.astype(dtype)
    covariances = density.covariances
    is_full = covariances.ndim == 3
    factors = np.linalg.inv(np.linalg.cholesky(covariances)).mT if is_full else covariances**-0.5
    peer.precisions_cholesky_ = factors.astype(dtype, order="C")
    return peer


def iterate(peer, x):
    """One iteration. The public `fit` would add an E step, which would flatter us."""
    peer._m_step(x, peer._e_step(x)[1])


def scoring_case(about, density, x, dtype, *, share):
    peer, some = twin(density, dtype), x[::share].astype(dtype)
    if abs(density.log_likelihood(some[:140]) - peer.score_samples(some[:140])).max() > 0.05:
        raise RuntimeError("the two give different densities")
    return Case(
        f"Score {len(x):,} patches, {about}",
        partial(density.log_likelihood, x, workers=1),
        partial(peer.score_samples, some),
        f"scikit-learn, {dtype}",
        target=TARGETS[dtype],
        peer_scale=len(x) / len(some),
        warm=False,
    )


def iteration_case(about, density, x, dtype):
    """Our side includes checking and rotating the data, and compares every row with every part."""
    peer, some = twin(density, dtype), x[::5].astype(dtype)

    def ours():
        options = {"components": len(density.weights), "covariance": density.covariance}
        exact = {"max_iterations": ITERATIONS, "tolerance": 0, "search_every": 1}
        if len(gk.gmm.fit(x, start=density, workers=1, **options, **exact).history) < ITERATIONS:
            raise RuntimeError("EM stopped early")

    return Case(
        f"{ITERATIONS} EM iterations on {len(x):,} patches, {about}",
        ours,
        partial(iterate, peer, some),
        f"scikit-learn, {dtype}",
        target=TARGETS[dtype] * (1.5 if density.covariance == "full" else 1),
        repeats=1,
        peer_scale=ITERATIONS * len(x) / len(some),
        warm=False,
    )


def fit_cases(x, held_out, components, covariance):
    """Both stop by the same rule, and we must do as well on held-out patches."""
    tolerance, fitted = TOLERANCE_A_FEATURE * x.shape[1], []
    peer = GaussianMixture(
        components, covariance_type=covariance[:4], reg_covar=FLOOR, tol=tolerance, random_state=0
    )
    yield Case(
        f"Whole fit to {len(x):,} patches, {components} {covariance} components",
        lambda: fitted.append(
            gk.gmm.fit(x, components=components, covariance=covariance, workers=1)
        ),
        partial(peer.fit, x),
        "scikit-learn, float64",
        target=10,
        repeats=1,
        warm=False,
    )
    if fitted and fitted[0].log_likelihood(held_out).mean() < peer.score(held_out) - 0.1:
        raise RuntimeError("our fit is worse on held-out patches")
