import threading

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import QEnterEvent
from qtpy.QtWidgets import QApplication

from napari_moldrestore.detection.labels import ADDED, CLEAN, MOLD
from napari_moldrestore.detection.run import Detector, detect
from napari_moldrestore.gui.jobs.names import Job
from napari_moldrestore.gui.session import StepName

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def step(user, scan):
    user.open(scan)
    return user.step("Mark")


@pytest.fixture
def marking(step):
    return step.work.marking


def press(user, key, modifiers=Qt.KeyboardModifier.NoModifier):
    user.qtbot.keyClick(user.canvas.native, key, modifiers)
    user.wait()


def mark_examples(user):
    """Only the stain on the red paint is dabbed."""
    user.click("Damage")
    user.stroke((13, 14), (15, 18))
    user.click("Clean")
    user.stroke((44, 4), (44, 60))


def test_two_strokes_find_the_mold_on_both_paints(user, step, marking, stains):
    assert "Damage brush" in step.hint.text()
    user.stroke((14, 16))
    assert marking.mask[14, 16] and "stroke Clean" in step.hint.text() and not user.session.message
    mark_examples(user)
    assert marking.mask[stains].mean() > 0.95 and marking.mask.sum() < 2 * stains.sum()
    assert np.array_equal(user.session.layers.get("mask").data > 0, marking.mask)
    assert np.array_equal(marking.mask, detect(step.work.cube, marking.scribbles))
    assert "2 spots" in step.coverage.text()

    user.step("Restore")
    assert user.session.layers.get("marks") is None and user.session.layers.get("mask") is not None


def test_a_brush_is_lit_only_while_it_is_the_one_that_paints(user, step, marking):
    user.wait()
    assert step.tools.in_hand == "Damage" and not user.viewer.help
    user.viewer.layers.selection.active = user.session.layers.get("colour")
    user.wait()
    assert step.tools.in_hand == "Move"
    user.click("Damage")
    user.stroke((14, 16))
    assert marking.scribbles[14, 16] and step.tools.in_hand == "Damage"
    press(user, Qt.Key.Key_4)
    assert step.tools.in_hand is None and "fill tool" in user.session.message


def test_a_stroke_survives_whatever_happens_during_it_or_just_after(user, step, marking):
    left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
    user.mouse("MouseButtonPress", (14, 16), left, left)
    marking.correct((32, 48), ADDED)  # As when the answer to an earlier Whole spot click arrives.
    user.mouse("MouseMove", (14, 17), none, left)
    user.mouse("MouseMove", (14, 24), none, left)
    user.mouse("MouseButtonRelease", (14, 24), left, none)
    user.wait()
    assert (marking.scribbles[14, 15:25] == MOLD).all() and np.count_nonzero(marking.corrections) == 1

    step.tools.take("Clean")
    user.stroke((40, 5), wait=False)
    user.session.go_to(StepName.RESTORE)  # Clicks that pile up while the window is busy have no pause between them.
    user.wait()
    assert marking.scribbles[40, 5] == CLEAN


def test_corrections_survive_retraining_and_the_slider_and_share_one_undo(user, step, marking):
    mark_examples(user)
    found = marking.mask
    user.click("More")
    user.click("Paint the mask")
    user.stroke((6, 50))
    user.click("Protect")
    user.stroke((32, 48))
    user.click("Clean")
    user.stroke((4, 40), (10, 36))
    step.sensitivity.setSliderDown(True)
    for value in (60, 80, 99):
        step.sensitivity.setValue(value)
    step.sensitivity.setSliderDown(False)
    press(user, Qt.Key.Key_G)
    assert marking.mask[6, 50] and not marking.mask[32, 48] and marking.mask.sum() > found.sum()

    corrected = marking.mask
    for _ in range(4):
        press(user, Qt.Key.Key_Z, CONTROL)
    user.session.layers.select("colour")
    press(user, Qt.Key.Key_Z, CONTROL)
    assert np.array_equal(marking.mask, found) and step.sensitivity.value() == 50
    for _ in range(5):
        user.click("Redo")
    assert np.array_equal(marking.mask, corrected)


def test_a_click_adds_or_removes_a_whole_spot(user, marking, stains):
    user.click("Whole spot")
    user.stroke((32, 48))
    user.stroke((14, 16))
    assert marking.mask[stains].all() and marking.mask.sum() < 2 * stains.sum()
    user.stroke((14, 16))
    assert not marking.mask[:, :32].any() and marking.mask[32, 48]
    user.stroke((42, 8))
    assert "No spot stands out" in user.session.message


def test_deleting_the_layers_loses_nothing(user, marking):
    mark_examples(user)
    scribbles, mask = marking.scribbles, marking.mask
    user.viewer.layers.clear()
    user.click("Unmark")
    assert np.array_equal(user.session.layers.get("marks").data, scribbles)
    assert np.array_equal(user.session.layers.get("mask").data > 0, mask)
    user.stroke((13, 14), (15, 18))
    assert not marking.mask.any()


def test_naparis_own_tools_edit_the_marking_too(user, step, marking, stains):
    marking.load_mask(stains)
    user.session.layers.get("mask").paint((20, 30), 7)
    user.wait()
    assert marking.mask[20, 30] and marking.can_undo
    marks = user.session.layers.get("marks")
    marks.paint((5, 5), 9)
    user.wait()
    assert not marks.data[5, 5]
    marks.selected_label, marks.brush_size = 2, 9
    user.wait()
    assert (step.tools.in_hand, step.tools.size_slider.value()) == ("Clean", 9)


def test_a_stroke_survives_the_layers_that_appear_during_it(user, step, marking, stains):
    left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
    user.mouse("MouseButtonPress", (44, 4), left, left)
    user.mouse("MouseMove", (44, 20), none, left)
    marking.load_mask(stains)
    user.mouse("MouseMove", (44, 50), none, left)
    user.mouse("MouseButtonRelease", (44, 50), left, none)
    user.wait()
    assert marking.scribbles[44, 4:50].all() and step.tools.in_hand == "Damage"


def test_space_goes_to_the_picture_and_not_to_the_last_button(user, step):
    step.tools.choices.buttons["Clean"].setFocus()
    QApplication.sendEvent(user.canvas.native, QEnterEvent(*[QPointF(9, 9)] * 3))
    assert user.session.window.focusWidget() is user.canvas.native


def test_the_picture_cannot_be_dragged_from_under_the_marks(user, step):
    picture = user.session.layers.get("colour")
    picture.mode = "transform"
    user.qtbot.waitUntil(lambda: picture.mode == "pan_zoom")


def test_late_answers_are_dropped_and_a_cancelled_search_can_be_resumed(user, step, marking, monkeypatch):
    mark_examples(user)
    release, real = threading.Event(), Detector.predict_live

    def late(self, scribbles, *arguments, **options):
        monkeypatch.setattr(Detector, "predict_live", real)
        release.wait(60)
        yield np.full(scribbles.shape, 255, np.uint8), True

    monkeypatch.setattr(Detector, "predict_live", late)
    sizes = []
    marking.changed.connect(lambda: sizes.append(marking.mask.mean()))
    user.stroke((2, 40), wait=False)
    user.stroke((2, 50), wait=False)
    user.qtbot.waitUntil(lambda: marking.scribbles[2, 50] > 0)
    restore = user.panel.steps["Restore"]
    assert "still being found" in restore.start.toolTip()
    user.session.jobs.cancel(Job.FINDING)
    release.set()
    user.wait()
    assert marking.outdated and "not caught up" in restore.notice.text()
    user.click("Find the damage")
    assert restore.start.isEnabled() and not restore.notice.text()
    assert not marking.outdated and max(sizes) < 0.5


def test_the_button_visits_each_unsure_place(user, step, marking):
    assert not step.next.isEnabled()
    prediction = np.zeros(marking.size, np.uint8)
    prediction[30:39, 4:13] = prediction[4:9, 50:55] = 110
    marking.set_prediction(prediction)
    user.wait()
    assert user.session.layers.get("unsure") is None
    for place in ((34, 8), (6, 52)):
        user.click(step.next)
        assert tuple(user.viewer.scene.camera.center[-2:]) == pytest.approx(place)
        outlined = user.session.layers.get("unsure").data
        assert outlined[place] and np.count_nonzero(outlined[(34, 6), (8, 52)]) == 1
    user.click(step.next)
    assert "every unsure place" in user.session.message and user.session.layers.get("unsure") is None


def test_masks_and_marks_go_to_files_and_back(user, marking, stains, tmp_path):
    mark_examples(user)
    scribbles, found = marking.scribbles, marking.mask
    user.click("More")
    user.answer(tmp_path / "marks.png", tmp_path / "mask.tif")
    user.click("Save marks…")
    user.click("Save mask…")

    Image.fromarray(stains).convert("RGBA").save(tmp_path / "edited.png")
    Image.fromarray(stains.T).save(tmp_path / "turned.png")
    user.answer(tmp_path / "edited.png", tmp_path / "turned.png", tmp_path / "mask.tif", tmp_path / "marks.png")
    user.click("Load mask…")
    user.click("Load mask…")
    assert user.session.is_problem and np.array_equal(marking.mask, stains)
    user.click("Load mask…")
    assert np.array_equal(marking.mask, found)
    marking.rub_out(...)
    user.click("Load marks…")
    assert np.array_equal(marking.scribbles, scribbles)


def test_shortcuts_work(user, step, marking, stains):
    marking.load_mask(stains)
    assert user.session.layers.get("mask").colormap.map(1)[3] > 0
    press(user, Qt.Key.Key_E, SHIFT)
    assert step.tools.in_hand == "Protect"
    press(user, Qt.Key.Key_O, SHIFT)
    assert user.session.layers.get("mask").colormap.map(1)[3] == 0


def test_a_mask_that_is_inside_out_is_asked_about(user, marking, stains, tmp_path):
    Image.fromarray(~stains).save(tmp_path / "mask.png")
    user.click("More")
    user.answer(tmp_path / "mask.png", None, tmp_path / "mask.png", "The mold is black")
    user.click("Load mask…")
    assert not marking.mask.any()
    user.click("Load mask…")
    assert np.array_equal(marking.mask, stains)


AROUND_THE_SECOND = (22, 38), (22, 58), (42, 58), (42, 38)


def test_protect_is_a_brush_and_a_lasso(user, step, marking):
    mark_examples(user)
    user.click("Protect")
    user.stroke((19, 12), (19, 20))
    assert marking.protected[19, 12:21].all() and not marking.mask[19, 12:21].any() and marking.mask[32, 48]
    user.click("Lasso")
    centre = user.viewer.scene.camera.center
    user.stroke(*AROUND_THE_SECOND)
    assert marking.protected[23:42, 39:58].all() and not marking.mask[:, 32:].any() and not marking.outdated
    assert user.viewer.scene.camera.center == centre and not user.session.outlines.isVisible()
    assert np.array_equal(marking.mask, detect(step.work.cube, marking.scribbles, protected=marking.protected))
    user.stroke((5, 5))
    assert "go around an area" in user.session.message

    user.click("Lasso")
    user.click("Damage")
    user.stroke((32, 48))
    assert not marking.scribbles[32, 48] and "Unmark it first" in user.session.message
    user.click("Undo")
    assert marking.mask[32, 48]
    user.click(user.step("Restore").start)
    assert np.array_equal(step.work.restoration.protected, marking.protected) and not step.work.stale


def test_a_lasso_limits_the_search(user, step, marking):
    mark_examples(user)
    found = marking.mask
    user.click("Search area")
    user.stroke(*AROUND_THE_SECOND)
    assert marking.mask[32, 48] and not marking.mask[14, 16] and user.session.layers.get("unsearched").data[14, 16]
    user.click("Search everywhere")
    assert np.array_equal(marking.mask, found) and user.session.layers.get("unsearched") is None
    assert not step.everywhere.isVisible()
