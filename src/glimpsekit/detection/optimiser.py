"""One step of learning, in JAX: the loss, its gradient and the update. Needs the `train` extra."""

import functools
from typing import Any

from glimpsekit.detection.examples import Example
from glimpsekit.detection.network import Weights, forward
from glimpsekit.errors import import_extra
from glimpsekit.measures.glimpsing import THRESHOLD_DB

jax, optax = import_extra("jax", "train"), import_extra("optax", "train")
contrib = import_extra("optax.contrib", "train")
jnp = jax.numpy

# Muon's orthogonalised steps for the matrices, and Adam's for the vectors, both of unit size.
_RULE = optax.chain(
    optax.clip_by_global_norm(1.0),
    contrib.muon(1.0, beta=0.9, weight_decay=0.03, adam_b2=0.99, consistent_rms=0.2),
)
_GAIN_WEIGHT = 2.0


def _product(a: Any, b: Any) -> Any:
    return jnp.matmul(a, b, preferred_element_type=jnp.float32)


def _matmul_forward(x: Any, matrix: Any) -> tuple[Any, Any]:
    rows, matrix = x.reshape(-1, x.shape[-1]).astype(jnp.bfloat16), matrix.astype(jnp.bfloat16)
    return _product(rows, matrix).reshape(*x.shape[:-1], -1), (rows, matrix)


def _matmul_backward(saved: Any, slope: Any) -> tuple[Any, Any]:
    rows, matrix = saved
    flat = slope.reshape(len(rows), -1).astype(jnp.bfloat16)
    return _product(flat, matrix.T).reshape(*slope.shape[:-1], -1), _product(rows.T, flat)


# Products of 16-bit factors, summed in 32 bits, take half the time on recent processors.
_matmul = jax.custom_vjp(lambda x, matrix: _matmul_forward(x, matrix)[0])
_matmul.defvjp(_matmul_forward, _matmul_backward)


def _loss(weights: Weights, batch: Example) -> Any:
    """Cross-entropy of the glimpses, plus the squared error of the gains."""
    log_odds, gain_logits = forward(weights, batch.features, _matmul)
    # A step half a decibel wide keeps the labels' mean and lessens the noise in the gradient.
    glimpsed = jax.nn.sigmoid((batch.local_snr_db - THRESHOLD_DB) / 0.5)
    # The ideal ratio mask: the root of the speech's share of the cell's power.
    gains = jnp.sqrt(jax.nn.sigmoid(batch.local_snr_db * (jnp.log(10) / 10)))
    entropy = jax.nn.softplus(log_odds) - glimpsed * log_odds
    return jnp.mean(entropy + _GAIN_WEIGHT * (jax.nn.sigmoid(gain_logits) - gains) ** 2)


# Compiled apart, since only the gradient is compiled again for each length of example.
_gradient = jax.jit(jax.value_and_grad(_loss))


@functools.partial(jax.jit, donate_argnums=(0, 1))
def _update(weights: Weights, state: Any, gradient: Weights, rate: float) -> tuple[Weights, Any]:
    changes, state = _RULE.update(gradient, state, weights)
    return jax.tree.map(lambda weight, change: weight + rate * change, weights, changes), state


class Learner:
    """Weights, and the optimiser's memory of past gradients."""

    def __init__(self, weights: Weights) -> None:
        self.weights = jax.tree.map(jnp.array, dict(weights))
        self._state = _RULE.init(self.weights)

    def step(self, batch: Example, rate: float) -> float:
        """Learn from a batch at a learning `rate`, and return its loss."""
        loss, gradient = _gradient(self.weights, batch)
        self.weights, self._state = _update(self.weights, self._state, gradient, rate)
        return float(loss)

    def arrays(self) -> dict[str, Any]:
        """All that `restore` needs."""
        leaves = jax.tree.leaves((self.weights, self._state))
        return {str(number): leaf for number, leaf in enumerate(jax.device_get(leaves))}

    def restore(self, arrays: Weights) -> None:
        """Carry on from where `arrays` were taken."""
        layout = jax.tree.structure((self.weights, self._state))
        leaves = [jnp.array(arrays[str(number)]) for number in range(len(arrays))]
        self.weights, self._state = jax.tree.unflatten(layout, leaves)
