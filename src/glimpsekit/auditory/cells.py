"""Values on the grid of channels and frames.

Arrays are (channels, frames), or (audio channels, channels, frames) for several audio channels.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glimpsekit.errors import InputError, check_count, check_number

FLOOR_DB = -200.0


class _OnGrid:
    """What ratemaps, masks and other maps share."""

    values: np.ndarray
    centres_hz: np.ndarray
    hop_s: float

    @property
    def frames(self) -> int:
        return self.values.shape[-1]

    @property
    def times_s(self) -> np.ndarray:
        """The middle of each frame."""
        return (np.arange(self.frames) + 0.5) * self.hop_s

    def __repr__(self) -> str:
        shape = " x ".join(map(str, self.values.shape))
        band = f"{self.centres_hz[0]:.0f} to {self.centres_hz[-1]:.0f} Hz"
        return f"{type(self).__name__}({shape}, {band}, {self.frames * self.hop_s:.2f} s)"

    def _repr_png_(self) -> bytes:
        from glimpsekit.plot.cells import notebook_png

        return notebook_png(self)


@dataclass(frozen=True, eq=False, repr=False)
class CellMap(_OnGrid):
    """One number for each cell. NaN marks cells that have none."""

    values: np.ndarray
    centres_hz: np.ndarray
    hop_s: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.asarray(self.values))
        object.__setattr__(self, "centres_hz", np.asarray(self.centres_hz, dtype=float))
        check_number("hop_s", self.hop_s, low=1e-6)
        shape = self.values.shape
        if len(shape) not in (2, 3) or shape[-2] != len(self.centres_hz) or not self.values.size:
            raise InputError(
                f"the values have shape {shape}; give ({len(self.centres_hz)} channels, frames)"
            )


@dataclass(frozen=True, eq=False, repr=False)
class Mask(CellMap):
    """How far each cell belongs to the speech, from 0 to 1: known or estimated, hard or soft."""

    def __post_init__(self) -> None:
        binary = np.asarray(self.values).dtype == bool
        object.__setattr__(self, "values", np.asarray(self.values, dtype=np.float32))
        super().__post_init__()
        if not binary and not 0 <= self.values.min() <= self.values.max() <= 1:
            raise InputError(
                f"the mask runs from {self.values.min():g} to {self.values.max():g}; "
                "give values from 0 to 1, with no NaN"
            )

    @property
    def proportion(self) -> Any:
        """Mean over all cells: a float, or an array with one for each audio channel."""
        mean = self.values.mean(axis=(-2, -1), dtype=np.float64)
        return mean if mean.ndim else float(mean)

    @property
    def proportion_by_channel(self) -> np.ndarray:
        """Mean over time at each of `centres_hz`."""
        return self.values.mean(axis=-1, dtype=np.float64)

    def audio_channel(self, index: int) -> Mask:
        """The layer of one audio channel. A mono mask serves them all."""
        if self.values.ndim == 2:
            return self
        check_count("the audio channel", index, low=0, high=len(self.values) - 1)
        return replace(self, values=self.values[index])

    def in_either_ear(self) -> Mask:
        """Each cell at its best audio channel."""
        return self if self.values.ndim == 2 else replace(self, values=self.values.max(axis=0))


@dataclass(frozen=True, eq=False, repr=False)
class Ratemap(_OnGrid):
    """Smoothed gammatone envelopes in dB re full scale, floored at -200."""

    db: np.ndarray
    centres_hz: np.ndarray
    hop_s: float
    notes: tuple[str, ...] = ()

    @property
    def values(self) -> np.ndarray:  # type: ignore[override]
        return self.db

    def gained(self, gain_db: float) -> Ratemap:
        """The ratemap of the same sound, louder by `gain_db`. Digital silence stays silent."""
        if gain_db == 0:
            return self
        db = self.db + np.float32(check_number("gain_db", gain_db))
        db[(self.db <= FLOOR_DB) | (db < FLOOR_DB)] = FLOOR_DB
        return replace(self, db=db)
