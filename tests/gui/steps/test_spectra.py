import numpy as np
import pytest
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QLineEdit

from napari_moldrestore.cube import Cube
from napari_moldrestore.restoration.run import restore

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def step(user, scan, stains):
    user.open(scan).marking.load_mask(stains)
    return user.step("Spectra")


def names(step):
    return [curve.name for curve in step.chart.plot.curves]


def on_plot(step, nm):
    view = step.chart.plot.view
    return view.mapFromScene(view.getViewBox().mapViewToScene(QPointF(nm, np.mean(view.viewRange()[1]))))


def click_cell(user, table, row, column):
    user.qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(table.item(row, column)).center())
    user.wait()


def test_from_the_mold_to_the_split_wavelength(user, step, session):
    assert names(step) == ["Damage", "Same paint, clean"]
    assert "clears above 780 nm" in step.verdict.text()
    buttons = [user.button(text) for text in ("Use 780 nm", "Next: restore")]
    assert [button.property("main") for button in buttons] == [False, True]
    session.work.method = "unet"
    user.wait()
    assert [button.property("main") for button in buttons] == [True, False]
    user.click("Use 780 nm")
    assert session.work.split_nm == step.split.value() == step.chart.plot.view.split.value() == 780

    user.click("Damage contrast")
    assert step.chart.plot.curves[0].values[0] == pytest.approx(65, abs=5)
    viewport = step.chart.plot.view.viewport()
    user.qtbot.mouseMove(viewport, on_plot(step, 780))
    user.qtbot.mousePress(viewport, LEFT, pos=on_plot(step, 780))
    for nm in (820, 860, 900):
        user.qtbot.wait(25)
        user.qtbot.mouseMove(viewport, on_plot(step, nm))
    user.qtbot.mouseRelease(viewport, LEFT, pos=on_plot(step, 900))
    assert session.work.split_nm == pytest.approx(900, abs=4)

    user.qtbot.mouseClick(viewport, LEFT, pos=on_plot(step, 500))
    assert session.pictures.one_band and session.work.cube.wavelengths[session.pictures.band] == 500

    user.click("Continuum removed")
    step.chart.low.setValue(440)
    assert step.chart.plot.curves[0].nm[0] == 440 and "valley" in step.chart.plot.legend.text()
    step.comparison.setCurrentIndex(1)
    user.wait()
    assert step.chart.plot.curves[1].pixels == 300


def test_hovering_pinning_and_drawing(user, step, session, scan, stains, monkeypatch):
    work = session.work
    work.method, work.restoration = "telea", restore(scan, stains, "telea")
    user.hover(14, 16)
    user.wait()
    measured, restored = (line.getData()[1] for line in step.chart.plot.view.live)
    assert measured == pytest.approx(scan.read()[14, 16])
    assert restored == pytest.approx(work.restoration.after.read()[14, 16])

    user.stroke((32, 48))
    user.click("Draw regions")
    centre = user.viewer.scene.camera.center
    user.stroke((29.5, 4.5), (29.5, 20.5), (40.5, 20.5), (40.5, 4.5))
    assert user.viewer.scene.camera.center == centre
    assert names(step)[2:] == ["Damage, restored", "Point 1", "Point 1, restored", "Region 1"]
    assert [step.regions.item(at, 2).text() for at in (0, 1)] == ["9 px", "176 px"]
    layer = session.layers.get("regions")
    assert layer.get_value((29.5, 12), world=True)[3] == 255 and layer.get_value((35, 12), world=True)[3] == 0
    user.stroke((5, 5))
    assert len(work.regions) == 2 and "go around" in session.message

    monkeypatch.setattr(QColorDialog, "getColor", lambda *arguments: QColor("#123456"))
    click_cell(user, step.regions, 1, 0)
    step.regions.editItem(step.regions.item(1, 1))
    editor = step.regions.findChild(QLineEdit)
    editor.setText("<b>朱砂")
    user.qtbot.keyClick(editor, Qt.Key.Key_Return)
    user.wait()
    click_cell(user, step.regions, 0, 3)
    assert [(region.name, region.colour) for region in work.regions] == [("<b>朱砂", "#123456")]
    assert "&lt;b&gt;朱砂" in step.chart.plot.legend.text()

    user.viewer.layers.remove(layer)
    user.step("Open")
    user.step("Spectra")
    assert session.layers.get("regions") is not None
    user.open(Cube.from_array(np.ones((9, 9, 4)), [500, 600, 700, 800]))
    user.step("Spectra")
    assert not names(step) and not step.regions.isVisible() and session.layers.get("regions") is None
    assert not user.button("Save table…").isEnabled() and "pin a point" in user.button("Save table…").toolTip()


def test_saving_leaves_out_a_result_that_is_out_of_date(user, step, session, scan, stains, tmp_path):
    session.work.method, session.work.restoration = "telea", restore(scan, stains, "telea")
    user.wait()
    user.answer(tmp_path / "now", tmp_path / "figure.svg", tmp_path / "now", "Replace it")
    user.click("Save table…")
    user.click("Save figure…")
    for name in ("now.csv", "figure.svg"):
        assert "Damage, restored" in (tmp_path / name).read_text(encoding="utf-8")
    step.split.setValue(700)
    assert "out of date" in step.outdated.text()
    user.click("Save table…")
    assert "restored" not in (tmp_path / "now.csv").read_text(encoding="utf-8") and "left out" in session.message


def test_the_enlarged_plot_follows_the_work(user, step, session, stains):
    plot = step.chart.plot
    small = plot.view.width()
    user.click("Enlarge")
    assert plot.view.width() > 2 * small
    user.step("Open")
    session.work.marking.load_mask(stains & (np.arange(64) < 32))
    user.wait()
    assert plot.curves[0].pixels == stains.sum() // 2
    plot.popped.close()
    user.step("Spectra")
    assert plot.view.isVisible() and plot.view.window() is session.window
