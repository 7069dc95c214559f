"""Setting speech in a noise at an SNR. The speech keeps its level, and the noise is scaled."""

import logging
import math
from dataclasses import replace

import numpy as np

from glimpsekit.audio import Sound, active_level_db, check_sound, mean_square
from glimpsekit.audio.spectrum import padded
from glimpsekit.errors import InputError, check_choice, check_number
from glimpsekit.parallel import Seed, generator
from glimpsekit.scenes.scene import Scene

LEVELS = ("rms", "active")
MAX_SNR_DB = 200.0
_CROSSFADE_S = 0.05
_RESAMPLER_MARGIN = 256  # samples at the lower rate, so that a stretch has no edge of its own
_TRIES = 20


def mix(
    speech: Sound,
    noise: Sound,
    *,
    snr_db: float,
    level: str = "rms",
    offset_s: float | None = None,
    rng: Seed = 0,
) -> Scene:
    """Speech in a stretch of `noise`, at `snr_db` over the speech's whole length.

    `level` is how the speech is measured: "rms", or "active" for its P.56 active level. The noise
    is always measured by RMS. With several audio channels the SNR holds for their summed power.
    The stretch starts at `offset_s`, or at random; see `fit_masker`.
    """
    scene = pair(speech, noise, offset_s=offset_s, rng=rng)
    gain_db = masker_gain_db(scene, snr_db=snr_db, level=level)
    recipe = {**scene.recipe, "masker_gain_db": gain_db}
    return replace(scene, masker=scene.masker.gained(gain_db), recipe=recipe)


def masker_gain_db(scene: Scene, *, snr_db: float, level: str = "rms") -> float:
    """The gain on a scene's masker that brings it to `snr_db`."""
    check_number("snr_db", snr_db, low=-MAX_SNR_DB, high=MAX_SNR_DB)
    check_choice("level", level, LEVELS)
    if math.isinf(scene.snr_db):
        which = "speech" if scene.snr_db < 0 else "noise"
        raise InputError(f"the {which} is silent, so no SNR can be set; give audible {which}")
    gain_db = scene.snr_db - snr_db
    if level == "active":
        tracks = [track for track in scene.target.split() if track.samples.any()]
        active = sum(10 ** (active_level_db(track) / 10) for track in tracks)
        overall = mean_square(scene.target.samples) * scene.target.audio_channels
        gain_db += 10 * math.log10(active / overall)
    return gain_db


def fit_masker(noise: Sound, like: Sound, *, offset_s: float | None = None, rng: Seed = 0) -> Sound:
    """A stretch of `noise` with the rate, length and audio channels of `like`, at its own level.

    A longer noise is entered at random, unless `offset_s` says where. A shorter one is looped with
    a 50 ms crossfade. A mono noise goes to every audio channel, and a mono `like` takes the noise's
    first audio channel.
    """
    return pair(like, noise, offset_s=offset_s, rng=rng).masker


def pair(speech: Sound, noise: Sound, *, offset_s: float | None = None, rng: Seed = 0) -> Scene:
    """The speech and `fit_masker`'s stretch of the noise, with notes on what was done to it."""
    check_sound("the speech", speech)
    check_sound("the noise", noise)
    samples, notes = _audio_channels_for(speech, noise)
    needed = math.ceil(speech.length * noise.rate_hz / speech.rate_hz)
    if offset_s is None:
        offset = _choose_offset(samples, needed, generator(rng))
    else:
        offset = round(
            check_number("offset_s", offset_s, low=0, high=noise.duration_s) * noise.rate_hz
        )
    if offset + needed > noise.length + (noise.rate_hz != speech.rate_hz):
        samples = _loop(samples, offset + needed, round(_CROSSFADE_S * noise.rate_hz))
        notes.append(f"The noise lasts {noise.duration_s:.2f} s, too short, so it was looped.")
    if noise.rate_hz == speech.rate_hz:
        stretch = samples[..., offset : offset + needed]
    else:
        stretch = _resampled_stretch(samples, offset, noise.rate_hz, speech)
        notes.append(f"The noise was resampled from {noise.rate_hz} to {speech.rate_hz} Hz.")
    if noise.rate_hz < min(speech.rate_hz, 16_000):
        notes.append(f"The noise has nothing above {noise.rate_hz / 2:g} Hz to mask the speech.")
    if stretch.ndim < speech.samples.ndim:
        stretch = np.tile(stretch, (speech.audio_channels, 1))
    recipe = {"noise_offset_s": offset / noise.rate_hz}
    return Scene(speech, Sound(stretch, speech.rate_hz), tuple(notes), recipe)


def mono_masker(noise: Sound, name: object) -> Sound:
    """What masks mono speech, in a job that keeps no scene's notes: the first audio channel."""
    track = noise.audio_channel(0)
    if not track.samples.any():
        raise InputError(f"{name} is silent, so no SNR can be set; give an audible masker")
    if noise.audio_channels > 1:
        logging.getLogger("glimpsekit").info("The first of a masker's audio channels was used.")
    return track


def _audio_channels_for(speech: Sound, noise: Sound) -> tuple[np.ndarray, list[str]]:
    if noise.audio_channels == speech.audio_channels:
        return noise.samples, []
    if speech.audio_channels == 1:
        note = f"The speech is mono, so the first of the noise's {noise.audio_channels} audio"
        return noise.samples[0], [f"{note} channels was used."]
    if noise.audio_channels == 1:
        return noise.samples, ["The noise is mono, so every audio channel got the same noise."]
    raise InputError(
        f"the speech has {speech.audio_channels} audio channels and the noise has "
        f"{noise.audio_channels}; give a noise with one, or with as many as the speech"
    )


def _choose_offset(samples: np.ndarray, needed: int, rng: np.random.Generator) -> int:
    """A random start, drawn again if it falls wholly within digital silence."""
    spare = max(0, samples.shape[-1] - needed)
    for _ in range(_TRIES):
        offset = round(rng.random() * spare)
        if samples[..., offset].any() or samples[..., offset : offset + needed].any():
            return offset
    return min(int(np.atleast_2d(samples).any(axis=0).argmax()), spare)


def _loop(samples: np.ndarray, length: int, crossfade: int) -> np.ndarray:
    fade = min(crossfade, samples.shape[-1] // 4)
    period = samples.shape[-1] - fade
    head, tail = samples[..., :fade], samples[..., period:]
    angle = np.pi / 2 * (np.arange(fade) + 0.5) / max(fade, 1)
    cycle = samples[..., :period].copy()
    cycle[..., :fade] = head * np.sin(angle) + tail * np.cos(angle)
    looped = np.tile(cycle, math.ceil(length / period))
    looped[..., :fade] = head
    return looped


def _resampled_stretch(samples: np.ndarray, offset: int, rate_hz: int, like: Sound) -> np.ndarray:
    """Resample only what is used: a sentence must not pay for an hour of noise."""
    ratio = like.rate_hz / rate_hz
    margin = math.ceil(_RESAMPLER_MARGIN / min(ratio, 1))
    before = min(margin, offset)
    part = samples[..., offset - before : offset + math.ceil(like.length / ratio) + margin]
    return padded(
        Sound(part, rate_hz).resampled(like.rate_hz).samples, round(before * ratio), like.length
    )
