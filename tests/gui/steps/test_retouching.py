"""Retouching and Review, in the Compare step."""

import numpy as np
import pytest
from qtpy.QtCore import Qt

from napari_moldrestore import Cube, render
from napari_moldrestore.detection.labels import ADDED


@pytest.fixture
def step(user, restored):
    work = user.open(restored.before)
    work.marking.load_mask(restored.mask)
    work.restoration = restored
    return user.step("Compare")


def changed(step):
    """Which pixels are not as measured. The picture must show the same as the result holds."""
    result, shown = step.work.restoration, step.session.layers.get("restored").data
    assert not step.work.stale and np.abs(shown - render(result.after).astype(int)).max() <= 1
    return (result.after.read() != result.before.read()).any(axis=2)


def test_a_spot_is_rejected_undone_and_stays_rejected_through_a_new_restore(user, step, restored):
    user.click("Restored only")
    assert not step.retouching.reject.isVisible() and not step.retouching.undo.isVisible()
    user.stroke((14, 16))
    assert user.session.outlines.isVisible()
    user.click("Reject")
    assert not changed(step)[:, :32].any() and changed(step)[32, 48] and step.next.isVisible()
    user.qtbot.keyClick(user.canvas.native, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.wait()
    assert step.work.restoration is restored and changed(step)[14, 16]
    user.click("Redo")
    user.stroke((14, 16))
    assert "rejected by hand" in step.evidence.sentence.text()

    step.work.marking.adjust(grow=1)
    user.wait()
    assert step.work.restoration.draft and not changed(step)[:, :32].any()
    step.work.method = "telea"
    user.click(user.step("Restore").start)
    assert not changed(step)[:, :32].any() and changed(step)[32, 48] and not user.session.outlines.isVisible()


def test_a_spot_is_filled_and_part_of_another_takes_paint_from_elsewhere(user, step, restored):
    user.click("Restored only")
    user.stroke((14, 16))
    user.click("Fill in")
    user.stroke((32, 48))
    user.click("Only a part…")
    user.stroke((24, 40), (24, 56), (31, 56), (31, 40))
    user.click("Take from…")
    user.stroke((12, 16))
    assert "too little clean paint" in user.session.message and len(step.work.retouches) == 1
    user.stroke((36, 12))
    assert [retouch.action for retouch in step.work.retouches] == ["fill", "copy"] and changed(step)[14, 16]
    after = step.work.restoration.after.read()
    assert np.array_equal(after[28, 48], restored.before.read()[36, 12])
    assert np.array_equal(after[33:], restored.after.read()[33:])


def test_review_shows_a_vanished_line_side_by_side_and_it_can_be_rejected_there(user):
    page = np.full((120, 200, 4), 0.8, np.float32)
    page[80:83, 100:190] = 0.2
    work = user.open(Cube.from_array(page, [450, 550, 650, 900]))
    work.marking.correct(np.s_[75:88, 130:160], ADDED)
    work.method = "telea"
    work.restore()
    step = user.step("Compare")
    user.click("Review")
    assert (
        "Place 1 of 1. A line seems to have vanished" in step.tour.sentence.text() and user.viewer.canvas.grid.enabled
    )
    camera = user.viewer.scene.camera
    assert camera.center[-2:] == pytest.approx((81, 145), abs=2)
    assert 60 < user.viewer.canvas.size[1] / 2 / camera.zoom < 90
    user.click("Reject")
    assert not changed(step)[80:83].any() and user.viewer.canvas.grid.enabled
    user.click("Finish the review")
    assert "last place" in user.session.message and step.next.property("main") and not user.viewer.canvas.grid.enabled
    user.click("Review")
    assert "found no vanished line" in user.session.message
