"""What the detector makes of stains, lines, painted shapes and drifts, on made-up pages."""

import numpy as np
import pytest
from scipy import ndimage

from napari_moldrestore import Cube, detect
from napari_moldrestore.detection import run
from napari_moldrestore.detection.features import Features
from napari_moldrestore.detection.marks import Marks
from napari_moldrestore.detection.wand import spot_around
from napari_moldrestore.model import working_copy

SIZE = 160
ROWS, COLUMNS = np.mgrid[:SIZE, :SIZE]
SCAN, PHOTOGRAPH = np.linspace(420, 950, 12), np.array([465.0, 550, 610])
SPOTS = [(20, 25), (25, 120), (60, 60), (135, 30), (140, 130), (70, 140), (110, 75)]


def within(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) < radius


def colonies(places, seed=0):
    grain = np.exp(0.8 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=ROWS.shape), 1))
    return grain * np.max([np.clip(1 - np.hypot(ROWS - row, COLUMNS - column) / 9, 0, 1) for row, column in places], 0)


def page(amounts, nm=SCAN, seed=0):
    """Paper under these amounts of one brown substance, which may as well be an ink or a paint."""
    rng = np.random.default_rng(seed)
    paper = np.interp(nm, (400, 700), (0.5, 0.7)) * rng.normal(1, 0.01, (SIZE, SIZE, 1))
    scan = paper * np.exp(-amounts[..., None] * np.exp((400 - nm) / 300))
    return Cube.from_array(scan + rng.normal(0, 0.003, scan.shape), nm)


def dabs(places):
    return np.any([within(*place, 3) for place in places], axis=0).astype(np.uint8)


def test_dabs_alone_find_the_other_spots_and_spare_writing_of_the_same_colour():
    writing = np.abs((ROWS - 92) - 5 * np.sin(COLUMNS / 3)) < 1.6
    amounts = colonies(SPOTS)
    mask = detect(page(amounts + 0.7 * ndimage.gaussian_filter(1.0 * writing, 0.5)), dabs(SPOTS[:3]))
    assert mask[amounts > 0.2].mean() > 0.95 and not mask[writing & ~within(*SPOTS[-1], 28)].any()


def test_an_even_stain_is_found_from_within_with_the_writing_under_it():
    stain, ink = within(20, 40, 75), (np.abs(COLUMNS % 40 - 20) < 3) & (ROWS % 50 < 35)
    mask = detect(page(0.4 * stain + 2.5 * ink), dabs([(15, 35), (45, 5), (40, 80), (70, 45)]))
    assert mask[stain].mean() > 0.95 and mask[~within(20, 40, 82)].mean() < 0.01


def test_in_a_photograph_a_dab_on_a_dark_shape_does_not_take_the_shape():
    shape = within(150, 150, 75)
    texture = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=ROWS.shape), 1.5)
    places = [(20, 25), (25, 120), (60, 50), (135, 30), (140, 130), (105, 140)]
    amounts = colonies(places)
    mask = detect(page(amounts + shape * (2.5 + texture), PHOTOGRAPH), dabs(places[1:]))
    assert mask[shape & (amounts == 0)].mean() < 0.1 and mask[~shape & (amounts > 0.2)].mean() > 0.9


def test_a_drift_of_specks_is_found_beyond_the_dabs():
    rng, drifts = np.random.default_rng(2), within(40, 40, 32) | within(115, 115, 32)
    specks = ndimage.binary_dilation((rng.random(ROWS.shape) < 0.03) & drifts, np.ones((2, 2)))
    marks = (specks & within(40, 40, 14)).astype(np.uint8)
    mask = detect(page(specks * rng.uniform(0.6, 1.4, ROWS.shape) + 0.05 * drifts), marks)
    assert mask[specks & (ROWS > 80)].mean() > 0.9
    assert mask[~ndimage.binary_dilation(drifts, iterations=12)].mean() < 0.01


def test_marks_on_one_leaf_serve_another_and_find_nothing_on_a_clean_one():
    like, amounts = (page(colonies(SPOTS)), dabs(SPOTS[:4])), colonies(SPOTS, 1).T
    assert detect(page(amounts, seed=1), like=like)[amounts > 0.2].mean() > 0.95
    assert not detect(page(0 * amounts, seed=2), like=like).any()


@pytest.mark.parametrize("seed", range(4))
def test_marks_keep_their_shapes_when_the_empty_lines_are_taken_out(seed):
    rng = np.random.default_rng(seed)
    marked = np.any([within(*rng.integers(0, SIZE, 2), rng.uniform(1, 7)) for _ in range(6)], axis=0)
    marks = Marks(marked, Features(page(0.0 * ROWS)), marked.size, rng)
    numbers, count = ndimage.label(marked, np.ones((3, 3)))
    assert len(marks) == marked.sum() and len(set(zip(marks.numbers, numbers[*marks.pixels], strict=True))) == count
    assert marks.depths == pytest.approx(ndimage.distance_transform_edt(marked)[*marks.pixels], rel=0.07)


def test_a_very_large_capture_is_searched_on_a_coarser_copy(monkeypatch):
    monkeypatch.setattr(working_copy, "MOST_PIXELS", 30_000)
    monkeypatch.setattr(run, "TILE", (45, 55))
    amounts, marks = (part.repeat(3, axis=0).repeat(3, axis=1)[:-1, :-2] for part in (colonies(SPOTS), dabs(SPOTS[:3])))
    scan = Cube.from_array(page(colonies(SPOTS)).read().repeat(3, axis=0).repeat(3, axis=1)[:-1, :-2], SCAN)
    detector = run.Detector(scan)
    mask = detector.predict(marks, "adaptive") > 127
    assert detector.features().step == 3
    assert mask[amounts > 0.2].mean() > 0.95 and not mask[ndimage.distance_transform_edt(amounts == 0) > 15].any()
    spot = spot_around(detector.features(), np.zeros(scan.size, np.uint8), 3 * 140, 3 * 130)
    assert spot[3 * 140, 3 * 130] and amounts[spot].mean() > 0.2


@pytest.mark.parametrize("seed", [0, 3])
def test_dabs_that_are_fainter_than_the_paints_shading_do_not_bring_it_in(seed):
    rng, places = np.random.default_rng(seed), [*SPOTS[:3], SPOTS[5]]
    shading = 0.12 * (7 * ndimage.gaussian_filter(rng.normal(size=(SIZE, SIZE)), 2.5)).clip(0)
    spots = colonies(places, seed)
    logs = -(shading + 0.05 * spots)[..., None] * (1, 0.9, 0.7) + rng.normal(0, 0.03, (SIZE, SIZE, 3))
    marks = dabs(places) + 2 * np.isin(ROWS, (90, 91, 100, 101)).astype(np.uint8)
    mask = detect(Cube.from_array((0.3, 0.25, 0.2) * np.exp(logs), PHOTOGRAPH), marks)
    assert mask[105:].mean() < 0.05  # Following the dabs takes in a fifth.
    assert mask[spots > 0.5].mean() > 0.8


def tide_mark(row, column, radius):
    depth = radius - np.hypot(ROWS - row, COLUMNS - column) + 3 * np.sin(ROWS / 9) * np.cos(COLUMNS / 7)
    return (depth > 0) * (0.35 + 0.6 * np.exp(-depth.clip(0) / 3))


def patchwork(amounts, nm, seed=0):
    """A busy painting, in which many a paint looks like another under a stain."""
    rng = np.random.default_rng(seed)
    tilts, levels = rng.uniform(0, 1.2, (2, 40))
    paints = 0.7 * np.exp(-levels[:, None] - tilts[:, None] * np.exp((400 - nm) / rng.uniform(80, 400, (40, 1))))
    nearest = np.argmin([np.hypot(ROWS - row, COLUMNS - column) for row, column in rng.uniform(0, SIZE, (40, 2))], 0)
    scan = ndimage.gaussian_filter(paints[nearest] * np.exp(-amounts[..., None] * np.exp((400 - nm) / 150)), (1, 1, 0))
    return Cube.from_array(scan + rng.normal(0, 0.002, scan.shape), nm)


@pytest.mark.parametrize(("centre", "radius"), [((80, 70), 50), ((15, 140), 85)])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_dabs_find_a_stain_over_a_busy_painting_by_its_tide_line(centre, radius, seed):
    stain = tide_mark(*centre, radius)
    places = np.add(centre, [(12, -15), (-10, 10), (30, 5), (5, -35), (25, -25)])
    mask = detect(patchwork(stain, SCAN, seed), dabs(places))
    assert mask[stain > 0].mean() > 0.97 and mask[~ndimage.binary_dilation(stain, iterations=7)].mean() < 0.02


def test_dabbed_spots_on_a_wash_with_a_dark_rim_do_not_bring_in_the_wash():
    places = [(60, 60), (95, 60), (75, 95), (105, 95)]
    wash, spots = tide_mark(80, 80, 62), colonies(places)
    mask = detect(page(wash + 1.5 * spots), dabs(places))
    assert mask[spots > 0.3].mean() > 0.9 and mask[(wash > 0) & (spots == 0)].mean() < 0.3


def test_spots_dabbed_beyond_a_tide_line_are_found_with_the_stain():
    stain, spots = tide_mark(20, 30, 70), colonies([(130, 130), (135, 40), (60, 140)])
    mask = detect(page(stain + spots), dabs([(15, 20), (40, 50), (20, 65), (55, 15), (130, 130), (135, 40)]))
    assert mask[stain > 0].mean() > 0.97 and mask[spots > 0.3].mean() > 0.9
