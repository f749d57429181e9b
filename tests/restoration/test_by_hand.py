"""Protection and retouches."""

import numpy as np
import pytest

import napari_moldrestore as mr
from napari_moldrestore.restoration.by_hand.applying import done_by_hand, retouched
from napari_moldrestore.restoration.by_hand.membrane import membrane
from napari_moldrestore.restoration.by_hand.retouch import COPIED, FILLED, REJECTED, Retouch, pixels_in, runs_of
from napari_moldrestore.restoration.registry import METHODS
from napari_moldrestore.restoration.run import follow_mask

NM = np.linspace(400, 1000, 25)
ROWS, COLUMNS = np.mgrid[:48, :64]
FIRST, SECOND = np.hypot(ROWS - 14, COLUMNS - 16) <= 6, np.hypot(ROWS - 32, COLUMNS - 48) <= 6
MASK = FIRST | SECOND
PROTECTED = (ROWS >= 17) & (ROWS < 28) & (COLUMNS >= 8) & (COLUMNS < 40)
"""Cuts into the first spot."""


def scan(under_protection=None):
    """Counts in descending wavelength, with a bad band: a red and a blue paint, and two stains."""
    red, blue = 0.1 + 0.7 / (1 + np.exp((600 - NM) / 20)), 0.15 + 0.35 * np.exp(-(((NM - 460) / 50) ** 2)) + NM / 5000
    paint = np.where(COLUMNS[..., None] < 32, red, blue)
    stained = np.where(MASK[..., None], paint * np.interp(NM, [400, 780], [0.35, 1]), paint)
    counts = (1e4 * stained + np.random.default_rng(0).normal(0, 30, stained.shape)).astype(np.uint16)
    if under_protection is not None:
        counts[PROTECTED] = under_protection
    return mr.Cube.from_array(counts[..., ::-1], NM[::-1], white=1e4, good=np.arange(25) != 3)


@pytest.fixture(scope="module")
def result():
    return mr.restore(scan(), MASK)


def test_withheld_pixels_read_as_no_data_in_every_way():
    cube = scan().without(PROTECTED)
    for window in (np.s_[:, :], np.s_[10:30:3, 5:50:2]):
        for read in (cube.read(window), cube.crop(window).read(), cube.project(np.ones((25, 2)), window)):
            assert np.array_equal(np.isnan(read).all(axis=2), PROTECTED[window])
            assert np.isfinite(read[~PROTECTED[window]]).all()
    assert np.isnan(cube.pixels([20, 0], [20, 0])).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if not method.is_network])
def test_no_method_changes_or_learns_from_what_is_protected(method):
    by_hand = {"protected": PROTECTED, "retouches": [mr.retouch_spot(MASK, (12, 16), "fill")] * (method == "telea")}
    one, other = (mr.restore(scan(level), MASK, method, **by_hand) for level in (None, 65535))
    assert np.array_equal(one.mask, MASK & ~PROTECTED)
    assert np.array_equal(one.after.read_stored()[~one.mask], one.before.read_stored()[~one.mask])
    assert np.array_equal(one.after.read_stored()[one.mask], other.after.read_stored()[one.mask])
    assert not np.array_equal(one.after.read(), one.before.read()) and np.isfinite(one.after.read()).all()


@pytest.mark.parametrize("method", ["adaptive", "forest"])
def test_no_detector_finds_or_learns_from_what_is_protected(method):
    marks = np.zeros(MASK.shape, np.uint8)
    marks[12:20, 14:19], marks[30:35, 46:51], marks[44], marks[24, 10:30] = 1, 1, 2, 1
    one, other = (mr.detect(scan(level), marks, method, protected=PROTECTED, grow=2) for level in (None, 900))
    assert np.array_equal(one, other) and one[SECOND].all() and not one[PROTECTED].any()
    limited = mr.detect(scan(), marks, method, protected=PROTECTED, grow=2, within=ROWS > 30)
    assert limited[32, 48] and not limited[:31].any()


def test_a_rejected_spot_is_as_measured_and_its_error_at_least_the_change(result):
    done = retouched(result, [mr.retouch_spot(MASK, (14, 16), "reject")])
    assert np.array_equal(done.after.read_stored()[~SECOND], result.before.read_stored()[~SECOND])
    assert np.array_equal(done.after.read_stored()[SECOND], result.after.read_stored()[SECOND])
    change = (result.after.read() - result.before.read())[FIRST][:, result.before.good & (NM < 810)]
    rejected = np.sqrt(np.mean(change**2, axis=1))
    assert rejected.min() > 0.02 and (done.uncertainty[FIRST] >= 0.9999 * rejected).all()
    assert np.array_equal(done.uncertainty[~FIRST], result.uncertainty[~FIRST])
    assert np.array_equal(done_by_hand(done), FIRST * REJECTED)
    assert retouched(done, ()) is result


def test_a_fill_takes_the_paint_around_and_a_copy_that_of_the_place(result):
    fill, copy = mr.retouch_spot(MASK, (14, 16), "fill"), mr.retouch_spot(MASK, (32, 48), "copy", source=(36, 10))
    done = retouched(result, [mr.retouch_spot(MASK, (14, 16), "reject"), fill, copy])
    before, after, good = result.before.read(), done.after.read(), result.before.good
    assert np.abs(after[FIRST] - before[40:, :30].mean(axis=(0, 1)))[:, good].max() < 0.01
    assert np.array_equal(after[SECOND][:, good], before[np.roll(SECOND, (4, -38), (0, 1))][:, good])
    assert np.array_equal(after[..., ~good], before[..., ~good]) and np.array_equal(after[~MASK], before[~MASK])
    assert np.array_equal(done_by_hand(done), FIRST * FILLED + SECOND * COPIED)
    assert done.uncertainty[SECOND].min() > 0.1  # Red was put where the method sees blue.


def test_damage_is_never_copied(result):
    done = retouched(result, [mr.retouch_spot(MASK, (32, 48), "copy", source=(14, 25))])
    from_damage = SECOND & np.roll(FIRST, (18, 23), (0, 1))
    assert from_damage.any() and np.array_equal(done_by_hand(done) == FILLED, from_damage)


def test_a_retouch_neither_lapses_nor_spreads_when_the_mask_changes():
    result = mr.restore(scan(), MASK, "telea", retouches=[mr.retouch_spot(MASK, (14, 16), "reject")])
    wider = np.hypot(ROWS - 14, COLUMNS - 16) <= 8
    joined = wider | SECOND
    joined[14, 16:48] = joined[14:32, 48] = True
    joined[14, 16] = False
    draft = follow_mask(result, joined)
    same = (draft.after.read() == draft.before.read()).all(axis=2)
    assert draft.draft and same[wider].all() and not same[SECOND].any()


def test_a_membrane_is_smooth_and_needs_something_to_start_from():
    ramp = np.repeat(COLUMNS[..., None], 2, axis=2).astype(np.float32)
    filled = membrane(np.where(FIRST[..., None] | [False, True], np.float32("nan"), ramp))
    assert np.abs(filled - ramp)[..., 0].max() < 0.5 and np.isnan(filled[..., 1]).all()


def test_runs_hold_any_shape_and_can_be_cut():
    where = np.random.default_rng(0).random(MASK.shape) < 0.5
    whole, window = Retouch("fill", runs_of(where)), np.s_[0:48, 0:64]
    inside, outside = (pixels_in(part.runs, window) for part in whole.cut(np.s_[5:20, 7:30]))
    assert np.array_equal(inside ^ outside, where) and inside.sum() == where[5:20, 7:30].sum()


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (lambda: mr.retouch_spot(MASK, (0, 0), "fill"), "not in the mask"),
        (lambda: mr.retouch_spot(MASK, (-34, 16), "fill"), "outside the scan"),
        (lambda: mr.retouch_spot(MASK, (14, 16), "blur"), "no retouch 'blur'"),
        (lambda: mr.retouch_spot(MASK, (14, 16), "copy"), "place to take it from"),
        (lambda: mr.retouch_spot(MASK, (14, 16), "copy", source=(32, 47)), "too little clean paint"),
        (lambda: mr.restore(scan(), MASK, retouches=[Retouch("fill", ((48, 0, 2),))]), "outside the scan"),
        (lambda: mr.restore(scan(), MASK, retouches=["reject"]), "retouch_spot"),
        (lambda: mr.restore(scan(), MASK, protected=MASK), "All of the mask is protected"),
        (lambda: mr.restore(scan(), MASK, protected=~MASK), "clean paint to learn from"),
        (lambda: mr.restore(scan(), MASK, protected=MASK.T), "protected area has the shape"),
    ],
)
def test_bad_input_is_explained(attempt, reason):
    with pytest.raises(mr.MoldRestoreError, match=reason):
        attempt()
