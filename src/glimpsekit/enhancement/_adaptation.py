"""The weights that make the sparsest sum of the microphones at each frequency.

The output y = w^H x is modelled as Gaussian with a variance that changes over time and is shared
by neighbouring frequencies: a sparse prior. What is left once y is removed has a changing variance
of its own. Given both envelopes, the most likely w is the leading generalised eigenvector of two
covariances: `background`, which weights each moment by how quiet y is, and `foreground`, which
weights it by how quiet the rest is. Every update weighs the whole history afresh, so the mistakes
of earlier weights are not kept.
"""

import math
from typing import NamedTuple

import numpy as np

from glimpsekit.enhancement import _safeguards
from glimpsekit.enhancement._spectral import (
    add_powers,
    covariance,
    inverse,
    outer,
    power,
    remember,
    times,
)
from glimpsekit.jit import kernel

_FADING = 0.9  # nepers by which a slot's weight falls before it leaves the history
_DEEPEST_GAP = 0.01  # a moment counts as no quieter than this share of the mean power
_SWAP_RATIO, _SWAP_MARGIN = 1.2, 0.02  # how much sparser the rest must be to become the output
_SILENCE = 1e-25


class State(NamedTuple):
    """All that the enhancer has learnt. Matrices are laid out as `_spectral` says."""

    history: np.ndarray  # a ring of x x^H
    ages: np.ndarray  # (slots,): each one's weight, 0 while it is empty
    seen: np.ndarray  # (1,): slots filled so far
    forms: np.ndarray  # two matrices, that give the power of the output and of the rest
    weights: np.ndarray  # the vector w
    applied: np.ndarray  # the vector that the safeguards make of it
    verdicts: np.ndarray  # the safeguards' running values
    importance: np.ndarray  # each bin's share of the speech band, up to the band's top
    bands: np.ndarray  # (bins,): the envelope that each bin follows, from 1 up; 0 is broadband


@kernel
def adapt(spectra: np.ndarray, state: State, filters: np.ndarray) -> None:
    """Fill `filters` (updates, microphones, bins) from (updates, slots, 2, microphones, bins)."""
    ages, applied = state.ages, state.applied
    for update in range(len(spectra)):
        before = state.seen[0]
        for step in range(spectra.shape[1]):
            slot = state.seen[0] % len(ages)
            ages[slot] = 0
            # Digital silence says nothing about the scene, and would pass for the deepest of gaps.
            if remember(spectra[update, step], state.history, slot) > _SILENCE:
                for t in range(len(ages)):
                    ages[t] *= 1 - _FADING / len(ages)
                ages[slot] = 1
                state.seen[0] += 1
        if state.seen[0] > before:
            _update(state)
        for m in range(filters.shape[1]):
            for f in range(filters.shape[2]):
                filters[update, m, f] = complex(applied[0, m, 0, f], -applied[1, m, 0, f])


@kernel
def _update(state: State) -> None:
    history, ages, broadband = state.history, state.ages, np.zeros(len(state.bands), np.int64)
    flat = np.zeros((1, len(ages)), np.float32)
    recency = _favour_gaps(ages, flat)
    overall = covariance(history, recency, broadband)
    loading = _loading(overall)
    _add_diagonal(overall, loading)

    speech = _envelopes(state, state.forms[0], overall)
    rest = _envelopes(state, state.forms[1], overall)
    if _sparseness(rest, recency) > _SWAP_RATIO * _sparseness(speech, recency) + _SWAP_MARGIN:
        speech, rest = rest, speech
    background = covariance(history, _favour_gaps(ages, speech), state.bands)
    # Were the rest to have an envelope for each band too, bands could trade places.
    foreground = covariance(history, _favour_gaps(ages, rest[:1]), broadband)
    _add_diagonal(background, loading)
    _add_diagonal(foreground, loading)

    w = _leading_vector(background, foreground, state.weights)
    own, whole = outer(w), inverse(foreground)
    for part in range(2):
        for i in range(len(history)):
            for f in range(len(broadband)):
                # A little of every microphone lets the next iteration leave a dead direction.
                nudge = 1e-3 / (i + 1) / math.sqrt(overall[0, i, i, f])
                state.weights[part, i, 0, f] = w[part, i, 0, f] + nudge
                for j in range(len(history)):
                    state.forms[0, part, i, j, f] = own[part, i, j, f]
                    state.forms[1, part, i, j, f] = whole[part, i, j, f] - own[part, i, j, f]
    _safeguards.revise(state, w, times(foreground, w), overall, background)


@kernel
def _leading_vector(background: np.ndarray, foreground: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Twelve power iterations from the last w, scaled to unit power in the foreground."""
    step = times(inverse(background), foreground)
    for _ in range(2):
        step = times(step, step)
    for _ in range(3):
        w = times(step, w)
    size = power(outer(w), foreground)
    for m in range(w.shape[1]):
        for f in range(len(size)):
            w[0, m, 0, f] /= math.sqrt(size[f])
            w[1, m, 0, f] /= math.sqrt(size[f])
    return w


@kernel
def _envelopes(state: State, form: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """Power over time, each bin relative to its mean: (1 + bands, slots), broadband first.

    A band's envelope is half its own and half the broadband one, which ties all to one source.
    """
    out = np.zeros((state.bands[-1] + 1, len(state.ages)), np.float32)
    shares, scales = np.zeros(len(out)), power(form, overall)[: len(state.importance)]
    for f in range(len(scales)):
        scales[f] = state.importance[f] / scales[f]
        shares[state.bands[f]] += state.importance[f]
    add_powers(state.history, form, scales, state.bands, out)
    for band in range(1, len(out)):
        for t in range(len(state.ages)):
            out[band, t] = max(out[band, t], 0)
            out[0, t] += out[band, t]
    for band in range(1, len(out)):
        for t in range(len(state.ages)):
            out[band, t] = 0.5 * (out[0, t] + out[band, t] / shares[band])
    return out


@kernel
def _sparseness(envelopes: np.ndarray, recency: np.ndarray) -> float:
    """Log of the arithmetic over the geometric mean. Deep gaps raise it; a click hardly does.

    It is a mean over bands, since speech has gaps in each that a noise with one envelope lacks.
    """
    total = 0.0
    for band in range(1, len(envelopes)):
        mean = logs = 0.0
        for t in range(envelopes.shape[1]):
            level = envelopes[band, t] + _DEEPEST_GAP / 3
            mean += recency[0, t] * level
            logs += recency[0, t] * math.log(level)
        total += math.log(mean) - logs
    return total / (len(envelopes) - 1)


@kernel
def _favour_gaps(ages: np.ndarray, envelopes: np.ndarray) -> np.ndarray:
    """Weights that are high for recent and quiet slots, and add up to 1 in each row."""
    weights = np.zeros(envelopes.shape, np.float32)
    for row in range(len(envelopes)):
        added = 0.0
        for t in range(len(ages)):
            weights[row, t] = ages[t] / (envelopes[row, t] + _DEEPEST_GAP)
            added += weights[row, t]
        for t in range(len(ages)):
            weights[row, t] /= added
    return weights


@kernel
def _loading(overall: np.ndarray) -> np.ndarray:
    """The faint own noise (microphones, bins) that keeps dead or identical ones invertible."""
    _, count, _, bins = overall.shape
    mean = 0.0
    for m in range(count):
        for f in range(bins):
            mean += overall[0, m, m, f] / (count * bins)
    loading = np.zeros((count, bins))
    for m in range(count):
        for f in range(bins):
            loading[m, f] = 2e-5 * overall[0, m, m, f] + 1e-8 * mean
    return loading


@kernel
def _add_diagonal(matrix: np.ndarray, loading: np.ndarray) -> None:
    for m in range(len(loading)):
        for f in range(loading.shape[1]):
            matrix[0, m, m, f] += loading[m, f]
