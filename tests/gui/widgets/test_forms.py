from dataclasses import asdict

import pytest
from qtpy.QtCore import QPoint, QPointF, Qt
from qtpy.QtGui import QWheelEvent
from qtpy.QtWidgets import QApplication

from napari_moldrestore.gui.widgets.forms import Form
from napari_moldrestore.restoration.registry import METHODS
from napari_moldrestore.settings import make_settings


@pytest.mark.parametrize("name", METHODS)
def test_a_form_holds_every_default_exactly_and_only_values_that_are_allowed(qtbot, name):
    kind, edits = METHODS[name].module.Settings, []
    form = Form(kind, lambda *edit: edits.append(edit))
    qtbot.addWidget(form)
    assert form.values == asdict(kind())
    assert all(control.native.toolTip() for control in form.controls.values())
    for end in ("min", "max"):
        form.set_values({name: getattr(box, end) for name, box in form.controls.items() if hasattr(box, end)})
        assert asdict(make_settings(kind, form.values)) == form.values
    assert edits == []

    form.set_values({})
    at, buttons, keys = QPointF(9, 9), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 120), buttons, keys, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(form.controls["seed"].native, wheel)
    form.controls["seed"].native.stepUp()
    assert edits == [("seed", 1)]
