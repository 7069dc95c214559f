import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import glimpsekit as gk
from glimpsekit.enhancement import PAPER_TARGETS, Ladder


@pytest.fixture(scope="module")
def mixture(speech, noise):
    return gk.spatialize(speech, noise, target_deg=-90, masker_deg=0, snr_db=-6).mixture


def test_rungs_land_on_their_targets_in_the_order_given_at_the_mixtures_level(mixture):
    targets = [2.5, 0.38, 1, 4, 0.5]
    rungs = gk.kurtosis_ladder(mixture, targets=targets)
    np.testing.assert_allclose([stats.kurtosis(r.samples) for r in rungs], targets, atol=1e-4)
    np.testing.assert_allclose([r.samples.std() for r in rungs], mixture.samples.std(), rtol=1e-3)


@given(st.integers(0, 1000))
def test_the_range_is_all_that_any_two_weights_reach(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(2, 2)) @ (rng.normal(size=(2, 400)) * rng.random((2, 400)))
    white = np.linalg.solve(np.linalg.cholesky(np.cov(rows)), rows)
    angles = np.linspace(0, np.pi, 720)
    every = stats.kurtosis(np.stack([np.cos(angles), np.sin(angles)], axis=1) @ white, axis=1)
    ladder = Ladder(gk.Sound(rows, 8000))
    assert (ladder.low, ladder.high) == pytest.approx((every.min(), every.max()), abs=1e-3)


def test_more_microphones_give_a_ladder_too():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4, 4)) @ [rng.laplace(size=9000), *rng.normal(size=(3, 9000))]
    (rung,) = gk.kurtosis_ladder(gk.Sound(rows, 8000), targets=[1])
    assert stats.kurtosis(rung.samples) == pytest.approx(1)


@pytest.mark.parametrize("target", [-1, 500])
def test_a_target_out_of_reach_names_a_range_that_can_be_asked_for(mixture, target):
    with pytest.raises(gk.InputError, match="out of reach") as error:
        gk.kurtosis_ladder(mixture, targets=[1, target])
    ends = [float(end) for end in re.search(r"range is (\S+) to (\S+);", str(error.value)).groups()]
    rungs = gk.kurtosis_ladder(mixture, targets=ends)
    np.testing.assert_allclose([gk.kurtosis(rung) for rung in rungs], ends, atol=1e-4)


def test_identical_ears_have_no_ladder(speech, noise):
    with pytest.raises(gk.InputError, match="alike"):
        gk.kurtosis_ladder(gk.spatialize(speech, noise, snr_db=0).mixture)


def test_the_papers_scene_reaches_every_rung_in_canteen_babble(data):
    token = gk.load(data / "vcv" / "AS_A01_TG.flac", audio_channel=0)
    canteen = gk.load(data / "noise" / "canteen_babble.flac")
    found = gk.workflows.scene_ladder(token, canteen, PAPER_TARGETS)
    rungs = [found.rung(target) for target in PAPER_TARGETS]
    reached = [stats.kurtosis(rung.mixture.samples) for rung in rungs]
    np.testing.assert_allclose(reached, PAPER_TARGETS, atol=0.01)
    assert (np.diff([rung.snr_db for rung in rungs]) > 0).all()
