"""The E step: each row's log likelihood, and its responsibilities as sparse pairs."""

import math

import numpy as np

from glimpsekit.gmm import _pair_kernels as pair_kernels
from glimpsekit.gmm.forms import Found, Gaussians, Mapper

_LOST = 2e-3  # The most that all dropped components together can add to a log likelihood.
_LEAST_MARGIN = math.log(1e4)  # With few components, EM would notice the loss of larger shares.
_TABLE = 2**17  # Scores in one block of the search: half a megabyte, to stay in cache.
_ROUNDING = float(np.finfo(np.float32).eps)
_TRUSTED_ERROR = 1e-3


class Expectation:
    """Scores rows, given in frame coordinates, under weighted Gaussians."""

    def __init__(self, weights: np.ndarray, gaussians: Gaussians, spread: np.ndarray) -> None:
        self._scorer = gaussians.scorer
        components, features = gaussians.means.shape
        self._offsets = (
            np.log(weights)
            + self._scorer.log_scales.sum(axis=1)
            - features / 2 * math.log(2 * math.pi)
        )
        errors = _ROUNDING * self._scorer.amplification(spread)
        self._fragile = np.flatnonzero(errors > _TRUSTED_ERROR).tolist()
        self._margin = max(_LEAST_MARGIN, math.log(components / _LOST)) + 10 * float(errors.max())
        # Blocks of at least five rows a feature repay the loading of each component's factor.
        self._block = min(2048, max(_TABLE // components // 64 * 64, 64 * -(-features // 12)))

    def __call__(
        self,
        x: np.ndarray,
        *,
        shortlist: Found | None = None,
        mapper: Mapper = map,
    ) -> tuple[np.ndarray, Found]:
        """Log likelihoods and responsibilities of `x`, over a `shortlist` of pairs if given."""
        single, offsets = x.astype(np.float32, copy=False), self._offsets.astype(np.float32)
        if shortlist is None:
            starts, rows, scores = self._search(single, offsets, mapper)
        else:
            starts, rows, _ = shortlist
            scores = self._scorer.rescore(single, offsets, shortlist).astype(np.float64)
        # A component far narrower than its distance from the centre is scored again in float64.
        for k in self._fragile:
            span = slice(starts[k], starts[k + 1])
            whitened = self._scorer.whiten(k, x[rows[span]])
            scores[span] = self._offsets[k] - np.einsum("ij,ij->i", whitened, whitened) / 2
        best, gaps = pair_kernels.below_best(rows, scores, len(x))
        # Whether the search kept a pair beyond the margin depends on its order; the result may not.
        shares = np.exp(gaps) * (gaps > -self._margin)
        sums = pair_kernels.normalise(rows, shares, len(x))
        with np.errstate(divide="ignore"):
            return best + np.log(sums), (starts, rows, shares)

    def _search(self, x: np.ndarray, offsets: np.ndarray, mapper: Mapper) -> Found:
        def search(start: int) -> Found:
            return self._scorer.search(x[start : start + self._block], offsets, self._margin)

        starts, rows, scores = zip(*mapper(search, range(0, len(x), self._block)), strict=True)
        return pair_kernels.merge(
            np.array(starts), np.concatenate(rows), np.concatenate(scores), self._block
        )
