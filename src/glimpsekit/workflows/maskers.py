"""Masker files made from folders of speech."""

from pathlib import Path
from typing import Any

from glimpsekit import corpus, scenes
from glimpsekit.audio import rms_db, save_all
from glimpsekit.errors import InputError, check_choice
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.workflows.sources import Paths, listed

KINDS = ("ssn", "babble", "modulated", "talker")
_USUAL_TALKERS = 8


def make_noise(
    speech: Paths,
    out: PathLike,
    *,
    kind: str = "ssn",
    talkers: int | None = None,
    duration_s: float = 60.0,
    rate_hz: int | None = None,
    audio_channel: int | None = None,
    trim: bool = False,
    seed: int = 0,
) -> dict[str, Any]:
    """Write a masker, and return what it is.

    `kind` is "ssn" (speech-shaped noise), "babble" or babble-"modulated" noise, of 8 `talkers` by
    default, or one competing "talker". Aligned speech is cut to its words; `trim` cuts the rest.
    """
    if talkers is not None and check_choice("kind", kind, KINDS) in ("ssn", "talker"):
        raise InputError(f"{kind} has no number of talkers; choose babble or modulated")
    utterances = corpus.read(listed(speech), audio_channel=audio_channel)
    refuse_overwrite([out], (utterance.path for utterance in utterances))
    sounds = corpus.Sounds(utterances, trim)
    options: dict[str, Any] = {"duration_s": duration_s, "rate_hz": rate_hz, "rng": seed}
    if check_choice("kind", kind, KINDS) == "ssn":
        noise = scenes.speech_shaped_noise(sounds, **options)
    else:
        talkers = 1 if kind == "talker" else _USUAL_TALKERS if talkers is None else talkers
        make = scenes.modulated_noise if kind == "modulated" else scenes.babble
        noise = make(sounds, talkers=talkers, **options)
    level_db = rms_db(noise) + save_all({Path(out): noise})
    return {
        "file": str(out),
        "kind": kind,
        "talkers": talkers,
        "duration_s": noise.duration_s,
        "rate_hz": noise.rate_hz,
        "level_db": level_db,
        "seed": seed,
    }
