import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from glimpsekit.errors import UndefinedError
from glimpsekit.stats import compare_conditions, holm, one_way_anova, repeated_measures_anova


@pytest.fixture
def scores():
    rng = np.random.default_rng(0)
    return rng.normal([0, 0.3, 1, 1.1], [0.2, 0.4, 0.8, 1], (9, 4)) + rng.normal(size=(9, 1))


def test_one_way_is_scipys_with_unequal_groups(scores):
    scores[:3, 1] = np.nan
    ours, peer = one_way_anova(scores), stats.f_oneway(*scores.T, nan_policy="omit")
    assert (ours.f, ours.p_value) == pytest.approx(tuple(peer))
    assert (ours.degrees, ours.error_degrees) == (3, 29)


def test_repeated_measures_is_statsmodels_with_greenhouse_geisser(scores):
    long = pd.DataFrame(scores).reset_index().melt("index")
    f, first, second, _ = AnovaRM(long, "value", "index", ["variable"]).fit().anova_table.iloc[0]
    contrasts = linalg.helmert(4)
    roots = np.linalg.eigvalsh(contrasts @ np.cov(scores.T) @ contrasts.T)
    epsilon = roots.sum() ** 2 / (3 * (roots**2).sum())
    ours = repeated_measures_anova(np.vstack([scores, [1, np.nan, 2, 3]]))
    assert (ours.f, ours.degrees, ours.error_degrees) == pytest.approx((f, first, second))
    assert ours.epsilon == pytest.approx(epsilon)
    assert ours.p_value == pytest.approx(stats.f.sf(f, first * epsilon, second * epsilon))


def test_pairs_are_scipys_paired_tests(scores):
    pairs = compare_conditions(scores)
    peers = [stats.ttest_rel(scores[:, pair.second], scores[:, pair.first]) for pair in pairs]
    corrected = multipletests([peer.pvalue for peer in peers], method="holm")[1]
    assert len(pairs) == 6
    for pair, peer, p_holm in zip(pairs, peers, corrected, strict=True):
        assert (pair.p_value, pair.p_holm) == pytest.approx((peer.pvalue, p_holm))
        assert pair.difference[1:] == pytest.approx(tuple(peer.confidence_interval()))


def test_separate_groups_get_welchs_test(scores):
    scores[:4, 0] = scores[4:, 1] = np.nan
    (pair,) = compare_conditions(scores[:, :2])
    peer = stats.ttest_ind(scores[:4, 1], scores[4:, 0], equal_var=False)
    assert not pair.paired
    assert pair.p_value == pytest.approx(peer.pvalue)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holm_is_its_definition(p_values):
    expected = [
        min(1, max(q * sum(other >= q for other in p_values) for q in p_values if q <= p))
        for p in p_values
    ]
    np.testing.assert_allclose(holm(p_values), expected)


@pytest.mark.parametrize("test", [one_way_anova, repeated_measures_anova])
@pytest.mark.parametrize("table", [np.ones((5, 3)), [[0.1, 0.5, 0.9]]])
def test_scores_without_error_have_no_test(test, table):
    with pytest.raises(UndefinedError):
        test(table)
