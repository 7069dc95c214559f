"""The check at the door of a stream with one or more audio channels."""

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.errors import InputError


def block_rows(block: Sound | np.ndarray, rate_hz: int, audio_channels: int) -> np.ndarray:
    """A block as finite floats, (audio channels, time). It may be empty or a single sample."""
    if isinstance(block, Sound) and block.rate_hz != rate_hz:
        raise InputError(f"the block is at {block.rate_hz} Hz; resample it to {rate_hz} Hz")
    rows = np.atleast_2d(block.samples if isinstance(block, Sound) else block)
    if rows.ndim != 2 or len(rows) != audio_channels:
        raise InputError(
            f"the block has shape {rows.shape}; give ({audio_channels} audio channels, time)"
        )
    if rows.size == 0:
        return rows.astype(np.float32)
    return Sound(rows.reshape(-1), rate_hz).samples.reshape(rows.shape)
