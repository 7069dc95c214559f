import shutil

import digit_strings
import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.workflows.pairs import KINDS, grid_pairs, make_pairs
from glimpsekit.workflows.recognition import evaluate_recognizer, keyword_accuracy


@pytest.fixture
def pairs(tmp_path):
    digit_strings.write(tmp_path / "a", ["two six", "two one", "five nine", "four zero"])
    digits = gk.corpus.read(tmp_path / "a")
    voices = gk.corpus.read(gk.corpus.shipped("sentences"))
    return make_pairs(digits, {"same": digits, "other": voices}, count=4, keyword="two")


def evaluate(pairs, **options):
    usual = {"snrs_db": [6, -6], "require": "two", "known_level": True}
    return evaluate_recognizer(digit_strings.recognizer(), pairs, **usual | options)


def test_pairs_take_the_kinds_in_turn_at_the_snr_asked_for(pairs):
    assert [pair.kind for pair in pairs] == ["same", "other"] * 2
    for pair in pairs:
        assert "two" in pair.target.words and "two" not in pair.masker.words
        assert pair.scene(-9).snr_db == pytest.approx(-9, abs=1e-3)


def test_grid_test_pairs_share_no_sentence_or_masking_talker_with_development(data):
    test, tuning = (grid_pairs(data / "grid", part=part) for part in ("test", "development"))
    assert [sum(pair.kind == kind for pair in test) for kind in KINDS] == [34, 33, 33]
    assert len({pair.target for pair in test}) == 100
    assert not {p.target for p in test} & {u for p in tuning for u in (p.target, p.masker)}
    assert {p.masker.talker for p in test} & {p.masker.talker for p in tuning} == {"s1"}


def test_accuracy_is_the_count_of_the_trials(pairs):
    result = evaluate(pairs, methods=["ideal", "oracle", "flat:cells", "none"])
    assert len(result.trials) == 4 * 2 * 4
    rows = [t for t in result.trials if (t["method"], t["snr_db"]) == ("none", -6)]
    assert result.accuracy("none", snr_db=-6).value == sum(t["correct"] for t in rows) / 8
    assert result.accuracy("ideal").value == 1 > result.accuracy("none").value


def test_a_run_resumes_and_notices_a_changed_setting_or_file(pairs, tmp_path, caplog):
    caplog.set_level("INFO", "glimpsekit")
    first = evaluate(pairs, resume=tmp_path / "run")
    assert evaluate(pairs, resume=tmp_path / "run").trials == first.trials
    assert "4 files were done" in caplog.text
    shutil.copy(tmp_path / "a/03.wav", tmp_path / "a/00.wav")
    assert evaluate(pairs, resume=tmp_path / "run").trials == evaluate(pairs).trials != first.trials
    assert evaluate(pairs, resume=tmp_path / "run", snrs_db=[0]).values("snr_db") == [0]


def test_other_processes_give_the_same_trials(pairs):
    with gk.open_executor(2, processes=True) as executor:
        assert evaluate(pairs, executor=executor).trials == evaluate(pairs).trials


def test_intervals_cover_the_truth_though_a_pairs_keywords_fail_together():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        right = rng.binomial(12, rng.beta(1.6, 0.4, 40))
        rows = [{"pair": n, "correct": k, "keywords": 12} for n, k in enumerate(right)]
        _, low, high = keyword_accuracy(rows, by="pair")
        covered += low <= 0.8 <= high
    assert 180 <= covered <= 198


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": ["best"]}, "choose from"),
        ({"methods": ["patches"]}, "needs a patch model"),
        ({"require": "one"}, r"00\.wav.*does not fill"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(pairs, options, cause):
    with pytest.raises(gk.InputError, match=cause):
        evaluate(pairs, **options)
