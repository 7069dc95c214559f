import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

import glimpsekit as gk
from glimpsekit.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings. In CI its absence is a failure, so that nothing is skipped."""
    folder = os.environ.get("GLIMPSEKIT_TEST_DATA")
    if not folder:
        stop = pytest.fail if os.environ.get("GLIMPSEKIT_NO_SKIPS") else pytest.skip
        stop("set GLIMPSEKIT_TEST_DATA to the folder of real recordings")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def speech():
    """A synthetic sentence at 16 kHz."""
    return gk.corpus.read(gk.corpus.shipped("sentences"))[0].sound


@pytest.fixture(scope="session")
def noise(speech):
    """Eight seconds of speech-shaped noise at 16 kHz."""
    return gk.speech_shaped_noise(speech, duration_s=8, rng=1)


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the command line in this process, as on a wide terminal."""
    monkeypatch.setenv("COLUMNS", "200")

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code or 0, out=out, err=err)

    return call


@pytest.fixture(scope="session")
def files(tmp_path_factory, speech, noise):
    """Audio on disk, never to be changed: `speech`, `noise`, and a `folder` of twelve sentences."""
    root = tmp_path_factory.mktemp("files")
    speech.save(root / "speech.wav")
    noise.save(root / "noise.wav")
    folder = gk.corpus.shipped("sentences")
    return SimpleNamespace(speech=root / "speech.wav", noise=root / "noise.wav", folder=folder)
