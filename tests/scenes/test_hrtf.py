import h5py
import numpy as np
import pytest
from scipy import signal

from glimpsekit.audio import Sound, rms_db
from glimpsekit.errors import InputError
from glimpsekit.scenes.hrtf import kemar, read_sofa


def test_shipped_responses_are_the_sofa_files_horizontal_plane(data):
    path = data / "hrtf" / "MIT_KEMAR_normal_pinna.sofa"
    with h5py.File(path) as file:
        level = file["SourcePosition"][:, 1] == 0
        expected, azimuths = file["Data.IR"][:][level], file["SourcePosition"][:][level, 0]
    for head in (kemar(), read_sofa(path)):
        assert np.array_equal(head.responses, expected)
        np.testing.assert_allclose(head.azimuths_deg, azimuths)


def test_placing_is_convolution():
    x = np.random.default_rng(0).normal(size=30_000)
    expected = signal.fftconvolve(x[None], kemar().responses[9].astype(float))[:, :30_000]
    np.testing.assert_allclose(kemar().place(Sound(x, 44_100), 45).samples, expected, atol=1e-9)


@pytest.mark.parametrize("rate_hz", [8000, 25_000, 96_000])
def test_gain_does_not_depend_on_the_rate(rate_hz):
    def levels(rate):
        tone = Sound(np.sin(2 * np.pi * 1000 * np.arange(rate) / rate), rate)
        return rms_db(kemar().place(tone, 60))

    np.testing.assert_allclose(levels(rate_hz), levels(44_100), atol=0.05)


def test_cartesian_positions_and_separate_delays_are_read(tmp_path):
    with h5py.File(tmp_path / "head.sofa", "w") as file:
        file["Data.IR"] = np.tile([1.0, 0, 0, 0], (3, 2, 1))
        file["Data.Delay"], file["Data.SamplingRate"] = [[0.0, 0], [0, 3], [0, 0]], [8000.0]
        file["SourcePosition"] = [[1.0, 0, 0], [0, 1, 0], [0, 1, 1]]
        file["ListenerPosition"], file["ListenerView"] = [[0.0, 0, 0]], [[1.0, 0, 0]]
    head = read_sofa(tmp_path / "head.sofa")
    assert head.azimuths_deg.tolist() == [0, 90]
    assert head.responses[1].argmax(axis=1).tolist() == [0, 3]
    with pytest.raises(InputError, match="nearest response"):
        head.place(Sound(np.ones(9), 8000), 180)


def test_other_files_are_refused(tmp_path):
    (tmp_path / "notes.sofa").write_text("no", encoding="utf-8")
    for name in ("notes.sofa", "missing.sofa"):
        with pytest.raises(InputError, match="SOFA"):
            read_sofa(tmp_path / name)
