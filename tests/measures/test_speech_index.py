import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.measures import sii_from_spectra
from glimpsekit.measures.speech_index import IMPORTANCE, hearing_levels_db, spectrum_levels_db


def white(seed, rate=32000):
    return gk.Sound(np.random.default_rng(seed).standard_normal(20 * rate, np.float32), rate)


def test_the_standards_worked_example():
    speech = [90, 5, *[40] * 12, *[-10] * 4]
    noise = [10, -10, -10, 75, *[-10] * 10, *[10] * 4]
    found = sii_from_spectra(speech, noise, hearing_db=[90, *[0] * 17])
    assert found == pytest.approx(0.445, abs=0.0005)


def test_the_ends_and_the_middle_of_the_scale():
    assert IMPORTANCE.sum() == pytest.approx(1)
    assert sii_from_spectra(-np.inf, 20) == sii_from_spectra(10, 25) == 0
    at_1000_hz = np.where(np.arange(18) == 8, 10, -np.inf)
    assert sii_from_spectra(at_1000_hz, at_1000_hz) == pytest.approx(0.0818 / 2)
    assert sii_from_spectra(10, -np.inf, hearing_db=-10) == pytest.approx(1)


def test_spectrum_levels_are_power_per_hertz():
    np.testing.assert_allclose(spectrum_levels_db(white(0)), -10 * np.log10(16000), atol=0.35)


def test_sounds_are_set_to_the_published_level():
    scene, density_db = gk.Scene(white(0), white(1).gained(-6)), 62.35 - 10 * np.log10(16000)
    assert gk.sii(scene) == pytest.approx(sii_from_spectra(density_db, density_db - 6), abs=0.003)


def test_a_hearing_loss_lowers_the_index_and_gain_restores_some(speech, noise):
    scene, loss = gk.mix(speech, noise, snr_db=20), {250: 30, 1000: 45, 4000: 70}
    unaided, aided = (gk.sii(scene, audiogram=loss, speech_db_spl=db) for db in (None, 85))
    assert 0 < unaided < aided < gk.sii(scene) == gk.sii(scene, audiogram={1000: 0})
    assert hearing_levels_db({4000: 60, 1000: 20})[[0, 8, 11, 17]] == pytest.approx(
        [20, 20, 40, 60]
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"audiogram": [20, 30]}, "must map hertz"),
        ({"audiogram": np.full(18, 20.0)}, "must map hertz"),
        ({"audiogram": {0.5: 20}}, r"frequency is 0\.5"),
        ({"audiogram": {500: np.nan}}, "level at 500 Hz"),
        ({"speech_db_spl": -26}, "speech_db_spl is -26"),
    ],
)
def test_bad_listeners_are_refused(speech, options, cause):
    with pytest.raises(gk.InputError, match=cause):
        gk.sii(gk.Scene(speech, speech), **options)


@pytest.mark.parametrize("levels", [np.zeros(17), np.full(18, np.nan)])
def test_bad_spectra_are_refused(levels):
    with pytest.raises(gk.InputError, match="18 levels"):
        sii_from_spectra(levels, 0)
