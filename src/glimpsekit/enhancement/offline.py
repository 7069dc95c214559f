"""`enhance`: a whole recording, sent to the enhancer that its microphones allow."""

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.enhancement.microphones import useful_microphones
from glimpsekit.enhancement.streaming import MEMORY_S, EnhancerStream
from glimpsekit.errors import InputError


def enhance(noisy: Sound, *, memory_s: float = MEMORY_S, prime: bool = False) -> Sound:
    """The speech in a noisy recording, as a mono sound that is aligned with it.

    Two or more microphones that differ go through an `EnhancerStream`, which sees 8 ms ahead and
    needs about a second to adapt. With `prime` it hears the first `memory_s` once beforehand, so
    that a short file is enhanced from its start. A mono recording, or one whose other audio
    channels are dead or copies, takes the one-microphone enhancer.
    """
    if not isinstance(noisy, Sound):
        raise InputError(f"the sound is of type {type(noisy).__name__}; give Sound(samples, rate)")
    useful = useful_microphones(noisy)
    if len(useful) == 1:
        from glimpsekit.enhancement.single import enhance_single  # loads the detector

        return enhance_single(noisy.audio_channel(useful[0]))
    rows = noisy.samples if len(useful) == noisy.audio_channels else noisy.samples[useful]
    stream = EnhancerStream(
        noisy.rate_hz, microphones=len(useful), memory_s=memory_s, ceiling_db=None
    )
    if prime:
        stream.process(rows[:, : round(memory_s * noisy.rate_hz)])
        stream.flush()
    delayed = np.concatenate([stream.process(rows), stream.flush()])
    return Sound(delayed[-noisy.length :], noisy.rate_hz)
