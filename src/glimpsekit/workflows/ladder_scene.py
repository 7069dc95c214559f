"""Li and Lutman's scene for one utterance: speech beside the head, and noise straight ahead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.enhancement import Ladder, weighted_sum
from glimpsekit.errors import UndefinedError
from glimpsekit.parallel import Seed, generator
from glimpsekit.scenes import Scene, spatialize

SNR_DB = -20.0
"""The paper says only that the speech could not be recognised. The rungs hardly depend on it."""

_STRETCHES, _LEAST_SHIFT_S = 64, 0.05
_TRIES_FOR_THE_TOP = 4


@dataclass(frozen=True, eq=False)
class SceneLadder:
    """A binaural scene and the ladder of its mixture."""

    scene: Scene
    ladder: Ladder

    def rung(self, target: float) -> Scene:
        """The speech and the noise as they are in the stimulus of this kurtosis."""
        weights = self.ladder.weights(target)
        return Scene(
            weighted_sum(self.scene.target, weights), weighted_sum(self.scene.masker, weights)
        )


def scene_ladder(
    speech: Sound,
    noise: Sound,
    targets: Sequence[float],
    *,
    target_deg: float = -90.0,
    masker_deg: float = 0.0,
    snr_db: float = SNR_DB,
    rng: Seed = 0,
) -> SceneLadder:
    """The first stretch of `noise`, in random order, whose ladder reaches all of `targets`.

    Failing that, the one that comes nearest. A stretch that is sparser than the speech is passed
    over, since its ladder would climb to the noise.
    """
    best, least_miss = None, (np.inf, np.inf)
    for tried, offset_s in enumerate(_offsets_s(speech, noise, generator(rng)), start=1):
        scene = spatialize(
            speech,
            noise,
            target_deg=target_deg,
            masker_deg=masker_deg,
            snr_db=snr_db,
            offset_s=offset_s,
            rng=rng,
        )
        found = SceneLadder(scene, ladder := Ladder(scene.mixture))
        if found.rung(ladder.high).snr_db <= found.rung(ladder.low).snr_db:
            continue
        below = max(0.0, ladder.low - min(targets))
        miss = (sum(not ladder.reaches(target) for target in targets), below)
        if miss < least_miss:
            best, least_miss = found, miss
        # The top of a ladder is set by the speech, so more stretches would not raise it.
        if least_miss[0] == 0 or (least_miss[1] == 0 and tried >= _TRIES_FOR_THE_TOP):
            break
    if best is None:
        raise UndefinedError(
            "the noise is sparser than the speech, so the ladder would climb to the noise; use a "
            "steadier noise"
        )
    return best


def _offsets_s(speech: Sound, noise: Sound, rng: np.random.Generator) -> Iterator[float | None]:
    """None, which lets `mix` choose, then starts spread over the noise that are not silent."""
    yield None
    spare_s = max(0.0, noise.duration_s - speech.duration_s)
    count = min(_STRETCHES, int(spare_s / _LEAST_SHIFT_S))
    for offset_s in rng.permutation(np.linspace(0, spare_s, count)).tolist():
        if noise.cut(offset_s, offset_s + speech.duration_s).samples.any():
            yield offset_s
