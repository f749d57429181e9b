"""What holds for every kind of simulated damage, and what makes each one itself."""

import numpy as np
import pytest
from scipy import ndimage

from napari_moldrestore import Cube, cube, grow_mold
from napari_moldrestore.evaluation.damage.kinds import FILMS, KINDS
from napari_moldrestore.formats import scratch

pytestmark = pytest.mark.filterwarnings("error")

NM = np.linspace(400, 1000, 13)
BLUE, GREEN, INFRARED = 1, 3, -1
PAPER = Cube.from_array(np.full((120, 130, len(NM)), 0.7, "f4"), NM)
DRAWN = [kind for kind in KINDS if kind not in FILMS]
"""Those whose curves are drawn from the seed."""


def darkening(grown):
    return np.log(grown.clean.read() / grown.moldy.read())


@pytest.mark.parametrize("kind", DRAWN)
def test_it_covers_its_share_of_what_is_allowed_and_changes_nothing_else(kind):
    avoid = np.zeros(PAPER.size, bool)
    avoid[:, 40:60] = True
    grown = grow_mold(PAPER, kind, coverage=0.25, avoid=avoid, seed=1)
    assert grown.mask[~avoid].mean() == pytest.approx(0.25, abs=0.02) and not grown.mask[avoid].any()
    assert np.array_equal(darkening(grown).any(axis=2), grown.mask)
    assert np.array_equal(grown.kinds > 0, grown.mask) and grown.density.max() <= 1
    assert (grown.kind_names == (kind,)) == (kind != "mixed")


@pytest.mark.parametrize("kind", DRAWN)
def test_it_fills_shapes_of_any_size_on_any_wavelengths(kind):
    odd = Cube.from_array(np.full((20, 24, 4), 0.7, "f4"), [1, 250, 2500, 14_000])
    for shapes in (np.ones(odd.size, bool), np.eye(*odd.size, dtype=bool), np.arange(480).reshape(odd.size) == 99):
        grown = grow_mold(odd, kind, shapes=shapes)
        assert np.array_equal(grown.mask, shapes) and np.isfinite(grown.moldy.read()).all()
    for coverage in (0.0001, 0.9):
        assert grow_mold(odd, kind, coverage=coverage).mask.any()


@pytest.mark.parametrize("kind", DRAWN)
def test_the_seed_and_the_colour_change_its_curve(kind):
    def curve(**options):
        grown = grow_mold(PAPER, kind, **options)
        mean = darkening(grown)[grown.mask].mean(axis=0)
        return mean / np.linalg.norm(mean)

    first = curve(seed=1)
    assert np.array_equal(curve(seed=1), first)
    assert min(np.abs(other - first).max() for other in (curve(seed=2), curve(seed=1, colour="purple"))) > 0.005


def test_strips_and_a_temporary_file_give_what_one_block_in_memory_does(monkeypatch):
    whole = grow_mold(PAPER, "mixed").moldy.read()
    monkeypatch.setattr(cube, "BLOCK_VALUES", 5000)
    monkeypatch.setattr(scratch, "IN_MEMORY_BYTES", 0)
    streamed = grow_mold(PAPER, "mixed").moldy
    assert isinstance(streamed.changes.values, np.memmap) and np.array_equal(streamed.read(), whole)


def test_black_mold_never_clears():
    grown = grow_mold(PAPER, "black")
    core = np.exp(-darkening(grown)[grown.density > 0.8]).mean(axis=0)
    assert core[GREEN] < 0.2 and core[INFRARED] < 0.6


def test_bloom_lightens_dark_paint_in_every_band():
    paint = PAPER.read()
    paint[:100] = 0.05
    grown = grow_mold(Cube.from_array(paint, NM), "bloom")
    assert grown.moldy.read()[:100][grown.density[:100] > 0.8].min() > 0.25


def test_a_halo_is_coloured_and_only_its_specks_show_in_the_infrared():
    grown = grow_mold(PAPER, "halo", spot_px=20)
    dark = darkening(grown)[grown.mask]
    specks = dark[:, INFRARED] > 0.1
    assert 0.02 < specks.mean() < 0.3
    dye = dark[~specks].mean(axis=0)
    assert dye[:5].max() > 0.15 and dye[INFRARED] < 0.02


def test_specks_go_down_to_one_pixel_and_have_a_haze_between_them():
    grown = grow_mold(PAPER, "specks", coverage=0.3)
    dark = darkening(grown)[..., GREEN]
    areas = np.bincount(ndimage.label(dark > 0.6)[0].ravel())[1:]
    assert len(areas) > 40 and (areas == 1).mean() > 0.4
    assert 0.03 < np.median(dark[grown.mask]) < 0.3


def test_foxing_has_no_edge():
    grown = grow_mold(PAPER, "foxing", spot_px=30)
    dark = darkening(grown)[..., BLUE]
    assert np.median(dark[grown.mask & ndimage.binary_dilation(~grown.mask)]) < 0.02 * dark.max()


def test_a_tide_is_one_pale_stain_with_a_dark_line():
    grown = grow_mold(PAPER, "tide", coverage=1 / 3)
    assert ndimage.label(grown.mask, np.ones((3, 3)))[1] == 1 and grown.mask.mean() == pytest.approx(1 / 3, abs=0.01)
    dark, depth = darkening(grown)[..., GREEN], ndimage.distance_transform_edt(grown.mask)
    assert dark[depth == 1].mean() > 3 * dark[depth > 8].mean() > 0.2


def test_a_mixture_says_which_kind_lies_where():
    paint = np.full(PAPER.shape, 0.3, "f4")
    paint[:3] = 0.8
    grown = grow_mold(Cube.from_array(paint, NM), "mixed", coverage=0.3)
    dark = darkening(grown)[..., INFRARED]
    coloured, black, bloom = (np.median(dark[(grown.kinds == n) & (grown.density > 0.5)]) for n in (1, 2, 3))
    assert grown.kind_names[1] in ("black", "specks") and grown.kind_names[2] == "bloom"
    assert black > 0.3 and abs(coloured) < 0.1 and bloom < -0.2
