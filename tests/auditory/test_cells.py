import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread
from scipy import ndimage

import glimpsekit as gk
from glimpsekit.auditory import label_regions
from glimpsekit.auditory.regions import region_extents
from glimpsekit.plot.cells import draw_cells, draw_outline
from glimpsekit.plot.style import new_figure


@given(st.integers(1, 30), st.integers(1, 60), st.floats(0, 1))
def test_regions_and_their_extents_equal_scipys(rows, columns, share):
    cells = (np.random.default_rng(rows).random((columns, rows)) < share).T
    (labels, count), (expected, number) = label_regions(cells), ndimage.label(cells)
    assert count == number and np.array_equal(labels, expected)
    boxes = [
        [np.count_nonzero(expected == n), r.start, r.stop - 1, c.start, c.stop - 1]
        for n, (r, c) in enumerate(ndimage.find_objects(expected), start=1)
    ]
    assert region_extents(labels, count).T.tolist() == boxes


def test_a_masks_proportions_and_ears():
    mask = gk.Mask([[[1, 0], [0, 0]], [[0, 1], [0.5, 0.5]]], [100, 200], 0.01)
    assert mask.proportion.tolist() == [0.25, 0.5]
    assert mask.audio_channel(0).proportion_by_channel.tolist() == [0.5, 0]
    assert mask.in_either_ear().proportion == 0.75
    assert mask.times_s.tolist() == [0.005, 0.015]
    assert repr(mask) == "Mask(2 x 2 x 2, 100 to 200 Hz, 0.02 s)"


@pytest.mark.parametrize(
    ("values", "hop_s", "cause"),
    [
        ([[2.0], [0]], 0.01, "from 0 to 1"),
        ([[np.nan], [0]], 0.01, "no NaN"),
        ([[1.0, 0]], 0.01, "2 channels, frames"),
        ([[], []], 0.01, "2 channels, frames"),
        ([[1.0], [0]], 0, "hop_s is 0"),
    ],
)
def test_bad_masks_are_refused(values, hop_s, cause):
    with pytest.raises(gk.InputError, match=cause):
        gk.Mask(values, [100, 200], hop_s)


def test_gain_leaves_digital_silence_at_the_floor():
    cells = gk.Ratemap(np.float32([[-200, -190, -20]]), np.array([100.0]), 0.01)
    assert cells.gained(30).db.tolist() == [[-200, -160, 10]]
    assert cells.gained(-30).db.tolist() == [[-200, -200, -50]]


def test_an_outline_lies_on_the_edges_of_its_cells():
    values = np.zeros((3, 4))
    values[1, 2] = 1
    mask, ax = gk.Mask(values, [250, 1000, 4000], 0.5), new_figure(1)[1].flat[0]
    assert list(draw_cells(ax, values, mask.centres_hz, 0.5).get_extent()) == [0, 2, -0.5, 2.5]
    draw_outline(ax, mask)
    corners = {tuple(point) for edge in ax.collections[0].get_segments() for point in edge}
    assert corners == {(1, 0.5), (1, 1.5), (1.5, 0.5), (1.5, 1.5)}
    ticks = dict(zip((t.get_text() for t in ax.get_yticklabels()), ax.get_yticks(), strict=True))
    assert (ticks["250"], ticks["1000"], ticks["4000"]) == (0, 1, 2)


def test_a_notebook_shows_a_panel_for_each_audio_channel(speech):
    stereo = gk.Sound(np.tile(speech.samples, (2, 10)), 16000)
    one, two = (imread(io.BytesIO(gk.ratemap(s)._repr_png_())) for s in (speech, stereo))
    assert len(two) > 1.8 * len(one) and one.std() > 0.1
