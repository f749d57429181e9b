from dataclasses import replace

import numpy as np
import pytest

import napari_moldrestore as mr
from napari_moldrestore.evaluation.review import overview
from napari_moldrestore.restoration.by_hand.applying import retouched
from napari_moldrestore.restoration.by_hand.retouch import Retouch

NM = np.linspace(420, 960, 10)
ROWS, COLUMNS = np.mgrid[:150, :200]
PLACES = {"line": (31, 60), "crossed": (120, 40), "stayed": (75, 150), "missed": (120, 150), "uncertain": (75, 95)}


def disc(pixel, radius=6):
    return np.hypot(ROWS - pixel[0], COLUMNS - pixel[1]) <= radius


def page(zoom=1, faults=True):
    """Two ruled lines and five brown spots. With faults, each of `PLACES` has its own. Also gives the marks."""
    clean = np.full((150, 200, 10), 0.7) + np.random.default_rng(0).normal(0, 0.004, (150, 200, 10))
    clean[30:33, 10:190] = clean[50:53, 10:190] = 0.15
    spots = disc((75, 40)) | disc(PLACES["stayed"]) | disc(PLACES["uncertain"])
    others = disc(PLACES["crossed"]) | disc(PLACES["missed"])
    before = np.where((spots | others)[..., None], clean * np.interp(NM, [420, 800], [0.3, 1]), clean)
    mask = spots | (others & (not faults))
    mask[24:39, 40:80] = True
    after, uncertainty = np.where(mask[..., None], clean, before), mask * np.float32(0.002)
    if faults:
        after[24:39, 40:80], after[disc(PLACES["stayed"])] = 0.7, before[disc(PLACES["stayed"])]
        uncertainty[disc(PLACES["uncertain"])] = 0.15
    marks = np.zeros(mask.shape, np.uint8)
    marks[120, 10:90] = marks[20:60, 120] = 2
    before, after, mask, uncertainty, marks = (
        image.repeat(zoom, 0).repeat(zoom, 1) for image in (before, after, mask, uncertainty, marks)
    )
    cube, index = mr.Cube.from_array(before, NM), np.where(mask, np.cumsum(mask).reshape(mask.shape) - 1, -1)
    result = mr.restore(cube, mask, "telea")
    return replace(result, after=cube.changed(index, after[mask]), uncertainty=uncertainty), marks


@pytest.mark.parametrize("zoom", [1, 2])
def test_each_fault_is_found_in_its_place_and_the_gravest_comes_first(zoom, monkeypatch):
    monkeypatch.setattr(overview, "MOST_PIXELS", 150 * 200)
    places = mr.review(*page(zoom))
    assert [place.concern for place in places] == list(PLACES)
    assert all(place.holds(np.multiply(PLACES[place.concern], zoom)) for place in places)


def test_a_sound_restoration_has_no_places():
    assert mr.review(*page(faults=False)) == []


def test_rejecting_a_place_brings_the_line_back_and_settles_it():
    result, marks = page()
    done = retouched(result, [Retouch("reject", mr.review(result)[0].runs)])
    assert np.array_equal(done.after.read()[30:33], result.before.read()[30:33])
    assert [place.concern for place in mr.review(done, marks)] == list(PLACES)[1:]


@pytest.mark.parametrize(
    ("others", "found"), [([(120, 49), (127, 44)], True), ([(120, at) for at in range(44, 80)], False)]
)
def test_a_stroke_across_a_cluster_is_pointed_out_but_not_one_along_a_branch_of_that_colour(others, found):
    result, marks = page()
    result.before.stored[np.any([disc(at) for at in others], axis=0)] = result.before.stored[PLACES["crossed"]]
    marks[disc((75, 40), 3)] = 1
    assert any(place.concern == "crossed" for place in mr.review(result, marks)) == found


def test_no_data_is_no_fault():
    result, marks = page(faults=False)
    result.before.stored[90:100, :120] = result.before.stored[140:] = np.nan
    assert mr.review(result, marks) == []
