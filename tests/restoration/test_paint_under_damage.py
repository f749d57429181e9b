"""See-through must remove the damage and keep the paint, where the one could pass for the other."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from napari_moldrestore import Cube, grow_mold, restore
from napari_moldrestore.errors import NoDamage
from napari_moldrestore.restoration.method import Filler
from napari_moldrestore.sample import clean_sample

SIZE = 120
ROWS, COLUMNS = np.mgrid[:SIZE, :SIZE]


def flat_paints(nm, rng):
    """A pale ground with a white stripe, and a function that lays rust over it."""
    scan = np.where((COLUMNS > 108)[..., None], 0.8, np.interp(nm, (400, 700), (0.35, 0.55)))
    return scan * rng.normal(1, 0.01, (SIZE, SIZE, 1)) + rng.normal(0, 0.002, scan.shape), np.exp((400 - nm) / 130)


def test_a_paint_that_lies_only_under_a_wide_stain_is_not_taken_for_a_thicker_stain():
    nm, rng = np.array([465.0, 550, 610]), np.random.default_rng(0)
    scan, rust = flat_paints(nm, rng)
    shape, stain = np.hypot(ROWS - 35, COLUMNS - 45) < 14, np.hypot(ROWS - 20, COLUMNS - 40) < 62
    scan[shape] *= np.exp(-1.5 * rust)
    after = restore(Cube.from_array(scan * np.exp(-0.6 * rust * stain[..., None]), nm), stain).after.read()
    for part in (ndimage.binary_erosion(shape, iterations=2), stain & ~ndimage.binary_dilation(shape, iterations=3)):
        assert np.abs(after[part] - scan[part]).mean() < 0.02


def test_soft_shading_under_an_even_stain_is_not_flattened():
    nm, rng = np.linspace(420, 900, 12), np.random.default_rng(1)
    scan, rust = flat_paints(nm, rng)
    stain, inner = (np.hypot(ROWS - 20, COLUMNS - 40) < radius for radius in (62, 35))
    scan *= np.exp(-0.1 * rust * ((1 + np.sin(ROWS * 0.9)) * inner)[..., None])  # Just what more stain would do.
    after = restore(Cube.from_array(scan * np.exp(-0.6 * rust * stain[..., None]), nm), stain).after.read()
    assert after[inner, 0].std() > 0.7 * scan[inner, 0].std()


@pytest.mark.parametrize("seed", [3, 5])
def test_shading_under_an_even_stain_does_not_become_the_dark_paint_beside_it(seed):
    nm, rng = np.array([465.0, 550, 610]), np.random.default_rng(seed)
    scan = (0.25, 0.2, 0.19) * np.exp(rng.normal(0, 0.03, (SIZE, SIZE, 1)))
    scan[:, 90:] *= (0.08, 0.15, 0.25)
    stain, inner = (np.hypot(ROWS - 20, COLUMNS - 20) < radius for radius in (62, 50))
    scan *= np.exp(-0.45 * inner * ndimage.gaussian_filter(rng.normal(0, 14, stain.shape), 4).clip(0, 1))[..., None]
    after = restore(Cube.from_array(scan * np.exp(stain[..., None] * (-0.3, -0.15, -0.08)), nm), stain).after.read()
    assert np.allclose(np.quantile(after[stain] / scan[stain], (0.02, 0.98)), 1, atol=0.15)


@pytest.mark.parametrize(("purple", "radius"), [(0, 42), (0.1, 42), (0, 34)])
def test_a_dark_shape_that_lies_only_under_a_drift_of_specks_is_not_erased(purple, radius):
    nm, rng = np.linspace(420, 900, 12), np.random.default_rng(1)
    scan, _ = flat_paints(nm, rng)
    shape, drift = np.hypot(ROWS - 40, COLUMNS - 40) < 0.38 * radius, np.hypot(ROWS - 50, COLUMNS - 50) < radius
    scan[shape] *= 0.3 + purple * np.cos(nm / 60)
    specks = drift & (ndimage.gaussian_filter(rng.normal(size=drift.shape), 1.3) > 0.22)
    passed = np.exp(-(0.05 * drift + specks * rng.uniform(1, 3, drift.shape))[..., None] * np.exp((400 - nm) / 900))
    after = restore(Cube.from_array(scan * passed + 0.03 * (1 - passed), nm), drift).after.read()
    for part in (shape & ~specks, specks & ~ndimage.binary_dilation(shape, iterations=8)):
        assert np.abs(after[part] - scan[part]).mean() < 0.02


def stained_paints(seed):
    """Flat paints, and what a wide stain with a tide line passes of them."""
    nm, rng = np.linspace(420, 900, 12), np.random.default_rng(seed)
    scan, rust = flat_paints(nm, rng)
    inside = 62 - np.hypot(ROWS - 20, COLUMNS - 40)
    return nm, rng, scan, inside, np.exp(-((inside > 0) * (0.4 + 0.5 * np.exp(-inside.clip(0) / 3)))[..., None] * rust)


def test_a_soft_passage_that_lies_only_under_a_stain_keeps_its_colour():
    nm, rng, scan, inside, passed = stained_paints(2)
    blue = 0.25 * np.exp(-(((nm - 650) / 120) ** 2))
    hills = (1 + 6 * ndimage.gaussian_filter(rng.normal(size=inside.shape), 4)) * np.clip((inside + 12) / 20, 0, 1)
    scan *= np.exp(-hills[..., None] * blue + rng.normal(0, 0.03, (SIZE, SIZE, 1)) * blue / 0.25)
    after = restore(Cube.from_array(scan * passed, nm), inside > -10).after.read()
    assert np.abs(after - scan)[inside > 12].mean() < 0.02  # Flattened, it is off by 0.05.


def test_colonies_inside_a_stain_go_with_it():
    nm, rng, scan, inside, passed = stained_paints(3)
    apart = np.hypot((ROWS + 3) % 22 - 11, (COLUMNS + 5) % 24 - 12)
    grain = np.exp(0.9 * ndimage.gaussian_filter(rng.normal(size=inside.shape), 0.8))
    colonies = np.clip(1 - apart / 6, 0, 1) * grain * (inside > 5)
    passed *= np.exp(-colonies[..., None] * np.exp(-(((nm - 560) / 70) ** 2)))
    after = restore(Cube.from_array(scan * passed, nm), inside > 0).after.read()
    assert np.abs(after - scan)[(colonies > 0.3) & (inside > 15)].max(axis=1).mean() < 0.04


def test_writing_that_took_no_stain_is_not_paled_and_has_no_shade_around_it():
    nm, _, scan, inside, passed = stained_paints(4)
    ink = (COLUMNS % 26 < 8) & (ROWS % 40 > 12)
    scan[ink] *= 0.3
    passed[ink] = 1
    after = restore(Cube.from_array(scan * passed, nm), inside > 0).after.read()
    for part in (
        ndimage.binary_erosion(ink, iterations=2),
        ndimage.binary_dilation(ink, iterations=5) & ~ndimage.binary_dilation(ink),
    ):
        assert np.median((after / scan)[part & (inside > 20), 0]) == pytest.approx(1, abs=0.03)


def test_a_smooth_sheet_of_bloom_is_not_taken_for_a_stain():
    nm, _, scan, inside, _ = stained_paints(5)
    scan *= 0.4
    veil = 0.5 * np.clip(inside / 6, 0, 1)[..., None]
    after = restore(Cube.from_array(scan * (1 - veil) + 0.85 * veil, nm), inside > 0).after.read()
    assert np.abs(after - scan)[inside > 0].mean() < 0.02


@pytest.mark.parametrize(("slope", "unlike", "least"), [(0, 0.012, 0.75), (0.08, 0.006, 0.7)], ids=["whole", "in part"])
def test_a_small_paint_that_passes_for_a_bare_one_is_corrected_like_its_surroundings(slope, unlike, least):
    nm, rng = np.linspace(420, 900, 12), np.random.default_rng(6)
    scan, rust = flat_paints(nm, rng)
    apart = np.hypot(ROWS % 40 - 20, COLUMNS % 40 - 20) + 99 * (COLUMNS > 80)
    seal, pink = (abs(ROWS - 60) < 4) & (abs(COLUMNS - 60) < 4), np.exp(-np.exp(-(((nm - 540) / 40) ** 2)))
    scan[seal] *= pink
    # Nearly what the seal will look like:
    scan[:, 88:104] *= pink * np.exp(-0.7 * np.exp(2 * slope) * rust + unlike * np.cos(nm / 25))
    spots = np.clip(2 - apart / 7, 0, 0.7) * np.exp(0.3 * ndimage.gaussian_filter(rng.normal(size=seal.shape), 1))
    spots *= np.exp(slope * (COLUMNS % 40 - 20))
    after = restore(Cube.from_array(scan * np.exp(-spots[..., None] * rust), nm), spots > 0).after.read()
    assert np.quantile((after / scan)[seal, 0], 0.2) > least  # Left as it was, it is 0.5.


def test_spots_of_the_stains_own_colour_go_with_it():
    nm, _, scan, inside, passed = stained_paints(7)
    spots = 1.5 * np.exp(-((ROWS % 30 - 15) ** 2 + (COLUMNS % 30 - 15) ** 2) / 18) * (inside > 15)
    passed *= np.exp(-spots[..., None] * np.exp((400 - nm) / 130))
    after = restore(Cube.from_array(scan * passed, nm), inside > 0).after.read()
    assert np.median((after / scan)[spots > 0.8, 0]) > 0.9


def test_tiles_meet_without_seams_inside_a_stain(monkeypatch):
    nm, rng, scan, inside, passed = stained_paints(8)
    scan[(abs(ROWS - 30) < 20) & (abs(COLUMNS - 40) < 22)] *= 0.6 + 0.3 * np.cos(nm / 35)  # It is like nothing clean.
    passed **= 1 + 3 * ndimage.gaussian_filter(rng.normal(size=inside.shape), 5)[..., None]
    stained = Cube.from_array(scan * passed, nm)
    whole = restore(stained, inside > 0)
    assert whole.filler.damage.layer.stained
    monkeypatch.setattr(Filler, "tile", 40)
    assert np.abs(restore(stained, inside > 0).after.read() - whole.after.read()).max() < 0.005


def colonies(rng, pitch, radius, grain):
    """The distance to the nearest of a grid of colonies, and their amount."""
    apart = np.hypot(ROWS % pitch - pitch / 2, COLUMNS % pitch - pitch / 2)
    mottle = np.exp(grain * ndimage.gaussian_filter(rng.normal(size=apart.shape), 1))
    return apart, np.clip(1 - apart / radius, 0, 1) * mottle


def test_specks_go_though_a_paint_of_their_colour_lies_only_under_the_mask():
    nm, rng = np.linspace(420, 900, 12), np.random.default_rng(1)
    scan, rust = flat_paints(nm, rng)
    shape, black = np.hypot(ROWS - 20, COLUMNS - 20) < 16, np.exp((400 - nm) / 900)
    scan[shape] *= np.exp(0.1 * np.cos(nm / 80) - 0.8 * black)
    apart, halos = colonies(rng, 40, 15, 0.5)
    specks = (apart < 6) * (4 * ndimage.gaussian_filter(rng.normal(size=apart.shape), 0.9) - 0.5).clip(0, 1)
    passed = np.exp(-1.5 * (halos[..., None] * rust + specks[..., None] * black))
    after = restore(Cube.from_array(scan * passed, nm), halos > 0).after.read()
    assert np.abs(after - scan)[(specks > 0.5) & ~shape].mean() < 0.03


def test_painted_dots_that_a_mask_took_for_foxing_stay_and_are_marked():
    nm, rng = np.array([465.0, 550, 610]), np.random.default_rng(2)
    scan, rust = flat_paints(nm, rng)
    scan *= np.exp(rng.normal(0, 0.02, scan.shape))
    dots = (np.hypot(ROWS - 105, COLUMNS % 30 - 15) < 4) & (COLUMNS < 90)
    scan[dots] *= np.exp((0.2, -0.2, 0.2) - 0.6 * rust)
    spots = colonies(rng, 30, 10, 0.7)[1] * (ROWS <= 90)
    foxed = Cube.from_array(scan * np.exp(-1.5 * spots[..., None] * rust), nm)
    result = restore(foxed, (spots > 0) | ndimage.binary_dilation(dots))
    assert np.abs(result.after.read() - scan)[dots].mean() < 0.02
    assert np.abs(result.after.read() - scan)[spots > 0.3].mean() < 0.02
    assert result.unmatched[dots].mean() > 0.7
    assert "some damage may stay" in result.notes[-1]


def test_a_soft_grey_passage_is_not_taken_for_a_stain_but_the_spots_beside_it_go():
    nm, rng = np.array([465.0, 550, 610]), np.random.default_rng(0)
    scan, rust = flat_paints(nm, rng)
    inside = 75 - np.hypot(ROWS, COLUMNS)
    scan *= np.exp(-0.8 * np.clip(inside / 22, 0, 1)[..., None] * (1, 0.9, 0.8))
    spots = colonies(rng, 30, 9, 0.7)[1] * (ROWS >= 90)
    foxed = Cube.from_array(scan * np.exp(-1.5 * spots[..., None] * rust), nm)
    result = restore(foxed, (inside > 14) | (spots > 0), trust_mask=True)
    after = result.after.read()
    assert result.unmatched[inside > 25].all() and result.uncertainty[inside > 25].min() > 0.02  # It could be soot.
    assert np.array_equal(after[inside > 14], foxed.read()[inside > 14])
    assert np.abs(after - scan)[spots > 0.3].mean() < 0.02


def plain_photograph():
    nm, rng = np.array([465.0, 550, 610]), np.random.default_rng(0)
    scan, rust = flat_paints(nm, rng)
    return nm, scan * np.exp(rng.normal(0, 0.02, scan.shape)), rust, 85 - np.hypot(ROWS, COLUMNS)


def test_a_wide_brown_passage_under_a_brown_stain_is_not_taken_for_a_spot():
    nm, scan, rust, inside = plain_photograph()
    scan *= np.exp(-1.2 * np.clip((inside - 28) / 25, 0, 1)[..., None] * rust)
    stained = Cube.from_array(scan * np.exp(-0.4 * (inside > 0)[..., None] * rust), nm)
    after = restore(stained, inside > 0, trust_mask=True).after.read()
    assert np.median((after / scan)[inside > 60, 0]) == pytest.approx(1, abs=0.2)  # Erased, it is 2.


def test_a_thin_wash_is_not_removed_for_the_faint_stain_on_it():
    nm, scan, rust, inside = plain_photograph()
    scan *= np.exp(-np.clip(inside / 40, 0, 1)[..., None] * (0.15, 0.25, 0.27))
    stained = Cube.from_array(scan * np.exp(-0.2 * np.clip(inside / 12, 0, 1)[..., None] * rust), nm)
    with pytest.raises(NoDamage):
        restore(stained, inside > 0, trust_mask=True)


def test_a_wide_smooth_crust_is_not_taken_for_a_clear_stain():
    nm, _, scan, inside, _ = stained_paints(9)
    crusted = np.where((inside > 25)[..., None] & (nm < 810), 0.03, scan)
    result = restore(Cube.from_array(crusted, nm), inside > 25)
    assert not result.filler.damage.layer.stained
    assert np.abs(result.after.read() - scan)[inside > 25].mean() < 0.02


def word(row, column, height):
    page = Image.new("L", (SIZE, SIZE))
    ImageDraw.Draw(page).text((column, row), "anno", 255, ImageFont.load_default(height), "mm", stroke_width=0.5)
    return ndimage.gaussian_filter(np.asarray(page) / 255, 0.7)


@pytest.mark.parametrize(("row", "height"), [(30, 34), (66, 24)], ids=["deep inside", "behind the tide line"])
def test_a_word_of_the_stains_own_colour_that_occurs_nowhere_else_is_kept(row, height):
    nm, _, scan, inside, passed = stained_paints(10)
    ink = word(row, 42, height)
    scan *= np.exp(-1.2 * ink[..., None] * np.exp((400 - nm) / 130))
    result = restore(Cube.from_array(scan * passed, nm), inside > 0)
    blue = (result.after.read() / scan)[..., 0]
    assert np.quantile(blue[ink > 0.7], 0.9) < 1.25  # Erased, it is over 2.
    assert np.quantile(blue[(inside > 0) & (inside < 4)], 0.25) > 0.9  # The tide line is no stroke.
    assert result.unmatched[ink > 0.7].mean() > 0.8


def test_a_black_word_that_lies_only_under_a_drift_of_black_specks_is_kept():
    nm, rng = np.linspace(420, 900, 12), np.random.default_rng(2)
    scan, _ = flat_paints(nm, rng)
    ink, drift, black = word(50, 50, 32), np.hypot(ROWS - 50, COLUMNS - 50) < 46, np.exp((400 - nm) / 900)
    scan *= np.exp(-1.6 * ink[..., None] * black)
    specks = drift & (ndimage.gaussian_filter(rng.normal(size=drift.shape), 1) > 0.42)
    passed = np.exp(-(0.05 * drift + specks * rng.uniform(1, 2, drift.shape))[..., None] * black)
    blue = (restore(Cube.from_array(scan * passed, nm), drift).after.read() / scan)[..., 0]
    assert np.quantile(blue[ink > 0.7], 0.75) < 1.25  # Erased, it is over 3.
    assert np.median(blue[specks & ~ndimage.binary_dilation(ink > 0.1, iterations=6)]) > 0.9


def test_painted_dots_of_the_stains_own_colour_are_not_taken_for_spots():
    nm, _, scan, inside, passed = stained_paints(11)
    apart = np.hypot(ROWS % 30 - 15, COLUMNS % 30 - 15) + 99 * ((ROWS > 60) | (COLUMNS > 60))
    scan *= np.exp(-1.5 * np.clip(7 - apart, 0, 1)[..., None] * np.exp((400 - nm) / 130))
    after = restore(Cube.from_array(scan * passed, nm), inside > 0).after.read()
    assert np.median((after / scan)[apart < 5, 0]) < 1.25


def test_a_spot_whose_middle_was_left_unmasked_is_not_taken_for_a_ring_of_ink():
    nm, rng = np.linspace(420, 900, 12), np.random.default_rng(3)
    scan, rust = flat_paints(nm, rng)
    apart, spots = colonies(rng, 36, 13, 0.5)
    ring = (spots > 0) & (apart > 5)
    after = restore(Cube.from_array(scan * np.exp(-1.5 * spots[..., None] * rust), nm), ring).after.read()
    assert np.quantile((after / scan)[ring, 0], 0.05) > 0.9


def test_a_red_word_under_mold_whose_hue_drifts_is_not_taken_for_a_redder_mold():
    clean = clean_sample(14, size=240, bands=60)
    page = Image.new("L", clean.size)
    mask = grow_mold(clean, "stain", coverage=0.2, seed=27).mask
    room = ndimage.uniform_filter(mask * 1.0, (24, 48), mode="constant")
    place = np.unravel_index(room.argmax(), mask.shape)[::-1]
    ImageDraw.Draw(page).text(place, "fecit", 255, ImageFont.load_default(24), "mm", stroke_width=0.5)
    ink = ndimage.gaussian_filter(np.asarray(page) / 255, 0.6) * mask
    signed = clean.read() * np.interp(clean.wavelengths, (560, 610), (0.25, 0.95)) ** ink[..., None]
    grown = grow_mold(Cube.from_array(signed, clean.wavelengths), "stain", coverage=0.2, seed=27)
    wanted, left = (
        (scan - clean.read())[ink > 0.5] for scan in (signed, restore(grown.moldy, grown.mask).after.read())
    )
    assert np.sum(wanted * left) > 0.8 * np.sum(wanted**2)
