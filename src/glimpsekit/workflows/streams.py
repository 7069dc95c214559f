"""Audio as it arrives: raw samples on a pipe, or a sound card."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase

import numpy as np

from glimpsekit.errors import InputError, check_choice, import_extra

ENCODINGS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}
"""Raw formats by FFmpeg's names: interleaved and little-endian."""

_LARGEST_READ = 2**18
_FILE_SIGNATURES = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM", b"NIST", b"ID3\x03", b"ID3\x04")


@dataclass(frozen=True)
class Stream:
    """Blocks (audio channels, time) that come in, and the function that sends mono samples out."""

    rate_hz: int
    audio_channels: int
    blocks: Iterator[np.ndarray]
    send: Callable[[np.ndarray], object]


def pipe(
    source: BufferedIOBase,
    sink: BufferedIOBase,
    *,
    rate_hz: int,
    audio_channels: int,
    encoding: str = "s16le",
) -> Stream:
    """Raw samples from `source`, each block as soon as it is there, and to `sink` in kind."""
    kind = np.dtype(ENCODINGS[check_choice("the encoding", encoding, ENCODINGS)])
    full_scale = 1.0 if kind.kind == "f" else 2.0 ** (8 * kind.itemsize - 1)

    def blocks() -> Iterator[np.ndarray]:
        frame_bytes, waiting = audio_channels * kind.itemsize, source.read(4)
        if waiting in _FILE_SIGNATURES:
            raise InputError("the pipe holds an audio file; send raw samples, or give its path")
        while True:
            whole = len(waiting) - len(waiting) % frame_bytes
            samples = np.frombuffer(waiting, kind, whole // kind.itemsize)
            yield np.divide(samples.reshape(-1, audio_channels).T, full_scale, dtype=np.float32)
            waiting = waiting[whole:]
            if not (arrived := source.read1(_LARGEST_READ)):
                break
            waiting += arrived
        if waiting:
            logging.getLogger("glimpsekit").warning(
                "The pipe ended within a sample; check the encoding and the audio channels."
            )

    def send(samples: np.ndarray) -> None:
        if kind.kind == "i":
            samples = np.rint(samples * np.float64(full_scale)).clip(-full_scale, full_scale - 1)
        sink.write(samples.astype(kind).tobytes())
        sink.flush()

    return Stream(rate_hz, audio_channels, blocks(), send)


@contextmanager
def sound_card(
    *,
    audio_channels: int,
    block_s: float,
    rate_hz: int | None = None,
    device: int | str | None = None,
    output_device: int | str | None = None,
    plays: bool = False,
) -> Iterator[Stream]:
    """A microphone, at its own rate by default, and with `plays` an output. Needs the `live` extra.

    Recording starts when the first block is asked for.
    """
    audio = import_extra("sounddevice", "live")
    try:
        rate = rate_hz or round(audio.query_devices(device, "input")["default_samplerate"])
        size = max(1, round(block_s * rate))
        shared = {"samplerate": rate, "blocksize": size, "dtype": "float32", "latency": "low"}
        if plays:
            card = audio.Stream(
                device=(device, output_device), channels=(audio_channels, 1), **shared
            )
        else:
            card = audio.InputStream(device=device, channels=audio_channels, **shared)
    except (audio.PortAudioError, ValueError) as error:
        raise InputError(
            f"cannot record {audio_channels} audio channels ({error}); list the devices with "
            "`python -m sounddevice`, and name one with --device"
        ) from error
    overflows = 0

    def blocks() -> Iterator[np.ndarray]:
        nonlocal overflows
        card.start()
        while True:
            samples, overflowed = card.read(size)
            overflows += overflowed
            yield samples.T

    try:
        yield Stream(rate, audio_channels, blocks(), lambda samples: card.write(samples[:, None]))
    except audio.PortAudioError as error:
        raise OSError(f"the sound card stopped ({error})") from error
    finally:
        card.close()
        if overflows:
            logging.getLogger("glimpsekit").warning("Input was lost %d times.", overflows)
