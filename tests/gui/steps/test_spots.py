"""The table of spots, the ruler, the reference spectra and the export of a survey, worked with the mouse."""

import csv

import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt

from napari_moldrestore.gui.steps.mark.spots import AREA, NUMBER, ROW


def test_a_survey_is_sorted_measured_ranked_and_filed_without_a_restoration(user, scan, stains, tmp_path):
    work, spots = user.open(scan), user.step("Mark").spots
    work.marking.load_mask(stains)
    user.session.surveying.hurry()
    user.wait()
    user.click("Table of spots")
    table, header, left = spots.table, spots.table.horizontalHeader(), Qt.MouseButton.LeftButton

    def cells(column):
        return [spots.rows.index(line, column).data() for line in range(spots.rows.rowCount())]

    for _ in range(2):
        user.qtbot.mouseClick(header.viewport(), left, pos=QPoint(header.sectionViewportPosition(ROW) + 12, 5))
    assert (cells(ROW), cells(NUMBER)) == (["32", "14"], ["2", "1"])
    user.qtbot.mouseClick(table.viewport(), left, pos=table.visualRect(spots.rows.index(0, ROW)).center())
    assert user.viewer.scene.camera.center[-2:] == pytest.approx((32, 48))
    user.viewer.fit_to_view()
    user.click("Move")
    user.stroke((14, 16))
    assert {index.row() for index in table.selectedIndexes()} == {1}

    step = user.step("Spectra")
    assert not user.session.outlines.shapes
    user.stroke((14, 16))
    user.click("Reference spectra")
    columns = scan.wavelengths, *scan.pixels([14, 40], [16, 5])
    np.savetxt(tmp_path / "a.csv", np.transpose(columns), delimiter=",", header="nm,stained,red", comments="")
    user.answer(tmp_path / "a.csv")
    user.click("Load…")
    assert [curve.name for curve in step.chart.plot.curves] == ["Point 1, restored", "red", "stained"]
    assert "a match to a prediction identifies nothing" in step.references.sentence.text()

    ruler = user.step("Export").ruler
    user.click("Ruler…")
    for pixel in ((5, 10), (8, 14), (35, 50)):  # The second is too near, and is refused.
        user.stroke(pixel)
    user.qtbot.keyClicks(ruler.distance, "12,5")
    user.click("Use")
    assert (work.record.pixel_mm, cells(AREA)) == (0.25, ["7.1", "7.1"])
    user.answer(tmp_path)
    user.click("Export survey…")
    folder = tmp_path / "Two paints survey"
    filed = list(csv.DictReader((folder / "spots.csv").read_text("utf-8-sig").splitlines()))
    assert sum(float(spot["area_mm2"]) for spot in filed) == stains.sum() / 16
    assert (folder / "references.csv").exists()
    assert work.restoration is None
