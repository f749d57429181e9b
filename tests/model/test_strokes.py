"""Strokes are told from damage by shape alone, wherever the tiles fall."""

import numpy as np
import pytest
from scipy import ndimage

from napari_moldrestore.model import strokes
from napari_moldrestore.model.shapes import Shapes

ROWS, COLUMNS = np.mgrid[:200, :200]


def page(seed):
    """A wavy line and some round colonies, in a thin stain."""
    rng = np.random.default_rng(seed)
    line = (abs(ROWS - 50 - 14 * np.sin(COLUMNS / 8 + seed)) < 3) & (abs(COLUMNS - 100) < 80)
    colonies = np.clip(1 - np.hypot(ROWS % 50 - 25, COLUMNS % 50 - 25) / rng.uniform(6, 18), 0, 1) * (ROWS >= 100)
    amounts = (0.3 + ndimage.gaussian_filter(line * 1.0, 0.8) + 2 * colonies) * rng.lognormal(0, 0.1, line.shape)
    return line, colonies, amounts


@pytest.mark.parametrize("seed", range(4))
def test_a_line_is_found_in_any_direction_and_colonies_are_not(seed):
    line, colonies, amounts = (np.rot90(part, seed) for part in page(seed))
    found = strokes.find_strokes(amounts[None], -amounts / 2, np.ones(line.shape, bool))
    assert found[line].mean() > 0.95
    assert not found[colonies > 0].any()


def test_tiled_equals_whole():
    amounts = page(0)[2]
    shapes, places = Shapes([amounts], -amounts / 2, amounts > 0), np.argwhere(np.ones_like(amounts))
    inside = ((places >= (53, 71)) & (places < (90, 110))).all(axis=1)
    assert np.abs(shapes.at(places[inside]) - shapes.at(places)[..., inside]).max() < 0.01


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (700, 2), (3, 3)])
def test_a_tiny_or_thin_even_picture_holds_none(shape):
    assert not strokes.find_strokes(np.ones((2, *shape)), np.zeros(shape), np.ones(shape, bool)).any()


@pytest.mark.parametrize("amount", [1, 3, 9])
def test_crisp_even_spots_that_fill_the_mask_are_no_strokes(amount):
    rng = np.random.default_rng(amount)
    spots = np.hypot((ROWS % 40 - 20) / 1.4, COLUMNS % 40 - 20) < 5 + ROWS // 40 + COLUMNS // 40
    level = np.where(spots, -3, ndimage.gaussian_filter(rng.normal(size=spots.shape), 2))
    assert not strokes.find_strokes(amount * spots[None], level, spots).any()
