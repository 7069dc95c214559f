"""Training a detector, or adapting one, on mixtures that are made afresh for every step."""

import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.detection.detector import Detector
from glimpsekit.detection.examples import ANY_TALKER, GROUP, ONE_TALKER, REFINING, Example, Mixer
from glimpsekit.detection.features import Features
from glimpsekit.detection.maskers import Maskers
from glimpsekit.detection.network import initial_weights
from glimpsekit.detection.voices import Voices, prepared
from glimpsekit.errors import InputError, check_count
from glimpsekit.parallel import Progress, Seed, child_seeds, map_ordered
from glimpsekit.storage import PathLike, fingerprint, load_model, save_model

STEPS = 2000
_BATCH_FRAMES = 7680
# Frames in the examples of successive steps: words, sentences and the detector's longest window.
_LENGTHS = (192, 80, 192, 384)
_ROUND = 100  # steps whose examples are shuffled together, and between checkpoints
_PEAK_RATE = 7e-3
_ADAPTING_RATE = 5e-3
_REFINING_RATE = 2.5e-3
_WARM_STEPS = 30
_CHECKPOINT = "detector checkpoint"

Talkers = Sequence[Sequence[Sound]]


def train(
    speech: Talkers,
    *,
    noises: Sequence[Sound] = (),
    rivals: Talkers = (),
    start: Detector | None = None,
    steps: int = STEPS,
    rng: Seed = 0,
    checkpoint: PathLike | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Detector:
    """A detector trained on `speech`, which holds a sequence of clean mono sounds for each talker.

    The maskers are `noises`, generated noises, and babble made of the speech. With `rivals`, other
    talkers in the same form, the detector learns to follow the voices of `speech` against theirs,
    even where a rival is louder. It begins from `start`, or from random weights. A step takes 77 s
    of new mixtures. A `checkpoint` file lets a run with the same inputs and settings resume.
    """
    from glimpsekit.detection.optimiser import Learner  # JAX is slow to import, and an extra

    steps = check_count("steps", steps, high=10**7)
    first_seed, *seeds = child_seeds(rng, 1 + -(-steps // _ROUND))
    targets = Voices.of(speech)
    maskers = Maskers(Voices.of(rivals) if rivals else targets, [prepared(n) for n in noises])
    mixer = Mixer(targets, maskers, ONE_TALKER if rivals else REFINING if start else ANY_TALKER)
    weights = start.weights if start else initial_weights(np.random.default_rng(first_seed))
    peak_rate = (_ADAPTING_RATE if rivals else _REFINING_RATE) if start else _PEAK_RATE

    learner, losses = Learner(weights), list[float]()
    key = fingerprint(steps, first_seed, dict(weights), _contents(mixer))
    if checkpoint and Path(checkpoint).exists():
        header, arrays = load_model(checkpoint, kind=_CHECKPOINT, version=1)
        if header.get("key") != key:
            raise InputError(
                f"{checkpoint} is from a run with other sounds or settings; "
                "repeat that run, or delete the file to start afresh"
            )
        learner.restore(arrays)
        losses = header["losses"]
    for number in range(len(losses), len(seeds)):
        round_ = range(number * _ROUND, min((number + 1) * _ROUND, steps))
        batches = _batches(mixer, round_, seeds[number], executor)
        total = 0.0
        for step, batch in zip(round_, batches, strict=True):
            total += learner.step(batch, peak_rate * _schedule(step, steps))
            if progress:
                progress("Training", step + 1, steps)
        losses.append(round(total / len(round_), 5))
        if checkpoint:
            header = {"key": key, "losses": losses}
            save_model(
                checkpoint, kind=_CHECKPOINT, version=1, header=header, arrays=learner.arrays()
            )

    # Rounded as a file holds them, so that saving changes no answer.
    weights = {n: np.asarray(w, np.float16).astype(np.float32) for n, w in learner.weights.items()}
    record = {"steps": steps, "talkers": len(targets.talkers), "speech_s": targets.duration_s}
    return Detector(weights, record | {"adapted": start is not None, "losses": losses})


def _schedule(step: int, steps: int) -> float:
    """The learning rate's share of its peak: a short rise, a plateau, and a long straight fall."""
    return min((step + 1) / _WARM_STEPS, 1.0, (steps - step) / (0.7 * steps))


def _contents(mixer: Mixer) -> list[Any]:
    voices = (mixer.targets, mixer.maskers.voices)
    groups = [mixer.maskers.recordings, *(sounds for each in voices for sounds in each.talkers)]
    return [[sound.samples for sound in sounds] for sounds in groups]


def _batches(mixer: Mixer, steps: range, seed: int, executor: Executor | None) -> Iterator[Example]:
    """A batch for each of `steps`, from examples shuffled across all of them."""
    rng = np.random.default_rng(seed)
    lengths = [_LENGTHS[step % len(_LENGTHS)] for step in steps]
    pools = {}
    for frames in sorted(set(lengths)):
        groups = -(-lengths.count(frames) * (_BATCH_FRAMES // frames) // GROUP)
        draw = functools.partial(mixer.draw, frames)
        drawn = map_ordered(draw, child_seeds(rng, groups), executor=executor)
        examples = [example for group in drawn for example in group]
        pools[frames] = [examples[index] for index in rng.permutation(len(examples))]
    for frames in lengths:
        taken = [pools[frames].pop() for _ in range(_BATCH_FRAMES // frames)]
        features, local_snr_db = zip(*taken, strict=True)
        stacked = Features(*map(np.stack, zip(*features, strict=True)))
        yield Example(stacked, np.stack(local_snr_db))
