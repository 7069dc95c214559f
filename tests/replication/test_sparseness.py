import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glimpsekit as gk
from glimpsekit.replication import Verdict, replicate_sparseness
from glimpsekit.replication.sparseness.listeners import figures_5_and_6
from glimpsekit.replication.sparseness.material import consonant


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A quick run on short pieces of synthetic speech, which are named as consonant tokens."""
    top = tmp_path_factory.mktemp("sparseness")
    for index, utterance in enumerate(gk.corpus.read(gk.corpus.shipped("sentences"))):
        utterance.sound.cut(0, 1).save(top / "speech" / f"a{'bds'[index % 3]}a_{index}.wav")
    return top, replicate_sparseness(top / "speech", out=top / "out", quick=True)


def claim(replication, words):
    return next(one for one in replication.claims if words in one.statement)


def test_statistics_are_scipys_on_the_saved_data(done):
    top, replication = done
    rows = pd.read_csv(top / "out" / "measurements.csv").query("snr_db == -6 and not clicks")
    means = rows.groupby("talkers")[["kurtosis", "gp"]].mean()
    assert means.index.tolist() == [1, 2, 3, 4, 6, 8, 16, 32, 64, 128, 512, np.inf]
    expected = stats.pearsonr(means["kurtosis"], means["gp"]).statistic
    assert claim(replication, "with glimpse area").ours.value == pytest.approx(expected)
    for pair in pd.read_csv(top / "out" / "t-tests-table.csv").itertuples():
        groups = (rows["kurtosis"][rows["talkers"] == n] for n in (pair.talkers, pair.against))
        assert pair.kurtosis_p == pytest.approx(stats.ttest_ind(*groups).pvalue)


def test_each_figure_comes_with_its_data_and_listeners_claims_wait(done):
    top, replication = done
    for number in range(1, 5):
        assert (top / "out" / f"figure-{number}.png").stat().st_size > 5000
        assert len(pd.read_csv(top / "out" / f"figure-{number}.csv")) > 5
    waiting = [one for one in replication.claims if one.verdict is Verdict.NOT_TESTABLE]
    assert [one.published for one in waiting] == [0.97, 0.955, 0.8, "9 of 10 pairs", 0.81, 0.99]


def test_the_test_can_be_taken_and_simulated_listeners_prove_nothing(done, run):
    top, _ = done
    study = gk.listening.load_study(top / "out" / "test.toml")
    gk.tables.write_table(top / "simulated.csv", gk.listening.simulate(study, listeners=3, rng=0))
    options = ["--quick", "--out", top / "out", "--responses", top / "simulated.csv"]
    ran = run("replicate", "sparseness", "--speech", top / "speech", *options)
    assert ran.code == 0
    assert "done by an earlier run" in ran.err
    assert ran.out.count("not testable") == 6
    assert "3 simulated listeners" in (top / "out" / "report.html").read_text(encoding="utf-8")
    assert (top / "out" / "figure-6.png").exists()


@pytest.mark.parametrize(("intercept", "verdict"), [(-0.8, Verdict.HOLDS), (-2, Verdict.FAILS)])
def test_real_responses_are_judged_against_equation_6(intercept, verdict):
    rows = [
        {"listener": f"P{listener}", "condition": f"k={k}", "kurtosis": k, "correct": int(right)}
        for listener in range(7)
        for k in (0.38, 0.5, 1, 2.5, 4)
        for right in (np.arange(40) + listener / 7) / 40 < stats.logistic.cdf(intercept + 0.81 * k)
    ]
    claims = figures_5_and_6(gk.listening.analyze(rows, x="kurtosis"), "")[0].claims
    assert [one.verdict for one in claims[2:]] == [Verdict.HOLDS, verdict]


def test_grid_keywords_are_tested_where_the_tokens_are_not_consonants(data, tmp_path):
    digits = gk.corpus.shipped("digits")
    replicate_sparseness(digits, sentences=data / "grid/s10", out=tmp_path, quick=True)
    assert gk.listening.load_study(tmp_path / "test.toml").settings.task.kind == "slots"


def test_consonants_are_read_from_names():
    names = ["asa", "asha_2", "AB_A01_KM", "ASHA01_TG", "arctic_a0001", "bbaf2n"]
    assert [consonant(name) for name in names] == ["s", "sh", "b", "sh", None, None]


def test_too_little_speech_and_output_among_it_are_refused(speech, tmp_path):
    speech.save(tmp_path / "speech" / "a.wav")
    for out, words in (("out", "at least 8"), ("speech/out", "within the input")):
        with pytest.raises(gk.InputError, match=words):
            replicate_sparseness(tmp_path / "speech", out=tmp_path / out)
