"""The window that compares methods, and the choice of components, through their own buttons."""

import csv

import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt

from napari_moldrestore import load_work, open_cube, read_mask, save_work
from napari_moldrestore.gui.jobs.names import Job
from napari_moldrestore.gui.lab.window import Lab
from napari_moldrestore.gui.steps.restore.components import ComponentChoice


def open_lab(user, *methods):
    user.step("Compare")
    user.click("Compare methods…")
    lab = user.panel.findChild(Lab)
    lab.pages.setCurrentIndex(1)
    user.click("None")
    for name in methods:
        user.click(lab.methods.boxes[name])
    lab.pages.setCurrentIndex(0)
    return lab


def column(lab, title):
    table = lab.results.table.rows.table
    return [row[[column.title for column in table.columns].index(title)] for row in table.rows]


@pytest.fixture
def work(user, scan, stains):
    work = user.open(scan)
    work.marking.load_mask(stains)
    return work


def test_marked_mold_is_compared_sorted_used_and_exported_though_one_method_fails(user, work, tmp_path):
    work.settings = {"inverse-mnf": {"components": "99"}}
    lab = open_lab(user, "telea", "inverse-mnf", "inverse-pca")
    user.click(lab.start)
    assert column(lab, "Method") == ["Not restored", "Smooth fill (Telea)", "Inverse PCA", "Inverse MNF"]
    assert "Inverse MNF" in lab.results.failures.text() and "'99'" in lab.results.failures.text()
    assert lab.results.pictures.count() == 3 and len(lab.results.plot.curves) == 3

    header = lab.results.table.header
    for _ in range(2):
        at = QPoint(header.sectionViewportPosition(1) + 20, 8)
        user.qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert column(lab, "Method")[0] == "Not restored"  # The worst first, and the failure last.
    assert column(lab, "Method")[-1] == "Inverse MNF"

    lab.results.table.selectRow(column(lab, "Method").index("Smooth fill (Telea)"))
    user.click(lab.use)
    assert work.restoration.method == "telea" and work.stale is None and not lab.notice.text()

    lab.results.spots.setCurrentIndex(2)
    assert lab.results.pictures.count() == 3 and len(column(lab, "RMSE around")) == 3
    user.answer(tmp_path)
    user.click(lab.export)
    folder = tmp_path / "Two paints methods"
    assert {"pictures.png", "curves.svg", "spot-2.csv"} <= {path.name for path in folder.iterdir()}
    assert len(list(csv.reader((folder / "methods.csv").read_text("utf-8-sig").splitlines()))) == 5

    work.marking.adjust(grow=1)
    assert "changed" in lab.notice.text() and not lab.use.isEnabled()


def test_a_tide_has_no_spot_width_and_is_compared_on(user, work):
    lab = open_lab(user, "telea")
    user.click("Simulated mold")
    lab.mold.form.controls["kind"].value = "tide"
    assert not lab.mold.form.controls["spot_px"].enabled
    user.click(lab.start)
    assert "(tide," in lab.results.heading.text() and len(column(lab, "RMSE")) == 2


def test_mold_grows_in_drawn_shapes_but_not_on_real_mold(user, work, stains, tmp_path):
    lab = open_lab(user, "telea")
    user.click("Simulated mold")
    lab.mold.where.setCurrentText("Filling my shapes")
    assert not lab.start.isEnabled() and "no shapes" in lab.start.toolTip()
    wide = lab.width()
    user.click("Draw")
    assert lab.width() < 400
    user.stroke((14, 4), (14, 16), (14, 28))
    user.viewer.layers.remove(user.session.layers.get("lab"))
    user.wait()
    assert user.session.step == "Compare"
    user.click("Draw")
    user.click(lab.start)
    assert lab.width() == wide and user.session.step == "Compare" and user.session.layers.get("lab") is None
    untouched, telea = column(lab, "RMSE")
    assert telea < untouched / 2
    lab.results.table.selectRow(1)
    assert not lab.use.isEnabled()

    user.click("Show the mold")
    assert [tile.text() for tile in lab.results.pictures.tiles] == ["Clean", "With simulated mold"]
    user.answer(tmp_path / "grown.hdr")
    user.click("Save it…")
    mask = read_mask(tmp_path / "grown.mask.png", stains.shape)
    assert mask[14, 6] and not (mask & stains).any() and not mask[20:].any()
    written = (tmp_path / "grown.img").stat().st_mtime_ns
    user.answer(tmp_path / "grown", None)  # Under that name, the file dialog has seen nothing to ask about.
    user.click("Save it…")
    assert (tmp_path / "grown.img").stat().st_mtime_ns == written and not user.answers
    save_work(work, tmp_path / "work.moldwork")
    assert np.array_equal(load_work(tmp_path / "work.moldwork").shapes, work.shapes) and work.shapes[14, 6]
    assert open_cube(tmp_path / "grown.hdr").shape == work.cube.shape
    assert np.array_equal(work.marking.mask, stains)


def test_pigments_are_painted_named_undone_and_classified(user, work):
    lab = open_lab(user, "telea")
    lab.pages.setCurrentIndex(2)
    user.click("Add a pigment")
    user.stroke((14, 4), (14, 28))
    user.click("Add a pigment")
    user.stroke((32, 36), (32, 60))
    user.stroke((4, 40), (4, 50))
    assert work.pigments.labels[4, 45] == 2
    user.session.layers.get("lab").undo()
    assert work.pigments.labels[4, 45] == 0
    lab.pigments.classes.item(0).setText("<b>朱砂")
    user.viewer.layers.remove(user.session.layers.get("lab"))
    assert work.pigments.names == ("<b>朱砂", "Pigment 2") and work.pigments.labels[14, 16] == 1

    user.click(lab.start)
    assert column(lab, "Kappa")[1] == 1 and lab.results.maps.count() == 2
    assert "&lt;b&gt;朱砂" in lab.results.key.text()

    lab.pigments.classes.setCurrentRow(0)
    user.answer("Delete")
    user.click(lab.pigments.remove)
    assert work.pigments.names == ("Pigment 2",) and work.pigments.labels[32, 48] == 1
    user.click(lab.start)
    assert "two classes" in user.session.message


def test_cancel_keeps_the_finished_rows_and_another_scan_clears_them(user, work, scan):
    lab = open_lab(user, "autoencoder")
    user.click(lab.start, wait=False)
    user.qtbot.waitUntil(lambda: lab.results.comparison is not None)
    user.session.jobs.cancel(Job.COMPARING_METHODS)
    user.wait()
    assert column(lab, "Method") == ["Not restored"] and lab.start.isEnabled()
    lab.pages.setCurrentIndex(2)
    user.click("Add a pigment")
    other = user.open(scan.crop(np.s_[:30, :30]))
    assert not lab.isVisible() and lab.results.comparison is None and other.pigments is None
    assert open_lab(user) is lab and lab.mold.source.chosen == "Simulated mold"


def test_the_user_overrules_the_components_from_thumbnails(user, work):
    work.method = "inverse-pca"
    step = user.step("Restore")
    user.click("Choose components…")
    dialog = step.findChild(ComponentChoice)
    picked = dialog.chosen
    assert picked and 4 not in picked
    at = dialog.grid.visualItemRect(dialog.grid.item(4)).center()
    user.qtbot.mouseClick(dialog.grid.viewport(), Qt.MouseButton.LeftButton, pos=at)
    user.click(dialog.use)
    user.click(step.start)
    numbers = ", ".join(str(number + 1) for number in sorted([*picked, 4]))
    assert work.restoration.settings.components == numbers and numbers in work.restoration.notes[0]
