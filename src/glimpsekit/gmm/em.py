"""Expectation maximisation (Dempster, Laird and Rubin, 1977): the one loop, and its restarts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from glimpsekit.errors import InputError, check_choice, check_count, check_number
from glimpsekit.gmm.data import Observations
from glimpsekit.gmm.expectation import Expectation
from glimpsekit.gmm.forms import FORMS, Found, Gaussians, Mapper
from glimpsekit.gmm.maximisation import Maximisation
from glimpsekit.gmm.mixture import Mixture, open_mapper
from glimpsekit.gmm.seeding import k_means, nearest
from glimpsekit.parallel import Seed, child_seeds

TOLERANCE_A_FEATURE = 2e-4
PRIOR_A_FEATURE = 0.5
_RELATIVE_FLOOR = 1e-8
_HEAT = 3  # Iterations between one dropping of restarts and the next.
_REVIVING = 10  # A component that starves later than this is not needed; reviving it would loop.
_SETTLED = 0.01  # Gain in nats a feature below which rows seldom meet new components.
_FEW_COMPONENTS = 16  # With no more than this, a search costs little more than a shortlist.


def fit(
    x: ArrayLike | Sequence[np.ndarray],
    *,
    components: int,
    covariance: str = "full",
    rank: int | None = None,
    restarts: int = 1,
    drop_restarts: bool = False,
    max_iterations: int = 100,
    tolerance: float | None = None,
    prior: float | None = None,
    variance_floor: float | None = None,
    search_every: int = 4,
    start: Mixture | None = None,
    workers: int | None = None,
    rng: Seed = 0,
) -> Mixture:
    """Fit a Gaussian mixture to `x`, (observations, features), by k-means and then EM.

    Args:
        x: An array, a memory map, or a list of either. It is read a chunk at a time.
        covariance: "full", "diagonal", or "ppca" with `rank` principal axes a component
            (default: a quarter of the features).
        restarts: Independent starts; the one with the highest training likelihood is kept.
        drop_restarts: Drop the worse half of the starts every three iterations. On speech
            patches an early lead lasts. On data where EM crosses plateaus, it does not.
        tolerance: Stop once an iteration gains fewer nats an observation than this.
            The default is 0.0002 a feature.
        prior: Weight, in observations, with which each covariance is drawn toward the components'
            common shape. It fades as a component fills, to nothing at 20 observations a feature.
            The default is half the number of features; 0 gives maximum likelihood.
        variance_floor: Added to every variance. The default is 1e-8 of each feature's variance.
        search_every: Once EM has settled, rows are compared with every component only this often,
            and in between with those that mattered last. 1 makes every iteration exact.
        start: Begin from this mixture instead of from k-means.
        workers: Threads (default: all cores). The result does not depend on them.
    """
    form = FORMS[check_choice("covariance", covariance, FORMS)]
    components = check_count("components", components)
    seeds = child_seeds(rng, check_count("restarts", restarts, high=10_000))
    max_iterations = check_count("max_iterations", max_iterations)
    with threadpool_limits(1, "blas"):
        data = Observations(x, rotate=form.order == 2)
        if data.size < components:
            raise InputError(
                f"{data.size} observations are too few for {components} components; "
                "give more data or ask for fewer components"
            )
        maximise = _maximisation(data, form, rank, prior, variance_floor)
        tolerance = TOLERANCE_A_FEATURE * data.features if tolerance is None else tolerance
        with open_mapper(workers, data.size * components * data.features // 10) as mapper:
            job = _Job(
                data,
                components,
                maximise,
                check_number("tolerance", tolerance, low=0),
                check_count("search_every", search_every),
                mapper,
            )
            runs = [job.seeded(seed) for seed in seeds] if start is None else [job.given(start)]
            best = _race(runs, max_iterations, _HEAT if drop_restarts else max_iterations)
    reason = "converged" if best.converged else "max_iterations"
    return Mixture(best.weights, best.gaussians, data.frame, tuple(best.history), reason)


def _maximisation(
    data: Observations,
    form: type[Gaussians],
    rank: int | None,
    prior: float | None,
    variance_floor: float | None,
) -> Maximisation:
    if rank is not None and form.name != "ppca":
        raise InputError(f'rank is for covariance="ppca", not "{form.name}"; leave it out')
    rank = data.features // 4 if rank is None else rank
    prior = PRIOR_A_FEATURE * data.features if prior is None else prior
    # A constant feature's variance is not exactly 0, since its mean was rounded.
    varies = data.variances > (1e-12 * data.frame.centre) ** 2
    if not varies.any():
        raise InputError("every observation is the same, which has no density; give varied data")
    if variance_floor is None:
        floors = _RELATIVE_FLOOR * np.where(varies, data.variances, data.variances[varies].min())
    else:
        floors = np.full(data.features, check_number("variance_floor", variance_floor, low=0))
    return Maximisation(
        form,
        check_count("rank", rank, low=0, high=data.features - 1),
        check_number("prior", prior, low=0),
        data.frame.enter_covariances(np.diag(floors)) if form.order == 2 else floors,
    )


@dataclass(frozen=True)
class _Job:
    """What all the restarts of one fit share."""

    data: Observations
    components: int
    maximise: Maximisation
    tolerance: float
    search_every: int
    mapper: Mapper

    @property
    def chunk_rows(self) -> int:
        """Few enough that a chunk's pairs fit in memory even if every component matters."""
        return max(1024, min(2**17, 2**24 // self.components))

    def seeded(self, seed: int) -> _Run:
        form = self.maximise.form
        moments = form.empty_moments(
            k_means(self.data, self.components, np.random.default_rng(seed))
        )
        for chunk in self.data.chunks(self.chunk_rows):
            form.add_moments(moments, chunk, nearest(chunk, moments.anchors), self.mapper)
        return _Run(self, *self.maximise(moments, revive=True)[:2])

    def given(self, start: Mixture) -> _Run:
        form, frame = self.maximise.form, self.data.frame
        shape = (self.components, *[self.data.features] * form.order)
        if (covariances := start.covariances).shape != shape:
            raise InputError(
                f"the start has covariances of shape {covariances.shape}; this fit needs {shape}"
            )
        gaussians = form.from_covariances(
            frame.enter(start.means), frame.enter_covariances(covariances), self.maximise.rank
        )
        return _Run(self, start.weights, gaussians)


class _Run:
    """EM from one start, an iteration at a time."""

    def __init__(self, job: _Job, weights: np.ndarray, gaussians: Gaussians) -> None:
        self.job, self.weights, self.gaussians = job, weights, gaussians
        self.history: list[float] = []
        self.converged = False
        self._previous = weights, gaussians
        self._shortlists: list[Found] = []
        self._since_search = 0
        self._revived = 0

    def iterate(self) -> None:
        job, form = self.job, self.job.maximise.form
        expect = Expectation(self.weights, self.gaussians, job.data.frame.spread)
        moments, total, found = form.empty_moments(self.gaussians.means), 0.0, []
        for index, chunk in enumerate(job.data.chunks(job.chunk_rows)):
            shortlist = self._shortlists[index] if self._shortlists else None
            likelihoods, shares = expect(chunk, shortlist=shortlist, mapper=job.mapper)
            form.add_moments(moments, chunk, shares, job.mapper)
            total += float(likelihoods.sum())
            if job.data.kept is not None:
                found.append(shares)
        gain = total / job.data.size - self.history[-1] if self.history else math.inf
        if self._revived:
            gain = math.inf  # Splitting a component costs likelihood at first.
        searched = not self._shortlists
        if gain < 0:
            # The prior and the dropped pairs make this not quite EM, so a late step can lose.
            self.weights, self.gaussians = self._previous
            self.converged, self._shortlists = True, []
            return
        self.history.append(total / job.data.size)
        self.converged = gain < job.tolerance and searched
        self._previous = self.weights, self.gaussians
        revive = len(self.history) < _REVIVING and not self.converged
        self.weights, self.gaussians, self._revived = job.maximise(moments, revive=revive)
        self._since_search = 1 if searched else self._since_search + 1
        settled = job.tolerance <= gain < _SETTLED * job.data.features and not self._revived
        reuse = self._since_search < job.search_every and job.components > _FEW_COMPONENTS
        self._shortlists = found if settled and reuse else []


def _race(runs: list[_Run], max_iterations: int, heat: int) -> _Run:
    """Advance the runs together, keeping the better half after each `heat` of iterations."""
    for done in range(1, max_iterations + 1):
        if all(run.converged for run in runs):
            break
        for run in runs:
            if not run.converged:
                run.iterate()
        if done % heat == 0:
            runs.sort(key=lambda run: -run.history[-1])
            del runs[max(1, len(runs) // 2) :]
    return max(runs, key=lambda run: run.history[-1])
