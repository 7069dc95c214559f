import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.corpus import Sounds, find_audio, read, relative_names, shipped
from glimpsekit.corpus.finding import name_within, source_folder


def record(path, rate=16000):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gk.Sound(np.linspace(0.1, 0.9, rate), rate).wav_bytes())
    return path


def test_a_folder_gives_its_audio_alone_in_order(tmp_path):
    wanted = ["a/z.Flac", "a b/речь.wav", "b.WAV", "take [1]/c.wav"]
    junk = [".DS_Store", "._b.WAV", "b.txt", ".git/x.wav", "__MACOSX/b.wav", "d.wav/notes.txt"]
    for name in junk + wanted[::-1]:
        record(tmp_path / name, 10)
    assert relative_names(find_audio(tmp_path)) == wanted
    assert find_audio(tmp_path / "take [1]") == [tmp_path / wanted[3]]
    assert relative_names(find_audio(tmp_path / "a*" / "**" / "*")) == wanted[:2]
    assert find_audio(tmp_path / "b.txt") == [tmp_path / "b.txt"]


def test_no_file_comes_twice(tmp_path, monkeypatch):
    record(tmp_path / "talker" / "a.wav", 10)
    (tmp_path / "talker" / "again").symlink_to(tmp_path / "talker", target_is_directory=True)
    monkeypatch.chdir(tmp_path)
    assert len(find_audio(["talker", "./talker/a.wav", tmp_path / "talker", "t*/*.wav"])) == 1


def test_names_depend_on_the_sources_and_not_on_what_they_hold(tmp_path):
    path = record(tmp_path / "set" / "s1" / "a.wav", 10)
    assert name_within(source_folder([tmp_path / "set" / "s*" / "*.wav"]), path) == "s1/a.wav"
    assert name_within(source_folder([path]), path) == "a.wav"


def test_a_source_with_nothing_is_named(tmp_path):
    for source, cause in (("gone", "does not exist"), ("", "no audio"), ("*.wav", "no audio")):
        with pytest.raises(gk.InputError, match=cause):
            read(tmp_path / source)


@pytest.mark.parametrize(
    ("suffix", "text", "words"),
    [
        (".txt", "\ufeffIt\u2019s a well-known Café.\r\n", ("it's", "a", "well-known", "café")),
        (".TXT", "0 46797 She had your suit.\n", ("she", "had", "your", "suit")),
        (".lab", "0 1 2", ("0", "1", "2")),
        (".align", "\ufeff0 5 sil\r\n5 9 Bin\r\n\r\n9 9 sp\r\n 9\t20  blue \r\n", ("bin", "blue")),
        (".doc", "not a transcript", ()),
    ],
)
def test_words_come_from_the_file_beside(tmp_path, suffix, text, words):
    record(tmp_path / "take.wav", 10).with_suffix(suffix).write_bytes(text.encode())
    assert read(tmp_path)[0].words == words


def test_a_grid_name_spells_its_words(tmp_path):
    (utterance,) = read(record(tmp_path / "s30" / "s30_l_PWIZZS.wav", 10))
    assert utterance.words == ("place", "white", "in", "z", "zero", "soon")
    assert (utterance.talker, utterance.name) == ("s30", "s30_l_PWIZZS")


def test_an_alignment_is_on_the_25_khz_clock_at_any_rate(tmp_path):
    path = record(tmp_path / "a.wav")
    path.with_suffix(".align").write_text("0 5000 sil\n5000 10000 bin\n10000 20000 blue\n")
    (utterance,) = read(path)
    np.testing.assert_array_equal(utterance.sound.samples, gk.load(path).samples[3200:12800])
    assert utterance.alignment[1] == ("blue", pytest.approx(0.2), pytest.approx(0.6))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"0 5 sil\n0.2 0.4 bin\n", r"line 2, is '0\.2 0\.4 bin'"),
        (b"9 5 bin\n", "line 1"),
        (b"0 9000000 bin\n", r"lasts 1\.00 s, but its alignment"),
        ("0 5 bin".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_alignment_is_named(tmp_path, content, cause):
    record(tmp_path / "a.wav").with_suffix(".align").write_bytes(content)
    with pytest.raises(gk.InputError, match=cause):
        read(tmp_path)[0].trimmed()


def test_a_split_as_a_spreadsheet_saves_it(tmp_path, caplog):
    for name in "abc":
        record(tmp_path / "s1" / f"{name}.wav", 10)
    with pytest.raises(gk.InputError, match=r"needs the table .*s1_split\.csv"):
        read(tmp_path / "s1", part="train")
    table = "\ufeffSentence;Part\r\na; Train\r\n\r\nb;test\r\nC.wav;train\r\nd;train"
    (tmp_path / "s1_split.csv").write_bytes(table.encode())
    assert [u.name for u in read(tmp_path / "s1", part="train")] == ["a", "c"]
    assert "1 of the 3 train sentences have no file and are left out, such as 'd'" in caplog.text
    with pytest.raises(gk.InputError, match="choose from test, train"):
        read(tmp_path / "s1", part="dev")


def test_grid_talker_1(data):
    parts = [read(data / "grid" / "s1", part=p) for p in ("train", "development", "test")]
    assert [len(part) for part in parts] == [500, 200, 300]
    assert sum("white" in utterance.words for utterance in parts[2]) == 100
    assert parts[0][0].sound.duration_s < parts[0][0].recording.duration_s - 0.5


def test_the_shipped_speech_is_small_and_transcribed():
    digits, sentences = read(shipped("digits")), read(shipped("sentences"))
    assert [u.words for u in digits] == [(u.name,) for u in digits] and len(digits) == 10
    assert all(len(u.words) > 3 for u in sentences)
    assert sum(u.path.stat().st_size for u in digits + sentences) <= 1.5e6
    sounds = Sounds(sentences)[1:3]
    assert [sound.length for sound in sounds] == [u.sound.length for u in sentences[1:3]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("शून्य, दो।", ("शून्य", "दो")),
        ("Ze\u0301ro - fu\u0308nf!", ("zéro", "fünf")),
        ("'Don\u2019t' re-do", ("don't", "re-do")),
    ],
)
def test_words_stay_whole_in_any_script(tmp_path, text, words):
    record(tmp_path / "a.wav").with_suffix(".txt").write_text(text, encoding="utf-8")
    assert read(tmp_path)[0].words == words
