"""How well a detector does on given speech and noises, beside simpler rivals."""

import functools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glimpsekit.audio import Sound, rms_db
from glimpsekit.auditory import ratemap
from glimpsekit.corpus import Utterance
from glimpsekit.detection.detector import Detector, chosen
from glimpsekit.enhancement.single import enhance_single
from glimpsekit.errors import InputError, UndefinedError, blaming, check_number
from glimpsekit.measures import glimpses, stoi
from glimpsekit.parallel import Progress, Seed, child_seeds, map_ordered
from glimpsekit.patches import PatchModel
from glimpsekit.scenes import Scene, mix
from glimpsekit.scenes.mixing import MAX_SNR_DB, mono_masker
from glimpsekit.stats import auc
from glimpsekit.storage import PathLike

SNRS_DB = (-9.0, -6.0, -3.0, 0.0, 3.0, 6.0, 9.0)
_CELLS_A_NOISE = 10**6  # the sample on which cells are scored, so that memory is bounded
_CALIBRATION_BINS = 10

Record = dict[str, Any]
Enhancer = Callable[[Sound], Sound]


class _Trial(NamedTuple):
    record: Record
    cells: dict[str, np.ndarray]
    """For a sample of the mixture's cells: the truth, and each method's score."""


@dataclass(frozen=True)
class DetectorEvaluation:
    """Plain rows: one for each mixture, and one for each noise over all its mixtures.

    A value that is undefined, such as the ESTOI of a very short word, is None.
    """

    mixtures: list[Record]
    noises: list[Record]

    def by_snr(self) -> list[Record]:
        """The means of the mixtures' measures for each noise and SNR."""
        groups: dict[tuple[str, float], list[Record]] = {}
        for row in self.mixtures:
            groups.setdefault((row["noise"], row["snr_db"]), []).append(row)
        names = [name for name in self.mixtures[0] if name not in ("file", "noise", "snr_db")]
        return [
            {"noise": noise, "snr_db": snr_db} | {name: _mean(rows, name) for name in names}
            for (noise, snr_db), rows in groups.items()
        ]


def evaluate_detector(
    speech: Sequence[Utterance],
    noises: Mapping[str, Sound],
    *,
    snrs_db: Sequence[float] = SNRS_DB,
    detector: Detector | PathLike | None = None,
    patch_model: PatchModel | None = None,
    enhancers: Mapping[str, Enhancer] | None = None,
    rng: Seed = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> DetectorEvaluation:
    """Mix each clean utterance with each noise at each SNR, and score the blind answers.

    A noise's `auc` pools the cells of all its mixtures. `energy_auc` scores a cell by its level re
    the mixture's, and `patch_auc` by its patch's likelihood ratio (or, for a model with none, its
    likelihood), where the patch fits.
    `calibration_error` is the mean gap between probability and share of glimpses, over ten bins.
    `gp_r` and `gp_error` compare blind and true proportions, file by file. ESTOI is given for the
    mixture and for each of `enhancers`: by default `enhance_single`, as "enhanced". With no
    enhancer, ESTOI is left out, which saves most of the time.
    """
    snrs_db = [check_number("snr_db", snr, low=-MAX_SNR_DB, high=MAX_SNR_DB) for snr in snrs_db]
    for name, given in (("speech", speech), ("noise", noises), ("SNR", snrs_db)):
        if not len(given):
            raise InputError(f"no {name} was given; an evaluation needs at least one")
    detector = chosen(detector)
    noises = {name: mono_masker(noise, name) for name, noise in noises.items()}
    if enhancers is None:
        enhancers = {"enhanced": functools.partial(enhance_single, detector=detector)}
    cells = max(1, _CELLS_A_NOISE // (len(speech) * len(snrs_db)))
    job = _Job(noises, snrs_db, detector, patch_model, enhancers, cells)
    items = list(zip(speech, child_seeds(rng, len(speech)), strict=True))
    results = map_ordered(job, items, executor=executor, progress=progress, label="Evaluating")
    trials = [trial for result in results for trial in result]
    by_noise = {name: [t for t in trials if t.record["noise"] == name] for name in noises}
    return DetectorEvaluation(
        [trial.record for group in by_noise.values() for trial in group],
        [{"noise": name} | _summary(group) for name, group in by_noise.items()],
    )


@dataclass(frozen=True)
class _Job:
    noises: Mapping[str, Sound]
    snrs_db: Sequence[float]
    detector: Detector
    patch_model: PatchModel | None
    enhancers: Mapping[str, Enhancer]
    cells: int

    def __call__(self, item: tuple[Utterance, int]) -> list[_Trial]:
        utterance, rng = item[0], np.random.default_rng(item[1])
        speech = utterance.sound.mono(str(utterance.path))
        if not speech.samples.any():
            raise InputError(f"{utterance.path} is silent; leave it out")
        trials = []
        for name, noise in self.noises.items():
            for snr_db in self.snrs_db:
                with blaming(utterance.path):
                    record, cells = self._trial(mix(speech, noise, snr_db=snr_db, rng=rng), rng)
                condition = {"file": str(utterance.path), "noise": name, "snr_db": snr_db}
                trials.append(_Trial(condition | record, cells))
        return trials

    def _trial(self, scene: Scene, rng: np.random.Generator) -> _Trial:
        noisy = scene.mixture
        truth, blind = glimpses(scene), self.detector.detect(noisy)
        record: Record = {"gp": truth.proportion, "blind_gp": blind.proportion}
        record["noise_alone_gp"] = self.detector.detect(scene.masker).proportion
        if self.enhancers:
            record["estoi"] = _estoi(scene.target, noisy)
        for name, enhance in self.enhancers.items():
            record[f"{name}_estoi"] = _estoi(scene.target, enhance(noisy))

        maps = {"truth": truth.values, "auc": blind.values}
        maps["energy_auc"] = ratemap(noisy).db - rms_db(noisy)
        if self.patch_model:
            scores = self.patch_model.score(noisy)
            maps["patch_auc"] = scores.get("ratio", scores["log_likelihood"]).values
        sample = rng.choice(truth.values.size, min(self.cells, truth.values.size), replace=False)
        return _Trial(record, {name: values.ravel()[sample] for name, values in maps.items()})


def _estoi(clean: Sound, degraded: Sound) -> float | None:
    try:
        return stoi(clean, degraded, extended=True, align=False)
    except UndefinedError:
        return None


def _mean(rows: Sequence[Record], name: str) -> float | None:
    values = [row[name] for row in rows if row[name] is not None]
    return float(np.mean(values)) if values else None


def _summary(trials: Sequence[_Trial]) -> Record:
    records = [trial.record for trial in trials]
    scores = {name: np.concatenate([t.cells[name] for t in trials]) for name in trials[0].cells}
    truth = scores.pop("truth")
    bins = (scores["auc"] * _CALIBRATION_BINS).astype(int).clip(max=_CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, weights=scores["auc"] - truth)
    true, blind = (np.array([row[name] for row in records]) for name in ("gp", "blind_gp"))
    return {
        "mixtures": len(trials),
        **{name: _auc(values, truth) for name, values in scores.items()},
        "calibration_error": float(np.abs(gaps).sum() / len(truth)),
        "gp_r": float(np.corrcoef(true, blind)[0, 1]) if true.std() * blind.std() > 0 else None,
        "gp_error": float(np.abs(blind - true).mean()),
        "noise_alone_gp": _mean(records, "noise_alone_gp"),
    }


def _auc(scores: np.ndarray, truth: np.ndarray) -> float | None:
    scored = ~np.isnan(scores)
    try:
        return auc(scores[scored], truth[scored])
    except UndefinedError:
        return None
