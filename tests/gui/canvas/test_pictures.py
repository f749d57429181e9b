import numpy as np
import pytest

from napari_moldrestore import colour
from napari_moldrestore.gui.canvas import drawing


def test_a_scan_opens_in_true_colour_above_a_band_that_names_its_wavelength(user, scan):
    user.open(scan)
    band, picture = user.viewer.layers[:2]
    assert (band.name, band.visible, picture.name, picture.visible) == ("Band 540 nm", False, "True colour", True)
    assert np.array_equal(picture.data, colour.render(scan))

    user.panel.view_bar.view.setCurrentText("False-colour infrared")
    user.wait()
    assert np.array_equal(picture.data, colour.render(scan, view="infrared"))

    user.panel.view_bar.view.setCurrentText("One band")
    for index in range(31):
        user.panel.view_bar.band.setValue(index)
    user.wait()
    assert (band.name, band.visible, picture.visible) == ("Band 1000 nm", True, False)
    assert np.array_equal(band.data, scan.read()[:, :, 30])

    picture.name, picture.gamma = "Mine", 0.5
    user.open(detail := scan.crop((slice(0, 9), slice(0, 7))))
    assert (band.name, band.visible, picture.name, picture.visible) == ("Band 540 nm", False, "True colour", True)
    assert picture.gamma == 1
    assert np.array_equal(picture.data, colour.render(detail))


def test_a_large_scan_is_shown_coarsely_first_and_ends_up_exact(user, scan, monkeypatch):
    monkeypatch.setattr(drawing, "AT_ONCE", 1000)
    monkeypatch.setattr(drawing, "COARSE", 4000)
    stages = []
    user.session.open(scan)
    user.session.layers.get("colour").events.data.connect(lambda event: stages.append(event.value))
    user.wait()
    exact = colour.render(scan)
    assert not np.array_equal(stages[0], exact)
    assert stages[0][::5, ::5] == pytest.approx(exact[::5, ::5].astype(int), abs=1)
    assert np.array_equal(user.session.layers.get("colour").data, exact)


def test_picture_layers_survive_renaming_and_come_back_after_deletion(user, scan):
    user.open(scan)
    layers, pictures = user.session.layers, user.session.pictures
    layers.get("colour").name = "Mine"
    pictures.show_view("infrared")
    user.wait()
    assert np.array_equal(user.viewer.layers["Mine"].data, colour.render(scan, view="infrared"))

    user.viewer.layers.clear()
    pictures.show_view("true-colour")
    user.wait()
    assert [layer.name for layer in user.viewer.layers[:2]] == ["Band 540 nm", "True colour"]
    assert np.array_equal(layers.get("colour").data, colour.render(scan))
