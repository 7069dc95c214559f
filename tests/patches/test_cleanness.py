import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glimpsekit as gk


def equation_1(sources, channels, frames, tolerance_db=3.8):
    mixture = gk.ratemap(gk.Sound(sum(s.samples for s in sources), sources[0].rate_hz)).db
    explained = [mixture - gk.ratemap(source).db < tolerance_db for source in sources]
    values = np.full(mixture.shape, np.nan)
    for low in range(64 - channels + 1):
        for first in range(mixture.shape[1] - frames + 1):
            shares = [e[low : low + channels, first : first + frames].mean() for e in explained]
            values[low + channels // 2, first + frames // 2] = max(shares)
    return values


@given(st.integers(1, 64), st.integers(1, 24), st.integers(1, 3))
def test_cleanness_is_equation_1_for_any_size_and_sources(sentences, channels, frames, count):
    sources = [u.sound.cut(0.5, 0.7) for u in sentences[::4][:count]]
    ours = gk.cleanness(sources, channels=channels, frames=frames).values
    np.testing.assert_allclose(ours, equation_1(sources, channels, frames), atol=1e-6)


def test_each_channel_can_have_its_own_shape(scene):
    ours = gk.cleanness(scene, channels=[2] * 32 + [16] * 32, frames=[8] * 32 + [4] * 32).values
    np.testing.assert_array_equal(ours[:32], gk.cleanness(scene, channels=2, frames=8).values[:32])
    np.testing.assert_array_equal(ours[32:], gk.cleanness(scene, channels=16, frames=4).values[32:])


def test_two_ears_get_a_layer_each(scene):
    both = gk.Scene(
        *(
            gk.Sound(np.stack([s.samples, s.samples / 2]), 16000)
            for s in (scene.target, scene.masker)
        )
    )
    expected = gk.cleanness(scene, channels=4, frames=4).values
    np.testing.assert_array_equal(gk.cleanness(both, channels=4, frames=4).values[0], expected)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ((65, 2), "from 1 to 64"),
        ((2, 0), "at least 1"),
        ((2.5, 2), "whole"),
        (([2, 3], 2), "2 values"),
    ],
)
def test_impossible_sizes_are_refused(scene, sizes, message):
    with pytest.raises(gk.InputError, match=message):
        gk.cleanness(scene, channels=sizes[0], frames=sizes[1])


def test_a_mixture_alone_is_refused(scene):
    with pytest.raises(gk.InputError, match="give a Scene"):
        gk.cleanness(scene.mixture, channels=2, frames=2)


@pytest.mark.parametrize("size", [(2, 2), (5, 4), (10, 10), (12, 8), (16, 16)])
def test_the_survey_counts_what_cleanness_maps(scene, size):
    values = gk.cleanness(scene, channels=size[0], frames=size[1]).values
    clean = np.where(np.isnan(values), np.nan, values > np.float32(0.95))
    survey, fits = gk.patches.survey_sizes([scene]), ~np.isnan(values).all(axis=1)
    assert survey.share(*size) == pytest.approx(np.nanmean(clean))
    assert survey.share_by_channel(*size)[fits] == pytest.approx(np.nanmean(clean[fits], axis=1))
    assert np.isnan(survey.share_by_channel(*size)[~fits]).all()


def test_the_tolerance_search_matches_brute_force_for_three_sources(sentences):
    sources = [u.sound.cut(0, 1) for u in sentences[::4]]
    mixture = gk.ratemap(gk.Sound(sum(s.samples for s in sources), 16000)).db
    excess = np.array([mixture - gk.ratemap(source).db for source in sources])
    expected = [((excess < t).sum(axis=0) == 1).mean() for t in gk.patches.TOLERANCES_DB]
    survey = gk.patches.survey_sizes([sources])
    assert survey.unique_shares == pytest.approx(expected, abs=1e-3)
    assert survey.best_tolerance_db == gk.patches.TOLERANCES_DB[np.argmax(expected)]


def test_telephone_speech_is_surveyed_on_a_models_channels(scene):
    wide = gk.patches.survey_sizes([scene])
    narrow = gk.patches.survey_sizes([[s.resampled(8000) for s in (scene.target, scene.masker)]])
    shares = [survey.share_by_channel(4, 4) for survey in (wide, narrow)]
    np.testing.assert_allclose(shares[1][:48], shares[0][:48], atol=0.02)
    assert np.isnan(shares[1][narrow.centres_hz > 4000]).all()


def test_a_lower_share_allows_larger_shapes(scene):
    survey = gk.patches.survey_sizes(scene)
    loose, strict = (np.prod(list(survey.shapes(share).values()), axis=0) for share in (0.2, 0.6))
    assert (loose >= strict).all()
    assert loose.sum() > 2 * strict.sum()


def test_grid_gives_the_papers_tolerance_and_shapes(data):
    scenes, _ = gk.workflows.folder_scenes([data / "grid/s1"], count=60, part="development")
    survey = gk.patches.survey_sizes(scenes)
    assert survey.best_tolerance_db == pytest.approx(3.8, abs=0.3)
    assert survey.unique_shares.max() == pytest.approx(0.91, abs=0.01)
    shapes = survey.shapes()
    assert shapes["frames"][4] > shapes["channels"][4]
    assert shapes["frames"][50] < shapes["channels"][50]
