import shutil

import pytest

import glimpsekit as gk
from glimpsekit.replication import Verdict
from glimpsekit.replication.patches.study import Plan, Study
from glimpsekit.tables import read_table

TINY = Plan(
    sentences=20,
    pairs=9,
    every=12,
    counts=(1, 2),
    dct_counts=(2, 4),
    other_sizes=((6, 4),),
    changes={"components": 2, "restarts": 1, "max_iterations": 2},
)


def test_a_tiny_run_judges_every_claim_and_says_that_it_is_reduced(data, tmp_path):
    done = gk.replication.replicate_patches(data / "grid", out=tmp_path, quick=TINY)
    claims = {claim.statement: claim for claim in done.claims}
    assert claims["The best tolerance, in dB"].ours.value == pytest.approx(3.8, abs=0.4)
    assert claims["Millions of parameters in a raw model"].ours == 1.8626
    assert claims["It beats listeners at low SNRs"].verdict == Verdict.NOT_TESTABLE
    assert claims["Components needed up to 1 kHz"].verdict == Verdict.NOT_TESTABLE
    assert len(read_table(tmp_path / "claims.csv")) == len(claims)
    for number in range(1, 6):
        assert (tmp_path / f"figure-{number}.png").is_file()
        assert len(read_table(tmp_path / f"figure-{number}.csv")) > 1
    assert "reduced run" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_corpus_with_no_split_is_divided_without_overlap(tmp_path):
    (tmp_path / "s5").mkdir()
    for number in range(200):
        shutil.copy(gk.corpus.shipped("digits") / "one.flac", tmp_path / "s5" / f"{number}.flac")
    parts = Study(tmp_path, "s5", tmp_path, Plan(), 0, None, None).parts.values()
    assert [len(part) for part in parts] == [100, 40, 60]
    assert len({utterance for part in parts for utterance in part}) == 200


def test_a_missing_talker_is_named_before_any_work(run, tmp_path):
    done = run("replicate", "patches", "--corpus", tmp_path, "--out", tmp_path / "out")
    assert done.code == 2
    assert "--talker" in done.err
    assert not (tmp_path / "out").exists()
