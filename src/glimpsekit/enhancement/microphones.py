"""Which of a recording's audio channels are microphones in their own right."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glimpsekit.audio import Sound
from glimpsekit.enhancement._moments import mean_and_covariance

_COPY_RESIDUE = 1e-5  # 50 dB down: what rounding to 16 bits leaves of a copy at another gain
_DEAD_POWER, _FAINT_POWER = 1e-8, 1e-2  # of the loudest audio channel's
_FRAME_S, _MOST_FRAMES = 0.032, 256
_TIMES_CHANCE = 3.0


def useful_microphones(sound: Sound) -> list[int]:
    """Indices of the audio channels that are neither dead nor copies. There is always one.

    A dead microphone is silent, or is faint and holds only a hiss or hum of its own. A copy is a
    weighted sum of louder audio channels.
    """
    if sound.audio_channels == 1:
        return [0]
    _, residue = mean_and_covariance(sound.samples)
    powers = np.diag(residue).copy()
    loudest, *others = np.argsort(-powers, kind="stable").tolist()
    useful = [loudest]
    for index in others:
        dead = powers[index] <= _DEAD_POWER * powers[loudest] or (
            powers[index] < _FAINT_POWER * powers[loudest] and not _related(sound, index, loudest)
        )
        if not dead:
            last = residue[useful[-1]]
            left = residue - np.outer(last, last) / last[useful[-1]]
            if left[index, index] > _COPY_RESIDUE * powers[index]:
                residue = left
                useful.append(index)
    return sorted(useful)


def _related(sound: Sound, first: int, second: int) -> bool:
    """Whether two audio channels are more coherent than chance, which is 1 over the frames."""
    size = min(sound.length, max(2, round(_FRAME_S * sound.rate_hz)))
    step = max(size, sound.length // _MOST_FRAMES)
    frames = sliding_window_view(sound.samples, size, axis=1)[[first, second], ::step]
    # Phases alone, so that a few loud frames do not decide.
    one, other = np.fft.rfft(frames * np.hanning(size))
    coherence = np.abs(np.sign(one * other.conj()).mean(axis=0)) ** 2
    return bool(coherence.mean() > _TIMES_CHANCE / len(one))
