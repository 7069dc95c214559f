"""Measures, resynthesis, maskers and mixing, beside a peer or a baseline of plain_measures.py."""

from functools import partial

import numpy as np
import plain_measures as plain
import pystoi
from harness import Case

import glimpsekit as gk

INDICES = ("extended_gp", "hegp", "dwgp")


def doubles(*sounds):
    return [sound.samples.astype(np.float64) for sound in sounds]


def measure_cases(size, scene, repeats):
    speech, mixture, rate = scene.target, scene.mixture, scene.target.rate_hz
    x, n, y = doubles(speech, scene.masker, mixture)
    mask = gk.glimpses(scene)

    def case(name, *sides, **options):
        return Case(f"{name}, {size}", *sides, repeats=repeats, **options)

    for name, extended in (("STOI", False), ("ESTOI", True)):
        ours = partial(gk.stoi, speech, mixture, extended=extended)
        yield case(name, ours, partial(pystoi.stoi, x, y, rate, extended), "pystoi", target=4)
    yield case(
        "SII",
        partial(gk.sii, scene),
        partial(plain.sii, x, n, rate),
        "Welch and speech-intelligibility-index",
    )
    yield case(
        "Glimpse proportion",
        lambda: gk.glimpses(scene).proportion,
        partial(plain.glimpse_proportion, x, n, rate),
        "Ma's C and NumPy",
    )
    yield case(
        "Extended GP, HEGP and DWGP",
        partial(gk.measure, scene, names=INDICES),
        partial(plain.index_ratemaps, x, n, rate),
        "Ma's C, the three ratemaps only",
    )
    yield case(
        "Glimpse shapes",
        partial(gk.measures.glimpse_shapes, mask),
        partial(plain.shapes, mask.values),
        "scipy.ndimage",
    )
    yield case(
        "Resynthesis",
        partial(gk.resynthesize, mixture, mask),
        partial(plain.resynthesize, y, rate, mask.values, mask.centres_hz),
        "SciPy's gammatones, forward and backward",
    )
    ours = partial(gk.active_level_db, speech)
    yield case("Active level", ours, partial(plain.active_counts, x, rate), "SciPy filters")


def masker_cases(sentences, seconds):
    arrays, length, rng = doubles(*sentences), 16_000 * seconds, np.random.default_rng(0)
    for name, ours, peer in (
        ("Speech-shaped noise", gk.speech_shaped_noise, partial(plain.shaped_noise, arrays)),
        ("8-talker babble", partial(gk.babble, talkers=8), partial(plain.babble, arrays, 8)),
        (
            "3-talker modulated noise",
            partial(gk.modulated_noise, talkers=3),
            partial(plain.modulated_noise, arrays, 3),
        ),
    ):
        yield Case(
            f"{name}, {seconds} s",
            partial(ours, sentences, duration_s=seconds),
            partial(peer, length, rng),
            "NumPy and SciPy",
        )


def cases(data):
    sentences = [utterance.sound for utterance in gk.corpus.read(data / "arctic" / "slt")[:40]]
    canteen = gk.load(data / "noise" / "canteen_babble.flac")
    long = gk.mix(gk.babble(sentences, talkers=1, duration_s=600), canteen, snr_db=0)
    for seconds, repeats in ((3, 10), (30, 3)):
        scene = gk.Scene(long.target.cut(0, seconds), long.masker.cut(0, seconds))
        yield from measure_cases(f"{seconds} s", scene, repeats)
    minute = gk.Scene(long.target.cut(0, 60), long.masker.cut(0, 60))
    yield Case(
        "All eight measures, 600 s",
        partial(gk.measure, long),
        partial(gk.measure, minute),
        "ours on 60 s, times 10",
        target=0.8,
        peer_scale=10,
    )
    for seconds in (60, 600):
        yield from masker_cases(sentences, seconds)
    for name, speech, noise in (
        ("a sentence, noise at another rate", sentences[0], canteen),
        ("60 s, noise at the same rate", minute.target, long.masker),
    ):
        arrays, rates = doubles(speech, noise), (speech.rate_hz, noise.rate_hz)
        yield Case(
            f"Mixing, {name}",
            lambda speech=speech, noise=noise: gk.mix(speech, noise, snr_db=0).mixture,
            partial(plain.mix, *arrays, *rates, 0, np.random.default_rng(0)),
            "NumPy and SciPy",
            repeats=10,
        )
