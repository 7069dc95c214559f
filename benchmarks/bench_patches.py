"""Cleanness and patch models against a script on Ma's C ratemap, SciPy and scikit-learn."""

import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import plain_patches as plain
from bench_gmm import twin
from harness import Case, cli, python

import glimpsekit as gk
from glimpsekit.workflows.pairs import grid_pairs

SCIPY, LEARN = "Ma's C and SciPy", "Ma's C and scikit-learn"
COMPONENTS, ITERATIONS = 16, 10  # The "quick" preset. Larger mixtures are in bench_gmm.py.
SHARE = 9  # scikit-learn trains one channel in this many.


def cases(data):
    training = gk.corpus.read(data / "grid/s1", part="train")[:40]
    scenes = [pair.scene(0) for pair in grid_pairs(data / "grid", part="development", count=20)]
    long = gk.Scene(*(joined([getattr(s, name) for s in scenes]) for name in ("target", "masker")))
    model = gk.PatchModel.fit(training, preset="quick")
    mixtures = [twin(density, "float64") for density in model.densities.values()]
    with gk.open_executor(1) as executor, tempfile.TemporaryDirectory() as folder:
        for size, scene in (("one sentence", scenes[0]), ("20 sentences as one", long)):
            yield cleanness_case(size, scene)
            yield scoring_case(size, model, mixtures, scene.mixture, executor)
        yield Case(
            "Clean share of 225 patch sizes, 20 mixtures",
            partial(gk.patches.survey_sizes, scenes, executor=executor),
            lambda: [plain.clean_shares(explained(scene)) for scene in scenes],
            SCIPY,
            repeats=1,
        )
        yield training_case([u.sound for u in training], executor)
        yield from command_cases(model, mixtures, scenes, Path(folder))


def joined(sounds):
    return gk.Sound(np.concatenate([sound.samples for sound in sounds]), sounds[0].rate_hz)


def explained(scene):
    return plain.explained(scene.target.samples, scene.masker.samples, scene.target.rate_hz)


def cleanness_case(size, scene):
    return Case(
        f"Cleanness, {size}",
        partial(gk.cleanness, scene, channels=12, frames=8),
        lambda: plain.cleanness(explained(scene), 12, 8),
        SCIPY,
    )


def scoring_case(size, model, mixtures, sound, executor):
    return Case(
        f"Likelihood map, {COMPONENTS} components, {size}",
        partial(model.log_likelihood, sound, executor=executor),
        lambda: plain.score(mixtures, plain.ratemap_db(sound.samples, sound.rate_hz)),
        LEARN,
        repeats=2,
    )


def training_case(sounds, executor):
    """The peer's ratemaps are made beforehand, and ours are not."""
    maps, tops = [plain.ratemap_db(s.samples, s.rate_hz) for s in sounds], plain.TOPS[::SHARE]
    return Case(
        f"Training on {len(sounds)} sentences, {COMPONENTS} components",
        partial(gk.PatchModel.fit, sounds, preset="quick", executor=executor),
        partial(plain.train, maps, COMPONENTS, ITERATIONS, tops),
        "scikit-learn",
        repeats=1,
        peer_scale=len(plain.TOPS) / len(tops),
        warm=False,
    )


def command_cases(model, mixtures, scenes, folder):
    ours, theirs = folder / "model.npz", folder / "model.pickle"
    model.save(ours)
    theirs.write_bytes(pickle.dumps(mixtures))
    files = [folder / f"{number}.wav" for number in range(len(scenes))]
    for path, scene in zip(files, scenes, strict=True):
        scene.target.save(path)
    for size, some in (("one file", files[:1]), (f"{len(files)} files", files)):
        yield Case(
            f"`glimpsekit patches score`, {size}",
            partial(cli, "patches", "score", ours, *some, "--workers", 1),
            partial(python, plain.__file__, "score", theirs, *some),
            f"{LEARN} in a script",
            repeats=2,
            warm=False,
        )
    small = ("--components", 4, "--max-iterations", ITERATIONS, "--workers", 1)
    yield Case(
        f"`glimpsekit patches train`, {len(files)} files, 4 components",
        partial(cli, "patches", "train", *files, *small, "--out", folder / "new.npz"),
        partial(python, plain.__file__, "train", theirs, 4, ITERATIONS, *files),
        f"{LEARN} in a script",
        repeats=1,
        warm=False,
    )
