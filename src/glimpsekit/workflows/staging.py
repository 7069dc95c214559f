"""How files of speech and noise become a scene, the same way for analysis and for stimuli."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from glimpsekit.audio import Sound, check_aligned, load, trim_silence
from glimpsekit.corpus import Utterance, find_audio
from glimpsekit.errors import InputError, check_choice, check_number
from glimpsekit.scenes import Scene, spatialize
from glimpsekit.scenes.mixing import LEVELS, MAX_SNR_DB, masker_gain_db, pair
from glimpsekit.scenes.spatial import SNR_PLACES
from glimpsekit.storage import PathLike, fingerprint
from glimpsekit.workflows.sources import Paths, listed, short_names

Source = Sound | PathLike


@dataclass(frozen=True)
class Staged:
    """A scene whose masker awaits its gain. `snr_db` is what the scene has as it stands."""

    scene: Scene
    snr_db: float

    def gain_db(self, snr_db: float | None) -> float:
        """The gain on the masker for an SNR; None leaves the scene as it is."""
        if snr_db is None:
            return 0.0
        return self.snr_db - check_number("snr_db", snr_db, low=-MAX_SNR_DB, high=MAX_SNR_DB)


@dataclass(frozen=True)
class Staging:
    """Everything about a scene but its files, its SNR and its seed.

    `trim` cuts the speech's silent ends. `audio_channel` and `noise_channel` pick one audio channel
    of the speech and of the noise. An azimuth makes the scene binaural. The other fields are the
    options of `mix` and `spatialize`.
    """

    level: str = "rms"
    trim: bool = False
    audio_channel: int | None = None
    noise_channel: int | None = None
    offset_s: float | None = None
    target_deg: float | None = None
    masker_deg: tuple[float, ...] = ()
    snr_at: str = "sources"
    hrtf: Path | None = None

    def __post_init__(self) -> None:
        check_choice("level", self.level, LEVELS)
        check_choice("snr_at", self.snr_at, SNR_PLACES)
        object.__setattr__(self, "masker_deg", numbers("masker_deg", self.masker_deg))
        object.__setattr__(self, "hrtf", self.hrtf and Path(self.hrtf).absolute())

    @property
    def binaural(self) -> bool:
        return self.target_deg is not None or bool(self.masker_deg) or self.hrtf is not None

    def groups(self, noises: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Each noise is a condition, unless each has an azimuth: then they sound together."""
        together = len(noises) == len(self.masker_deg) > 1
        return [tuple(noises)] if together else [(noise,) for noise in noises]

    def speech(self, source: Source) -> Sound:
        if isinstance(source, Sound):
            sound = _picked(source, self.audio_channel)
            return trim_silence(sound) if self.trim else sound
        utterance = Utterance(Path(source), self.audio_channel)
        return utterance.trimmed() if self.trim else utterance.recording

    def noise(self, source: Source) -> Sound:
        if isinstance(source, Sound):
            return _picked(source, self.noise_channel)
        return load(source, audio_channel=self.noise_channel)

    def pair(self, clean: Source, processed: Source) -> tuple[Sound, Sound]:
        """Clean speech and a processed form of it. Only the clean speech is trimmed, and
        `audio_channel` picks from whichever has several."""
        reference = replace(self, audio_channel=None).speech(clean)
        sound = processed if isinstance(processed, Sound) else load(processed)
        first, second = (
            _picked(one, self.audio_channel if one.audio_channels > 1 else None)
            for one in (reference, sound)
        )
        return first, second

    def stage(self, speech: Sound, noises: Sequence[Sound], seed: int) -> Staged:
        """The speech in a stretch of each noise, ready for any SNR."""
        if not self.binaural:
            scene = pair(speech, noises[0], offset_s=self.offset_s, rng=seed)
            if speech.audio_channels > 1:
                note = "The SNR holds for the summed power of the audio channels."
                scene = replace(scene, notes=(*scene.notes, note))
            return Staged(scene, masker_gain_db(scene, snr_db=0, level=self.level))
        scene = spatialize(
            speech,
            noises,
            snr_db=0,
            target_deg=self.target_deg or 0.0,
            masker_deg=self.masker_deg or 0.0,
            snr_at=self.snr_at,
            level=self.level,
            hrtf=self.hrtf,
            offset_s=self.offset_s,
            rng=seed,
        )
        # The last note gives the ears' SNRs at 0 dB, which the gain to come would make untrue.
        notes = (*scene.notes[:-1], f"The SNR holds {SNR_PLACES[self.snr_at]}.")
        return Staged(replace(scene, notes=notes), 0.0)

    def aligned(self, speech: Sound, noise: Sound) -> Staged:
        """Speech and noise of one length, which are already aligned and scaled."""
        if self.binaural or self.offset_s:
            raise InputError("azimuths and a noise offset need an SNR; give one with --snr")
        slack = 0 if speech.rate_hz == noise.rate_hz else 1 / min(speech.rate_hz, noise.rate_hz)
        if not math.isclose(speech.duration_s, noise.duration_s, rel_tol=0, abs_tol=slack):
            check_aligned(speech, noise, ("the speech", "the noise"))
        scene = pair(speech, noise, offset_s=0)
        if self.level == "rms" or math.isinf(scene.snr_db):
            return Staged(scene, scene.snr_db)
        return Staged(scene, masker_gain_db(scene, snr_db=0, level=self.level))


def numbers(name: str, values: float | Iterable[float] | None) -> tuple[float, ...]:
    """None, a number or several, as a tuple with each checked."""
    several = values if isinstance(values, Iterable) else () if values is None else [values]
    return tuple(check_number(name, value) for value in several)


def noise_conditions(noise: Paths, staging: Staging) -> dict[str, list[Path]]:
    """Each condition's noise files, by its name. A bad noise stops a batch before it starts."""
    files = [path.absolute() for path in find_audio(listed(noise))]
    for path in files:
        if not shared_noise(path, staging.noise_channel).samples.any():
            raise InputError(f"the noise {path} is silent; give an audible one")
    groups = staging.groups(list(zip(short_names(files), files, strict=True)))
    return {" + ".join(name for name, _ in group): [path for _, path in group] for group in groups}


def shared_noise(path: Path, audio_channel: int | None) -> Sound:
    """A noise file that a worker reads once for all of its speech files."""
    return _remembered(path, audio_channel, fingerprint(path))


@functools.lru_cache(maxsize=32)
def _remembered(path: Path, audio_channel: int | None, state: str) -> Sound:
    return load(path, audio_channel=audio_channel)


forget_noises = _remembered.cache_clear


def _picked(sound: Sound, audio_channel: int | None) -> Sound:
    return sound if audio_channel is None else sound.audio_channel(audio_channel)
