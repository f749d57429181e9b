"""Long and disorderly use."""

import gc
import os
import random
import weakref
from dataclasses import replace

import numpy as np
import pytest
from qtpy.QtWidgets import QAbstractButton, QApplication

from napari_moldrestore.cube import Cube
from napari_moldrestore.evaluation.simulate import Simulation
from napari_moldrestore.gui.canvas.captions import MEASURED, RESTORED, TRUTH
from napari_moldrestore.gui.canvas.layers import role_of
from napari_moldrestore.gui.widgets import dialogs
from napari_moldrestore.project.work import Work
from napari_moldrestore.restoration.by_hand.applying import done_by_hand
from napari_moldrestore.restoration.by_hand.retouch import REJECTED

SEEDS = range(int(os.environ.get("MOLDRESTORE_RANDOM_RUNS", "1")))
LEAVE_THE_DOCK = {"Try the sample", "Open report", "Open folder", "Compare methods…", "Enlarge"}


class Monkey:
    """Acts without waiting for anything. The actions in `harmless` may never change the handwork."""

    def __init__(self, user, scan, stains, seed):
        self.user, self.session, self.scan, self.stains = user, user.session, scan, stains
        self.random = random.Random(seed)
        self.edits = [self.press] * 5 + [self.stroke, self.mark, self.retouch] * 2
        self.edits += [self.undo, self.redo, self.other_scan]
        self.harmless = [self.unfold] * 3 + [self.restore, self.cancel, self.delete, self.rename, self.look]
        self.harmless += [
            self.reorder,
            self.hide,
            self.select,
            self.compare,
            self.review,
            user.reopen_dock,
            self.settle,
        ]

    def press(self):
        buttons = self.user.panel.scroller.findChildren(QAbstractButton)
        self.random.choice([b for b in buttons if b.isVisible() and b.text() not in LEAVE_THE_DOCK]).click()

    def stroke(self):
        rows, columns = self.session.work.cube.size
        pixels = [(self.random.randrange(rows), self.random.randrange(columns)) for _ in range(3)]
        lands_later = self.user.panel.steps["Mark"].tools.in_hand == "Whole spot"  # Not during a harmless action.
        self.user.stroke(*pixels[: self.random.choice([1, 3])], wait=lands_later)

    def undo(self):
        self.session.work.marking.undo()

    def redo(self):
        self.session.work.marking.redo()

    def mark(self):
        """Strokes alone would seldom meet a brush."""
        self.user.panel.headings["Mark"].click()
        self.random.choice(list(self.user.panel.steps["Mark"].tools.choices.buttons.values())).click()
        if self.random.random() < 0.3:
            self.user.panel.steps["Mark"].tools.lasso.click()
        self.stroke()

    def retouch(self):
        """Chance alone would seldom click a restored spot, and then a button that appears for it."""
        step, result = self.user.panel.steps["Compare"], self.session.work.restoration
        self.user.panel.headings["Compare"].click()
        if result is not None and step.active:
            step.clicked(*self.random.choice(np.argwhere(result.mask).tolist()))
            self.user.wait()
            if buttons := [b for b in step.retouching.actions.findChildren(QAbstractButton) if b.isVisible()]:
                self.random.choice(buttons).click()
                self.stroke()

    def review(self):
        self.user.panel.headings["Compare"].click()
        self.user.panel.steps["Compare"].tour.button.click()

    def other_scan(self):
        window = slice(self.random.randrange(8), None), slice(self.random.randrange(8), None)
        cube, mask = self.scan.crop(window), self.stains[window]
        truth = Simulation(self.scan.crop(window), cube, mask, mask.astype("f4"), mask.astype("u1"), ("brown",))
        self.session.adopt(Work(cube, truth=truth))
        self.session.work.marking.load_mask(mask)
        self.session.work.method = self.random.choice(["see-through", "telea", "telea"])

    def unfold(self):
        self.random.choice(list(self.user.panel.headings.values())).click()

    def restore(self):
        self.user.panel.steps["Restore"].start.click()

    def cancel(self):
        self.user.panel.status.cancel.click()

    def delete(self):
        if self.user.viewer.layers:
            self.user.viewer.layers.remove(self.random.choice(self.user.viewer.layers))

    def rename(self):
        if self.user.viewer.layers:
            self.random.choice(self.user.viewer.layers).name = "mine"

    def reorder(self):
        if layers := self.user.viewer.layers:
            layers.move(self.random.randrange(len(layers)), self.random.randrange(len(layers) + 1))

    def hide(self):
        if self.user.viewer.layers:
            layer = self.random.choice(self.user.viewer.layers)
            layer.visible = not layer.visible

    def select(self):
        if layers := self.user.viewer.layers:
            layers.selection = self.random.sample(list(layers), min(len(layers), self.random.randrange(3)))

    def look(self):
        self.user.panel.view_bar.view.setCurrentIndex(self.random.randrange(4))

    def compare(self):
        """Chance alone would seldom meddle with the layers while two pictures are shown."""
        step = self.user.panel.steps["Compare"]
        self.user.panel.headings["Compare"].click()
        self.random.choice([step.truth, *step.rows[0].buttons.values()]).click()
        for _ in range(2):
            self.settle()
            self.random.choice([self.reorder, self.hide, self.hide, self.delete, self.look])()
        self.settle()

    def settle(self):
        """Once all is still, each caption names the uppermost picture on its side, and no stroke is left behind."""
        self.user.wait()
        viewer, work, comparison = self.user.viewer, self.session.work, self.session.comparison
        names = {"band": MEASURED, "colour": MEASURED, "truth": TRUTH, "restored": RESTORED}
        shown = [layer for layer in viewer.layers if layer.visible]
        pictures = [layer for layer in shown if role_of(layer) in names]
        whole = [layer for layer in pictures if layer.translate[1] == 0]
        if viewer.canvas.grid.enabled:
            assert shown == pictures and len(pictures) == 2
            whole = pictures[:1]
        elif comparison.curtain.isVisible():
            whole = [layer for layer in whole if role_of(layer) != "restored"]
        on_left, on_right = (names[role_of(side[-1])] if side else None for side in (whole, pictures))
        left, right = comparison.captions.left.text, comparison.captions.right.text
        assert left == on_left or on_left is None or (not left and on_left != TRUTH)
        assert right == (RESTORED + ", out of date" * bool(work.stale) if on_right == RESTORED else "")
        if (marks := self.session.layers.get("marks")) is not None:
            assert np.array_equal(marks.data > 0, np.any(handwork_of(work)[:3], axis=0))
        if (result := work.restoration) is not None:
            assert result.retouches == work.retouches
            kept = ~result.mask | (done_by_hand(result) == REJECTED)
            assert np.array_equal(result.after.read()[kept], result.before.read()[kept])
            assert work.stale or kept[work.marking.protected > 0].all()


def handwork_of(work):
    marking = work.marking
    return np.array([marking.scribbles, marking.corrections, marking.protected, marking.unsearched])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_never_crashes_sticks_or_loses_handwork(user, scan, stains, seed, monkeypatch):
    for name in ("choose_file", "choose_folder", "choose_output", "ask"):
        monkeypatch.setattr(dialogs, name, lambda *arguments, **options: None)
    session, monkey = user.session, Monkey(user, scan, stains, seed)
    monkey.other_scan()
    monkey.restore()
    user.wait()
    for _ in range(50):
        action = monkey.random.choice(monkey.edits + monkey.harmless)
        print(action.__name__, session.step)
        work = session.work
        handwork, retouches = handwork_of(work), work.retouches
        action()
        QApplication.processEvents()
        assert not session.message.startswith("That did not work"), session.message
        if action in monkey.harmless or action == monkey.other_scan:
            assert np.array_equal(handwork, handwork_of(work)) and work.retouches == retouches
        restored = session.layers.get("restored")
        assert session.comparison.captions.right.visible == bool(restored and restored.visible)

    monkey.settle()
    assert not user.panel.status.bar.isVisible()
    assert len(user.viewer.layers) <= 8
    monkey.other_scan()
    user.click(user.step("Restore").start)
    assert session.layers.get("restored").visible


def test_twenty_scans_leave_nothing_behind(user, scan, stains, restored):
    steps, seen, counts = list(user.panel.steps), [], []
    for number in range(20):
        cube = Cube.from_array(scan.read(), scan.wavelengths)
        user.session.go_to(steps[number % 10] if number % 10 < len(steps) else steps[0])
        work = user.open(cube)
        work.marking.load_mask(stains)
        work.restoration = replace(restored, before=cube)
        user.wait()
        seen += map(weakref.ref, (cube.stored, work, work.marking, *user.viewer.layers))
        del cube, work
        if number in (9, 19):
            gc.collect()
            counts.append((len({id(each()) for each in seen}), len(QApplication.allWidgets())))
    assert counts[1] == counts[0]
    assert [each() for each in seen[:3]] == [None] * 3
