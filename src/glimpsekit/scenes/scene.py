"""`Scene`: speech and its masker, kept apart so that the truth about each cell is known."""

import html
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from glimpsekit.audio import Sound, check_aligned, mean_square
from glimpsekit.errors import check_type


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """Two aligned sounds, as they are.

    `notes` says what was done to make them fit, and `recipe` holds the numbers that remake them.
    """

    target: Sound
    masker: Sound
    notes: tuple[str, ...] = ()
    recipe: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_aligned(self.target, self.masker, ("the speech", "the noise"))

    @cached_property
    def mixture(self) -> Sound:
        return Sound(self.target.samples + self.masker.samples, self.target.rate_hz)

    @cached_property
    def snr_db(self) -> float:
        """RMS ratio over the whole length and all audio channels; infinite if one is silent."""
        target, masker = (mean_square(sound.samples) for sound in (self.target, self.masker))
        if target == 0 or masker == 0:
            return math.inf if target else -math.inf
        return 10 * math.log10(target / masker)

    def split(self) -> list[Scene]:
        """The scene at each audio channel."""
        if self.target.audio_channels == 1:
            return [self]
        pairs = zip(self.target.split(), self.masker.split(), strict=True)
        return [replace(self, target=target, masker=masker) for target, masker in pairs]

    def __repr__(self) -> str:
        return f"Scene({self.target!r} at {self.snr_db:+.1f} dB SNR)"

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<p>{self!r}</p>{self.mixture._repr_html_()}{notes}"


def check_scene(value: object) -> None:
    """Refuse anything but a `Scene`. The usual slip is to give a noisy recording."""
    remedy = "Scene(speech, noise), or call detect() on a recording that has no clean reference"
    check_type("the scene", value, Scene, remedy)
