import struct
import wave

import numpy as np
import pytest
import soundfile
from plain_hearing import tone
from scipy.io import wavfile

import glimpsekit as gk


def test_every_ordinary_format_loads_and_is_measured(data):
    paths = sorted((data / "formats").iterdir())
    assert len(paths) == 40
    for path in paths:
        sound, header = gk.load(path), soundfile.info(path)
        assert (sound.rate_hz, sound.audio_channels) == (header.samplerate, header.channels)
        assert sound.length == pytest.approx(header.frames, rel=0.01), path.name
        noise = gk.Sound(np.random.default_rng(0).standard_normal(4000), 16000)
        records = gk.measure(gk.mix(sound, noise, snr_db=0))
        for record in records if header.channels > 1 else [records]:
            assert 0 <= record["gp"] <= 1
            assert all(np.isfinite(v) for k, v in record.items() if k != "reason" and v is not None)


def test_one_recording_in_many_encodings_has_one_scale(data):
    with wave.open(str(data / "formats" / "pluck-pcm16.wav")) as file:
        expected = np.frombuffer(file.readframes(10**6), "<i2").reshape(-1, 2).T / 32768
    np.testing.assert_array_equal(gk.load(data / "formats" / "pluck-pcm16.wav").samples, expected)
    for path in (data / "formats").glob("pluck-*"):
        np.testing.assert_allclose(gk.load(path).samples, expected, atol=0.04, err_msg=path.name)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [("WAV", "PCM_16"), ("WAV", "PCM_24"), ("WAV", "DOUBLE"), ("FLAC", "PCM_16"), ("AIFF", None)],
)
def test_the_encoding_does_not_change_the_measures(tmp_path, speech, noise, container, subtype):
    soundfile.write(tmp_path / "saved", speech.samples, 16000, subtype, format=container)
    found, expected = (gk.mix(s, noise, snr_db=0) for s in (gk.load(tmp_path / "saved"), speech))
    assert gk.measure(found) == pytest.approx(gk.measure(expected), abs=1e-4)


@pytest.mark.parametrize("name", ["A B.WAV", "речь 音声.flac", "wrong.mp3", "bare", "x.raw"])
def test_content_and_not_the_name_decides(tmp_path, name):
    x = tone(440, 0.05, 8000, 0.5)
    with (tmp_path / name).open("wb") as file:
        soundfile.write(file, x, 8000, format="NIST")
    np.testing.assert_allclose(gk.load(tmp_path / name).samples, x, atol=1e-4)


def test_one_audio_channel_is_picked_even_if_another_is_broken(tmp_path):
    wavfile.write(tmp_path / "two.wav", 8000, np.float32([[np.nan, 0.5]] * 20))
    assert gk.load(tmp_path / "two.wav", audio_channel=1).samples.tolist() == [0.5] * 20
    with pytest.raises(gk.InputError, match=r"two\.wav: the sound has NaN"):
        gk.load(tmp_path / "two.wav")
    with pytest.raises(gk.InputError, match=r"two\.wav: the audio channel is 2"):
        gk.load(tmp_path / "two.wav", audio_channel=2)


def wav_header(channels=1, rate=16000, size=0):
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate, rate * channels * 2, channels * 2, 16)
    return b"RIFF%bWAVEfmt %bdata%b" % (struct.pack("<I", 36 + size), form, struct.pack("<I", size))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "is empty"),
        ("a.au", b"a transcript\n" * 100, "is not audio"),
        ("a.wav", wav_header()[:30], "is damaged"),
        ("a.m4a", b"\0\0\0 ftypM4A " + bytes(100), "libsndfile does not read"),
        ("a.wav", wav_header(), "no samples"),
        ("a.wav", wav_header(channels=65, size=130) + bytes(130), "65 audio channels"),
        ("a.wav", wav_header(rate=384_000, size=2) + bytes(2), "384000 Hz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(gk.InputError, match=f"{name}.*{cause}") as caught:
        gk.load(tmp_path / name)
    assert "\n" not in str(caught.value)


def test_a_missing_file_and_a_folder_are_told_apart(tmp_path):
    with pytest.raises(gk.InputError, match="does not exist"):
        gk.load(tmp_path / "gone.wav")
    with pytest.raises(gk.InputError, match="is a folder"):
        gk.load(tmp_path)


@pytest.mark.parametrize(("length", "cause"), [(2 * 10**9, r"limit is 10\^9"), (0, "no length")])
def test_the_length_is_judged_from_the_header(tmp_path, length, cause):
    path = tmp_path / "a.flac"
    soundfile.write(path, np.zeros(100), 8000)
    content = path.read_bytes()
    path.write_bytes(content[:22] + length.to_bytes(4, "big") + content[26:])
    with pytest.raises(gk.InputError, match=cause):
        gk.load(path)


@pytest.mark.parametrize("suffix", [".wav", ".WAV", ".aiff", ".au", ".caf", ".rf64"])
def test_saving_neither_clips_nor_normalises(tmp_path, suffix):
    x = np.float32([tone(440, 0.05, 8000, 3), tone(300, 0.05, 8000, 1e-6)])
    gk.Sound(x, 8000).save(tmp_path / "new folder" / f"a{suffix}")
    np.testing.assert_array_equal(gk.load(tmp_path / "new folder" / f"a{suffix}").samples, x)


def test_another_reader_opens_a_saved_wav_and_it_holds_no_time_stamp(tmp_path, speech):
    speech.save(tmp_path / "a.wav")
    with pytest.warns(wavfile.WavFileWarning, match="not understood"):  # libsndfile's padding
        rate, x = wavfile.read(tmp_path / "a.wav")
    assert rate == 16000 and np.array_equal(x, speech.samples)
    assert b"PEAK" not in (tmp_path / "a.wav").read_bytes()[:100]


def test_flac_holds_full_scale_and_refuses_more_without_losing_the_old_file(tmp_path):
    path, x = tmp_path / "a.flac", np.array([1, -1, 0.5, 0] * 10, float)
    gk.Sound(x, 8000).save(path)
    with pytest.raises(gk.InputError, match=r"would clip.*lower it by 6\.1 dB"):
        gk.Sound(2 * x, 8000).save(path)
    with pytest.raises(gk.InputError, match="losslessly"):
        gk.Sound(x, 8000).save(tmp_path / "a.mp3")
    with pytest.raises(gk.InputError, match="FLAC holds 8 audio channels"):
        gk.Sound(np.tile(x, (9, 1)), 8000).save(path)
    np.testing.assert_allclose(gk.load(path).samples, x, atol=2**-22)
    assert list(tmp_path.iterdir()) == [path]


def test_a_set_shares_one_gain(tmp_path):
    sounds = {tmp_path / f"{a}.flac": gk.Sound(tone(100, 0.1, 8000, a), 8000) for a in (4, 0.4)}
    gain_db = gk.save_all(sounds)
    assert gain_db == pytest.approx(20 * np.log10(0.99 / 4))
    for path, sound in sounds.items():
        assert gk.rms_db(gk.load(path)) - gk.rms_db(sound) == pytest.approx(gain_db, abs=1e-4)
    assert gk.save_all({tmp_path / "quiet.wav": sounds[tmp_path / "0.4.flac"]}) == 0
