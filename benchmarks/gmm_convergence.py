"""Whole fits at the paper's size, on one thread: ours, and scikit-learn's at its best.

    python benchmarks/gmm_convergence.py DATA [full | diagonal] [float64 | float32]

scikit-learn gets the best of several `reg_covar` for nothing, and is stopped as soon as its
held-out likelihood stops gaining. The rows for other priors and tolerances justify our defaults.
"""

import sys
import time
from pathlib import Path

from bench_gmm import MODELS, iterate, patches
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import glimpsekit as gk
from glimpsekit.gmm.em import TOLERANCE_A_FEATURE

FLOORS = (0.001, 0.01, 0.1)


def main(data: str, covariance: str = "full", dtype: str = "float64") -> None:
    x, held_out = (patches(Path(data), part, covariance) for part in ("train", "development"))
    held_out, components = held_out[::4], MODELS[covariance]
    tolerance = TOLERANCE_A_FEATURE * x.shape[1]
    gk.gmm.fit(x[:4000], components=20, covariance=covariance)  # Loads the kernels.

    def ours(**options) -> tuple[str, int, float, float]:
        start = time.process_time()
        density = gk.gmm.fit(x, components=components, covariance=covariance, workers=1, **options)
        seconds, name = time.process_time() - start, f"ours, {options or 'defaults'}"
        return name, len(density.history), seconds, density.log_likelihood(held_out).mean()

    print("| Fit | Iterations | Processor seconds | Held-out nats |\n|---|--:|--:|--:|")
    show(*ours())
    show(*ours(tolerance=tolerance / 10))
    floor = max(FLOORS, key=lambda f: show(*ours(prior=0, variance_floor=f)))

    x, held_out = x.astype(dtype), held_out.astype(dtype)
    peer = GaussianMixture(
        components, covariance_type=covariance[:4], reg_covar=floor, max_iter=0, random_state=0
    )
    start = time.process_time()
    peer._initialize_parameters(x, peer.random_state)
    seconds, scores = time.process_time() - start, [peer.score(held_out)]
    while True:
        start = time.process_time()
        iterate(peer, x)
        spent, score = time.process_time() - start, peer.score(held_out)
        if score < scores[-1] + tolerance:
            break
        seconds += spent
        scores.append(score)
    show(f"scikit-learn, {dtype}, reg_covar={floor}", len(scores) - 1, seconds, scores[-1])
    for iterations in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64):
        if (row := ours(max_iterations=iterations))[-1] >= scores[-1]:
            show(*row)
            break


def show(name: str, iterations: int, seconds: float, held_out: float) -> float:
    print(f"| {name} | {iterations} | {seconds:.2f} | {held_out:.3f} |", flush=True)
    return held_out


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
