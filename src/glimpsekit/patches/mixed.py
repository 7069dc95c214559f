"""The optional second model: of the patches in mixtures that are not clean target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.corpus import Utterance
from glimpsekit.parallel import child_seeds
from glimpsekit.patches import calibration
from glimpsekit.patches.calibration import Evidence
from glimpsekit.patches.checkpoints import Runner
from glimpsekit.patches.densities import Densities, fit_densities, level_map, likelihood_map
from glimpsekit.patches.dominance import PatchClass
from glimpsekit.patches.features import Tape
from glimpsekit.patches.scenes import Labelled, label_scenes, random_scenes
from glimpsekit.patches.settings import Settings

SNR_RANGE_DB = (-6.0, 6.0)
_ENOUGH_SCENES = 200  # Fewer recordings than this are each mixed several times.
_MOST_MIXINGS = 4
_ITERATIONS = 10  # The ratio separates no better after more.

Items = Sequence[Sound | Utterance]


@dataclass(frozen=True, eq=False)
class MixedModel:
    """A density for each patch, and a row of the calibration's `weights` for each."""

    densities: Densities
    weights: np.ndarray

    @classmethod
    def fit(
        cls,
        clean: Densities,
        settings: Settings,
        runner: Runner,
        *,
        speech: Items,
        unseen: Items,
        maskers: Items,
        seed: int,
    ) -> MixedModel:
        """Learn from `speech` in the maskers, and calibrate on `unseen` speech in them."""
        seeds = child_seeds(seed, 3)

        def mixtures(items: Items, rng: int) -> Labelled:
            count = max(len(items), min(_ENOUGH_SCENES, _MOST_MIXINGS * len(items)))
            scenes = random_scenes(items, maskers, count=count, snr_db=SNR_RANGE_DB, rng=rng)
            return label_scenes(scenes, list(clean), runner)

        training = mixtures(speech, seeds[0])
        lighter = {
            "components": settings.mixed_components,
            "restarts": 1,
            "max_iterations": min(_ITERATIONS, settings.max_iterations),
        }
        densities = fit_densities(
            training.tape,
            {patch: settings.fit_options(patch) | lighter for patch in clean},
            runner,
            seed=seeds[1],
            label="Training on mixtures",
            wanted=training.classes != PatchClass.TARGET,
        )
        held = mixtures(unseen, seeds[2])
        found = _evidence(densities, held.tape, likelihood_map(clean, held.tape, runner), runner)
        weights = []
        for patch in densities:
            frames, inputs = found.inputs(patch.centre, _span(densities))
            is_target = held.classes[patch.centre, frames] == PatchClass.TARGET
            weights.append(calibration.fit_weights(inputs, is_target))
        return cls(densities, np.array(weights))

    def maps(self, tape: Tape, clean: np.ndarray, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood ratio and the probability, given the `clean` model's map."""
        found = _evidence(self.densities, tape, clean, runner)
        probability = np.full_like(clean, np.nan)
        for patch, weights in zip(self.densities, self.weights, strict=True):
            frames, inputs = found.inputs(patch.centre, _span(self.densities))
            probability[patch.centre, frames] = calibration.probability(inputs, weights)
        return clean - found.mixed, probability


def _evidence(mixed: Densities, tape: Tape, clean: np.ndarray, runner: Runner) -> Evidence:
    return Evidence(tape, clean, likelihood_map(mixed, tape, runner), level_map(mixed, tape))


def _span(densities: Densities) -> range:
    centres = [patch.centre for patch in densities]
    return range(min(centres), max(centres) + 1)
