"""What a patch model is made of, and the paper's choices as presets."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from glimpsekit.errors import InputError, check_choice, check_count, check_number
from glimpsekit.patches.features import Patch
from glimpsekit.patches.shapes import CHANNELS, Sizes, channel_shapes, per_channel

MOST_CELLS = 1024  # A full covariance of more would take over 8 MB for each component.

_PAPER_COMPONENTS = (200,) * 22 + (100,) * (CHANNELS - 22)
PRESETS: Mapping[str, Mapping[str, Any]] = {
    "raw": {"components": _PAPER_COMPONENTS, "restarts": 5},
    "dct": {"features": "dct", "covariance": "diagonal", "components": 800, "restarts": 5},
    "ppca": {"covariance": "ppca", "components": _PAPER_COMPONENTS, "restarts": 5},
    "quick": {"components": 16, "max_iterations": 10, "mixed_components": 16},
}
"""Changes to the default `Settings`. "raw" and "dct" are sections 4.3 and 4.4 of the paper."""


@dataclass(frozen=True)
class Settings:
    """`channels`, `frames` and `components` are one number each, or one for each of 64 channels.

    `features` is "raw" for a patch's cells, or "dct" for the lowest quarter of their DCT.
    `variance_floor`, in dB squared, is added to every variance: in a mixture, even a clean patch
    is a little off. `mixed_components` is the size of the optional second model. The rest are as
    in `gmm.fit`.
    """

    channels: Sizes = 12
    frames: Sizes = 8
    components: Sizes = 100
    features: str = "raw"
    covariance: str = "full"
    rank: int | None = None
    prior: float | None = None
    variance_floor: float = 1.0
    restarts: int = 1
    max_iterations: int = 100
    mixed_components: int = 50

    def __post_init__(self) -> None:
        for name in ("channels", "frames", "components"):
            object.__setattr__(self, name, per_channel(name, getattr(self, name)))
        check_choice("features", self.features, ("raw", "dct"))
        for name in ("restarts", "max_iterations", "mixed_components"):
            object.__setattr__(self, name, check_count(name, getattr(self, name)))
        if self.rank is not None:
            object.__setattr__(self, "rank", check_count("rank", self.rank, low=0))
        if self.prior is not None:
            object.__setattr__(self, "prior", check_number("prior", self.prior, low=0))
        floor = check_number("variance_floor", self.variance_floor, low=0)
        object.__setattr__(self, "variance_floor", floor)
        if not self.patches:
            raise InputError("no patch of those sizes fits the 64 channels; give fewer channels")
        cells = max(patch.channels * patch.frames for patch in self.patches)
        if cells > MOST_CELLS:
            raise InputError(f"a patch has {cells} cells; give sizes of at most {MOST_CELLS}")

    @classmethod
    def choose(cls, preset: str | None = None, **changes: Any) -> Settings:
        """A preset, or the defaults, with those `changes` that are not None."""
        for name in changes:
            check_choice("the setting", name, [field.name for field in fields(cls)])
        base = {} if preset is None else PRESETS[check_choice("preset", preset, PRESETS)]
        return cls(**{**base, **{k: value for k, value in changes.items() if value is not None}})

    @property
    def patches(self) -> list[Patch]:
        """The patch at each channel where one fits, lowest first."""
        shapes = channel_shapes(self.channels, self.frames)
        return [Patch(centre, *shape, self.features == "dct") for centre, shape in shapes.items()]

    def patches_at(self, rate_hz: int) -> list[Patch]:
        """The patches that speech at this rate can train."""
        patches = [patch for patch in self.patches if patch.heard_at(rate_hz)]
        if not patches:
            raise InputError(f"at {rate_hz} Hz no patch holds speech; give a higher sample rate")
        if len(patches) < len(self.patches):
            logging.getLogger("glimpsekit").info(
                "Some speech is at %d Hz, so patches above %g Hz are left out.",
                rate_hz,
                rate_hz / 2,
            )
        return patches

    def fit_options(self, patch: Patch) -> dict[str, Any]:
        """Arguments of `gmm.fit` for one patch."""
        shared = ("covariance", "rank", "prior", "restarts", "max_iterations")
        components = per_channel("components", self.components)[patch.centre]
        # With no floor, the engine's own tiny one still keeps constant cells sound.
        own = {"components": components, "variance_floor": self.variance_floor or None}
        return own | {name: getattr(self, name) for name in shared}
