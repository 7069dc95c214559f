import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from glimpsekit.errors import InputError
from glimpsekit.stats import confusion_matrix
from glimpsekit.stats.confusions import confusions_of_slots

LABEL = st.sampled_from(["b", "d", "g", "sh"])


@given(st.lists(st.tuples(LABEL, LABEL), min_size=1, max_size=60))
def test_counts_and_bits_are_scikit_learns(pairs):
    said, heard = zip(*pairs, ("b", "d"), strict=True)
    matrix = confusion_matrix(said, heard)
    np.testing.assert_array_equal(matrix.counts, metrics.confusion_matrix(said, heard))
    bits = metrics.mutual_info_score(said, heard) / np.log(2)
    assert matrix.transmitted_bits == pytest.approx(bits, abs=1e-9)


def test_slots_are_pooled_only_if_they_share_labels():
    said = np.array([list("a12"), list("b21"), list("a12"), list("b21")])
    heard = np.array([list("a12"), list("a21"), list("a11"), list("a11")])
    easy = np.array([True, True, False, False])
    letters, digits = confusions_of_slots(said, heard, {"easy": easy, "hard": ~easy})
    assert (letters.labels, letters.transmitted_bits) == (("a", "b"), 0)
    assert digits.counts.tolist() == [[4, 0], [2, 2]]
    assert digits.bits_by_condition == {"easy": 1, "hard": 0}


def test_unpaired_labels_are_refused():
    with pytest.raises(InputError, match="in pairs"):
        confusion_matrix(["a", "b"], ["a"])
