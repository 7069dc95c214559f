"""The kernel that counts clean patches of every size."""

import numpy as np

from glimpsekit.jit import kernel


@kernel
def count_clean(sums: np.ndarray, needed: np.ndarray) -> np.ndarray:
    """Clean patches by (channels, frames, centre channel), from each source's summed-area table.

    A patch of F by D cells is clean if one source explains `needed[F, D]` of them.
    """
    sources, channels, frames = sums.shape[0], sums.shape[1] - 1, sums.shape[2] - 1
    counts = np.zeros((*needed.shape, channels), np.int64)
    bands, best = np.empty((sources, frames + 1), np.int32), np.empty(frames, np.int32)
    for height in range(1, needed.shape[0]):
        for low in range(channels - height + 1):
            for source in range(sources):
                for t in range(frames + 1):
                    bands[source, t] = sums[source, low + height, t] - sums[source, low, t]
            for width in range(1, min(needed.shape[1], frames + 1)):
                places, step = np.uintp(frames - width + 1), np.uintp(width)
                for t in range(places):
                    best[t] = bands[0, t + step] - bands[0, t]
                for source in range(1, sources):
                    for t in range(places):
                        best[t] = max(best[t], np.int32(bands[source, t + step] - bands[source, t]))
                least, clean = needed[height, width], 0
                for t in range(places):
                    clean += best[t] >= least
                counts[height, width, low + height // 2] = clean
    return counts
