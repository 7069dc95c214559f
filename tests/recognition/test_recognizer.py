import pickle
from pathlib import Path

import digit_strings
import numpy as np
import pytest
from digit_strings import spoken

import glimpsekit as gk
from glimpsekit.storage import load_model, save_model

WORDS = "four nine one"


@pytest.fixture(scope="module")
def recognizer():
    return digit_strings.recognizer()


@pytest.fixture(scope="module")
def scene(speech):
    """Digits under a louder voice."""
    return gk.mix(spoken(WORDS, seed=77)[0], speech, snr_db=-9, offset_s=0)


@pytest.mark.parametrize("pause_s", [0.0, 0.4])
def test_transcripts_alone_teach_the_words_and_their_times(recognizer, pause_s):
    for number, words in enumerate(["zero", "two two seven", "eight five six three one"]):
        sound, times = spoken(words, seed=200 + number, pause_s=pause_s)
        found = recognizer.decode(sound)
        assert found.text == words
        np.testing.assert_allclose(found.times_s, times, atol=0.13)
    assert recognizer.history[-1] > recognizer.history[0]


def test_digital_silence_is_not_heard_as_words(recognizer):
    padded = np.pad(spoken(WORDS)[0].samples, 16_000)
    assert recognizer.decode(gk.Sound(padded, 16_000)).text == WORDS


def test_an_all_speech_mask_equals_ordinary_decoding(recognizer, scene):
    cells = gk.ratemap(scene.mixture)
    everything = gk.Mask(np.ones(cells.db.shape), cells.centres_hz, cells.hop_s)
    plain, masked = (recognizer.decode(scene.mixture, mask=mask) for mask in (None, everything))
    assert (plain.words, plain.times_s, plain.score) == (masked.words, masked.times_s, masked.score)


def test_fragments_recover_the_words_the_level_and_the_voice(recognizer, scene):
    found = recognizer.decode(scene.mixture, fragments=gk.oracle_fragments(scene))
    assert found.text == WORDS != recognizer.decode(scene.mixture).text
    assert found.level_db == pytest.approx(gk.active_level_db(scene.target), abs=2)
    assert np.mean(found.mask.values.round() == gk.glimpses(scene, threshold_db=0).values) > 0.9
    voice = gk.resynthesize(scene.mixture, found.mask)
    assert gk.stoi(scene.target, voice) > gk.stoi(scene.target, scene.mixture) + 0.15


def test_a_known_level_is_used_as_given(recognizer, scene):
    level_db = gk.active_level_db(scene.target)
    right, wrong = (
        recognizer.decode(scene.mixture, mask=gk.glimpses(scene), level_db=level_db + error)
        for error in (0, 12)
    )
    assert (right.text, right.level_db) == (WORDS, pytest.approx(level_db))
    assert right.score > wrong.score


@pytest.mark.parametrize("snr_db", [6, -3, -15])
def test_the_level_is_found_at_any_snr(recognizer, speech, snr_db):
    scene = gk.mix(spoken(WORDS, seed=77)[0], speech, snr_db=snr_db, offset_s=0)
    found = recognizer.decode(scene.mixture, fragments=gk.oracle_fragments(scene))
    assert found.level_db == pytest.approx(gk.active_level_db(scene.target), abs=2.5)


def test_the_default_beam_finds_the_best_path(recognizer, scene):
    known = {"fragments": gk.oracle_fragments(scene), "level_db": gk.active_level_db(scene.target)}
    usual, whole = (recognizer.decode(scene.mixture, beam=b, **known) for b in (None, np.inf))
    assert (usual.words, usual.score) == (whole.words, pytest.approx(whole.score))


def test_the_required_word_picks_the_quieter_of_two_like_voices(recognizer):
    quiet, loud = spoken("two six eight", seed=1)[0], spoken("nine three five", seed=2)[0]
    scene = gk.mix(quiet, loud, snr_db=-9, offset_s=0)
    three = recognizer.with_grammar(gk.Grammar.parse("two nine\nsix three\neight five"))
    fragments = gk.oracle_fragments(scene)
    assert three.decode(scene.mixture, fragments=fragments).text == "nine three five"
    assert three.decode(scene.mixture, fragments=fragments, require="two").text == "two six eight"


@pytest.mark.parametrize(("gain_db", "rate_hz"), [(-50, 16_000), (20, 22_050), (0, 48_000)])
def test_gain_and_rate_change_nothing(recognizer, scene, gain_db, rate_hz):
    other = gk.Scene(*(s.gained(gain_db).resampled(rate_hz) for s in (scene.target, scene.masker)))
    before, after = (
        recognizer.decode(s.mixture, fragments=gk.oracle_fragments(s)) for s in (scene, other)
    )
    assert after.words == before.words
    assert after.level_db - gain_db == pytest.approx(before.level_db, abs=0.1)
    assert after.mask.values.shape == gk.glimpses(other).values.shape


def test_telephone_band_speech_is_decoded_from_the_band_that_it_has(recognizer):
    assert recognizer.decode(spoken(WORDS)[0].resampled(8000)).text == WORDS


def test_a_fragment_for_every_channel_is_thinned_not_searched(recognizer, scene):
    cells = gk.ratemap(scene.mixture)
    labels = np.arange(1, 65)[:, None] * np.ones(cells.frames, int)
    found = recognizer.decode(
        scene.mixture, fragments=gk.Fragments(labels, cells.centres_hz, cells.hop_s), level_db=-26
    )
    assert found.fragments.count == len(found.chosen) == 6


def test_training_repeats_exactly_on_any_number_of_workers():
    with gk.open_executor(1) as one, gk.open_executor(3) as three:
        first, second = (
            gk.Recognizer.fit(digit_strings.training_set()[:8], components=2, executor=executor)
            for executor in (one, three)
        )
    assert first.fingerprint == second.fingerprint


def test_one_close_cut_token_a_word_is_enough_to_train():
    digits = gk.corpus.read(gk.corpus.shipped("digits"))
    recognizer = gk.Recognizer.fit(digits)
    assert [recognizer.decode(u.sound).words for u in digits] == [u.words for u in digits]


def test_a_token_quicker_than_its_model_does_not_stop_training():
    usual = [
        (spoken(word, seed=n, pause_s=0)[0], word) for n, word in enumerate(["one", "two"] * 30)
    ]
    hurried = gk.Sound(usual[0][0].samples, 40_000)
    assert gk.Recognizer.fit([*usual, (hurried, "one")]).decode(usual[0][0]).text == "one"


def test_alignments_place_the_words(tmp_path):
    # The two words always come in one order, so only the alignment can say where they meet.
    for number in range(4):
        sound, ((start, _), (_, middle), (_, end)) = spoken("one two three", seed=number, pause_s=0)
        sound.save(tmp_path / f"{number}.wav")
        a, b, c = (round(25_000 * time) for time in (start, middle, end))
        (tmp_path / f"{number}.align").write_text(f"{a} {b} long\n{b} {c} short\n")
    found = gk.Recognizer.fit(gk.corpus.read(tmp_path)).decode(sound)
    assert found.times_s[0][1] == pytest.approx(middle, abs=0.04)


def test_a_saved_or_pickled_recogniser_decodes_alike(recognizer, scene, tmp_path):
    recognizer.save(tmp_path / "m.npz")
    for copy in (gk.Recognizer.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(recognizer))):
        assert copy.fingerprint == recognizer.fingerprint
        assert copy.decode(scene.mixture).score == recognizer.decode(scene.mixture).score


def test_format_1_still_opens():
    stored = gk.Recognizer.load(Path(__file__).parents[1] / "stored" / "recognizer-1.npz")
    assert stored.decode(spoken("two one")[0]).text == "two one"


@pytest.mark.parametrize("name", ["lengths", "means", "stay"])
def test_a_model_whose_arrays_do_not_fit_is_refused(recognizer, tmp_path, name):
    recognizer.save(tmp_path / "m.npz")
    header, arrays = load_model(tmp_path / "m.npz", kind="recognizer", version=1)
    arrays[name] = arrays[name][..., :-1]
    save_model(tmp_path / "m.npz", kind="recognizer", version=1, header=header, arrays=arrays)
    with pytest.raises(gk.InputError, match=r"m\.npz is damaged"):
        gk.Recognizer.load(tmp_path / "m.npz")


def test_bad_input_to_decode_is_named(recognizer, scene):
    sound, mask = scene.mixture, gk.glimpses(scene)
    for cause, heard, options in [
        ("too short for the grammar", sound.cut(0, 0.05), {}),
        ("silent", gk.Sound(np.zeros(16_000), 16_000), {}),
        ("2 audio channels", gk.Sound(np.tile(sound.samples, (2, 1)), 16_000), {}),
        ("limit is 300", gk.Sound(np.ones(301_000), 1000), {}),
        (r"scene\.mixture", scene, {}),
        ("'white' is outside the grammar", sound, {"require": "white"}),
        ("were made for", sound.cut(0, 1), {"mask": mask}),
        ("give a Mask", sound, {"mask": mask.values}),
        ("as mask=", sound, {"fragments": mask}),
        ("one of them", sound, {"mask": mask, "fragments": gk.oracle_fragments(scene)}),
        ("level_db is 70", sound, {"level_db": 70}),
    ]:
        with pytest.raises(gk.InputError, match=cause):
            recognizer.decode(heard, **options)
    with pytest.raises(gk.InputError, match="not trained on 'bin'"):
        recognizer.with_grammar("grid")


def test_real_grid_speech_is_recognised_clean_and_from_fragments(data):
    from glimpsekit.workflows.pairs import grid_pairs

    recognizer = gk.Recognizer.fit(gk.corpus.read(data / "grid/s1", part="train"))
    held_out = gk.corpus.read(data / "grid/s1", part="development")[::2]
    right = [recognizer.grammar.score(u.words, recognizer.decode(u.sound).words) for u in held_out]
    assert np.mean(right, axis=0)[0] / 2 >= 0.95
    pairs = grid_pairs(data / "grid", part="development", count=30)
    result = gk.workflows.evaluate_recognizer(recognizer, pairs, snrs_db=[-9], known_level=True)
    assert result.accuracy("oracle").value >= 0.83 > 0.3 > result.accuracy("none").value
