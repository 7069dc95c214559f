"""Decoding against plain NumPy and hmmlearn, and training against hmmlearn."""

import logging
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import plain_decoder
from harness import Case, cli, python
from hmmlearn.hmm import GMMHMM

import glimpsekit as gk
from glimpsekit.recognition.features import Features
from glimpsekit.workflows.pairs import grid_pairs

PLAIN = "plain vectorised NumPy"


def cases(data):
    training = gk.corpus.read(data / "grid/s1", part="train")
    recognizer = gk.Recognizer.fit(training)
    scenes = [pair.scene(-3) for pair in grid_pairs(data / "grid", part="development", count=10)]
    yield fragment_case("one sentence", recognizer, scenes[1:2], repeats=3)
    yield fragment_case("ten sentences", recognizer, scenes, repeats=1)
    yield ordinary_case(recognizer, scenes[0].target)
    yield training_case(recognizer, training)
    with tempfile.TemporaryDirectory() as folder:
        yield command_case(recognizer, scenes[1], Path(folder))


def fragment_case(size, recognizer, scenes, *, repeats):
    jobs = [
        (s.mixture, gk.oracle_fragments(s), {"level_db": gk.active_level_db(s.target)})
        for s in scenes
    ]

    def ours():
        return [recognizer.decode(s, fragments=f, require="white", **o).words for s, f, o in jobs]

    def plain():
        return [plain_decoder.decode(recognizer, s, f, require="white", **o) for s, f, o in jobs]

    # The baseline allows no pauses between words, so a sentence here and there may differ.
    if 2 * sum(a == b for a, b in zip(ours(), plain(), strict=True)) <= len(jobs):
        raise RuntimeError("the baseline hears other words than we do")
    name = f"Fragment decoding at a known level, {size}"
    return Case(name, ours, plain, PLAIN, target=20, repeats=repeats, warm=False)


def ordinary_case(recognizer, sound):
    rows, slots = plain_decoder.layout(recognizer, recognizer.grammar)
    models, size = recognizer.models, len(rows)
    stay = models.stay[rows].astype(float)
    moves = np.diag(stay) + np.diag(1 - stay[:-1], 1)
    for (_, _, last), (_, first, _) in pairwise(slots):
        moves[last, last + 1] = 0
        moves[np.ix_(last, first)] = (1 - stay[last, None]) / len(first)
    moves[-1, -1] = 1
    peer = GMMHMM(size, n_mix=models.weights.shape[1], covariance_type="diag")
    peer.startprob_, peer.transmat_ = np.eye(size)[0], moves
    peer.weights_ = models.weights[rows] + 1e-12
    peer.means_, peer.covars_ = (
        a[rows].reshape(size, -1, 128).astype(float) for a in (models.means, models.variances)
    )
    return Case(
        "Ordinary decoding, one sentence",
        lambda: recognizer.decode(sound),
        lambda: peer.decode(vectors(sound)),
        "hmmlearn",
    )


def training_case(recognizer, training):
    """hmmlearn trains the ten digits from cut tokens; they are a sixth of all the tokens."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    digits = {}
    for utterance in training:
        word, start_s, end_s = utterance.alignment[4]
        frames = vectors(utterance.sound)[round(start_s * 100) : round(end_s * 100)]
        digits.setdefault(word, []).append(frames)

    def peer():
        for word, tokens in digits.items():
            states = len(recognizer.models.states[word])
            model = GMMHMM(states, n_mix=6, covariance_type="diag", n_iter=4, random_state=0)
            model.fit(np.concatenate(tokens), [len(token) for token in tokens])

    def ours():
        with gk.open_executor(1) as executor:
            gk.Recognizer.fit(training, executor=executor)

    name = "Training on 500 sentences"
    return Case(name, ours, peer, "hmmlearn, 4 passes", repeats=1, peer_scale=6, warm=False)


def command_case(recognizer, scene, folder):
    model, speech, masker = (folder / name for name in ("m.npz", "speech.wav", "masker.wav"))
    recognizer.save(model)
    scene.target.save(speech)
    scene.masker.save(masker)
    known = ("--level-db", gk.active_level_db(scene.target))
    return Case(
        "`glimpsekit recognizer decode`, one sentence",
        lambda: cli("recognizer", "decode", model, speech, "--noise", masker, *known),
        lambda: python(plain_decoder.__file__, model, speech, masker),
        f"{PLAIN} in a script",
    )


def vectors(sound):
    return Features.of(sound).vectors.reshape(-1, 128).astype(float)
