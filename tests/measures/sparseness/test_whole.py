import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from glimpsekit.audio import Sound
from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.measures.sparseness import LI_LUTMAN_2006, kurtosis, robust_kurtosis


@settings(deadline=None, derandomize=True, max_examples=40)
@given(st.integers(4, 9000), st.sampled_from([0, 1, 1e4]), st.sampled_from(["f4", "f8"]))
def test_kurtosis_equals_scipy(length, offset, dtype):
    x = (np.random.default_rng(length).laplace(size=length) + offset).astype(dtype)
    assert kurtosis(Sound(x, 8000)) == pytest.approx(stats.kurtosis(x.astype(float)), abs=1e-8)


@pytest.mark.parametrize("measure", [kurtosis, robust_kurtosis])
def test_each_audio_channel_has_its_own_value_at_any_gain(measure):
    x = np.random.default_rng(0).laplace(size=(2, 5000))
    alone = [measure(Sound(row, 8000)) for row in x]
    assert isinstance(alone[0], float)
    for gain in (1, 1e-100, 1e8):
        np.testing.assert_allclose(measure(Sound(x * gain, 8000)), alone, rtol=1e-9)


@pytest.mark.parametrize("measure", [kurtosis, robust_kurtosis])
@pytest.mark.parametrize("value", [0.0, 0.1])
@pytest.mark.parametrize("length", [1, 10_001])
def test_a_constant_has_no_kurtosis(measure, value, length):
    with pytest.raises(UndefinedError, match="constant"):
        measure(Sound(np.full(length, value), 8000))


@pytest.mark.parametrize("share", [0.002, 0.01, 0.2])
def test_robust_form_scores_a_gaussian_zero(share):
    x = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    assert robust_kurtosis(Sound(x, 8000), share=share) == pytest.approx(0, abs=2e-3)


def test_a_click_sways_only_the_plain_form():
    x = np.random.default_rng(0).laplace(size=16_000)
    clicked = x.copy()
    clicked[7000] = 1e4
    before, after = Sound(x, 16_000), Sound(clicked, 16_000)
    assert kurtosis(after) > 1000
    assert robust_kurtosis(before) > 1
    assert robust_kurtosis(after) == pytest.approx(robust_kurtosis(before), abs=0.02)


def test_equation_6_has_the_published_threshold_and_is_not_extrapolated():
    assert round(LI_LUTMAN_2006.threshold_50, 2) == 0.99
    expected = stats.logistic.cdf(-0.8 + 0.81 * np.array([0.5, 4]))
    np.testing.assert_allclose(LI_LUTMAN_2006.proportion_correct([0.5, 4]), expected)
    with pytest.raises(InputError, match="measured from"):
        LI_LUTMAN_2006.proportion_correct(20)
