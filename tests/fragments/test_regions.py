import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import glimpsekit as gk


def fragments_of(labels, **options):
    labels = np.asarray(labels)
    return gk.Fragments(labels, np.geomspace(100, 4000, len(labels)), 0.01, **options)


def test_oracle_fragments_are_scipys_regions_of_either_source(speech, noise):
    scene = gk.mix(speech, noise, snr_db=0)
    above = gk.ratemap(scene.target).db > gk.ratemap(scene.masker).db
    (first, count), (second, more) = ndimage.label(above), ndimage.label(~above)
    fragments = gk.oracle_fragments(scene)
    pairs = set(
        zip(fragments.labels.flat, np.where(above, first, second + count).flat, strict=True)
    )
    assert len(pairs) == fragments.count == count + more


def test_oracle_fragments_do_not_tell_which_source_is_the_target(speech, noise):
    scene = gk.mix(speech, noise, snr_db=0)
    one, other = map(gk.oracle_fragments, (scene, gk.Scene(scene.masker, scene.target)))
    for name in ("labels", "prior", "purity"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


def test_fragments_are_numbered_by_onset_and_alive_across_their_gaps():
    fragments = fragments_of([[0, 7, 7, 0], [40, 0, 0, 40]])
    assert fragments.labels.tolist() == [[0, 2, 2, 0], [1, 0, 0, 1]]
    assert fragments.spans.tolist() == [[0, 4], [1, 3]]
    assert fragments.alive.tolist() == [1, 2, 2, 1]
    assert fragments.mask([True, False]).values.tolist() == [[0.5, 0, 0, 0.5], [1, 0.5, 0.5, 1]]


@given(seed=st.integers(0, 1000), most=st.integers(1, 5))
def test_pruning_keeps_to_the_limit_and_keeps_the_largest(seed, most):
    cells = np.random.default_rng(seed).random((24, 30)) < 0.45
    fragments = fragments_of(ndimage.label(cells)[0])
    pruned = fragments.pruned(most_alive=most)
    assert pruned.alive.max() == min(most, fragments.alive.max())
    assert pruned.areas.max() == fragments.areas.max()


@pytest.mark.parametrize(
    ("labels", "options"),
    [([[0.5]], {}), ([[-1]], {}), ([[1]], {"prior": 2}), ([[1]], {"purity": np.nan})],
)
def test_impossible_fragments_are_refused(labels, options):
    with pytest.raises(gk.InputError, match="give"):
        fragments_of(labels, **options)
