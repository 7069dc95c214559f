"""Each token in each masker: the measurements behind the first experiment."""

import functools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.errors import InputError
from glimpsekit.measures import glimpses
from glimpsekit.measures.sparseness import (
    band_kurtosis,
    kurtosis,
    robust_kurtosis,
    sliding_kurtosis,
)
from glimpsekit.parallel import Progress, child_seeds
from glimpsekit.replication.sparseness.material import Recordings
from glimpsekit.scenes import mix, modulated_noise
from glimpsekit.workflows.batch import Record, Task, refuse_strangers, run_batch

TALKERS = (1, 2, 3, 4, 6, 8, 16, 32, 64, 128, 512, math.inf)
WINDOW_S, BANDS, CLICK_DB = 0.25, 16, 30.0
_SNRS_DB = (-12.0, -6.0, 0.0, 6.0, 12.0)


class Condition(NamedTuple):
    """Noise modulated by babble of `talkers`, at an SNR, with or without clicks."""

    talkers: float
    snr_db: float = -6.0
    clicks: bool = False


PAPER = [Condition(talkers) for talkers in TALKERS]
SWEEPS = {
    "The paper's twelve maskers": PAPER,
    "Steady noise, -12 to 12 dB": [Condition(math.inf, snr_db) for snr_db in _SNRS_DB],
    "The same, with clicks": [Condition(math.inf, snr_db, True) for snr_db in _SNRS_DB],
    "One-talker noise, -12 to 12 dB": [Condition(1, snr_db) for snr_db in _SNRS_DB],
}


def _typical(values: np.ndarray) -> float:
    """The mean on a log scale, so that a few very sparse windows do not decide."""
    return math.exp(np.nanmean(np.log(values + 3))) - 3


def _by_band(sound: Sound, window_s: float | None) -> float:
    return _typical(band_kurtosis(sound, window_s=window_s, channels=BANDS, low_hz=100).values)


FORMS: dict[str, Callable[[Sound], float]] = {
    "kurtosis": kurtosis,
    "robust": robust_kurtosis,
    "sliding": lambda sound: _typical(sliding_kurtosis(sound, window_s=WINDOW_S).kurtosis),
    "by_band": lambda sound: _by_band(sound, None),
    "by_band_and_time": lambda sound: _by_band(sound, WINDOW_S),
}
_COLUMNS = ("talkers", "snr_db", "clicks", "token", "gp", *FORMS, "masker_kurtosis", "error")


@dataclass(frozen=True)
class Measurements:
    """A row for each token in each condition."""

    rows: dict[Condition, list[Record]]

    def of(self, name: str, conditions: Sequence[Condition] = PAPER) -> np.ndarray:
        """One measure as (tokens, conditions)."""
        return np.array([[row[name] for row in self.rows[one]] for one in conditions]).T


def measure_conditions(
    tokens: Recordings,
    sentences: Recordings,
    *,
    masker: dict[str, Any],
    seed: int,
    out: Path,
    executor: Executor | None,
    progress: Progress | None,
) -> Measurements:
    """Measure every condition of `SWEEPS` into the table `out`, reusing what it already has.

    `masker` has the `duration_s` and `window_s` of `modulated_noise`.
    """
    refuse_strangers(out)
    conditions = list(dict.fromkeys(one for sweep in SWEEPS.values() for one in sweep))
    names = [utterance.name for utterance in tokens.utterances]
    samples = [[sound.samples for sound in group.sounds] for group in (tokens, sentences)]
    rows = run_batch(
        functools.partial(_measure, names, tokens.sounds, sentences.sounds, masker, seed),
        (Task({**one._asdict(), "talkers": f"{one.talkers:g}"}, ()) for one in conditions),
        total=len(conditions),
        settings=[names, samples, masker, seed],
        columns=_COLUMNS,
        out=out,
        executor=executor,
        progress=progress,
        label="Maskers",
    )
    if rows.failed:
        raise InputError(rows.first_error)
    count = len(names)
    return Measurements({one: rows[i * count :][:count] for i, one in enumerate(conditions)})


def _measure(
    names: Sequence[str],
    tokens: Sequence[Sound],
    sentences: Sequence[Sound],
    masker: dict[str, Any],
    seed: int,
    task: Task,
) -> list[Record]:
    talkers = float(task.labels["talkers"])
    # Each masker has noise and stretches of its own, so that the t tests compare like with like.
    noise_seed, *seeds = child_seeds(seed * len(TALKERS) + TALKERS.index(talkers), len(tokens) + 1)
    count = talkers if math.isinf(talkers) else round(talkers)
    noise = modulated_noise(sentences, talkers=count, rng=noise_seed, **masker)
    rows = []
    for index, (name, token, own_seed) in enumerate(zip(names, tokens, seeds, strict=True)):
        scene = mix(token, noise, snr_db=task.labels["snr_db"], rng=own_seed)
        heard = _clicked(scene.mixture) if task.labels["clicks"] and index % 2 else scene.mixture
        forms = {form: measure(heard) for form, measure in FORMS.items()}
        known = {"gp": glimpses(scene).proportion, "masker_kurtosis": kurtosis(scene.masker)}
        rows.append({"token": name, **known, **forms})
    return rows


def _clicked(sound: Sound) -> Sound:
    samples = sound.samples.copy()
    samples[len(samples) // 2] = samples.std() * 10 ** (CLICK_DB / 20)
    return Sound(samples, sound.rate_hz)
