import numpy as np
import pytest
from scipy import signal, stats

from glimpsekit.audio import Sound
from glimpsekit.auditory import ratemap
from glimpsekit.measures.sparseness import band_kurtosis


def gammatone(x, centre_hz, rate_hz):
    b = 2 * np.pi * 1.019 * 24.7 * (1 + 0.00437 * centre_hz) / rate_hz
    p = np.exp(-b + 2j * np.pi * centre_hz / rate_hz)
    u = signal.lfilter([1, 4 * p, p**2], [1], x)
    for _ in range(4):
        u = signal.lfilter([1], [1, -p], u)
    return u.real


@pytest.mark.parametrize("channel", [0, 30, 63])
def test_cells_equal_scipy_on_the_filtered_waveform(channel):
    x = np.random.default_rng(0).laplace(size=16_000) * np.linspace(0, 1, 16_000)
    sound = Sound(x, 16_000)
    cells = band_kurtosis(sound)
    band = gammatone(x, cells.centres_hz[channel], 16_000)
    centred_on_frame_50 = band[38 * 160 : 63 * 160]
    assert cells.values[channel, 50] == pytest.approx(stats.kurtosis(centred_on_frame_50), abs=1e-4)
    whole = band_kurtosis(sound, window_s=None).values
    assert whole[channel] == pytest.approx([stats.kurtosis(band)], abs=1e-4)


def test_layout_is_the_ratemaps_and_silence_is_nan():
    tone = np.sin(2 * np.pi * 1000 * np.arange(20_000) / 22_050)
    sound = Sound(np.stack([tone, 0 * tone]), 22_050)
    values = band_kurtosis(sound).values
    assert values.shape == ratemap(sound).db.shape
    assert values[0, 28, 50] == pytest.approx(-1.5, abs=0.01)
    assert np.isnan(values[1]).all()
