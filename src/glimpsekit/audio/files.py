"""Reading audio files by their content, and writing sets of them at one gain."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import soundfile

from glimpsekit.audio import encoding
from glimpsekit.audio.sound import MAX_RATE_HZ, Sound, check_size
from glimpsekit.errors import InputError, check_count
from glimpsekit.storage import PathLike

PEAK_CEILING = 0.99
"""Where a set of sounds peaks after it has been lowered to fit full scale."""

_UNKNOWN_LENGTH = 2**63 - 1


def load(path: PathLike, *, audio_channel: int | None = None) -> Sound:
    """Read any file that libsndfile knows, at its own rate and level, as float32.

    All audio channels are kept unless `audio_channel` picks one, counting from 0.
    """
    file = Path(path)
    if not file.is_file():
        cause = "is a folder" if file.is_dir() else "does not exist"
        raise InputError(f"{path} {cause}; give an audio file")
    try:
        # By descriptor, so that the content and not the name decides the format.
        with (
            file.open("rb") as handle,
            soundfile.SoundFile(handle.fileno(), closefd=False) as audio,
        ):
            if audio.samplerate > MAX_RATE_HZ:
                raise InputError(
                    f"its rate is {audio.samplerate} Hz; the limit is {MAX_RATE_HZ}: resample it"
                )
            if audio.frames == _UNKNOWN_LENGTH:
                raise InputError("its header gives no length, as after a pipe; save it again")
            check_size("it", audio.channels, audio.frames)
            picked: int | slice = slice(None)
            if audio_channel is not None:
                last = audio.channels - 1
                picked = check_count("the audio channel", audio_channel, low=0, high=last)
            samples = audio.read(audio.frames, dtype="float32", always_2d=True)
            return Sound(samples.T[picked], audio.samplerate)
    except soundfile.LibsndfileError as error:
        cause = "is empty" if file.stat().st_size == 0 else "is damaged or is not audio"
        if file.suffix.lower() in (".m4a", ".aac", ".mp4", ".webm", ".wma"):
            cause = "is in a format that libsndfile does not read"
        raise InputError(f"{path} {cause}; give WAV, FLAC, AIFF, Ogg, MP3 or the like") from error
    except PermissionError as error:
        raise InputError(f"{path} may not be read; change its permissions") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def headroom_db(peak: float) -> float:
    """The gain, 0 or below, that brings a peak within full scale."""
    return 20 * math.log10(PEAK_CEILING / peak) if peak > 1 else 0.0


def save_all(sounds: Mapping[Any, Sound]) -> float:
    """Write {path: sound} at one shared gain under which none passes full scale; return it in dB.

    Level differences between the files are kept, and no player clips them.
    """
    gain_db = headroom_db(max((encoding.peak(s.samples) for s in sounds.values()), default=0))
    for path, sound in sounds.items():
        sound.gained(gain_db).save(path)
    return gain_db
