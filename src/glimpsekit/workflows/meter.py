"""Sparseness and level over time, as records and as bars."""

import math
from collections.abc import Iterator

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.measures.sparseness import KurtosisStream
from glimpsekit.workflows.streams import Stream

Reading = dict[str, float | None]

_BLOCK_SAMPLES = 2**18
_BAR_WIDTH = 20
_QUIETEST_DB, _HIGHEST_KURTOSIS = -60.0, 20.0


def readings(
    source: Sound | Stream, *, window_s: float = 1.0, hop_s: float = 0.1
) -> Iterator[list[Reading]]:
    """The readings that each block completes: `time_s`, `kurtosis` and `level_db`.

    Both values are None in silence. Several audio channels get a reading each, with its
    `audio_channel`.
    """
    count = source.audio_channels
    meter = KurtosisStream(source.rate_hz, audio_channels=count, window_s=window_s, hop_s=hop_s)
    meter.flush()  # compiles, before a sound card starts
    for block in _blocks(source) if isinstance(source, Sound) else source.blocks:
        track = meter.process(block)
        values = np.stack([track.kurtosis, track.level_db]).reshape(2, count, -1).T
        cells = np.where(np.isnan(values), np.array(None), values).tolist()
        yield [
            {"time_s": time_s, "audio_channel": index, "kurtosis": kurtosis, "level_db": level_db}
            if count > 1
            else {"time_s": time_s, "kurtosis": kurtosis, "level_db": level_db}
            for time_s, row in zip(track.times_s.tolist(), cells, strict=True)
            for index, (kurtosis, level_db) in enumerate(row)
        ]


def _blocks(sound: Sound) -> Iterator[np.ndarray]:
    for start in range(0, sound.length, _BLOCK_SAMPLES):
        yield sound.samples[..., start : start + _BLOCK_SAMPLES]


def bars(reading: Reading) -> str:
    """A reading as one line. Level fills its bar from -60 to 0 dB, and kurtosis from 0 to 20."""
    label = f" [{reading['audio_channel']}]" if "audio_channel" in reading else ""
    start, kurtosis, level_db = (
        f"{reading['time_s']:7.2f} s{label}",
        reading["kurtosis"],
        reading["level_db"],
    )
    if kurtosis is None or level_db is None:
        return f"{start}  silence"
    sparseness = math.log1p(max(kurtosis, 0)) / math.log1p(_HIGHEST_KURTOSIS)
    return (
        f"{start} {level_db:6.1f} dB {_bar(1 - level_db / _QUIETEST_DB)} "
        f"k ={kurtosis:6.2f} {_bar(sparseness)}"
    )


def _bar(share: float) -> str:
    return f"|{'#' * round(_BAR_WIDTH * min(max(share, 0), 1)):{_BAR_WIDTH}}|"
