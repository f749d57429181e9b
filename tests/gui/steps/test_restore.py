import threading

import numpy as np
import pytest

from napari_moldrestore import colour
from napari_moldrestore.detection.labels import ADDED
from napari_moldrestore.restoration import see_through, telea
from napari_moldrestore.restoration.registry import METHODS


@pytest.fixture
def step(user, scan, stains):
    user.open(scan).marking.load_mask(stains)
    return user.step("Restore")


@pytest.fixture
def gate(step, monkeypatch):
    """Chooses Telea, and makes it report three losses and then wait for this event."""
    event, fit = threading.Event(), telea.fit

    def slow_fit(cube, mask, settings, progress):
        for number, loss in enumerate((1.0, 0.1, 0.01)):
            progress.on_loss("training", number, loss)
        while not event.wait(0.01):
            progress.check()
        return fit(cube, mask, settings, progress)

    monkeypatch.setattr(telea, "fit", slow_fit)
    step.method.setCurrentText("Smooth fill (Telea)")
    return event


def square(row, column):
    where = np.zeros((48, 64), bool)
    where[row : row + 4, column : column + 4] = True
    return where


def test_restoring_shows_the_labelled_prediction_in_the_scans_own_colours(user, step, stains, restored):
    assert step.method.count() == len(METHODS)
    user.click(step.start)
    assert np.array_equal(step.work.restoration.after.read(), restored.after.read())
    layer, label = user.session.layers.get("restored"), user.session.comparison.captions.right
    assert np.array_equal(layer.data, colour.render(restored.after))
    assert np.array_equal(layer.data[~stains], user.session.layers.get("colour").data[~stains])
    assert label.visible
    assert label.text == "Restored (a prediction)"
    assert step.notes.text() == "\n".join(restored.notes)

    user.click(step.check)
    assert step.verdict.text() == step.work.self_check.sentence
    assert step.caveat.isVisible()


def test_the_mold_is_learned_ahead_once_and_never_used_for_another_mask(user, scan, stains, monkeypatch):
    masks, fit = [], see_through.fit
    monkeypatch.setattr(see_through, "fit", lambda cube, mask, *rest: masks.append(mask) or fit(cube, mask, *rest))
    work = user.open(scan)
    work.marking.load_mask(stains)
    user.step("Restore")
    assert len(masks) == 1 and work.restoration is None
    user.click("Restore")
    assert len(masks) == 1 and not work.stale

    work.split_nm = 780.0
    user.step("Open")
    user.step("Restore")
    work.marking.correct(square(2, 40), ADDED)
    user.click("Restore")
    assert len(masks) == 3 and np.array_equal(masks[-1], work.marking.mask) and not work.stale


def test_settings_reach_the_method_and_a_later_change_marks_the_result_out_of_date(user, step):
    step.method.setCurrentText("Smooth fill (Telea)")
    user.click("Settings")
    step.settings.form.controls["radius"].native.stepUp()
    step.settings.form.controls["split_nm"].value = 700
    user.click(step.start)
    result = step.work.restoration
    assert (result.method, result.settings.radius, result.settings.split_nm) == ("telea", 4, 700)
    assert not step.notice.isVisible()

    user.click("Back to the defaults")
    assert step.settings.form.values["radius"] == 3
    assert "settings have changed" in step.notice.text()
    assert "out of date" in user.session.comparison.captions.right.text
    assert "settings have changed" in step.check.toolTip()


def test_the_restored_picture_follows_the_mask_while_it_is_shown(user, step):
    user.click(step.start)
    work, box = step.work, user.panel.view_bar.restored
    for column in (4, 12, 20):
        work.marking.correct(square(36, column), ADDED)
    user.wait()
    assert work.restoration.draft
    assert np.array_equal(work.restoration.mask, work.marking.mask)
    assert np.array_equal(user.session.layers.get("restored").data, colour.render(work.restoration.after))
    assert "draft" in step.notice.text()

    user.click(box)
    work.marking.undo()
    user.wait()
    assert work.stale
    assert not user.session.layers.get("restored").visible
    user.session.layers.get("restored").visible = True
    user.wait()
    assert box.isChecked()
    assert not work.stale


def test_losses_are_drawn_while_training_and_cancel_keeps_the_earlier_result(user, step, gate, qtbot):
    gate.set()
    user.click(step.start)
    earlier = step.work.restoration
    gate.clear()
    user.click(step.start, wait=False)
    qtbot.waitUntil(lambda: bool(step.losses.plot.curves) and len(step.losses.points.get("training", ())) == 3)
    assert step.losses.isVisible()
    assert "under way" in step.start.toolTip()
    user.click("Cancel")
    assert step.work.restoration is earlier
    assert step.start.isEnabled()


def test_deleting_every_layer_during_the_job_loses_nothing(user, step, gate, stains):
    user.click(step.start, wait=False)
    user.viewer.layers.clear()
    gate.set()
    user.wait()
    assert np.array_equal(step.work.restoration.mask, stains)
    assert np.array_equal(step.work.marking.mask, stains)
    assert user.session.layers.get("restored").visible


def test_a_result_never_lands_on_another_scan(user, step, gate, scan):
    user.click(step.start, wait=False)
    user.session.open(scan.crop((slice(0, 20), slice(0, 30))))
    gate.set()
    user.wait()
    assert step.work.restoration is None
    assert {layer.data.shape[:2] for layer in user.viewer.layers} == {(20, 30)}


def test_a_stroke_made_during_the_job_is_caught_up_with(user, step, gate):
    user.click(step.start, wait=False)
    step.work.marking.correct(square(36, 4), ADDED)
    gate.set()
    user.wait()
    assert np.array_equal(step.work.restoration.mask, step.work.marking.mask)
