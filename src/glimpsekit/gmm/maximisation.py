"""The M step: from weighted sums to weights and Gaussians, with a prior and no dead components."""

from dataclasses import dataclass

import numpy as np

from glimpsekit.gmm.forms import Gaussians, Moments

_AMPLE = 20  # Rows a feature at which a sample covariance needs no help, and the prior is gone.
_TRACE = 1e-12  # Stands in for a count of zero.


@dataclass(frozen=True, eq=False)
class Maximisation:
    """`floor` is added to every covariance. `prior` is the prior's weight, in observations."""

    form: type[Gaussians]
    rank: int
    prior: float
    floor: np.ndarray

    def __call__(self, moments: Moments, *, revive: bool) -> tuple[np.ndarray, Gaussians, int]:
        """Weights, Gaussians, and how many starved components were revived. Consumes `moments`."""
        counts = moments.counts + _TRACE
        shifts = moments.sums / counts[:, None]
        means, covariances = moments.anchors + shifts, moments.squares
        covariances /= self._each(counts)
        covariances -= self.form.outer(shifts)
        if self.prior:
            self._shrink(counts, covariances)
        covariances += self.floor
        revived = _revive(counts, means, covariances) if revive else 0
        gaussians = self.form.from_covariances(means, covariances, self.rank)
        return counts / counts.sum(), gaussians, revived

    def _each(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, *[1] * self.form.order)

    def _shrink(self, counts: np.ndarray, covariances: np.ndarray) -> None:
        """Blend each covariance with the components' typical shape, at its own size.

        Components differ a hundredfold in size, so one target for all would swamp the small ones.
        """
        pooled = np.tensordot(counts / counts.sum(), covariances, 1) + self.floor
        sizes = self.form.relative_sizes(covariances, pooled)
        sizes = (counts * sizes + 1) / (counts + 1)  # A lone row has no size of its own.
        strengths = self.prior * np.maximum(0, 1 - counts / (_AMPLE * len(pooled)))
        shares = strengths / (counts + strengths)
        covariances *= self._each(1 - shares)
        covariances += self._each(shares * sizes) * pooled


def _revive(counts: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> int:
    """Give each starved component half of the heaviest one, split along its widest coordinate."""
    starved = np.flatnonzero(counts < min(1.5, counts.mean() / 10))
    for k in starved:
        donor = counts.argmax()
        covariance = covariances[donor] if covariances.ndim == 3 else np.diag(covariances[donor])
        widest = covariance.diagonal().argmax()
        step = covariance[widest] / np.sqrt(covariance[widest, widest]) / 2
        means[k], means[donor] = means[donor] + step, means[donor] - step
        counts[k] = counts[donor] = (counts[k] + counts[donor]) / 2
        covariances[k] = covariances[donor]
    return len(starved)
