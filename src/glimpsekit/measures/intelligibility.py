"""STOI (Taal, Hendriks, Heusdens and Jensen 2011) and ESTOI (Jensen and Taal 2016)."""

import logging
from typing import Any

import numpy as np

from glimpsekit.audio import Sound, check_aligned, per_audio_channel
from glimpsekit.measures import _stoi
from glimpsekit.measures.delay import delay_at_10_khz, overlap
from glimpsekit.measures.envelopes import RATE_HZ, Reference, at_10_khz


def stoi(clean: Sound, degraded: Sound, *, extended: bool = False, align: bool = True) -> Any:
    """Short-time objective intelligibility of `degraded`: 1 is perfect, and about 0 unrelated.

    `extended` gives ESTOI, which also suits maskers that fluctuate. The two sounds need one length
    and rate. With `align`, a clear delay between them (see `estimate_delay_s`) is taken out first
    and logged. Returns a float, or an array with one for each audio channel. Raises
    `UndefinedError` for less than 0.4 s of speech.
    """
    check_aligned(clean, degraded, ("the clean speech", "the degraded speech"))

    def score(*tracks: Sound) -> float:
        first, second = map(at_10_khz, tracks)
        if align and (delay := delay_at_10_khz(first, second)):
            first, second = overlap(first, second, delay)
            logging.getLogger("glimpsekit").warning(
                "STOI took out a delay of %.1f ms.", 1000 * delay / RATE_HZ
            )
        reference = Reference(first)
        return compare(reference, reference.envelopes_of(second), extended=extended)

    return per_audio_channel(score, clean, degraded)


def compare(reference: Reference, envelopes: np.ndarray, *, extended: bool) -> float:
    """STOI or ESTOI from envelopes that are at hand."""
    correlate = _stoi.spectral_correlation if extended else _stoi.clipped_correlation
    return min(1.0, correlate(reference.envelopes, envelopes))
