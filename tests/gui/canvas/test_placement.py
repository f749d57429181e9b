"""napari's own buttons for turning the picture, and for 3-D."""

import numpy as np
import pytest
from napari.utils.action_manager import action_manager
from qtpy.QtCore import Qt

from napari_moldrestore.gui.canvas.viewport import to_screen


@pytest.fixture
def viewer_as_new(user):
    yield user.viewer
    user.viewer.dims.order, user.viewer.scene.camera.orientation2d = (0, 1), ("down", "right")


def rotate(user):
    button = user.viewer.window._qt_viewer.viewerButtons.transposeDimsButton
    user.qtbot.mouseClick(button, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.AltModifier)
    user.wait()


def dab_where_shown(user, pixel):
    """`user.stroke` takes the view to be upright."""
    camera = user.viewer.scene.camera
    on_screen = to_screen(user.viewer, pixel) - np.divide(user.viewer.canvas.size, 2)
    user.stroke(tuple(on_screen / camera.zoom + camera.center[-2:]))


def test_rotating_turns_the_view_and_marks_land_on_the_paint_that_is_seen(user, viewer_as_new, scan):
    mine = user.viewer.add_image(np.zeros(scan.size), visible=False)
    work = user.open(scan)
    rotate(user)
    user.step("Mark")  # Whose layer of marks is made only now.
    user.click("More")
    user.click("Paint the mask")
    red, blue = to_screen(user.viewer, [(40, 8), (40, 56)])
    assert tuple(np.sign(np.rint(red - blue))) == (1, 0)  # Below it, where it was to the left.
    seen = user.viewer.screenshot(flash=False)[int(red[0]), int(red[1])].astype(int)
    assert seen[0] > seen[2] + 50
    dab_where_shown(user, (40, 8))
    assert np.allclose(np.argwhere(work.marking.mask).mean(axis=0), (40, 8), atol=1)

    rotate(user)
    assert tuple(np.sign(np.rint(np.subtract(*to_screen(user.viewer, [(40, 8), (40, 56)]))))) == (0, 1)
    assert mine in user.viewer.layers
    assert all(np.array_equal(layer.affine.affine_matrix, np.eye(3)) for layer in user.viewer.layers)


def test_before_and_after_stay_in_register(user, viewer_as_new, restored):
    work = user.open(restored.before)
    rotate(user)
    work.restoration = restored
    user.session.comparison.show("restored")
    user.wait()
    before, after = (user.session.layers.get(role) for role in ("colour", "restored"))
    before.scale = (2, 2)
    user.wait()
    assert np.allclose(before.data_to_world((5, 9)), after.data_to_world((5, 9)))
    assert "put back" in user.session.message


def test_the_view_stays_flat_for_the_brushes_unless_the_dock_is_closed(user, scan):
    work = user.open(scan)
    user.step("Mark")
    user.click("More")
    user.click("Paint the mask")
    action_manager.trigger("napari:toggle_ndisplay")
    user.wait()
    assert user.viewer.dims.ndisplay == 2 and "3-D" in user.session.message
    user.stroke((14, 16))
    assert work.marking.mask[14, 16]

    user.panel.frame.hide()
    user.viewer.dims.ndisplay = 3
    user.wait()
    assert user.viewer.dims.ndisplay == 3
    user.panel.frame.show()
    user.wait()
    assert user.viewer.dims.ndisplay == 2
