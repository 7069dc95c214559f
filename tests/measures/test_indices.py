import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_hearing import centres, ratemap_db
from scipy.interpolate import PchipInterpolator

import glimpsekit as gk
from glimpsekit.measures import dwgp, extended_gp, hegp, indices, speech_index
from glimpsekit.measures.pchip import pchip


def test_the_values_of_tang_and_cookes_code(data):
    with (data.parent / "expected" / "glimpse_metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 30
    for row in rows:
        speech, masker = gk.load(data / "confusions" / "tokens" / row["token"]).split()
        scene = gk.Scene(speech.gained(float(row["speech_gain_db"])), masker)
        mask = gk.glimpses(scene, channels=34, low_hz=100, high_hz=7500)
        found = [mask.proportion, extended_gp(scene), hegp(scene), dwgp(scene)]
        assert found == pytest.approx([float(cell) for cell in list(row.values())[2:]], abs=2e-4)


def plain_indices(speech, masker, plain, stretch=1):
    hz = centres(34, 100, 7500)
    hearing = PchipInterpolator(indices._HEARING_HZ, indices._HEARING_DB_SPL)(hz)[:, None]
    weights = PchipInterpolator(speech_index.CENTRES_HZ, speech_index.IMPORTANCE)(hz).clip(0)
    weights /= weights.sum()

    def heard(x, stated, level_db):
        scale = 10 ** (level_db / 20) / np.sqrt(np.mean(np.square(stated, dtype=float)))
        return ratemap_db(x * scale, 16000, 34, 100, 7500) - hearing

    s, n = (heard(x, speech + masker, 74) for x in (speech, masker))
    shares = [min(1, stretch * np.mean(s > np.maximum(n + 3, 25)))]
    s, n, y, r = (heard(x, speech, 63) for x in (speech, masker, speech + masker, plain))
    loud = y >= np.maximum(20, y.mean(axis=1, keepdims=True))
    shares.append(weights @ np.mean((s > n + 3) & loud, axis=1))
    kept = np.abs(np.diag(np.corrcoef(10 ** (r / 20), 10 ** (y / 20)), 34))
    shares.append(stretch * (kept * weights) @ np.mean((s > n + 3) & (s >= 25), axis=1))
    return np.log(1 + np.array(shares) / 0.01) / np.log(101)


@pytest.mark.parametrize("case", ["plain", "modified", "slowed", "digital silence"])
def test_the_indices_follow_their_definitions(speech, noise, case):
    scene = gk.mix(speech.cut(0.2, 1), noise, snr_db=3)
    x, n = scene.target.samples, scene.masker.samples
    if case == "digital silence":
        x, n = np.pad([x, n], ((0, 0), (1600, 0)))
    unmodified = {"modified": np.roll(x, 800), "slowed": x[:10_000]}.get(case, x)
    reference = unmodified if len(unmodified) == len(x) else x
    scene, given = gk.Scene(gk.Sound(x, 16000), gk.Sound(n, 16000)), gk.Sound(unmodified, 16000)
    found = [extended_gp(scene, unmodified=given), hegp(scene), dwgp(scene, unmodified=given)]
    assert found == pytest.approx(plain_indices(x, n, reference, len(x) / given.length), abs=5e-4)


@pytest.mark.parametrize("index", [extended_gp, hegp, dwgp])
def test_inaudible_speech_scores_nothing_and_silent_speech_is_undefined(speech, noise, index):
    scene = gk.mix(speech, noise, snr_db=10)
    assert index(scene, speech_db_spl=0) == 0 < index(scene, speech_db_spl=40) < index(scene)
    silence = gk.Sound(speech.samples * 0, 16000)
    with pytest.raises(gk.UndefinedError, match="silent"):
        index(gk.Scene(silence, silence))


def test_channels_that_a_low_rate_lacks_count_as_unglimpsed():
    loud = gk.Sound(np.random.default_rng(0).standard_normal(8000), 8000)
    share = np.mean(centres(34, 100, 7500) <= 4000)
    found = extended_gp(gk.Scene(loud, loud.gained(-40)), speech_db_spl=120)
    assert found == pytest.approx(np.log1p(100 * share) / np.log(101))


@given(st.lists(st.integers(-9, 9), min_size=3, max_size=9))
def test_pchip_equals_scipys(y):
    x = np.cumsum(np.random.default_rng(len(y)).uniform(0.1, 3, len(y)))
    at = np.linspace(x[0] - 1, x[-1] + 1, 50)
    expected = PchipInterpolator(x, y)(at)
    np.testing.assert_allclose(pchip(x, np.array(y, float), at), expected, atol=1e-8)
