import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import glimpsekit as gk
from glimpsekit.errors import InputError
from glimpsekit.listening import analyze
from glimpsekit.plot.listening import curve_figure, scores_figure
from glimpsekit.report.listening import listening_report

STORED = Path(__file__).parents[1] / "stored"
SCORES = {-6: [0, 0, 0, 1], -3: [0, 1, 0, 1], 0: [1, 1, 0, 1], 3: [1, 1, 1, 1]}
ROWS = [
    {"listener": who, "snr_db": snr_db, "correct": correct}
    for who in "AB"
    for snr_db, scores in SCORES.items()
    for correct in scores
]


def test_sentence_keywords_give_the_published_fit(data, run):
    table = data / "listeners" / "sentence_keywords.csv"
    out = json.loads(
        run("listen", "analyze", table, "--x", "snr", "--correct", "score", "--json").out
    )
    assert (out["intercept"], out["slope"]) == pytest.approx((0.9458, 0.3212), abs=5e-5)
    assert out["threshold_50"] == pytest.approx(-2.944, abs=5e-4)
    assert (out["trials"], out["listeners"]) == (28_800, 32)


@pytest.mark.parametrize(
    ("name", "x"), [("aba_ada_trials", "snr_db"), ("vcv_adaptive_log", "adj_SNR")]
)
def test_other_laboratories_tables_are_read_as_they_are(data, name, x):
    path = data / "listeners" / f"{name}.csv"
    peer = smf.logit(f"correct ~ {x}", pd.read_csv(path)).fit(disp=0)
    analysis = analyze(path, x=x)
    curve = analysis.fit.curve
    assert [curve.intercept, curve.slope] == pytest.approx(peer.params.tolist(), rel=1e-5)
    assert ("--guess 0.5" in " ".join(analysis.notes)) == (name == "aba_ada_trials")


@pytest.mark.parametrize("words", [("FALSE", "TRUE"), ("no", "Yes"), ("0,0", "1,0")])
def test_a_spreadsheets_table_gives_the_same_fit(tmp_path, words):
    lines = [f"{r['listener']};{r['snr_db']},0;{words[r['correct']]}" for r in ROWS]
    text = "\r\n".join(["Pilot;;", "Subject;SNR (dB);Correct", *lines, ";;", "A;3;"])
    (tmp_path / "t.csv").write_text(text, encoding="utf-8-sig", newline="")
    assert analyze(tmp_path / "t.csv").fit.record() == analyze(ROWS).fit.record()


def test_a_choice_saved_as_a_float_is_still_that_choice(tmp_path):
    frame = pd.DataFrame(ROWS).assign(target=[1, 2] * 16, response=[None, 2] + [1, 2] * 15)
    frame.to_csv(tmp_path / "t.csv")
    (matrix,) = analyze(tmp_path / "t.csv").confusions
    assert (matrix.labels, matrix.counts.tolist()) == (("1", "2"), [[15, 0], [0, 16]])


def test_practice_and_simulated_rows_stay_out_of_real_results():
    rows = [row | {"phase": "test", "simulated": 0} for row in ROWS]
    extra = [rows[0] | {"phase": "practice"}, rows[0] | {"simulated": 1}]
    analysis = analyze(rows + extra * 9)
    assert analysis.fit.record() == analyze(ROWS).fit.record()
    assert sum("Left out 9 of the rows" in note for note in analysis.notes) == 2


def test_where_keeps_rows_and_by_fits_each_group():
    later = [row | {"snr_db": row["snr_db"] + 2.0, "day": 2.0} for row in ROWS]
    rows = [row | {"day": 1.0} for row in ROWS] + later
    fits = analyze(rows, by="day").group_fits
    assert fits["2.0"].threshold_50.value - fits["1.0"].threshold_50.value == pytest.approx(2)
    assert analyze(rows, where={"day": "2"}).fit.record() == fits["2.0"].record()


def test_a_score_that_is_a_count_asks_for_its_total():
    rows = [{"snr": snr_db, "score": sum(scores), "n": 4} for snr_db, scores in SCORES.items()]
    with pytest.raises(InputError, match=r"line 2: score is 2 out of 1.*--total"):
        analyze(rows)
    assert analyze(rows, total="n").fit.curve.slope == pytest.approx(analyze(ROWS).fit.curve.slope)


@pytest.mark.parametrize(
    ("change", "statement"),
    [
        (lambda row: {"correct": 1}, "every response is correct"),
        (lambda row: {"correct": int(row["snr_db"] >= 0)}, "separable"),
        (lambda row: {"snr_db": 0}, "two levels"),
        (lambda row: {"snr_db": None, "condition": "clean"}, "no trials to fit"),
    ],
)
def test_data_without_a_curve_get_a_statement_and_a_report(change, statement):
    analysis = analyze([row | change(row) for row in ROWS])
    assert analysis.summary()["threshold_50"] is analysis.summary()["slope"] is None
    assert statement in listening_report(analysis).html()


def test_figures_5_and_6_show_the_scores_and_the_curve():
    analysis = analyze([row | {"kurtosis": 2 ** (row["snr_db"] / 3)} for row in ROWS], x="kurtosis")
    boxes = scores_figure(analysis).axes[0]
    assert [label.get_text() for label in boxes.get_xticklabels()] == ["0.25", "0.5", "1", "2"]
    assert np.diff(boxes.get_xticks()) == pytest.approx(np.log(2))
    lines = curve_figure(analysis, reference=(-0.8, 0.81)).axes[0].get_lines()
    assert lines[0].get_ydata().tolist() == [25, 50, 75, 100]
    x, y = next(line for line in lines if line.get_label() == "Published curve").get_data()
    assert np.interp(50, y, x) == pytest.approx(0.99, abs=0.005)


def test_conditions_that_each_span_the_snrs_do_not_hide_the_curves_points():
    analysis = analyze([row | {"condition": name} for row in ROWS for name in ("babble", "steady")])
    assert analysis.scores.conditions == ("babble", "steady")
    assert curve_figure(analysis).axes[0].get_lines()[0].get_xdata().tolist() == list(SCORES)


def test_labels_stay_text_in_the_report():
    label = r"<b>$\bad$</b>"
    rows = [row | {"condition": f"{label}{row['snr_db']}", "listener": label} for row in ROWS]
    assert label not in listening_report(analyze(rows), title=label).html()


def test_a_stored_database_and_its_export_still_open(tmp_path):
    assert gk.listening.export(STORED / "listening_v1.sqlite", tmp_path / "t.csv") == 8
    stored = STORED / "listening_trials_v1.csv"
    assert gk.tables.read_table(tmp_path / "t.csv").records() == (
        gk.tables.read_table(stored).records()
    )
    summary = analyze(stored).summary()
    assert summary == analyze(STORED / "listening_v1.sqlite").summary()
    assert [row["score"] for row in summary["scores"]] == [0.25, 0.25]
