import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from glimpsekit.audio import Sound
from glimpsekit.errors import InputError
from glimpsekit.measures.sparseness import KurtosisStream, sliding_kurtosis

quick = settings(deadline=None, derandomize=True, max_examples=25)


@quick
@given(st.integers(4, 40), st.integers(0, 150))
def test_readings_equal_recomputation_for_any_window(hop, extra):
    x = np.random.default_rng(hop).laplace(size=600) + 3
    window = hop + extra
    track = sliding_kurtosis(Sound(x, 1000), window_s=window / 1000, hop_s=hop / 1000)
    ends = np.arange(hop, 601, hop)
    pieces = [x[max(0, end - window) : end] for end in ends]
    np.testing.assert_allclose(track.times_s, ends / 1000)
    np.testing.assert_allclose(track.kurtosis, [stats.kurtosis(p) for p in pieces], atol=1e-9)
    np.testing.assert_allclose(track.level_db, [20 * np.log10(p.std()) for p in pieces], atol=1e-9)


def test_no_drift_after_an_hour_with_an_offset_and_a_60_db_drop():
    minute = np.random.default_rng(0).laplace(scale=0.1, size=60 * 16_000)
    stream = KurtosisStream(16_000)
    for _ in range(60):
        stream.process(minute + 0.5)
    quiet = minute[:48_000] * 1e-3 + 0.5
    expected = [stats.kurtosis(quiet[end - 16_000 : end]) for end in range(16_000, 48_001, 160)]
    np.testing.assert_allclose(stream.process(quiet).kurtosis[99:], expected, atol=1e-9)


@quick
@given(st.lists(st.integers(0, 3000), max_size=12))
def test_any_blocks_give_the_same_readings(cuts):
    x = np.random.default_rng(0).laplace(size=(2, 3000))
    stream = KurtosisStream(8000, audio_channels=2, window_s=0.105)
    parts = [stream.process(block) for block in np.split(x, sorted(cuts), axis=1)]
    joined = np.concatenate([part.kurtosis for part in [*parts, stream.flush()]], axis=1)
    assert np.array_equal(joined, sliding_kurtosis(Sound(x, 8000), window_s=0.105).kurtosis)


def test_silence_reads_as_nan_and_leaves_no_trace():
    x = np.random.default_rng(0).normal(size=3000)
    x[1000:2000] = 0
    track = sliding_kurtosis(Sound(x, 1000), window_s=0.1)
    assert np.isnan(track.kurtosis[109:200]).all()
    assert np.isnan(track.level_db[109:200]).all()
    assert track.kurtosis[-1] == pytest.approx(stats.kurtosis(x[-100:]))


@pytest.mark.parametrize(
    "block", [np.zeros((100, 2)), np.zeros((2, 9), int), np.full((2, 9), np.nan)]
)
def test_bad_blocks_are_refused(block):
    with pytest.raises(InputError):
        KurtosisStream(8000, audio_channels=2).process(block)
