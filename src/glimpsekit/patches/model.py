"""`PatchModel`: how likely each patch of a sound is to be clean speech.

Section 4 of Laidler, Cooke and Lawrence (2007), with a Gaussian mixture for each channel.
"""

from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import CellMap, FrontEnd, Mask, to_input_grid
from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress, Seed, child_seeds, generator
from glimpsekit.patches import model_file
from glimpsekit.patches.checkpoints import Runner
from glimpsekit.patches.densities import Densities, fit_densities, likelihood_map
from glimpsekit.patches.features import Speech, Tape, read_tape, shapes_of, speech_items
from glimpsekit.patches.mixed import Items, MixedModel
from glimpsekit.patches.settings import Settings
from glimpsekit.patches.shapes import CHANNELS, Sizes, centres, covered
from glimpsekit.storage import PathLike

_HELD_BACK = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class PatchModel:
    """`densities` maps each channel's `Patch` to its `gmm.Mixture`. Made by `fit` or `load`."""

    settings: Settings
    densities: Densities
    mixed: MixedModel | None = None

    @classmethod
    def fit(
        cls,
        sounds: Speech,
        *,
        preset: str | None = None,
        channels: Sizes | None = None,
        frames: Sizes | None = None,
        components: Sizes | None = None,
        restarts: int | None = None,
        maskers: Speech | None = None,
        calibration: Speech | None = None,
        checkpoints: PathLike | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
        rng: Seed = 0,
        **settings: Any,
    ) -> PatchModel:
        """Train on clean mono speech: `Sound`s, or the utterances of `corpus.read`.

        Args:
            preset: "raw" or "dct" for the paper's models, "ppca" or "quick". Without one, patches
                are 12 `channels` by 8 `frames`, with 100 full `components` and 1 of `restarts`.
            maskers: Other talkers, noises, or the speech itself. With them, a second model learns
                the patches of mixtures from -6 to 6 dB, which gives `probability`.
            calibration: Further speech, on which that probability is calibrated. Without it, a
                tenth of `sounds` is held back.
            checkpoints: A folder that keeps each finished channel, so that a killed run goes on.
            **settings: Any other field of `Settings`, such as `features="dct"`.
        """
        chosen = Settings.choose(
            preset,
            channels=channels,
            frames=frames,
            components=components,
            restarts=restarts,
            **settings,
        )
        runner, seeds = Runner(executor, progress, checkpoints), child_seeds(rng, 3)
        speech: Items = speech_items(sounds)
        if maskers is not None:
            maskers = speech_items(maskers, "maskers")
            speech, unseen = _hold_back(speech, calibration, seeds[1])
        elif calibration is not None:
            raise InputError("calibration speech is for the model of mixtures; give maskers too")
        tape = read_tape(speech, executor=executor, progress=progress)
        options = {patch: chosen.fit_options(patch) for patch in chosen.patches_at(tape.rate_hz)}
        clean = fit_densities(tape, options, runner, seed=seeds[0], label="Training")
        if maskers is None:
            return cls(chosen, clean)
        mixed = MixedModel.fit(
            clean, chosen, runner, speech=speech, unseen=unseen, maskers=maskers, seed=seeds[2]
        )
        return cls(chosen, clean, mixed)

    @classmethod
    def load(cls, path: PathLike) -> PatchModel:
        """Read a model that `save` wrote."""
        return cls(*model_file.read(path))

    def save(self, path: PathLike) -> None:
        """Write the model as an `.npz` file."""
        model_file.write(path, self.settings, self.densities, self.mixed)

    @property
    def free_parameters(self) -> int:
        """Degrees of freedom of all the channels' clean-speech mixtures."""
        return sum(density.free_parameters for density in self.densities.values())

    def log_likelihood(self, sound: Sound, *, executor: Executor | None = None) -> CellMap:
        """Natural log of the clean-speech density at each patch, laid out as `cleanness` is."""
        return self._maps(sound, Runner(executor), mixed=False)["log_likelihood"]

    def probability(
        self, sound: Sound, *, spread: bool = False, executor: Executor | None = None
    ) -> Mask:
        """Probability that the patch at each cell is clean target speech; 0 where none fits.

        With `spread`, each cell takes the highest probability of all the patches that cover it.
        """
        if self.mixed is None:
            raise InputError("this model knows no mixed patches; train it again with maskers")
        cells = self.score(sound, executor=executor)["probability"]
        values = self._spread(cells.values) if spread else cells.values
        return Mask(values, cells.centres_hz, cells.hop_s)

    def score(
        self, sound: Sound, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> dict[str, CellMap]:
        """The map "log_likelihood" and, given a model of mixtures, "ratio" and "probability"."""
        maps = self._maps(sound, Runner(executor, progress), mixed=True)
        if cells := maps.get("probability"):
            maps["probability"] = Mask(np.nan_to_num(cells.values), cells.centres_hz, cells.hop_s)
        return maps

    def score_tape(
        self, tape: Tape, runner: Runner, *, mixed: bool = True
    ) -> dict[str, np.ndarray]:
        """As `score`, on the model's own grid, with NaN wherever there is no patch."""
        maps = {"log_likelihood": likelihood_map(self.densities, tape, runner)}
        if mixed and self.mixed:
            maps["ratio"], maps["probability"] = self.mixed.maps(
                tape, maps["log_likelihood"], runner
            )
        return maps

    def _maps(self, sound: Sound, runner: Runner, *, mixed: bool) -> dict[str, CellMap]:
        if not isinstance(sound, Sound):
            raise InputError(f"a {type(sound).__name__} is not a Sound; give one, as scene.mixture")
        tracks = [self.score_tape(Tape.of(track), runner, mixed=mixed) for track in sound.split()]
        front_end, maps = FrontEnd(), {}
        grid = front_end.centres_hz(sound.rate_hz), front_end.hop(sound.rate_hz) / sound.rate_hz
        for name in tracks[0]:
            values = self._laid_out(np.array([track[name] for track in tracks]), sound)
            maps[name] = CellMap(values if len(tracks) > 1 else values[0], *grid)
        return maps

    def _laid_out(self, values: np.ndarray, sound: Sound) -> np.ndarray:
        """On the sound's own frames, with the edges blank exactly where `cleanness` has them."""
        for patch in self.densities:
            inside = centres(patch.frames, values.shape[-1])
            if inside.stop > inside.start:
                values[:, patch.centre, : inside.start] = values[
                    :, patch.centre, inside.start, None
                ]
                values[:, patch.centre, inside.stop :] = values[
                    :, patch.centre, inside.stop - 1, None
                ]
        values = to_input_grid(values, sound)
        fits = np.zeros(values.shape[1:], bool)
        for centre, (_, frames) in shapes_of(self.settings.patches).items():
            fits[centre, centres(frames, values.shape[-1])] = True
        return np.where(fits, values, np.nan)

    def _spread(self, values: np.ndarray) -> np.ndarray:
        spread, length = np.zeros_like(values), values.shape[-1]
        for patch in self.settings.patches:
            row = values[..., patch.centre, None, centres(patch.frames, length)]
            for first in range(min(patch.frames, length)):
                cells = spread[
                    ..., covered(patch.centre, patch.channels), first : first + row.shape[-1]
                ]
                np.maximum(cells, row, out=cells)
        return spread

    def __repr__(self) -> str:
        second = ", with a model of mixtures" if self.mixed else ""
        return (
            f"PatchModel({len(self.densities)} of {CHANNELS} channels, {self.settings.features} "
            f"patches, {self.settings.covariance} covariances, "
            f"{self.free_parameters:,} parameters{second})"
        )


def _hold_back(speech: Items, calibration: Speech | None, seed: int) -> tuple[Items, Items]:
    """Speech to train on, and speech to calibrate on, which a model would flatter if it knew it."""
    if calibration is not None:
        unseen = speech_items(calibration, "calibration")
        if not set(unseen).isdisjoint(speech):
            raise InputError("some calibration speech is also training speech; give other speech")
        return speech, unseen
    if len(speech) < 2:
        raise InputError("one recording cannot both train and calibrate a model; give at least 2")
    held = generator(seed).permutation(len(speech)) < max(1, round(_HELD_BACK * len(speech)))
    return list(compress(speech, ~held)), list(compress(speech, held))
