"""Which of a recording's audio channels are microphones in their own right."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glimpsekit.audio import Sound
from glimpsekit.enhancement._moments import mean_and_covariance

_COPY_RESIDUE = 1e-5  # 50 dB down: what rounding to 16 bits leaves of a copy at another gain
_CODEC_RESIDUE = 8e-3  # of the loudest audio channel's power: what MP3 or Ogg leaves of a copy
_DEAD_POWER, _FAINT_POWER = 1e-8, 1e-2  # of the loudest audio channel's
_FRAME_S, _MOST_FRAMES, _SPEECH_BINS = 0.032, 256, 128  # the bins reach 4 kHz
_TIMES_CHANCE = 2.0


def useful_microphones(sound: Sound) -> list[int]:
    """Indices of the audio channels that are neither dead nor copies. There is always one.

    A dead microphone is silent, or is faint and holds only a hiss or hum of its own. A copy is a
    weighted sum of louder audio channels, or is nearly one and has no phase of its own, as when a
    panned mono recording went through a lossy codec.
    """
    if sound.audio_channels == 1:
        return [0]
    _, covariance = mean_and_covariance(sound.samples)
    residue, powers = covariance, np.diag(covariance)
    loudest, *others = np.argsort(-powers, kind="stable").tolist()
    useful = [loudest]
    for index in others:
        if powers[index] <= _DEAD_POWER * powers[loudest]:
            continue
        last = residue[useful[-1]]
        left = residue - np.outer(last, last) / last[useful[-1]]
        if left[index, index] <= _COPY_RESIDUE * powers[index]:
            continue
        if powers[index] < _FAINT_POWER * powers[loudest] or (
            left[index, index] < _CODEC_RESIDUE * powers[loudest]
        ):
            gain = covariance[index, loudest] / powers[loudest]
            if not _has_own_phase(sound, index, loudest, gain):
                continue
        residue = left
        useful.append(index)
    return sorted(useful)


def _has_own_phase(sound: Sound, index: int, loudest: int, gain: float) -> bool:
    """Whether an audio channel, less `gain` times the loudest, leads or lags that beyond chance.

    Sound that reaches two places does. Hiss, hum and a codec's noise do not.
    """
    size = min(sound.length, max(2, round(_FRAME_S * sound.rate_hz)))
    step = max(size, sound.length // _MOST_FRAMES)
    frames = sliding_window_view(sound.samples, size, axis=1)[[index, loudest], ::step]
    own, other = np.fft.rfft(frames * np.hanning(size))[..., :_SPEECH_BINS]
    # Phases alone, so that a few loud frames do not decide. By chance the mean square is 1 / 2n.
    leads = np.sign((own - gain * other) * other.conj()).imag.mean(axis=0)
    return bool(np.mean(leads**2) > _TIMES_CHANCE / (2 * len(own)))
