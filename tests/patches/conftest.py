import pytest

import glimpsekit as gk


@pytest.fixture(scope="session")
def sentences():
    """Synthetic speech: four sentences each from three voices."""
    return gk.corpus.read(gk.corpus.shipped("sentences"))


@pytest.fixture(scope="session")
def scene(sentences):
    """Two voices at 0 dB. `model` has not heard the target."""
    return gk.mix(sentences[3].sound, sentences[4].sound, snr_db=0)


@pytest.fixture(scope="session")
def model(sentences):
    """A small model of the first voice, with a model of its mixtures with the second."""
    return gk.PatchModel.fit(
        sentences[:3],
        channels=6,
        frames=4,
        components=3,
        mixed_components=3,
        maskers=sentences[5:8],
    )
