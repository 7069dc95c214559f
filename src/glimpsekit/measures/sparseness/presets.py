"""Published curves from kurtosis to a listener's score, each with the limits of its evidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError


@dataclass(frozen=True)
class ScoreCurve:
    """A logistic curve of proportion correct against kurtosis, valid only as `limits` says."""

    intercept: float
    slope: float
    kurtosis_range: tuple[float, float]
    limits: str

    @property
    def threshold_50(self) -> float:
        """The kurtosis at which half of the answers are right."""
        return -self.intercept / self.slope

    def proportion_correct(self, kurtosis: ArrayLike) -> np.ndarray:
        """The curve at each kurtosis. It is not extrapolated beyond `kurtosis_range`."""
        values = np.asarray(kurtosis, dtype=float)
        low, high = self.kurtosis_range
        outside = values[~((values >= low) & (values <= high))]
        if outside.size:
            raise InputError(
                f"kurtosis is {outside[0]:g}, and the curve was measured from {low:g} to {high:g}; "
                "give values in that range"
            )
        return 1 / (1 + np.exp(-(self.intercept + self.slope * values)))


LI_LUTMAN_2006 = ScoreCurve(
    intercept=-0.80,
    slope=0.81,
    kurtosis_range=(0.32, 7.42),
    limits=(
        "Equation 6 of Li and Lutman (2006): seven listeners with normal hearing named 13 "
        "consonants of one male talker, whose clean kurtosis was 7.42, in 100-talker canteen "
        "babble. It is no prediction for other speech, other noise or other listeners."
    ),
)
