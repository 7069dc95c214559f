import pytest

from glimpsekit.plot.style import new_figure
from glimpsekit.replication import Claim, Replication, Section, Verdict
from glimpsekit.stats.intervals import Interval
from glimpsekit.tables import read_table


@pytest.mark.parametrize(
    ("ours", "tolerance", "verdict"),
    [
        (Interval(0.9, 0.8, 1.0), 0, Verdict.HOLDS),
        (Interval(0.9, 0.85, 0.94), 0, Verdict.FAILS),
        (Interval(0.9, 0.85, 0.94), 0.02, Verdict.HOLDS),
        (0.99, 0.02, Verdict.FAILS),
        (float("nan"), 1, Verdict.FAILS),
    ],
)
def test_a_number_holds_only_near_our_interval(ours, tolerance, verdict):
    assert Claim.near("Figure 1", "r", 0.95, ours, tolerance=tolerance).verdict is verdict


def test_a_claim_of_several_tests_can_hold_in_part():
    claim = Claim.judged("Figure 1", "falls", "yes", "once", holds=[True, False], rule="Both.")
    assert claim.verdict is Verdict.PARTLY


def test_the_report_has_each_claim_figure_and_its_data(tmp_path):
    claims = [
        Claim.near("Figure 2", "r is <high>", 0.99, Interval(0.95, 0.9, 0.98)),
        Claim.untestable("Figure 5", "scores rise", 0.8, "It needs listeners."),
    ]
    section = Section("figure-2", "Two", "Text.", new_figure()[0], data=[{"x": 1.5}], claims=claims)
    page = Replication("A paper", "Its source", ["Other talkers."], [section]).save(tmp_path)
    html = page.read_text(encoding="utf-8")
    for expected in ("r is &lt;high&gt;", "0.900 to 0.980", "Other talkers.", "data:image/png"):
        assert expected in html
    verdicts = read_table(tmp_path / "claims.csv").text("verdict")
    assert list(verdicts) == ["does not hold", "not testable"]
    assert list(read_table(tmp_path / "figure-2.csv").text("x")) == ["1.5"]
    assert (tmp_path / "figure-2.png").read_bytes().startswith(b"\x89PNG")
