"""The baseline for fragment decoding: plain vectorised NumPy, a frame at a time.

It has the same models, equations and fragments as ours, and sums each fragment once. It does less:
a fixed row of slots with no pauses between them, and only the words come back.

    python plain_decoder.py MODEL SPEECH MASKER
"""

import sys

import numpy as np
from scipy.special import ndtr

import glimpsekit as gk
from glimpsekit.recognition.evidence import ALPHA, delta_weights, log_delta_density
from glimpsekit.recognition.features import Features
from glimpsekit.recognition.recognizer import MOST_ALIVE


def layout(recognizer, grammar):
    """Each state's model row, and for each slot its words and their first and last states."""
    rows, slots = [], []
    for words in [("",), *(slot.words for slot in grammar.slots), ("",)]:
        edges = np.cumsum([len(rows), *(len(recognizer.models.states[word]) for word in words)])
        rows += [row for word in words for row in recognizer.models.states[word]]
        slots.append((words, edges[:-1], edges[1:] - 1))
    return np.array(rows), slots


def decode(recognizer, sound, fragments, *, level_db, require=None):
    """The best sentence. Each path carries its words along as one number."""
    rows, slots = layout(recognizer, recognizer.narrowed(require))
    models, features = recognizer.models, Features.of(sound).at_level(level_db)
    fragments = features.adopt(None, fragments, "").pruned(most_alive=MOST_ALIVE)
    labels, spans = fragments.labels, fragments.spans
    counted, flat, deltas = delta_weights(fragments), log_delta_density(features), features.deltas
    mean, sd = models.means[rows], np.sqrt(models.variances[rows])
    log_scale, below_zero = -np.log(sd * np.float32(np.sqrt(2 * np.pi))), ndtr(-mean / sd)[:, :, 0]
    log_weights = np.log(models.weights[rows] + 1e-30)
    stay, leave = np.log(models.stay[rows]), np.log1p(-models.stay[rows])

    scores, paths = np.full((1, len(rows)), -np.inf), np.zeros((1, len(rows)), np.int64)
    alive = []
    for t in range(features.frames):
        moved, came = np.roll(scores + leave, 1, axis=1), np.roll(paths, 1, axis=1)
        for index, (words, first, _) in enumerate(slots):
            moved[:, first] = 0 if t == 0 and index < 2 else -np.inf
            came[:, first] = np.arange(len(words))
            if t and index:
                last = slots[index - 1][2]
                best = last[(scores[:, last] + leave[last]).argmax(axis=1)][:, None]
                moved[:, first] = np.take_along_axis(scores, best, 1) + leave[best]
                came[:, first] += np.take_along_axis(paths, best, 1) * len(words)
        paths = np.where(moved > scores + stay, came, paths)
        scores = np.maximum(moved, scores + stay)
        for fragment in np.flatnonzero(spans[:, 0] == t):
            alive.append(fragment)
            scores, paths = np.tile(scores, (2, 1)), np.tile(paths, (2, 1))

        y = features.y[:, t]
        z = (np.stack([y, deltas[:, t]]) - mean) / sd
        density = log_scale - 0.5 * z * z
        speech = density[:, :, 0] + np.log(y) + counted[:, t] * (density[:, :, 1] - flat[:, t])
        background = np.log(ALPHA * np.maximum(ndtr(z[:, :, 0]) - below_zero, 1e-8))
        members = (labels[:, t, None] == np.array(alive) + 1).astype(np.float32)
        bits = (np.arange(len(scores)) >> np.arange(len(alive))[:, None] & 1).astype(np.float32)
        gains = (speech - background).reshape(-1, len(y)) @ members @ bits
        sums = gains.T.reshape(-1, *log_weights.shape) + background.sum(axis=2) + log_weights
        peak = sums.max(axis=2)
        scores = scores + peak + np.log(np.exp(sums - peak[..., None]).sum(axis=2))

        for bit in reversed(range(len(alive))):
            if spans[alive[bit], 1] == t + 1:
                alive.pop(bit)
                scores, paths = (a.reshape(-1, 2, 1 << bit, len(rows)) for a in (scores, paths))
                better = scores[:, 1] > scores[:, 0]
                paths = np.where(better, paths[:, 1], paths[:, 0]).reshape(-1, len(rows))
                scores = scores.max(axis=1).reshape(-1, len(rows))

    ends = np.concatenate([slots[-2][2], slots[-1][2]])
    path = paths[0, ends[(scores[0, ends] + leave[ends]).argmax()]]
    places = np.unravel_index(path, [len(words) for words, _, _ in slots[1:-1]])
    return tuple(words[at] for (words, _, _), at in zip(slots[1:-1], places, strict=True))


if __name__ == "__main__":
    scene = gk.Scene(gk.load(sys.argv[2]), gk.load(sys.argv[3]))
    known_db = gk.active_level_db(scene.target)
    model = gk.Recognizer.load(sys.argv[1])
    print(*decode(model, scene.mixture, gk.oracle_fragments(scene), level_db=known_db))
