from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_hearing import tone

import glimpsekit as gk


def mask_for(sound, rule=lambda hz, s: 1.0, **bank):
    cells = gk.ratemap(sound, **bank)
    values = np.broadcast_to(rule(cells.centres_hz[:, None], cells.times_s), cells.db.shape)
    return gk.Mask(values, cells.centres_hz, cells.hop_s)


def above_error_db(sound, expected):
    return 10 * np.log10(np.sum(expected**2) / (np.sum((sound.samples - expected) ** 2) + 1e-30))


@given(
    rate=st.sampled_from([8000, 16_000, 22_050, 44_100, 192_000]),
    length=st.integers(1, 70_000),
    hop_s=st.sampled_from([0.002, 0.01, 0.025]),
    value=st.floats(0.1, 1),
)
def test_a_constant_mask_is_a_plain_gain(rate, length, hop_s, value):
    sound = gk.Sound(np.random.default_rng(length).standard_normal(length, np.float32), rate)
    heard = gk.resynthesize(sound, mask_for(sound, lambda *_: value, channels=16, hop_s=hop_s))
    assert above_error_db(heard, value * sound.samples) > 100


def test_ones_return_real_speech_and_zeros_return_silence(data):
    sound = gk.corpus.read(data / "grid" / "s1")[0].recording
    assert above_error_db(gk.resynthesize(sound, mask_for(sound)), sound.samples) > 100
    assert not gk.resynthesize(sound, mask_for(sound, lambda *_: 0)).samples.any()


def test_a_mask_over_frequency_keeps_one_tone_of_two():
    low, high = tone(500, 1, 16000), tone(2000, 1, 16000)
    both = gk.Sound(low + high, 16000)
    assert above_error_db(gk.resynthesize(both, mask_for(both, lambda hz, s: hz < 1000)), low) > 35


def test_a_mask_stays_on_time_at_another_rate_and_across_blocks():
    sound = gk.Sound(tone(3000, 20, 22_050), 22_050)
    mask = mask_for(sound.resampled(16000), lambda hz, s: s > 19, channels=16)
    heard = gk.resynthesize(sound, mask)
    # The lowest channel is read 25 ms late, between two frames, under a window of 30 ms.
    assert not heard.cut(0, 19 - 0.025 - 0.005 - 0.015).samples.any()
    assert above_error_db(heard.cut(19.03), sound.cut(19.03).samples) > 100


def test_the_ideal_mask_restores_speech_best_where_it_lies(speech, noise):
    scene = gk.mix(speech, noise, snr_db=-3)
    mask = gk.glimpses(scene, threshold_db=0)
    early, placed, late = (
        gk.resynthesize(scene.mixture, replace(mask, values=np.roll(mask.values, frames, axis=1)))
        for frames in (-1, 0, 1)
    )
    best = above_error_db(placed, speech.samples)
    assert best > max(above_error_db(moved, speech.samples) for moved in (early, late))
    assert best > scene.snr_db + 6
    assert gk.stoi(speech, placed) > gk.stoi(speech, scene.mixture) + 0.1


def test_each_audio_channel_takes_its_own_layer_or_the_one_there_is(speech):
    stereo = gk.Sound(np.stack([speech.samples, -speech.samples]), 16000)
    layered = mask_for(stereo, lambda *_: np.array([1, 0.5])[:, None, None])
    assert above_error_db(gk.resynthesize(stereo, layered), stereo.samples * [[1], [0.5]]) > 100
    assert above_error_db(gk.resynthesize(stereo, mask_for(speech)), stereo.samples) > 100
    with pytest.raises(gk.InputError, match="mask is for 2 audio channels"):
        gk.resynthesize(speech, layered)


def test_another_sounds_mask_is_refused(speech):
    with pytest.raises(gk.InputError, match=r"the mask covers 1\.00 s"):
        gk.resynthesize(speech, mask_for(speech.cut(0, 1)))
