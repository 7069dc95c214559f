"""`enhance`: a whole recording, sent to the enhancer that its microphones allow."""

from typing import TYPE_CHECKING

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.enhancement.microphones import useful_microphones
from glimpsekit.enhancement.streaming import MEMORY_S, EnhancerStream, check_memory
from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress
from glimpsekit.storage import PathLike

if TYPE_CHECKING:
    from glimpsekit.detection import Detector

_REPORTED_SAMPLES = 2**20


def enhance(
    noisy: Sound,
    *,
    memory_s: float = MEMORY_S,
    prime: bool = False,
    detector: "Detector | PathLike | None" = None,  # noqa: UP037 (for inspect.signature)
    progress: Progress | None = None,
) -> Sound:
    """The speech in a noisy recording, as a mono sound that is aligned with it.

    Two or more microphones that differ go through an `EnhancerStream`, which sees 8 ms ahead and
    needs about a second to adapt. With `prime` it hears the first `memory_s` once beforehand, so
    that a short file is enhanced from its start. A mono recording, or one whose other audio
    channels are dead or copies, goes to `enhance_single` with `detector`.
    """
    if not isinstance(noisy, Sound):
        raise InputError(f"the sound is of type {type(noisy).__name__}; give Sound(samples, rate)")
    check_memory(memory_s)
    if detector is not None:
        from glimpsekit.detection.detector import chosen

        detector = chosen(detector)  # a wrong path is an error even if no detector is needed
    useful = useful_microphones(noisy)
    if len(useful) == 1:
        from glimpsekit.enhancement.single import enhance_single  # loads the detector's code

        return enhance_single(noisy.audio_channel(useful[0]), detector=detector, progress=progress)
    stream = EnhancerStream(
        noisy.rate_hz, microphones=len(useful), memory_s=memory_s, ceiling_db=None
    )
    if prime:
        stream.process(noisy.samples[useful, : round(memory_s * noisy.rate_hz)])
        stream.flush()
    parts = []
    for start in range(0, noisy.length, _REPORTED_SAMPLES):
        if progress:
            progress("Enhancing (s)", start // noisy.rate_hz, round(noisy.duration_s))
        parts.append(stream.process(noisy.samples[useful, start : start + _REPORTED_SAMPLES]))
    return Sound(np.concatenate([*parts, stream.flush()])[-noisy.length :], noisy.rate_hz)
