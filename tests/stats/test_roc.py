import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.stats.roc import auc, hits_minus_false_alarms


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans()), max_size=40))
def test_summaries_match_scikit_learn_with_ties(cases):
    scores, labels = np.array([*cases, (0, True), (1, False)]).T
    false_alarms, hits, _ = metrics.roc_curve(labels, scores)
    assert auc(scores, labels) == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert hits_minus_false_alarms(scores, labels) == pytest.approx(max(hits - false_alarms))


def test_a_given_threshold_is_used_as_it_is():
    scores, labels = [[0.9, 0.4], [0.6, 0.1]], [[True, True], [False, False]]
    assert hits_minus_false_alarms(scores, labels, threshold=0.5) == 0
    assert hits_minus_false_alarms(scores, labels, threshold=0.2) == 0.5


def test_one_class_is_undefined():
    with pytest.raises(UndefinedError, match="one class"):
        auc([1, 2], [True, True])


@pytest.mark.parametrize(
    ("scores", "labels"), [([1, 2], [1]), ([np.nan, 2], [0, 1]), ([1, 2], [0, 0.5])]
)
def test_bad_input_is_refused(scores, labels):
    with pytest.raises(InputError):
        auc(scores, labels)
