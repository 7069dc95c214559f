"""Small linear algebra at every frequency at once.

A complex matrix is (2, rows, columns, bins): real parts, then imaginary parts, since interleaved
numbers do not vectorise. A vector is a matrix with one column. A history of Hermitian matrices is
float32 (rows, columns, bins, slots): real parts on and above the diagonal, and the upper triangle's
imaginary parts below it. Its slots are a multiple of `LANES`.
"""

import numpy as np

from glimpsekit.jit import kernel
from glimpsekit.simd import LANES, fma, load, splat, store, total


@kernel
def remember(spectra: np.ndarray, history: np.ndarray, slot: int) -> float:
    """Put the sum of x x^H over two frames (2, microphones, bins) in a slot; return its trace."""
    energy = 0.0
    for i in range(len(history)):
        for j in range(i, len(history)):
            for f in range(history.shape[2]):
                both = spectra[0, i, f] * spectra[0, j, f].conjugate()
                both += spectra[1, i, f] * spectra[1, j, f].conjugate()
                history[j, i, f, slot] = both.imag
                history[i, j, f, slot] = both.real
                if i == j:
                    energy += both.real
    return energy


@kernel
def covariance(history: np.ndarray, weights: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """Sum of a history over time. Bin f takes row `bands[f]` of `weights` (rows, slots)."""
    count, _, bins, slots = history.shape
    matrix = np.zeros((2, count, count, bins))
    for i in range(count):
        for j in range(count):
            for f in range(bins):
                at, row = ((i * count + j) * bins + f) * slots, bands[f] * slots
                lanes = splat(0.0)
                for t in range(0, slots, LANES):
                    lanes = fma(load(weights, row + t), load(history, at + t), lanes)
                value = total(lanes)
                if i <= j:
                    matrix[0, i, j, f] = matrix[0, j, i, f] = value
                else:
                    matrix[1, j, i, f], matrix[1, i, j, f] = value, -value
    return matrix


@kernel
def add_powers(
    history: np.ndarray, form: np.ndarray, scales: np.ndarray, bands: np.ndarray, out: np.ndarray
) -> None:
    """Add `scales[f]` x^H `form` x over time to row `bands[f]` of `out`, for each scale."""
    count, _, bins, slots = history.shape
    for i in range(count):
        for j in range(count):
            for f in range(len(scales)):
                part = form[0, i, j, f] if i <= j else form[1, j, i, f]
                factor = splat(part * scales[f] * (1 if i == j else 2))
                at, row = ((i * count + j) * bins + f) * slots, bands[f] * slots
                for t in range(0, slots, LANES):
                    store(out, row + t, fma(factor, load(history, at + t), load(out, row + t)))


@kernel
def times(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The matrix product."""
    out = np.zeros((2, a.shape[1], b.shape[2], a.shape[3]))
    for i in range(a.shape[1]):
        for j in range(b.shape[2]):
            for k in range(a.shape[2]):
                for f in range(a.shape[3]):
                    out[0, i, j, f] += a[0, i, k, f] * b[0, k, j, f] - a[1, i, k, f] * b[1, k, j, f]
                for f in range(a.shape[3]):
                    out[1, i, j, f] += a[0, i, k, f] * b[1, k, j, f] + a[1, i, k, f] * b[0, k, j, f]
    return out


@kernel
def inverse(matrix: np.ndarray) -> np.ndarray:
    """Inverse of a positive definite matrix, by sweeps that need no pivoting."""
    _, count, _, bins = matrix.shape
    out = matrix.copy()
    for k in range(count):
        for f in range(bins):
            pivot = 1 / out[0, k, k, f]
            out[0, k, k, f], out[1, k, k, f] = 1, 0
            for j in range(count):
                out[0, k, j, f] *= pivot
                out[1, k, j, f] *= pivot
            for i in range(count):
                if i != k:
                    re, im = out[0, i, k, f], out[1, i, k, f]
                    out[0, i, k, f] = out[1, i, k, f] = 0
                    for j in range(count):
                        out[0, i, j, f] -= re * out[0, k, j, f] - im * out[1, k, j, f]
                        out[1, i, j, f] -= re * out[1, k, j, f] + im * out[0, k, j, f]
    return out


@kernel
def power(form: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Mean of x^H `form` x at each bin, where `matrix` is the covariance of x."""
    out = np.zeros(form.shape[3])
    for part in range(2):
        for i in range(form.shape[1]):
            for j in range(form.shape[2]):
                for f in range(len(out)):
                    out[f] += form[part, i, j, f] * matrix[part, i, j, f]
    return out


@kernel
def outer(w: np.ndarray) -> np.ndarray:
    """w w^H, the form that gives the power of the output w^H x."""
    _, count, _, bins = w.shape
    adjoint = np.zeros((2, 1, count, bins))
    for m in range(count):
        for f in range(bins):
            adjoint[0, 0, m, f], adjoint[1, 0, m, f] = w[0, m, 0, f], -w[1, m, 0, f]
    return times(w, adjoint)
