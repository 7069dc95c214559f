from pathlib import Path

import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.detection import examples, training
from glimpsekit.detection.features import describe
from glimpsekit.detection.maskers import Maskers
from glimpsekit.detection.voices import Voices

STORED = Path(__file__).parents[1] / "stored" / "detector-1.npz"


@pytest.fixture(scope="module")
def talkers():
    sounds = [utterance.sound for utterance in gk.corpus.read(gk.corpus.shipped("sentences"))]
    return [sounds[:4], sounds[4:8], sounds[8:]]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """One length, so that the gradient is compiled once, and a checkpoint every four steps."""
    for name, value in {"_LENGTHS": (80,), "_BATCH_FRAMES": 480, "_ROUND": 4}.items():
        monkeypatch.setattr(training, name, value)


@pytest.mark.parametrize("kind", sorted({*examples.ANY_TALKER.kinds, *examples.ONE_TALKER.kinds}))
def test_examples_of_every_kind_hold_their_mixtures_true_glimpses(
    talkers, noise, kind, monkeypatch
):
    made, transmit = [], examples.Mixer._transmit
    monkeypatch.setattr(
        examples.Mixer, "_transmit", lambda *given: made.append(transmit(*given)) or made[-1]
    )
    monkeypatch.setattr(examples, "_draw_snr_db", lambda *_: 4.0)
    voices = Voices.of(talkers)
    recipe = examples.Recipe({kind: 1.0}, variety=1.0, pauses=0.3)
    for seed in range(3):
        example = examples.Mixer(voices, Maskers(voices, [noise]), recipe).draw(120, seed)[0]
        target, masker = (gk.Sound(rows[0], 16000) for rows in np.split(made[-1], 2))
        scene = gk.Scene(target.gained(4), masker)
        assert np.mean((example.local_snr_db.T > 3) == gk.glimpses(scene).values) > 0.995
        expected = describe(scene.mixture.samples).cells
        np.testing.assert_allclose(example.features.cells, expected, atol=1e-2)


def test_training_learns_to_find_glimpses(talkers, speech, noise, monkeypatch):
    start = gk.Detector.load(STORED)  # a tiny network that knows nothing yet
    monkeypatch.setattr(training, "initial_weights", lambda rng: start.weights)
    trained = training.train(talkers, steps=80)
    scene = gk.mix(speech, noise, snr_db=0)
    before, after = (
        gk.stats.auc(detector.detect(scene.mixture).values, gk.glimpses(scene).values)
        for detector in (start, trained)
    )
    assert after > max(0.85, before + 0.1)
    assert len(trained.training["losses"]) == 20


def test_an_interrupted_run_resumes_to_the_same_weights_on_other_workers(talkers, tmp_path):
    settings = {"rivals": talkers[1:], "start": gk.Detector.load(STORED), "steps": 8}
    with gk.open_executor(1) as executor:
        whole = training.train(talkers[:1], executor=executor, **settings)

    def interrupt(label, done, total):
        if done == 6:
            raise KeyboardInterrupt

    settings["checkpoint"] = tmp_path / "state"
    with pytest.raises(KeyboardInterrupt):
        training.train(talkers[:1], progress=interrupt, **settings)
    with pytest.raises(gk.InputError, match="other sounds or settings"):
        training.train(talkers[:1], rng=1, **settings)
    steps = []
    resumed = training.train(talkers[:1], progress=lambda *told: steps.append(told[1]), **settings)
    assert steps == [5, 6, 7, 8]
    np.testing.assert_equal(resumed.weights, whole.weights)


def test_the_command_writes_a_model_and_leaves_no_checkpoint(run, noise, tmp_path):
    noise.save(tmp_path / "noise.wav")
    speech, rivals = gk.corpus.shipped("sentences"), gk.corpus.shipped("digits")
    options = ["--noise", tmp_path / "noise.wav", "--rivals", rivals, "--start", STORED]
    result = run("detector", "train", speech, *options, "--steps", 4, "--out", tmp_path / "mine")
    assert result.code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine", "noise.wav"]
    record = gk.Detector.load(tmp_path / "mine").training
    assert (record["steps"], record["talkers"], record["adapted"]) == (4, 1, True)


def test_the_command_refuses_silence_and_overwriting(run, speech, tmp_path):
    speech.save(tmp_path / "a.wav")
    result = run("detector", "train", tmp_path, "--out", tmp_path / "a.wav")
    assert (result.code, "also an input" in result.err) == (2, True)
    gk.Sound(np.zeros(800), 16000).save(tmp_path / "b.wav")
    result = run("detector", "train", tmp_path, "--out", tmp_path / "model.npz")
    assert (result.code, "b.wav is silent" in result.err) == (2, True)


def test_speech_that_is_not_grouped_by_talker_is_refused(talkers):
    with pytest.raises(gk.InputError, match="for each talker"):
        training.train(talkers[0])
