"""The whole replication, from folders of speech to the report."""

import functools
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from glimpsekit import listening, scenes
from glimpsekit.audio import load
from glimpsekit.corpus import Utterance
from glimpsekit.errors import InputError, check_number
from glimpsekit.parallel import Progress, Seed, child_seeds
from glimpsekit.replication.claims import Replication
from glimpsekit.replication.sparseness import forms, listeners, rungs, talkers
from glimpsekit.replication.sparseness.conditions import measure_conditions
from glimpsekit.replication.sparseness.material import (
    PAPER_SIZE,
    QUICK_SIZE,
    RATE_HZ,
    Recordings,
    read_recordings,
    spread,
)
from glimpsekit.storage import PathLike
from glimpsekit.workflows.ladder_scene import SNR_DB
from glimpsekit.workflows.sources import listed

_BABBLE_TALKERS, _BABBLE_S = 100, 30.0


def replicate_sparseness(
    speech: PathLike,
    *,
    out: PathLike,
    sentences: PathLike | Sequence[PathLike] | None = None,
    babble: PathLike | None = None,
    responses: PathLike | None = None,
    audio_channel: int = 0,
    envelope_s: float = 0.0072,
    quick: bool = False,
    rng: Seed = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Replication:
    """Rerun Li and Lutman (2006) on the tokens in `speech`, and write the report to `out`.

    Maskers are made from `sentences`, by default from the tokens themselves, with the babble's
    envelope smoothed over `envelope_s`. `babble` is a recording for the second experiment; without
    it, 100-talker babble is generated. `responses` is the listening test's settings file, database
    or table. A second call reuses finished work.
    """
    size, folder, seed = QUICK_SIZE if quick else PAPER_SIZE, Path(out), child_seeds(rng, 1)[0]
    for source in (Path(speech), *listed(sentences)):
        if folder.resolve().is_relative_to(source.resolve()):
            raise InputError(f"the output folder {out} is within the input {source}; move it out")
    window_s = check_number("envelope_s", envelope_s, low=0.001, high=1)
    masker = {"duration_s": size.masker_s, "window_s": window_s}
    analysis = listening.analyze(responses, x="kurtosis", guess=0, lapse=0) if responses else None
    noise = load(babble, audio_channel=0) if babble else None
    tokens = read_recordings(speech, size.tokens, audio_channel)
    talk = read_recordings(listed(sentences), size.sentences, 0) if sentences else tokens
    shared: dict[str, Any] = {"seed": seed, "executor": executor, "progress": progress}

    measured = measure_conditions(
        tokens, talk, masker=masker, out=folder / "measurements.csv", **shared
    )
    noise = noise or scenes.babble(
        talk.sounds, talkers=_BABBLE_TALKERS, duration_s=_BABBLE_S, rng=seed
    )

    def build(utterances: Sequence[Utterance], name: str) -> rungs.Ladders:
        chosen = spread(utterances, size.ladders)
        return rungs.build_ladders(chosen, noise, out=folder / name, **shared)

    ladders = build(tokens.utterances, "ladder")
    grid = [one for one in talk.utterances if listeners.is_grid([one])]
    fallback = functools.partial(build, grid, "sentences")
    test = listeners.write_test(ladders, fallback if grid else None, folder)

    replication = Replication(
        "Sparseness and speech perception in noise",
        "A replication of Li and Lutman (Interspeech 2006)" + ", quick run" * quick,
        _differences(tokens, talk, len(ladders.rows), babble, envelope_s),
        [
            talkers.figure_1(measured),
            talkers.t_tests(measured),
            talkers.figure_2(measured),
            *rungs.figures_3_and_4(ladders, noise),
            *listeners.figures_5_and_6(analysis, test),
            forms.forms_section(measured),
        ],
    )
    replication.save(folder)
    return replication


def _differences(
    tokens: Recordings, talk: Recordings, ladders: int, babble: PathLike | None, envelope_s: float
) -> list[str]:
    source = "these same tokens" if talk is tokens else f"{len(talk.sounds)} other recordings"
    noise = f"the recording {Path(babble).name}" if babble else "generated 100-talker babble"
    return [
        f"Speech: {len(tokens.sounds)} recordings (audio channel "
        f"{tokens.utterances[0].audio_channel}, silent ends cut), in place of 160 /aCa/ tokens of "
        "five men.",
        f"Maskers: made from {source}, in place of TIMIT. The first experiment runs at {RATE_HZ} "
        "Hz. The paper's account of its maskers is unclear: here they are speech-shaped noise "
        f"times the babble's envelope, smoothed over {1000 * envelope_s:g} ms.",
        f"Ladders: {ladders} of the recordings in {noise}, in place of 13 consonants of one man in "
        f"canteen babble. The paper gives no SNR; it is {SNR_DB:g} dB here. Stretches of the noise "
        "are tried until one reaches every rung, and a rung is found by bisection.",
    ]
