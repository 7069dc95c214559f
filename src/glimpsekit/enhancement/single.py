"""Enhancement with one microphone: the recording, heard through the detector's gains."""

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import resynthesize
from glimpsekit.detection.detector import Detector, chosen
from glimpsekit.errors import check_number
from glimpsekit.parallel import Progress
from glimpsekit.storage import PathLike

FLOOR_DB = -30.0


def enhance_single(
    noisy: Sound,
    *,
    detector: Detector | PathLike | None = None,
    floor_db: float = FLOOR_DB,
    progress: Progress | None = None,
) -> Sound:
    """`noisy` with each cell turned down to its estimated share of speech, aligned with the input.

    No cell is turned down by more than `floor_db`. Several audio channels are each enhanced alone.
    `detector` is as for `detect`.
    """
    floor = 10 ** (check_number("floor_db", floor_db, high=0) / 20)
    gains = chosen(detector).gains(noisy, progress=progress)
    np.maximum(gains.values, floor, out=gains.values)
    return resynthesize(noisy, gains)
