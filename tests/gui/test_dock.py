from itertools import combinations

import numpy as np
import pytest
from napari.settings import get_settings
from napari.utils.key_bindings import coerce_keybinding
from npe2 import PluginManifest
from qtpy.QtGui import QColor, QKeySequence
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QMenu,
    QScrollBar,
)
from skimage.color import deltaE_ciede2000, xyz2lab
from skimage.color.colorconv import xyz_from_rgb

from napari_moldrestore.detection.labels import CLEAN, MOLD
from napari_moldrestore.gui.steps.mark.layers import MARK_COLOURS, MASK_COLOUR, UNSURE_COLOUR
from napari_moldrestore.spectra.curves import CLEAN_COLOUR, DAMAGE_COLOUR
from napari_moldrestore.spectra.regions import REGION_COLOURS, Region

# How each kind of dichromat sees linear RGB: Machado, Oliveira and Fernandes (2009), at full severity.
DICHROMATS = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TOGETHER = {
    "marks on brown mold": (MARK_COLOURS[MOLD], MARK_COLOURS[CLEAN], MASK_COLOUR, UNSURE_COLOUR, "#8c6937"),
    "curves": (DAMAGE_COLOUR, CLEAN_COLOUR, *REGION_COLOURS),
}


def test_the_manifest_offers_a_reader_writers_the_dock_and_a_sample():
    manifest = PluginManifest.from_distribution("napari-moldrestore")
    manifest.validate_imports()
    offered = manifest.contributions
    assert [widget.display_name for widget in offered.widgets] == ["Mold restoration"]
    assert (len(offered.readers), len(offered.writers), len(offered.sample_data)) == (1, 2, 1)


@pytest.mark.parametrize("with_result", [False, True])
def test_every_step_fits_the_dock_and_explains_its_controls(user, restored, with_result):
    if with_result:
        work = user.open(restored.before)
        work.marking.load_mask(restored.mask)
        work.restoration = restored
    assert list(user.panel.steps) == ["Open", "Mark", "Spectra", "Restore", "Compare", "Export"]
    for title in user.panel.steps:
        step = user.step(title)
        assert [other for other in user.panel.steps.values() if other.isVisible()] == [step]
        assert step.hint.text()
        main = [each for each in step.findChildren(QAbstractButton) if each.isVisible() and each.property("main")]
        assert len(main) <= 1, title
        for fold in step.findChildren(QAbstractButton, "fold"):
            fold.setChecked(True)
        user.wait()
        QApplication.processEvents()
        assert user.panel.frame.width() <= 420
        assert user.panel.scroller.widget().width() <= user.panel.scroller.viewport().width(), title
        kinds = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox)
        controls = [
            each for each in user.panel.findChildren(kinds) if each.isVisible() and type(each) is not QScrollBar
        ]
        assert not [each for each in controls if not (each.toolTip() or each.parent().toolTip())], title
        assert len(user.viewer.layers) <= 7


def test_spectra_with_many_places_fits_a_small_screen(user, scan, stains):
    work = user.open(scan)
    work.marking.load_mask(stains)
    work.regions = tuple(Region(f"Point {at}", "#009e73", ((at, at),)) for at in range(4))
    user.step("Spectra")
    user.qtbot.waitUntil(lambda: user.panel.scroller.verticalScrollBar().maximum() == 0)


def test_a_smaller_scan_fills_the_view_after_a_larger_one(user, scan):
    user.open(scan)
    zoom = user.viewer.scene.camera.zoom
    user.open(scan.crop((slice(12), slice(16))))
    assert user.viewer.scene.camera.zoom == pytest.approx(4 * zoom, rel=0.1)


def test_our_keys_are_not_napari_s(user):
    taken = {key for keys in get_settings().shortcuts.shortcuts.values() for key in keys}
    actions = [action for menu in user.session.window.findChildren(QMenu) for action in menu.actions()]
    in_menus = [keys for action in actions for keys in action.shortcuts()]
    shared_on_purpose = {"Control-Z", "Control-Shift-Z", "Escape"}
    ours = {key for step in user.panel.steps.values() for key in step.keys} - shared_on_purpose
    assert taken and in_menus and ours
    assert not [key for key in ours if coerce_keybinding(key) in taken]
    assert not [key for key in ours if QKeySequence(key.replace("-", "+")) in in_menus]


@pytest.mark.parametrize("kind", DICHROMATS)
@pytest.mark.parametrize("colours", TOGETHER.values(), ids=list(TOGETHER))
def test_the_colour_blind_can_tell_apart_what_is_shown_together(kind, colours):
    linear = np.array([QColor(colour).getRgbF()[:3] for colour in colours]) ** 2.2
    seen = xyz2lab((linear @ np.transpose(DICHROMATS[kind])).clip(0, 1) @ xyz_from_rgb.T)
    assert min(deltaE_ciede2000(*pair) for pair in combinations(seen, 2)) > 12


def test_a_reopened_dock_is_as_it_was_left(user, scan, stains):
    work = user.open(scan)
    work.marking.load_mask(stains)
    work.method = "telea"
    user.click(user.step("Restore").start, wait=False)
    assert user.reopen_dock() is user.panel
    user.wait()
    assert user.session.work is work
    assert user.button("Check on this painting").isEnabled()


def test_a_copy_of_one_of_our_layers_belongs_to_the_user(user, scan):
    user.open(scan)
    ours = user.session.layers.get("colour")
    copy = user.viewer.add_layer(type(ours).create(*ours.as_layer_data_tuple()))
    user.open(scan)
    assert copy in user.viewer.layers
    assert "moldrestore" not in copy.metadata
