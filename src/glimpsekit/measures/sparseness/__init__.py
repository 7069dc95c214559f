"""Sparseness as kurtosis: of a whole sound, over time, by auditory band, and click-proof."""

from glimpsekit.measures.sparseness.bands import band_kurtosis
from glimpsekit.measures.sparseness.presets import LI_LUTMAN_2006, ScoreCurve
from glimpsekit.measures.sparseness.sliding import KurtosisStream, KurtosisTrack, sliding_kurtosis
from glimpsekit.measures.sparseness.whole import kurtosis, robust_kurtosis

__all__ = [
    "LI_LUTMAN_2006",
    "KurtosisStream",
    "KurtosisTrack",
    "ScoreCurve",
    "band_kurtosis",
    "kurtosis",
    "robust_kurtosis",
    "sliding_kurtosis",
]
