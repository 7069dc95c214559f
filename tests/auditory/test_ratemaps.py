import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_hearing import centres, error_db, ratemap_db, tone

import glimpsekit as gk
from glimpsekit.auditory import model_ratemap, to_input_grid

RATES = [8000, 11_025, 16_000, 22_050, 25_000, 44_100, 48_000, 96_000, 192_000]


def test_the_check_values_at_25_khz():
    sine = gk.ratemap(gk.Sound(tone(1000, 0.5, 25000), 25000))
    assert sine.centres_hz[[0, 63]].tolist() == [50, 8000]
    assert sine.centres_hz[[1, 31, 62]] == pytest.approx([65.3905, 1245.7681, 7569.558], abs=1e-3)
    expected = [-8.6558, -1.2223, -0.3160, -5.8969, -13.3901]
    assert sine.db[26:31, 40] == pytest.approx(expected, abs=1e-3)
    impulse = gk.ratemap(gk.Sound(np.eye(1, 1000), 25000))
    assert impulse.db[31] == pytest.approx([-47.2556, -50.9128, -61.7279, -72.5853], abs=1e-3)


@pytest.mark.parametrize("rate", RATES)
def test_every_channel_equals_the_plain_definition(speech, rate):
    x = np.pad(speech.cut(0.3, 0.7).resampled(rate).samples, (0, rate // 9))
    assert error_db(gk.ratemap(gk.Sound(x, rate)).db, ratemap_db(x, rate)) < 0.01


@pytest.mark.parametrize("rate", [8000, 44_100, 192_000])
@pytest.mark.parametrize("frequency_hz", [50, 1000, 3900])
def test_a_pure_tone_is_right_far_down_the_skirts(rate, frequency_hz):
    x = tone(frequency_hz, 0.25, rate).astype(np.float32)
    found = gk.ratemap(gk.Sound(x, rate), channels=24)
    assert error_db(found.db, ratemap_db(x, rate, channels=24)) < 0.01


def test_real_speech_equals_the_plain_definition(data):
    for folder in ("grid/s1", "arctic/slt", "vcv"):
        sound = gk.corpus.read(data / folder)[0].sound.cut(0, 1.5).audio_channel(0)
        assert error_db(gk.ratemap(sound).db, ratemap_db(sound.samples, sound.rate_hz)) < 0.01


@given(
    rate=st.sampled_from(RATES),
    channels=st.integers(1, 35),
    low_hz=st.floats(0, 2000),
    top=st.floats(0.25, 0.5),
    hop_s=st.floats(0.0002, 0.06),
    length=st.integers(1, 5000),
)
def test_any_bank_hop_and_length(rate, channels, low_hz, top, hop_s, length):
    x = np.random.default_rng(length).standard_normal(length).astype(np.float32)
    bank = {"channels": channels, "low_hz": low_hz, "high_hz": top * rate, "hop_s": hop_s}
    found = gk.ratemap(gk.Sound(x, rate), **bank)
    assert error_db(found.db, ratemap_db(x, rate, **bank)) < 0.01
    np.testing.assert_allclose(found.centres_hz, centres(channels, low_hz, top * rate), atol=1e-6)


@given(st.lists(st.integers(0, 6000), max_size=12), st.sampled_from([16_000, 22_050]))
def test_any_blocks_give_exactly_the_whole(speech, cuts, rate):
    x, stream = speech.samples[4000:10_000], gk.RatemapStream(rate)
    frames = [stream.process(block) for block in np.split(x, sorted(cuts))] + [stream.flush()]
    np.testing.assert_array_equal(np.hstack(frames), gk.ratemap(gk.Sound(x, rate)).db)


def test_a_stream_gives_each_frame_at_once_and_survives_a_bad_block():
    stream = gk.RatemapStream(22_050)
    assert stream.latency_s == 221 / 22_050
    assert stream.process(np.ones(220)).shape == (64, 0)
    for block, cause in (([np.nan], "NaN"), (gk.Sound([0.0], 8000), "resample it")):
        with pytest.raises(gk.InputError, match=cause):
            stream.process(block)
    assert error_db(stream.process(np.ones(1)), ratemap_db(np.ones(221), 22_050)) < 0.01
    assert stream.flush().shape == (64, 0)


def test_minutes_of_sound_do_not_drift_and_report_progress():
    x, steps = np.random.default_rng(0).standard_normal(2**21 + 999, np.float32), []
    sound = gk.Sound(np.stack([x, x / 10]), 16000)
    found = gk.ratemap(sound, channels=2, progress=lambda _, *step: steps.append(step))
    assert error_db(found.db[0], ratemap_db(x, 16000, channels=2)) < 0.01
    np.testing.assert_allclose(found.db[1], found.db[0] - 20, atol=0.001)
    assert len(steps) == 4 and steps == sorted(steps) and steps[-1] == (2 * found.frames,) * 2


@pytest.mark.parametrize("rate", [8000, 25_000, 192_000])
def test_silence_is_at_the_floor_and_keeps_the_states_out_of_the_subnormal_range(rate):
    stream = gk.RatemapStream(rate)
    stream.process(np.ones(100))
    assert (stream.process(np.zeros(3 * rate))[:, 100:] == -200).all()
    sizes = np.abs(stream._state)
    assert sizes[sizes > 0].min() > np.finfo(np.float32).tiny


@pytest.mark.parametrize("gain_db", [-60, 90, 199])
@pytest.mark.parametrize("rate", [8000, 16000, 192_000])
def test_gain_only_shifts_the_ratemap(rate, gain_db):
    sound = gk.Sound(np.sign(tone(rate / 2.01, 0.05, rate) + tone(400, 0.05, rate)), rate)
    assert error_db(gk.ratemap(sound.gained(gain_db)).db, gk.ratemap(sound).db + gain_db) < 0.01


def test_below_16_khz_the_bank_stops_at_half_the_rate_and_says_so(speech):
    low = gk.ratemap(speech.resampled(8000))
    assert low.centres_hz[-1] == 4000 and "stop at 4000 Hz" in low.notes[0]
    assert gk.ratemap(speech).notes == ()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"high_hz": 8001}, "above half the rate"),
        ({"low_hz": 9000}, "above the bank's top"),
        ({"low_hz": 500, "high_hz": 400}, "high_hz is 400"),
        ({"channels": 0}, "channels is 0"),
        ({"hop_s": 1e-5}, "under a sample"),
        ({"channels": 4096, "hop_s": 1 / 16000}, "cells; the limit"),
    ],
)
def test_impossible_banks_are_refused(options, cause):
    with pytest.raises(gk.InputError, match=cause):
        gk.ratemap(gk.Sound(np.zeros(10**6, np.float32), 16000), **options)


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100])
def test_a_models_cells_land_on_the_inputs_own(rate):
    x = np.zeros(20 * rate)
    x[19 * rate :][: rate // 10] = tone(1000, 0.1, rate) * np.hanning(rate // 10)
    sound = gk.Sound(x, rate)
    own, mapped = gk.ratemap(sound).db, to_input_grid(model_ratemap(sound).db, sound)
    assert own.shape == mapped.shape
    peaks = [np.unravel_index(db.argmax(), db.shape) for db in (own, mapped)]
    assert np.abs(np.subtract(*peaks)).max() <= 1
