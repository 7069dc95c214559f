"""How well a patch model tells clean target patches from the rest (figure 5 of the paper)."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from glimpsekit.errors import UndefinedError, check_choice, check_number
from glimpsekit.parallel import Progress
from glimpsekit.patches.checkpoints import Runner
from glimpsekit.patches.densities import level_map
from glimpsekit.patches.dominance import PatchClass
from glimpsekit.patches.features import CENTRES_HZ
from glimpsekit.patches.model import PatchModel
from glimpsekit.patches.scenes import GROUPS, LazyScene, label_scenes, scene_list
from glimpsekit.stats import Interval, auc, hits_minus_false_alarms, mean_interval

CLASSES = (PatchClass.TARGET, PatchClass.BACKGROUND, PatchClass.AMBIGUOUS)
_LEVEL_BINS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Scores beside the truth. Maps are (64, frames), over all the scenes laid end to end.

    `scores` has the maps of `PatchModel.score` and two baselines that know only a patch's mean
    level: "energy" itself, and "energy_fitted", the share of target patches at that level in these
    very scenes. `classes` holds each `PatchClass`, and `scenes` each frame's scene.
    """

    scores: dict[str, np.ndarray]
    classes: np.ndarray
    local_snr_db: np.ndarray
    scenes: np.ndarray

    @property
    def channels(self) -> list[int]:
        """The centre channels that have patches."""
        return np.flatnonzero((self.classes != PatchClass.OUTSIDE).any(axis=1)).tolist()

    def auc(self, score: str = "log_likelihood") -> Interval:
        """Mean over channels of the area under the ROC curve, for target against all the rest."""
        check_choice("score", score, self.scores)
        found = self.interval(lambda part: _mean(part.separation(auc, score)))
        return Interval(*np.clip(found, 0, 1).tolist())

    def separation(self, measure: Callable[..., float], score: str) -> np.ndarray:
        """`measure(scores, is_target)` at each of `channels`; NaN where all are of one class."""
        values = np.full(len(self.channels), np.nan)
        for index, channel in enumerate(self.channels):
            inside = self.classes[channel] != PatchClass.OUTSIDE
            is_target = self.classes[channel, inside] == PatchClass.TARGET
            with suppress(UndefinedError):
                values[index] = measure(self.scores[score][channel, inside], is_target)
        return values

    def likelihoods(self, kind: PatchClass, channels: int | slice = slice(None)) -> np.ndarray:
        """Log likelihoods of the patches of one class."""
        return self.scores["log_likelihood"][channels][self.classes[channels] == kind]

    def mean_likelihood(self, kind: PatchClass, channels: int | slice = slice(None)) -> float:
        """Their mean; NaN if there are none."""
        return _mean(self.likelihoods(kind, channels))

    def interval(self, statistic: Callable[[Evaluation], float]) -> Interval:
        """A statistic of all the scenes, and a 95% interval from its spread over groups of them."""
        value, groups = statistic(self), self.scenes % GROUPS
        parts = np.array([statistic(self.within(groups == group)) for group in np.unique(groups)])
        if np.isfinite(parts).sum() < 2:
            return Interval(value, np.nan, np.nan)
        spread = mean_interval(parts[np.isfinite(parts)])
        return Interval(
            value, value + spread.low - spread.value, value + spread.high - spread.value
        )

    def within(self, frames: np.ndarray) -> Evaluation:
        """Only the marked frames, such as those of some scenes."""
        scores = {name: values[:, frames] for name, values in self.scores.items()}
        return Evaluation(
            scores, self.classes[:, frames], self.local_snr_db[:, frames], self.scenes[frames]
        )

    def summary(self) -> list[dict[str, Any]]:
        """A row for each score. Hits minus false alarms is at each channel's best threshold."""
        return [
            {
                "score": name,
                **dict(zip(("auc", "auc_low", "auc_high"), self.auc(name), strict=True)),
                "hits_minus_false_alarms": _mean(self.separation(hits_minus_false_alarms, name)),
            }
            for name in self.scores
        ]

    def by_channel(self) -> list[dict[str, Any]]:
        """A row for each channel: each class's mean log likelihood, and each score's separation."""
        measures = {"auc": auc, "hits_minus_false_alarms": hits_minus_false_alarms}
        columns = {
            f"{name}_{score}": self.separation(measure, score)
            for name, measure in measures.items()
            for score in self.scores
        }
        return [
            {
                "channel": channel,
                "centre_hz": float(CENTRES_HZ[channel]),
                **{kind.name.lower(): self.mean_likelihood(kind, channel) for kind in CLASSES},
                **{name: float(values[index]) for name, values in columns.items()},
            }
            for index, channel in enumerate(self.channels)
        ]

    def against_local_snr(self) -> tuple[np.ndarray, np.ndarray]:
        """Every patch's mean local SNR in dB, and its log likelihood."""
        inside = self.classes != PatchClass.OUTSIDE
        return self.local_snr_db[inside], self.scores["log_likelihood"][inside]

    def by_local_snr(self, step_db: float = 2.0) -> list[dict[str, Any]]:
        """A row for each step of local SNR, with the quartiles of its patches' log likelihoods."""
        snr_db, likelihoods = self.against_local_snr()
        steps = np.round(snr_db / check_number("step_db", step_db, low=0.1))
        names = ("lower_quartile", "median", "upper_quartile")
        return [
            {"local_snr_db": float(step * step_db) + 0.0, "patches": len(values)}
            | dict(zip(names, np.quantile(values, [0.25, 0.5, 0.75]).tolist(), strict=True))
            for step in np.unique(steps)
            for values in [likelihoods[steps == step]]
        ]

    def reliability(self) -> list[dict[str, Any]]:
        """For each tenth of the probability scale, how many of its patches were clean target."""
        check_choice("score", "probability", self.scores)
        inside = self.classes != PatchClass.OUTSIDE
        stated, truth = (
            self.scores["probability"][inside],
            self.classes[inside] == PatchClass.TARGET,
        )
        tenths = np.minimum(stated * 10, 9).astype(int)
        return [
            {
                "probability": _mean(stated[tenths == tenth]),
                "target_share": _mean(truth[tenths == tenth]),
                "patches": int((tenths == tenth).sum()),
            }
            for tenth in np.unique(tenths)
        ]

    def __repr__(self) -> str:
        patches = (self.classes != PatchClass.OUTSIDE).sum()
        return f"Evaluation({patches:,} patches of {len(np.unique(self.scenes))} scenes)"


def evaluate(
    model: PatchModel,
    scenes: LazyScene | Sequence[LazyScene],
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score the scenes' mixtures, which are all that the model sees, beside the truth."""
    runner = Runner(executor, progress)
    truth = label_scenes(scene_list(scenes), list(model.densities), runner)
    scores = model.score_tape(truth.tape, runner)
    outside = np.isnan(scores["log_likelihood"])
    if outside.all():
        raise UndefinedError("no scene is as long as a patch; give longer scenes")
    classes = np.where(outside, np.int8(PatchClass.OUTSIDE), truth.classes)
    scores["energy"] = np.where(outside, np.nan, level_map(model.densities, truth.tape))
    scores["energy_fitted"] = np.array(
        list(map(_target_share, scores["energy"], classes, strict=True))
    )
    return Evaluation(scores, classes, truth.local_snr_db, truth.tape.utterances)


def _target_share(levels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each patch of a channel, the share of target among the patches in its decile of level."""
    inside, shares = classes != PatchClass.OUTSIDE, np.full_like(levels, np.nan)
    if inside.any():
        edges = np.quantile(levels[inside], np.arange(1, _LEVEL_BINS) / _LEVEL_BINS)
        bins = np.searchsorted(edges, levels[inside])
        targets = np.bincount(bins, classes[inside] == PatchClass.TARGET)
        shares[inside] = targets[bins] / np.bincount(bins)[bins]
    return shares


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean(dtype=float)) if known.size else np.nan
