import tracemalloc

import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.formatting import readable
from glimpsekit.measures import MEASURES, dwgp, envelopes, extended_gp, hegp, indices, suite
from glimpsekit.measures.names import explained, remarks


@pytest.fixture(scope="module")
def scene(speech, noise):
    return gk.mix(speech, noise, snr_db=0)


def one_by_one(scene):
    return {
        "gp": gk.glimpses(scene).proportion,
        "extended_gp": extended_gp(scene),
        "hegp": hegp(scene),
        "dwgp": dwgp(scene),
        "kurtosis": gk.kurtosis(scene.mixture),
        "stoi": gk.stoi(scene.target, scene.mixture),
        "estoi": gk.stoi(scene.target, scene.mixture, extended=True),
        "sii": gk.sii(scene),
    }


def sweep(scene, gains_db):
    masker = suite.Masker(scene.masker, suite.Speech(scene.target))
    return [suite.Mixture(masker, db, suite.Listening()).record(MEASURES) for db in gains_db]


def test_shared_analyses_equal_separate_calls_and_rise_with_the_snr(scene):
    assert gk.measure(scene) == pytest.approx(one_by_one(scene), abs=1e-6)
    records = sweep(scene, (12, 0, -12))
    for gain_db, record in zip((12, 0, -12), records, strict=True):
        moved = gk.Scene(scene.target, scene.masker.gained(gain_db))
        assert record == pytest.approx(one_by_one(moved), abs=2e-4)
    assert (np.diff([list(record.values()) for record in records], axis=0) > 0).all()


def test_each_ratemap_is_computed_once_and_only_if_needed(scene, monkeypatch):
    calls = []

    def counted(sound, **options):
        calls.append(sound)
        return gk.ratemap(sound, **options)

    for module in (suite, indices):
        monkeypatch.setattr(module, "ratemap", counted)
    gk.measure(scene, names=["stoi", "sii", "kurtosis"])
    assert not calls
    names = ["hegp", "gp", "dwgp", "stoi", "extended_gp"]
    assert list(gk.measure(scene, names=names)) == names
    assert len(calls) == 5  # both sounds in both banks, and the mixture in one
    sweep(scene, (0, 3, 6))
    assert len(calls) == 5 + 4 + 3


@pytest.mark.parametrize("gain_db", [-60, 90])
@pytest.mark.parametrize("silence", [0, 2000])
def test_a_files_gain_does_not_matter(scene, gain_db, silence):
    sounds = [
        gk.Sound(np.pad(s.samples, (silence, 0)), 16000) for s in (scene.target, scene.masker)
    ]
    found = gk.measure(gk.Scene(*(sound.gained(gain_db) for sound in sounds)))
    assert found == pytest.approx(gk.measure(gk.Scene(*sounds)), abs=2e-4)


@pytest.mark.parametrize("rate", [22_050, 48_000, 192_000])
def test_the_rate_from_16_khz_up_hardly_matters(scene, rate):
    found = gk.measure(gk.Scene(scene.target.resampled(rate), scene.masker.resampled(rate)))
    assert found == pytest.approx(gk.measure(scene), abs=0.005)


def test_each_audio_channel_has_its_own_record(scene):
    x, n = scene.target.samples, scene.masker.samples
    left, right = gk.measure(gk.Scene(gk.Sound([x, x], 16000), gk.Sound([n, n / 10], 16000)))
    assert left == gk.measure(scene) and right["gp"] > 2 * left["gp"]


def test_an_undefined_measure_is_none_with_its_reason_and_the_rest_are_given(scene):
    record = gk.measure(gk.Scene(scene.target.cut(0.3, 0.5), scene.masker.cut(0.3, 0.5)))
    assert [name for name, value in record.items() if value is None] == ["stoi", "estoi"]
    assert record["reason"].startswith("stoi, estoi: there is only")
    assert remarks([record, record]) == [record["reason"]]
    assert [row["measure"] for row in explained([record])[0]] == list(MEASURES)
    silence = gk.Sound(np.zeros(16000), 16000)
    record = gk.measure(gk.Scene(silence, silence))
    assert [name for name in MEASURES if record[name] is not None] == ["gp"]


def test_options_reach_their_measures_and_misspelt_ones_are_refused(scene):
    shape, ear = {"threshold_db": 0, "least_area": 9}, {"audiogram": {1000: 50}}
    assert gk.measure(scene, names=["gp", "hegp", "sii"], speech_db_spl=50, **shape, **ear) == {
        "gp": gk.glimpses(scene, **shape).proportion,
        "hegp": hegp(scene, speech_db_spl=50),
        "sii": gk.sii(scene, speech_db_spl=50, **ear),
    }
    with pytest.raises(gk.InputError, match="'pesq'; choose from gp"):
        gk.measure(scene, names=["pesq"])
    with pytest.raises(TypeError, match="treshold_db"):
        gk.measure(scene, treshold_db=0)


def test_memory_grows_slowly_enough_for_an_hour_in_1_5_gb(scene, monkeypatch):
    monkeypatch.setattr(envelopes, "_HELD_SAMPLES", 0)  # as for an hour

    def peak_bytes(seconds):
        pair = (np.resize(s.samples, seconds * 16000) for s in (scene.target, scene.masker))
        long = gk.Scene(*(gk.Sound(samples, 16000) for samples in pair))
        tracemalloc.start()
        sweep(long, (0, 3))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    sweep(scene, [0])
    per_second = (peak_bytes(200) - peak_bytes(140)) / 60
    sounds, interpreter = 2 * 4 * 16000 * 3600, 0.2e9
    assert 3600 * per_second + sounds + interpreter < 1.5e9


def test_numbers_are_rounded_for_reading():
    cells = [None, np.nan, 0.12345, -6.0, 1e-5, 1234.567, 7, "a"]
    assert list(map(readable, cells)) == ["-", "-", "0.123", "-6", "1e-05", "1234.6", "7", "a"]
