"""The list of kinds, worked with the mouse."""

import numpy as np
from qtpy.QtCore import Qt

from napari_moldrestore.gui import surveying
from napari_moldrestore.gui.steps.mark.kinds import AREA, MENU, NAME


def choose(user, kinds, line, text):
    place = kinds.visualItemRect(kinds.item(line, MENU)).center()
    user.qtbot.mouseClick(kinds.viewport(), Qt.MouseButton.LeftButton, pos=place)
    kinds.menu.hide()
    next(action for action in kinds.menu.actions() if action.text().startswith(text)).trigger()
    user.wait()


def test_kinds_are_listed_corrected_and_spared_and_restore_uses_their_fit(user, scan, stains, monkeypatch):
    monkeypatch.setattr(surveying, "SETTLED_MS", 0)
    work, step = user.open(scan), user.step("Mark")
    kinds = step.kinds
    assert not kinds.isVisible()
    work.marking.load_mask(stains)
    user.qtbot.waitUntil(kinds.isVisible)
    assert [kinds.item(0, place).text() for place in (NAME, AREA)] == ["brown stain", f"{stains.sum()} px"]

    choose(user, kinds, 0, "Move spots to a new kind")
    user.stroke((32, 48))
    assert not work.marking.scribbles.any()
    shown = user.session.layers.get("mask").data
    assert 0 != shown[14, 16] != shown[32, 48]
    kinds.item(1, NAME).setText("old repair")
    kinds.item(1, NAME).setCheckState(Qt.CheckState.Unchecked)
    user.wait()

    user.step("Restore")
    user.click("Restore")
    assert work.restoration.automatic is user.session.surveying.fit.result

    def changed():
        return [(np.asarray(work.restoration.after)[at] != np.asarray(scan)[at]).any() for at in ((14, 16), (32, 48))]

    assert changed() == [True, False]
    assert "old repair" in [curve.name for curve in user.step("Spectra").chart.found.curves]
    user.step("Mark")
    choose(user, kinds, 1, "Merge into")
    assert (kinds.rowCount(), changed(), work.stale) == (1, [True, True], None)
    user.click("Undo")
    assert (kinds.item(1, NAME).text(), changed()) == ("old repair", [True, False])
