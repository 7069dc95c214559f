"""Where a ratemap's channels and frames lie. Scales are Glasberg and Moore's (1990)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from glimpsekit.errors import InputError, check_count, check_number

DEFAULT_HIGH_HZ = 8000.0
SMOOTHING_S = 0.008


def erb_hz(frequency_hz: Any) -> Any:
    """Equivalent rectangular bandwidth of the auditory filter at a frequency."""
    return 24.7 * (1 + 0.00437 * frequency_hz)


def erb_rate(frequency_hz: Any) -> Any:
    """Number of equivalent rectangular bandwidths below a frequency."""
    return 21.4 * np.log10(1 + 0.00437 * frequency_hz)


def erb_rate_to_hz(rate: Any) -> Any:
    """The inverse of `erb_rate`."""
    return (10 ** (rate / 21.4) - 1) / 0.00437


def decay_per_s(centres_hz: np.ndarray) -> np.ndarray:
    """Rate at which each gammatone's poles decay, in nepers a second."""
    return 2 * np.pi * 1.019 * erb_hz(centres_hz)


@dataclass(frozen=True)
class FrontEnd:
    """A gammatone bank and its frame step.

    Without `high_hz` the bank ends at 8000 Hz, or at half the rate where that is lower.
    """

    channels: int = 64
    low_hz: float = 50.0
    high_hz: float | None = None
    hop_s: float = 0.01

    def __post_init__(self) -> None:
        check_count("channels", self.channels, high=4096)
        check_number("low_hz", self.low_hz, low=0)
        check_number("hop_s", self.hop_s, low=1e-6, high=10)
        if self.high_hz is not None:
            check_number("high_hz", self.high_hz, low=self.low_hz)

    def top_hz(self, rate_hz: int) -> float:
        """Centre of the highest channel at this rate."""
        top = min(DEFAULT_HIGH_HZ, rate_hz / 2) if self.high_hz is None else self.high_hz
        if top > rate_hz / 2:
            raise InputError(
                f"high_hz is {top:g}, above half the rate of {rate_hz} Hz; lower it or leave it out"
            )
        if self.low_hz > top:
            raise InputError(
                f"low_hz is {self.low_hz:g}, above the bank's top of {top:g}; lower it"
            )
        return top

    def centres_hz(self, rate_hz: int) -> np.ndarray:
        """Centres equally spaced in ERB rate, lowest first, both ends included."""
        top = self.top_hz(rate_hz)
        rates = np.linspace(erb_rate(self.low_hz), erb_rate(top), self.channels)
        centres = erb_rate_to_hz(rates)
        centres[-1], centres[0] = top, self.low_hz
        return centres

    def hop(self, rate_hz: int) -> int:
        """Samples in a frame. Halves round up: 221 at 22,050 Hz."""
        hop = math.floor(self.hop_s * rate_hz + 0.5 + 1e-9)
        if hop < 1:
            raise InputError(f"hop_s is {self.hop_s:g}, under a sample at {rate_hz} Hz; raise it")
        return hop

    def frames(self, length: int, rate_hz: int) -> int:
        """Frames in `length` samples, the last padded with zeros."""
        return -(-length // self.hop(rate_hz))

    def notes(self, rate_hz: int) -> tuple[str, ...]:
        """What a user should know about this bank at this rate."""
        if self.high_hz is None and rate_hz / 2 < DEFAULT_HIGH_HZ:
            return (f"At {rate_hz} Hz the channels stop at {rate_hz / 2:g} Hz, not at 8000 Hz.",)
        return ()
