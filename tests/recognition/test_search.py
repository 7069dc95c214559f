"""The search against brute force and hmmlearn, on small random models."""

import itertools

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import laplace, norm

import glimpsekit as gk
from glimpsekit.recognition import evidence
from glimpsekit.recognition.decoding import NO_BEAM, best_path
from glimpsekit.recognition.features import Features, gain_of
from glimpsekit.recognition.models import SILENCE, WordModels
from glimpsekit.recognition.network import PAUSE_COST, build_network, gaussian_table

CENTRES_HZ = gk.auditory.FrontEnd().centres_hz(16_000)
GRAMMAR = gk.Grammar.parse("a b c\nd e f a")
FRAMES = 14


def random_case(seed):
    rng = np.random.default_rng(seed)
    lengths = np.array([1, *rng.integers(2, 5, 6)])
    shape = (lengths.sum(), 3, 2, 64)
    weights = rng.dirichlet(np.ones(3), shape[0])
    weights[::2] = [0.3, 0.7, 0]
    means = rng.normal([[0.4], [0]], 0.03, shape)
    models = WordModels(
        (SILENCE, *"abcdef"),
        lengths,
        rng.uniform(0.2, 0.8, shape[0]),
        weights,
        means,
        rng.uniform(0.06, 0.2, shape) ** 2,
    )
    y = rng.uniform(0.25, 0.6, (64, FRAMES)).astype(np.float32)
    return rng, models, Features(y, CENTRES_HZ, 0.01, 0.0, 64)


def search(models, features, fragments, *, depth_db=0.0, alpha=1.0):
    network = build_network(GRAMMAR, models, gaussian_table(models))
    cells = evidence.gather(features, fragments, alpha=alpha)
    path = best_path(cells, network, depth_db=depth_db, beam=NO_BEAM)
    return path, tuple(word for word, _, _ in path.spans(network)), network


def chain(models, first, second):
    """Rows and transition scores of: [silence] first [silence] second [silence]."""
    one, two = models.states[first], models.states[second]
    rows = np.array([0, *one, 0, *two, 0])
    stay, leave = np.log(models.stay[rows]), np.log1p(-models.stay[rows])
    moves = np.full((len(rows), len(rows)), -np.inf)
    moves[np.diag_indices(len(rows))] = stay
    moves[np.arange(len(rows) - 1), np.arange(1, len(rows))] = leave[:-1]
    moves[len(one), len(one) + 2] = leave[len(one)]
    moves[len(one), len(one) + 1] -= PAUSE_COST
    return rows, moves, leave


def best_sentence(models, scores):
    """Viterbi over each sentence in turn, given (frames, states) scores."""
    found = []
    for words in itertools.product(*(slot.words for slot in GRAMMAR.slots)):
        rows, moves, leave = chain(models, *words)
        best = np.where(np.arange(len(rows)) < 2, scores[0, rows], -np.inf)
        for frame in scores[1:]:
            best = (best[:, None] + moves).max(axis=0) + frame[rows]
        found.append(((best + leave)[-2:].max(), words))
    return max(found)


def state_scores(models, features, speech, background, deltas, gain=1.0):
    """The published equations, as ratios to a flat density up to y. `deltas` weighs each delta."""
    mean, sd = models.means[..., None], np.sqrt(models.variances[..., None], dtype=float)
    y = gain * features.y
    below = norm.cdf(y, mean[:, :, 0], sd[:, :, 0]) - norm.cdf(0, mean[:, :, 0], sd[:, :, 0])
    cells = np.log(speech * y * norm.pdf(y, mean[:, :, 0], sd[:, :, 0]) + background * below)
    change = gain * features.deltas
    ratio = norm.logpdf(change, mean[:, :, 1], sd[:, :, 1])
    ratio -= laplace.logpdf(change, scale=evidence.DELTA_SPREAD * y)
    with np.errstate(divide="ignore"):
        cells += deltas * np.maximum(ratio, np.log(1 - deltas))
    return logsumexp(cells.sum(axis=2), b=models.weights[..., None], axis=1).T


def least_of_three(values):
    padded = np.pad(values, ((0, 0), (1, 1)), mode="edge")
    return np.minimum(values, np.minimum(padded[:, :-2], padded[:, 2:]))


@given(seed=st.integers(0, 10_000), count=st.integers(1, 4), depth_db=st.sampled_from([0.0, 3.0]))
def test_fragment_search_equals_brute_force_over_all_labellings(seed, count, depth_db):
    rng, models, features = random_case(seed)
    labels = np.zeros((64, FRAMES), int)
    for number in range(1, count + 1):  # scattered, so that one can be alive yet absent in a frame
        start, end = np.sort(rng.choice(FRAMES + 1, 2, replace=False))
        labels[:, start:end][rng.random(64) < 0.4, :: rng.integers(1, 3)] = number
    fragments = gk.Fragments(labels, CENTRES_HZ, 0.01, prior=0.5 * (labels > 0))
    labels, found = fragments.labels, []
    for chosen in itertools.product([False, True], repeat=fragments.count):
        speech = np.array([False, *chosen])[labels]
        deltas = speech & (least_of_three(labels) == -least_of_three(-labels))
        scores = state_scores(models, features, speech, 1.3 * ~speech, deltas, gain_of(depth_db))
        found.append((*best_sentence(models, scores), chosen))
    score, words, chosen = max(found)

    path, heard, _ = search(models, features, fragments, depth_db=depth_db, alpha=1.3)
    assert path.score == pytest.approx(score, abs=0.1)
    assert (heard, tuple(path.chosen)) == (words, chosen)


@pytest.mark.parametrize("soft", [False, True])
def test_missing_data_decoding_follows_the_bounded_marginals(soft):
    rng, models, features = random_case(3)
    mask = rng.random((64, FRAMES)) if soft else 1.0 * (rng.random((64, FRAMES)) < 0.7)
    deltas = least_of_three(mask)
    deltas[deltas < evidence.LEAST_DELTA_WEIGHT] = 0
    score, words = best_sentence(models, state_scores(models, features, mask, 1 - mask, deltas))
    path, heard, _ = search(
        models, features, gk.Fragments.from_mask(gk.Mask(mask, CENTRES_HZ, 0.01))
    )
    assert (path.score, heard) == (pytest.approx(score, abs=0.1), words)


def test_impure_fragments_with_a_prior_equal_brute_force():
    rng, models, features = random_case(5)
    labels = np.repeat([[1], [2]], 32, axis=0) * np.ones(FRAMES, int)
    prior = rng.uniform(0.2, 0.8, labels.shape)
    found = []
    for chosen in itertools.product([False, True], repeat=2):
        taken = np.array(chosen)[labels - 1]
        purity = np.where(taken, 0.9, 0.1)
        speech, background = 2 * purity * prior, 2 * (1 - purity) * (1 - prior)
        deltas = taken * least_of_three(speech / (speech + background))
        scores = state_scores(models, features, speech, background, deltas)
        found.append((*best_sentence(models, scores), chosen))
    path, heard, _ = search(models, features, gk.Fragments(labels, CENTRES_HZ, 0.01, prior, 0.9))
    assert (pytest.approx(path.score, abs=0.1), heard, tuple(path.chosen)) == max(found)


@pytest.mark.parametrize("seed", range(3))
def test_ordinary_decoding_agrees_with_hmmlearn(seed):
    _, models, features = random_case(seed)
    path, words, network = search(models, features, features.adopt(None, None, ""))

    # hmmlearn has no final state, so one is added that alone can emit an extra frame. Its rows must
    # sum to 1, so all moves are halved and the rest goes to a state that can emit nothing.
    rows, moves, leave = chain(models, *words)
    size = len(rows)
    moves = np.pad(np.exp(moves), (0, 2)) / 2
    moves[size - 2 : size, size] = np.exp(leave[-2:]) / 2
    moves[:, -1] = 1 - moves.sum(axis=1)
    peer = GMMHMM(size + 2, n_mix=3, covariance_type="diag")
    peer.startprob_, peer.transmat_ = np.pad([0.5, 0.5], (0, size)), moves
    states = [*rows, 0, 0]
    peer.weights_ = models.weights[states].astype(float)
    peer.means_ = models.means[states].reshape(size + 2, 3, 128).astype(float)
    peer.covars_ = models.variances[states].reshape(size + 2, 3, 128).astype(float)
    peer.means_[-2], peer.means_[-1], peer.covars_[-2:] = 50, -50, 1 / (2 * np.pi)
    frames = np.vstack([features.vectors.reshape(FRAMES, 128), np.full(128, 50)])
    with np.errstate(divide="ignore"):
        log_likelihood, visited = peer.decode(frames)

    flat = evidence.log_delta_density(features).sum() - np.log(features.y).sum()
    np.testing.assert_array_equal(network.rows[path.states], rows[visited[:-1]])
    assert path.score + flat == pytest.approx(log_likelihood + (FRAMES + 1) * np.log(2), abs=0.05)
