import numpy as np
import pytest
import tifffile
from PIL import Image
from qtpy.QtWidgets import QLabel

import napari_moldrestore as mr
from napari_moldrestore.cube import Cube
from napari_moldrestore.gui.steps.open.points import GAP, LONGEST
from napari_moldrestore.project.storage import recovery


def open_leaf(user, photographs):
    user.answer(photographs / "leaf.png")
    user.click("Open a scan…")
    return user.session.work


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_a_photograph_through_the_six_steps(user, session, photographs):
    work, step = open_leaf(user, photographs), user.step("Open")
    np.testing.assert_array_equal(session.layers.get("colour").data, pixels(photographs / "leaf.png"))
    assert "8-bit colour photograph" in step.facts.text() and "sRGB" in step.notes.text()
    assert not (step.warning.text() or step.calibration.isVisible())
    work.marking.load_mask(mask := pixels(photographs / "leaf.mask.png"))

    step = user.step("Spectra")
    user.hover(30, 40)
    user.wait()
    assert [curve.channels for curve in step.chart.plot.curves] == [("Blue", "Green", "Red")] * 2
    assert "blue" in step.verdict.text()
    assert not (step.split.isVisible() or step.chart.views.buttons["Continuum removed"].isVisible())

    step = user.step("Restore")
    network = step.method.model().item(step.method.findData("autoencoder"))
    assert not network.isEnabled() and "is a photograph" in network.toolTip()
    user.click(step.start)
    user.step("Compare")
    user.step("Export")
    user.answer(photographs)
    user.click("Export…")
    after, before = tifffile.imread(photographs / "leaf restored/restored.tif"), pixels(photographs / "leaf.png")
    np.testing.assert_array_equal(after[~mask], before[~mask])
    assert (after != before).any()


def test_an_infrared_photograph_flickers_and_can_be_removed_without_losing_marks(user, session, photographs, qtbot):
    work = open_leaf(user, photographs)
    work.marking.load_mask(mask := pixels(photographs / "leaf.mask.png"))
    user.answer(photographs / "ir.tif")
    user.click("Add an infrared photograph…")
    assert work.cube.shape[2] == 4 and user.button("Flicker").isChecked()
    layer = session.layers.get("flicker")
    for visible in (False, True):
        qtbot.waitUntil(lambda wanted=visible: layer.visible == wanted)
    user.step("Mark")
    assert session.layers.get("flicker") is None

    user.step("Open")
    session.pictures.show_band(3)
    user.click("Remove")
    assert session.work is work and work.cube.shape[2] == 3
    np.testing.assert_array_equal(work.marking.mask, mask)


def test_a_pair_that_does_not_match_is_refused_and_points_correct_a_fit(user, session, photographs):
    work = open_leaf(user, photographs)
    user.answer(photographs / "other.tif")
    user.click("Add an infrared photograph…")
    assert "do not match" in session.message and work.cube.shape[2] == 3
    assert not user.button("Use these points").isEnabled()
    user.click("Not now")
    assert session.layers.get("matching") is None

    user.answer(photographs / "ir.tif")
    user.click("Add an infrared photograph…")
    user.click("Match points…")
    user.stroke((60, 60))
    user.click("Undo")
    for row, column in ((20, 20), (25, 140), (100, 80)):
        there = (np.array([1.25 * row + 3, 1.25 * column - 4]) + 0.5) * 120 / 156 - 0.5
        user.stroke((row, column))
        user.stroke((there[0], there[1] + 160 * (1 + GAP / LONGEST)))
    user.click("Use these points")
    assert "aligned from matching points" in work.cube.notes[-1] and session.layers.get("matching") is None
    found = np.array(work.cube.source.options["alignment"]["matrix"]) @ [60, 80, 1]
    np.testing.assert_allclose(found[:2] / found[2], [78, 96], atol=0.3)


def test_an_rgb_layer_is_adopted_and_a_dropped_picture_is_left_to_napari(user, session, viewer, photographs):
    user.drop(photographs / "leaf.png")
    assert session.work is None and viewer.layers[0].rgb
    user.click("Use layer")
    assert session.work.cube.source.data_files == (photographs / "leaf.png",)

    viewer.layers[0].data = changed = viewer.layers[0].data[::-1] // 2
    user.click("Use layer")
    assert not session.work.cube.source.data_files
    np.testing.assert_array_equal(session.layers.get("colour").data, changed)


def test_a_scan_with_no_infrared_restores_by_default_and_nothing_speaks_of_infrared(user, scan, stains, tmp_path):
    visible = np.flatnonzero(scan.wavelengths <= 700)
    work = user.open(Cube.from_array(scan.read(bands=visible), scan.wavelengths[visible], name="Two paints"))
    work.marking.load_mask(stains)
    said = []
    for title in ("Open", "Mark", "Spectra", "Restore", "Compare", "Export"):
        step = user.step(title)
        if title == "Restore":
            user.click(step.start)
            assert work.restoration.method == "see-through"
        said += [label.text() for label in user.panel.findChildren(QLabel) if label.isVisible()]
    mr.export(work, tmp_path / "filed")
    said.append((tmp_path / "filed/report.html").read_text("utf-8"))
    assert any("faintest at" in text for text in said)
    assert not [text[:200] for text in said if "infrared" in text.lower() or "Clear above" in text]


def test_the_marks_of_a_pair_go_into_a_detail_and_autosave_brings_the_pair_back(user, session, photographs):
    work = open_leaf(user, photographs)
    user.answer(photographs / "ir.tif")
    user.click("Add an infrared photograph…")
    whole = work.cube.read()
    work.marking.load_mask(mask := pixels(photographs / "leaf.mask.png"))
    user.step("Open").opening.show_part([10, 20, 70, 100])
    user.wait()
    np.testing.assert_array_equal(session.work.cube.read(), whole[10:70, 20:100])
    assert not user.button("Remove").isEnabled()
    user.click("Whole scan")

    open_leaf(user, photographs)
    again = recovery.recover(recovery.latest()[0], session.work, pytest.fail)
    np.testing.assert_array_equal(again.cube.read(), whole)
    np.testing.assert_array_equal(again.marking.mask, mask)


def test_a_folder_s_bands_can_be_left_out_of_register(user, session, photographs):
    (folder := photographs / "bands").mkdir()
    for nm, band, shift in ((450, 2, 0), (550, 1, 0), (650, 0, 4)):
        tifffile.imwrite(folder / f"leaf_{nm}nm.tif", np.roll(pixels(photographs / "leaf.png")[..., band], shift, 0))
    user.answer(folder)
    user.click("Open a folder…")
    user.click("Bands")
    for registered in (True, False, True):
        assert ("out of register" in user.step("Open").notes.text()) == registered
        user.click("Bring the bands into register")
