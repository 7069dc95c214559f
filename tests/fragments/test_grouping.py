import digit_strings
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import glimpsekit as gk
from glimpsekit.fragments import GROUPINGS
from glimpsekit.fragments._basins import climb


def peaks_of(heights, least_dip):
    flat = np.ravel(heights).astype(np.float32)
    found = climb(flat, np.argsort(-flat, kind="stable"), np.shape(heights)[1], float(least_dip))
    return found.reshape(np.shape(heights))


@given(st.integers(0, 1000))
def test_each_local_peak_has_one_connected_hill(seed):
    heights = np.random.default_rng(seed).permutation(9 * 13).reshape(9, 13)
    cross = ndimage.generate_binary_structure(2, 1)
    tops = np.flatnonzero(heights == ndimage.maximum_filter(heights, footprint=cross))
    peaks = peaks_of(heights, 0)
    assert np.unique(peaks).tolist() == tops.tolist()
    assert all(ndimage.label(peaks == top)[1] == 1 for top in tops)


def test_only_a_deep_enough_dip_parts_two_hills():
    assert peaks_of([[9, 7, 8, 1, 5]], 2).tolist() == [[0, 0, 0, 0, 4]]


def test_two_tones_make_two_fragments():
    time = np.arange(8000) / 16_000
    tones = np.sin(2 * np.pi * 400 * time) + np.sin(2 * np.pi * 3000 * time)
    fragments = gk.group_fragments(gk.Sound(tones * np.hanning(8000), 16_000))
    low, high = (fragments.labels[np.abs(fragments.centres_hz - f).argmin()] for f in (400, 3000))
    assert len(set(low[10:40])) == len(set(high[10:40])) == 1 and low[25] != high[25]


def test_a_likelihood_map_counts_by_rank_and_its_edges_are_even(speech):
    cells = gk.ratemap(speech)
    values = np.random.default_rng(0).normal(size=cells.db.shape)
    values[:6] = values[:, :4] = np.nan
    one, other = (
        gk.group_fragments(speech, gk.CellMap(v, cells.centres_hz, cells.hop_s), by="cells").prior
        for v in (values, 30 * values - 200 * np.arange(64)[:, None])
    )
    np.testing.assert_array_equal(one, other)
    assert (one[np.isnan(values)] == 0.5).all()
    assert one[30].argmax() == np.nanargmax(values[30])


@pytest.mark.parametrize("by", GROUPINGS)
def test_blind_fragments_recover_words_that_plain_decoding_loses(speech, by):
    words, recognizer = "four nine one", digit_strings.recognizer()
    scene = gk.mix(digit_strings.spoken(words, seed=77)[0], speech, snr_db=-6, offset_s=0)
    truth = gk.glimpses(scene, threshold_db=0)
    vague = gk.Mask(ndimage.gaussian_filter(0.2 + 0.6 * truth.values, 3), truth.centres_hz, 0.01)
    found = recognizer.decode(
        scene.mixture, fragments=gk.group_fragments(scene.mixture, vague, by=by)
    )
    assert found.text == words != recognizer.decode(scene.mixture).text


def test_a_mask_that_took_the_wrong_voice_serves_as_well(speech):
    words, recognizer = "four nine one", digit_strings.recognizer()
    scene = gk.mix(digit_strings.spoken(words, seed=77)[0], speech, snr_db=-6, offset_s=0)
    truth = gk.glimpses(scene, threshold_db=0)
    wrong = gk.Mask(0.9 - 0.8 * truth.values, truth.centres_hz, truth.hop_s)
    found = recognizer.decode(scene.mixture, fragments=gk.group_fragments(scene.mixture, wrong))
    assert found.text == words != recognizer.decode(scene.mixture, mask=wrong).text


def test_another_sounds_mask_is_refused(speech, noise):
    with pytest.raises(gk.InputError, match="made for"):
        gk.group_fragments(noise, gk.glimpses(gk.mix(speech, noise, snr_db=0)))
