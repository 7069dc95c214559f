import jax
import numpy as np
import pytest

from glimpsekit.detection.features import Features, describe
from glimpsekit.detection.network import DILATIONS, forward, shapes


@pytest.fixture(scope="module")
def weights():
    rng = np.random.default_rng(0)
    return {n: rng.normal(0, 0.2, shape).astype(np.float32) for n, shape in shapes(6, 5).items()}


def step_by_step(w, features):
    """The network as its description reads, one step and one cell's frame at a time."""
    cells, statistics = features

    def at(rows, index):
        return rows[index] if 0 <= index < len(rows) else 0

    def unit(rows):
        return [row / np.sqrt(np.mean(row**2) + 1e-4) for row in rows]

    start = statistics @ w["statistics"] + w["input_bias"]
    state = [cells[t : t + 2].ravel() @ w["cells"] + start for t in range(0, len(cells), 2)]
    for b, reach in enumerate(DILATIONS):
        x = unit(state)
        for t in range(len(x)):
            mixed = x[t] * w[f"now{b}"] + np.mean(x, axis=0) * w[f"mean{b}"]
            mixed += at(x, t - reach) * w[f"before{b}"] + at(x, t + reach) * w[f"after{b}"]
            gate = np.maximum(mixed @ w[f"gate{b}"] + w[f"gate_bias{b}"], 0)
            state[t] = state[t] + (gate * (mixed @ w[f"value{b}"])) @ w[f"back{b}"]
    last = np.reshape([row @ w["output"] + w["output_bias"] for row in unit(state)], (-1, 5, 64))
    level, outputs = cells[:, 0], []
    for t, (odds, gain, own, earlier, later) in enumerate(last):
        contrasts = [at(level, t + shift) - level[t] for shift in (-1, 1)]
        detail = own * level[t] + earlier * contrasts[0] + later * contrasts[1]
        outputs.append([odds + 2 * detail, gain + detail])
    return np.swapaxes(outputs, 0, 1)


@pytest.mark.parametrize("frames", [1, 7, 90])
def test_the_forward_pass_matches_plain_loops(weights, speech, frames):
    features = describe(speech.samples[4000:][: frames * 160])
    np.testing.assert_allclose(
        forward(weights, features), step_by_step(weights, features), atol=1e-4
    )


def test_jax_gives_for_a_batch_what_numpy_gives_for_each(weights, speech, noise):
    each = [describe(sound.samples[:8000]) for sound in (speech, noise)]
    batch = Features(*map(np.stack, zip(*each, strict=True)))
    expected = np.swapaxes([forward(weights, features) for features in each], 0, 1)
    np.testing.assert_allclose(jax.jit(forward)(weights, batch), expected, atol=1e-4)
