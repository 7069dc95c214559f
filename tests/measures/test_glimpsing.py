import numpy as np
import pytest
from plain_hearing import ratemap_db
from scipy import ndimage

import glimpsekit as gk
from glimpsekit.auditory import erb_rate
from glimpsekit.measures import glimpse_shapes
from glimpsekit.measures.glimpsing import glimpsed, masker_gain_for_gp


@pytest.fixture(scope="module")
def scene(speech, noise):
    return gk.mix(speech.cut(0, 1), noise, snr_db=0)


def test_glimpses_follow_the_definition(scene):
    margin = ratemap_db(scene.target.samples, 16000) - ratemap_db(scene.masker.samples, 16000)
    for options, threshold_db in (({}, 3), ({"threshold_db": -5}, -5)):
        mask, clear = gk.glimpses(scene, **options), np.abs(margin - threshold_db) > 0.01
        np.testing.assert_array_equal(mask.values[clear], (margin > threshold_db)[clear])
        assert mask.proportion == pytest.approx(np.mean(margin > threshold_db), abs=0.001)


def test_small_glimpses_are_dropped_in_each_ear(scene):
    both = np.stack([scene.target.samples, scene.masker.samples])
    ears = gk.Scene(gk.Sound(both, 16000), gk.Sound(both[::-1], 16000))
    for every, kept in zip(*(gk.glimpses(ears, least_area=n).values for n in (1, 5)), strict=True):
        labels, _ = ndimage.label(every)
        np.testing.assert_array_equal(kept, every * (np.bincount(labels.ravel()) >= 5)[labels])
        assert 0 < kept.sum() < every.sum()


def test_long_ratemaps_are_compared_at_the_maskers_gain():
    target, masker = np.random.default_rng(0).integers(-60, 0, (2, 3, 9000)).astype(np.float32)
    cells = (gk.Ratemap(db, np.arange(3.0), 0.01) for db in (target, masker))
    np.testing.assert_array_equal(glimpsed(*cells, gain_db=-7), target > masker - 4)


def test_silence_is_never_glimpsed_and_masks_nothing(noise):
    silence = gk.Sound(noise.samples * 0, 16000)
    pairs = (silence, noise), (silence, silence), (noise, noise), (noise, silence)
    assert [gk.glimpses(gk.Scene(*pair)).proportion for pair in pairs] == [0, 0, 0, 1]


@pytest.mark.parametrize("gp", [0.05, 0.5])
def test_a_gain_reaches_a_wanted_proportion(scene, gp):
    ears = [(gk.ratemap(scene.target), gk.ratemap(scene.masker))]
    masker = scene.masker.gained(masker_gain_for_gp(ears, gp))
    assert gk.glimpses(gk.Scene(scene.target, masker)).proportion == pytest.approx(gp, abs=0.001)
    with pytest.raises(gk.InputError, match="out of reach"):
        masker_gain_for_gp(ears, 1)


def test_shapes_of_a_worked_mask(scene):
    centres = gk.glimpses(scene).centres_hz
    values = np.zeros((64, 10))
    values[30, 1:4] = values[31, 3] = 1  # a corner
    values[29, 4] = 0.9  # touches it only diagonally
    values[5, 0] = 0.5
    shapes = glimpse_shapes(gk.Mask(values, centres, 0.01))
    assert (shapes.area.tolist(), shapes.channels.tolist()) == ([4, 1], [2, 1])
    assert shapes.start_s == pytest.approx([0.01, 0.04])
    assert shapes.duration_s == pytest.approx([0.03, 0.01])
    assert shapes.high_hz[1] == pytest.approx(shapes.low_hz[0])
    assert centres[29] < shapes.low_hz[0] < centres[30] < centres[31] < shapes.high_hz[0]
    assert shapes.bandwidth_erb == pytest.approx(erb_rate(shapes.high_hz) - erb_rate(shapes.low_hz))
    assert shapes.records()[1]["area"] == 1
    assert glimpse_shapes(gk.Mask(values * 0, centres, 0.01)).records() == []
