"""The one write path. It never clips and never changes a level by itself."""

import io
from pathlib import Path

import numpy as np
import soundfile

from glimpsekit.errors import InputError
from glimpsekit.storage import PathLike, atomic_path

# Float wherever the container has it: such a file holds any peak, at any level, exactly.
_FORMATS = {
    ".wav": ("WAV", "FLOAT"),
    ".aiff": ("AIFF", "FLOAT"),
    ".aif": ("AIFF", "FLOAT"),
    ".au": ("AU", "FLOAT"),
    ".caf": ("CAF", "FLOAT"),
    ".rf64": ("RF64", "FLOAT"),
    ".flac": ("FLAC", "PCM_24"),
}
_WAV_LIMIT_BYTES = 2**32 - 2**16
_ADD_PEAK_CHUNK = 0x1050


def peak(samples: np.ndarray) -> float:
    """Largest magnitude, found without a copy."""
    return max(float(samples.max()), -float(samples.min()))


def write(path: PathLike, samples: np.ndarray, rate_hz: int) -> None:
    """Write (audio channels, time) or 1-D samples atomically, in the format of the suffix."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"cannot write {path} losslessly; end its name in {', '.join(_FORMATS)}")
    container, subtype = _FORMATS[suffix]
    if container == "WAV" and 4 * samples.size > _WAV_LIMIT_BYTES:
        container = "RF64"
    if container == "FLAC" and samples.ndim == 2 and len(samples) > 8:
        raise InputError(f"FLAC holds 8 audio channels, not {len(samples)}; write {path} as .wav")
    with atomic_path(path) as temporary:
        # Encoded in memory, so that a full disk is an ordinary OSError and never a short file.
        temporary.write_bytes(encode(samples, rate_hz, container, subtype))


def encode(samples: np.ndarray, rate_hz: int, container: str, subtype: str) -> bytes:
    """The bytes of an audio file. Equal samples give equal bytes."""
    if subtype != "FLOAT" and (highest := peak(samples)) > 1:
        raise InputError(
            f"the sound peaks at {highest:.3g} and would clip in {container} {subtype}; write "
            f".wav, which is float, or lower it by {20 * np.log10(highest) + 0.05:.1f} dB"
        )
    buffer = io.BytesIO()
    tracks = 1 if samples.ndim == 1 else len(samples)
    with soundfile.SoundFile(buffer, "w", rate_hz, tracks, subtype, format=container) as file:
        # libsndfile stamps the time of day into a float file's peak chunk unless told not to.
        soundfile._snd.sf_command(file._file, _ADD_PEAK_CHUNK, soundfile._ffi.NULL, 0)
        file.write(samples.T)
    return buffer.getvalue()
