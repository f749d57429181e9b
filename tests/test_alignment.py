import numpy as np
import pytest
from scipy import ndimage
from skimage import transform

from napari_moldrestore.alignment import Alignment, align, align_nearby
from napari_moldrestore.errors import MoldRestoreError, NoMatch

SIZE = (180, 220)
CORNERS = np.array([[25, 25], [25, 195], [155, 25], [155, 195]], float)


def painting(seed=0, size=SIZE):
    """Flat patches of paint with a little grain."""
    rng = np.random.default_rng(seed)
    blobs = sum(
        (ndimage.gaussian_filter(rng.normal(size=size), blur) > 0) * rng.uniform(0.1, 0.3) for blur in (3, 5, 8)
    )
    return ndimage.gaussian_filter(blobs, 0.7).astype(np.float32) + rng.normal(0.1, 0.005, size).astype(np.float32)


def pose(scale=1.0, turn=0.0, shift=(0, 0), size=SIZE):
    about_centre = transform.SimilarityTransform(translation=-np.array(SIZE) / 2)
    onward = transform.SimilarityTransform(scale=scale, rotation=turn, translation=np.array(size) / 2 + shift)
    return onward.params @ about_centre.params


def seen(picture, matrix, size=SIZE):
    """The picture as another camera has it, if the matrix leads from its rows and columns to that camera's."""
    return transform.warp(picture.T, np.linalg.inv(matrix), output_shape=size[::-1], order=3, mode="edge").T


def miss(found, matrix):
    return np.abs(found.inverse().locate(Alignment(matrix).locate(CORNERS)) - CORNERS).max()


@pytest.mark.parametrize(
    ("scale", "turn", "size"), [(1.02, 0.02, SIZE), (0.6, -0.4, (120, 140)), (1.8, np.pi / 2, (400, 330)), (1, 3, SIZE)]
)
def test_a_picture_in_other_tones_is_found_whatever_its_size_and_turn(scale, turn, size):
    matrix = pose(scale, turn, (4, -6), size)
    found = align(painting(), seen(1 - painting() ** 2, matrix, size))
    assert miss(found, matrix) < 0.5
    assert found.fit > 0.5
    assert found.scale == pytest.approx(scale, 0.01)


def test_a_slanted_view_gets_a_homography():
    matrix = pose(shift=(2, 3)) @ np.array([[1, 0.01, 0], [0, 1.02, 0], [2e-4, -1e-4, 1]])
    assert miss(align(painting(), seen(painting(), matrix)), matrix) < 0.5


def test_a_large_picture_is_aligned_to_its_own_pixels():
    large, matrix = painting(size=(700, 1100)), pose(1.01, 0.01, (7.3, -2.6))
    assert miss(align(large, seen(large, matrix, large.shape)), matrix) < 0.2


@pytest.mark.parametrize("other", [painting(1), np.zeros(SIZE), np.full(SIZE, np.nan)], ids=["another", "blank", "NaN"])
def test_a_pair_that_does_not_match_is_refused(other):
    with pytest.raises(NoMatch, match="do not match"):
        align(painting()[:100, :120], other[:100, :120])


def test_a_shared_weave_is_no_match():
    weave = 0.3 * np.sin(np.arange(120) * 1.2) + 0.3 * np.sin(np.arange(100) * 1.2)[:, None]
    with pytest.raises(NoMatch):
        align(painting(0)[:100, :120] + weave, painting(1)[:100, :120] + weave)


def test_rough_points_lead_to_an_exact_fit():
    matrix = pose(0.9, 1.0)
    rough = Alignment(matrix).locate(CORNERS[:3]) + np.array([[1, -1], [-1, 1], [1.5, 1]])
    found = align(painting(), seen(painting(), matrix), points=np.hstack([CORNERS[:3], rough]))
    assert miss(found, matrix) < 0.3 and found.fit > 0.5


def test_points_stand_alone_where_the_pictures_share_no_detail_unless_they_contradict_each_other():
    matrix = pose(1.1, 0.1)
    points = np.hstack([CORNERS, Alignment(matrix).locate(CORNERS)])
    found = align(painting(), painting(1), points=points)
    assert miss(found, matrix) < 1e-6 and found.fit == 0
    with pytest.raises(NoMatch, match="contradict"):
        align(painting(), painting(1), points=np.hstack([CORNERS, points[[1, 0, 2, 3], 2:]]))
    with pytest.raises(MoldRestoreError, match="At least 3"):
        align(painting(), painting(1), points=points[:2])


@pytest.mark.parametrize("shift", [(0, 0), (3, -2), (-11, 9)])
def test_bands_that_are_pixels_apart(shift):
    found = align_nearby(painting(), seen(painting() ** 2, pose(shift=shift)))
    assert miss(found, pose(shift=shift)) < 0.2
    assert align_nearby(painting(), painting(1)) is None


def test_a_whole_shift_keeps_the_numbers_and_gaps_and_invents_nothing_beyond_the_edge():
    picture = np.random.default_rng(0).integers(0, 2**16, (20, 30)).astype(np.float32)
    picture[10, 10] = np.nan
    shifted = Alignment(pose(shift=(2, 3)))
    warped = shifted.warp(picture, (20, 30))
    np.testing.assert_array_equal(warped[:18, :27], picture[2:, 3:])
    assert np.isnan(warped[18:]).all() and np.isnan(warped[:, 27:]).all()
    assert np.isnan(shifted.warp(picture, (20, 30), extend=True)).sum() == 1
