"""Long and disorderly use."""

import gc
import os
import random
import weakref
from dataclasses import replace

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractButton, QApplication

from napari_moldrestore.cube import Cube
from napari_moldrestore.detection.marking import Marking
from napari_moldrestore.evaluation.simulate import Simulation
from napari_moldrestore.gui.canvas import viewport
from napari_moldrestore.gui.canvas.captions import CHANGES, LATER, MEASURED, RESTORED, TRUTH
from napari_moldrestore.gui.canvas.drawing import draw
from napari_moldrestore.gui.canvas.layers import role_of
from napari_moldrestore.gui.steps.mark import detection
from napari_moldrestore.gui.steps.restore import background
from napari_moldrestore.gui.widgets import dialogs
from napari_moldrestore.project.later import Later
from napari_moldrestore.project.work import Work
from napari_moldrestore.restoration.by_hand.applying import done_by_hand
from napari_moldrestore.restoration.by_hand.retouch import REJECTED
from napari_moldrestore.tiling import EVERYTHING

SEEDS = range(int(os.environ.get("MOLDRESTORE_RANDOM_RUNS", "1")))
LEAVE_THE_DOCK = {"Try the sample", "Open report", "Open folder", "Open the index", "Compare methods…", "Enlarge"}


class Monkey:
    """Acts without waiting for anything. The actions in `harmless` may never change the handwork."""

    def __init__(self, user, scan, stains, seed):
        self.user, self.session, self.scan, self.stains = user, user.session, scan, stains
        self.random = random.Random(seed)
        self.edits = [self.press] * 5 + [self.stroke, self.mark, self.retouch] * 2
        self.edits += [self.undo, self.redo, self.other_scan, self.decide]
        self.harmless = [self.unfold] * 3 + [self.restore, self.cancel, self.delete, self.rename, self.look]
        self.harmless += [
            self.reorder,
            self.hide,
            self.select,
            self.compare,
            self.review,
            self.survey,
            self.two_dates,
            self.zoom,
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

    def survey(self):
        """Sort the mask into kinds, and go to a spot of the table."""
        self.user.panel.headings["Mark"].click()
        self.session.surveying.hurry()
        self.user.wait()
        spots = self.user.panel.steps["Mark"].spots
        spots.toggle.setChecked(True)
        spots.table.sortByColumn(self.random.randrange(spots.rows.columnCount()), Qt.SortOrder.DescendingOrder)
        if spots.rows.spots and spots.table.isEnabled():
            spots.table.selectRow(self.random.randrange(len(spots.rows.spots)))

    def decide(self):
        """Untick, rename or merge a kind, or move a spot."""
        self.survey()
        step = self.user.panel.steps["Mark"]
        if not step.kinds.listed:
            return
        line = self.random.randrange(len(step.kinds.listed))
        choice, name = self.random.randrange(4), step.kinds.item(line, 0)
        if choice == 0:
            name.setCheckState(self.random.choice([Qt.CheckState.Unchecked] * 2 + [Qt.CheckState.Checked]))
        elif choice == 1:
            name.setText(self.random.choice(["foxing", "", "<b>&"]))
        else:
            step.kinds.cellClicked.emit(line, step.kinds.columnCount() - 1)
            step.kinds.menu.close()
            self.random.choice(step.kinds.menu.actions()[1:]).trigger()
            step.clicked(*self.random.choice(np.argwhere(self.session.work.marking.mask).tolist()))
            self.user.wait()

    def two_dates(self):
        """The later capture is the scan itself, less a margin."""
        work, dates = self.session.work, self.user.panel.steps["Compare"].dates
        self.user.panel.headings["Compare"].click()
        work.later = work.later or Later(work.cube.crop(np.s_[2:, 1:]))
        dates.toggle.click()
        if dates.on:
            self.user.wait()
            self.random.choice([*dates.modes.buttons.values(), dates.cleaned]).click()

    def zoom(self):
        self.random.choice(self.user.panel.view_bar.zoom.choices.actions()).trigger()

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
        names = {"band": MEASURED, "colour": MEASURED, "truth": TRUTH, "restored": RESTORED, "later": LATER}
        shown = [layer for layer in viewer.layers if layer.visible]
        pictures = [layer for layer in shown if role_of(layer) in names]
        whole = [layer for layer in pictures if layer.translate[1] == 0]
        if viewer.canvas.grid.enabled:
            assert shown == pictures and len(pictures) == 2
            whole = pictures[:1]
        elif comparison.curtain.isVisible():
            whole = [layer for layer in whole if role_of(layer) not in ("restored", "later")]
        on_left, on_right = (names[role_of(side[-1])] if side else None for side in (whole, pictures))
        left, right = comparison.captions.left.text, comparison.captions.right.text
        if on_right == LATER:
            assert right in (LATER, CHANGES) and left in ("", "Earlier: measured")
        else:
            assert left == on_left or on_left is None or (not left and on_left != TRUTH)
            assert right == (RESTORED + ", out of date" * bool(work.stale) if on_right == RESTORED else "")
        assert np.array_equal(work.marking.mask, Marking.from_state(*work.marking.state()).mask)
        if (mask := self.session.layers.get("mask")) is not None:
            assert np.array_equal(mask.data > 0, work.marking.mask)
        if on_right == RESTORED:
            painted = draw(work.restoration.after, self.session.pictures.look, EVERYTHING)
            layer = self.session.layers.get("restored")
            (top, left), (rows, columns) = layer.translate.astype(int), layer.data.shape[:2]
            assert np.allclose(layer.data, painted[top : top + rows, left : left + columns], atol=1, rtol=0)
        if (marks := self.session.layers.get("marks")) is not None:
            assert np.array_equal(marks.data > 0, np.any(handwork_of(work)[:3], axis=0))
        if (result := work.restoration) is not None:
            assert result.retouches == work.all_retouches
            kept = ~result.mask | (done_by_hand(result) == REJECTED)
            assert np.array_equal(result.after.read()[kept], result.before.read()[kept])
            assert work.stale or kept[work.marking.protected > 0].all()


def handwork_of(work):
    marking = work.marking
    return np.array([marking.scribbles, marking.corrections, marking.protected, marking.unsearched])


@pytest.fixture
def user(user, monkeypatch):
    """One who cancels every dialog."""
    for name in ("choose_file", "choose_folder", "choose_output", "ask"):
        monkeypatch.setattr(dialogs, name, lambda *arguments, **options: None)
    return user


@pytest.mark.parametrize("large", [False, True], ids=["small", "as if large"])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_never_crashes_sticks_or_loses_handwork(user, scan, stains, seed, large, monkeypatch):
    if large:
        seed += 1000
        monkeypatch.setattr(viewport, "LARGE", 0)
        monkeypatch.setattr(detection, "PAUSE_SECONDS", 0.01)
        for name, value in {"PAUSE_SECONDS": 0.01, "PREVIEW_MS": 0, "NEAR": 10}.items():
            monkeypatch.setattr(background, name, value)
    session, monkey = user.session, Monkey(user, scan, stains, seed)
    monkey.other_scan()
    monkey.restore()
    user.wait()
    for _ in range(36):
        action = monkey.random.choice(monkey.edits + monkey.harmless)
        print(action.__name__, session.step)
        work = session.work
        handwork, retouches = handwork_of(work), work.retouches
        action()
        QApplication.processEvents()
        assert not session.message.startswith("That did not work"), session.message
        if action in monkey.harmless or action == monkey.other_scan:
            assert np.array_equal(handwork, handwork_of(work)) and work.retouches == retouches
        upper = filter(None, map(session.layers.get, ("restored", "later")))
        assert session.comparison.captions.right.visible == any(layer.visible for layer in upper)

    monkey.settle()
    assert not user.panel.status.bar.isVisible()
    assert len(user.viewer.layers) <= 8
    monkey.other_scan()
    user.click(user.step("Restore").start)
    assert session.layers.get("restored").visible


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_of_an_album_keeps_each_leaf_s_handwork_and_approved_mask(user, leaves, seed):
    session, strip, monkey = user.session, user.panel.strip, Monkey(user, None, None, seed)
    for path in leaves.folder.glob("leaf 3.*"):
        path.unlink()
    user.drop(leaves.folder)
    session.work.marking.load_scribbles(leaves.marks)
    left = {}

    def leave(work):
        left[work.cube.name] = handwork_of(work), work.marking.mask if work.is_approved else None

    def turn():
        strip.cards.clicked.emit(strip.cards.model().index(monkey.random.randrange(strip.cards.count()), 0))

    def press():
        monkey.random.choice([b for b in (strip.apply, strip.approve, strip.withdraw) if b.isVisible()]).click()

    def arrive(work):
        arrivals.append((left.get(work.cube.name), handwork_of(work), work.marking.mask, work.is_approved))

    arrivals = []
    session.leaving.connect(leave)
    session.opened.connect(arrive)
    actions = [turn, press, user.wait] * 3 + [monkey.mark, monkey.undo, monkey.cancel, monkey.unfold, monkey.delete]
    for _ in range(30):
        action = monkey.random.choice(actions)
        print(action.__name__, session.work.cube.name)
        action()
        QApplication.processEvents()
        assert not session.message.startswith("That did not work"), session.message
    user.wait()
    for name in list(left):
        session.leafing.go_to(name)
        user.wait()
    for earlier, handwork, mask, approved in arrivals:
        if earlier:
            assert np.array_equal(earlier[0], handwork) and approved == (earlier[1] is not None)
            assert not approved or np.array_equal(earlier[1], mask)


def test_twelve_scans_leave_nothing_behind(user, scan, stains, restored):
    steps, seen, counts = list(user.panel.steps), [], []
    for number in range(12):
        cube = Cube.from_array(scan.read(), scan.wavelengths)
        user.session.go_to(steps[number % len(steps)])
        work = user.open(cube)
        work.marking.load_mask(stains)
        work.restoration = replace(restored, before=cube)
        user.wait()
        seen += map(weakref.ref, (cube.stored, work, work.marking, *user.viewer.layers))
        del cube, work
        if number in (5, 11):
            gc.collect()
            counts.append((len({id(each()) for each in seen}), len(QApplication.allWidgets())))
    assert counts[1] == counts[0]
    assert [each() for each in seen[:3]] == [None] * 3
