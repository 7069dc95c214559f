import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from glimpsekit.stats.labels import factorize


@given(st.lists(st.sampled_from([-1.5, 0, 2, np.nan])) | st.lists(st.sampled_from(["", "a", "b"])))
def test_factorize_is_numpys_unique(values):
    for ours, theirs in zip(factorize(values), np.unique(values, return_inverse=True), strict=True):
        np.testing.assert_array_equal(ours, theirs)
