import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from scipy.io import savemat

from napari_moldrestore.cube import Cube
from napari_moldrestore.detection.labels import ADDED, CLEAN, MOLD
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.masks.files import read_mask
from napari_moldrestore.formats.opening import adjusted, open_cube
from napari_moldrestore.gui.reader import get_reader
from napari_moldrestore.gui.steps.open import opening
from napari_moldrestore.project.storage.recovery import autosaved
from napari_moldrestore.project.storage.saved import load_work, save_work
from napari_moldrestore.project.work import Work
from napari_moldrestore.restoration.run import restore
from napari_moldrestore.sample import make_sample
from napari_moldrestore.spectra.regions import Region

PLUGIN = "napari-moldrestore"


@pytest.fixture
def header(scan, tmp_path):
    return write_envi(tmp_path / "scroll.hdr", scan)


@pytest.fixture
def counts(scan, tmp_path):
    """The scan under a reddish lamp, with a white tile at the top right, and a header that declares nothing."""
    values = scan.read()
    values[2:10, 50:62] = 1
    path = write_envi(
        tmp_path / "raw.hdr", Cube.from_array((values * np.linspace(900, 3000, 31)).astype("u2"), scan.wavelengths)
    )
    path.write_text(path.read_text().replace("white level", "; "))
    return path


def type_in(user, entry, text):
    entry.selectAll()
    user.qtbot.keyClicks(entry, text)
    user.qtbot.keyClick(entry, Qt.Key.Key_Return)
    user.wait()


def click_cell(user, grid, row, column):
    cell = grid.visualItemRect(grid.item(row, column))
    user.qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(cell.left() + 10, cell.center().y()))


def test_a_dropped_header_or_data_file_opens_with_no_question(user, scan, header):
    data = header.with_suffix(".img").rename(header.with_suffix(""))
    for dropped in ([header], [data], [data, header]):
        earlier = user.session.work
        user.drop(*dropped)
        assert user.session.work is not earlier
        np.testing.assert_array_equal(user.session.work.cube.read(), scan.read())
    assert user.step("Open").facts.text() == "64 wide x 48 high, 31 bands, 400-1000 nm"


def test_the_reader_hands_scans_and_saved_work_to_the_dock(user, header, stains):
    user.viewer.open(header, plugin=PLUGIN)
    user.wait()
    work = user.session.work
    work.marking.load_mask(stains)
    save_work(work, header.with_suffix(".moldwork"))
    user.viewer.open(header.with_suffix(".moldwork"), plugin=None)
    user.wait()
    assert user.session.work is not work
    np.testing.assert_array_equal(user.session.work.marking.mask, stains)


def test_without_a_window_the_reader_gives_a_plain_layer(scan, header, monkeypatch):
    monkeypatch.setattr("napari.current_viewer", lambda: None)
    ((values, options, kind),) = get_reader(str(header))(str(header))
    np.testing.assert_array_equal(values, scan.read().transpose(2, 0, 1))
    assert (kind, options["metadata"]["wavelengths_nm"].tolist()) == ("image", scan.wavelengths.tolist())


def test_a_folder_of_bands_is_dropped_whole_or_as_its_files(user, tmp_path):
    (folder := tmp_path / "leaf").mkdir()
    for nm in (450, 550, 900):
        tifffile.imwrite(folder / f"leaf_{nm}nm.tif", np.full((8, 9), nm, "u2"))
    for dropped in ([folder], list(folder.iterdir())):
        earlier = user.session.work
        user.drop(*dropped)
        assert user.session.work is not earlier
        assert user.session.work.cube.wavelengths.tolist() == [450, 550, 900]


def test_ordinary_pictures_are_left_to_napari(user, header, tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    for number in range(1001, 1005):
        tifffile.imwrite(photos / f"IMG_{number}.tif", np.zeros((4, 5), "u1"))
    (photos / "sky.hdr").write_bytes(b"#?RADIANCE\n\0\1\2")
    assert get_reader(str(photos / "sky.hdr")) is None
    (photos / "sky.hdr").unlink()
    assert get_reader(str(photos)) is None
    tifffile.imwrite(header.with_suffix(".tif"), np.zeros((4, 5), "u1"))
    user.drop(header.with_suffix(".tif"))
    assert user.session.work is None
    assert [layer.name for layer in user.viewer.layers] == ["scroll"]


def test_the_sample_from_the_button_and_from_napari_s_menu(user, monkeypatch):
    sample = make_sample(size=64, bands=20)
    monkeypatch.setattr(opening, "make_sample", lambda progress: sample)
    user.click("Try the sample")
    first = user.session.work
    user.viewer.open_sample(PLUGIN, "sample")
    user.wait()
    assert user.session.work is not first
    assert user.session.work.truth is first.truth is sample


def test_a_bad_file_is_explained_and_the_open_work_stays(user, scan, header):
    work = user.open(scan)
    header.with_suffix(".img").write_bytes(b"short")
    user.answer(header)
    user.click("Open a scan…")
    assert "has 5 bytes" in user.session.message
    assert user.session.work is work


def test_missing_wavelengths_are_asked_for_until_they_fit(user, tmp_path):
    (folder := tmp_path / "bands").mkdir()
    for band in range(4):
        Image.fromarray(np.full((8, 9), 50 * band + 50, "u1")).save(folder / f"band{band}.png")
    user.answer(folder)
    user.click("Open a folder…")
    step = user.step("Open")
    type_in(user, step.prompt.entry, "450 550")
    assert step.prompt.isVisible()
    assert "2 wavelengths for 4 bands" in step.prompt.question.text()
    type_in(user, step.prompt.entry, "400-700")
    assert not step.prompt.isVisible()
    assert user.session.work.cube.wavelengths.tolist() == [400, 500, 600, 700]
    assert "near-infrared" not in step.warning.text()  # The default method needs none.
    user.session.work.method = "autoencoder"
    user.wait()
    assert "near-infrared" in step.warning.text()
    assert "Telea" in step.warning.text().partition("can work")[2]


def test_a_folder_s_table_is_corrected_and_saved_with_the_work(user, scan, stains, tmp_path):
    (folder := tmp_path / "leaf").mkdir()
    names = [
        "a+MB450RB_001.tif",
        "a+MB450RB_009.tif",
        "a+MB550GN_002.tif",
        "a+MB650RD_003.tif",
        "a+TX940IR_005.tif",
        "a+XX_004.tif",
    ]
    for place, name in enumerate(names):
        tifffile.imwrite(folder / name, scan.read()[..., 6 * place])
    user.drop(folder)
    step, work = user.step("Open"), user.session.work
    work.marking.load_mask(stains)
    work.restoration = restore(work.cube, stains, "telea")
    user.click("Bands")
    grid = step.table.grid
    rows = [(grid.item(at, 0).checkState() == Qt.CheckState.Checked, grid.item(at, 2).text()) for at in range(6)]
    assert rows == [(True, "450"), (False, "450"), (True, "550"), (True, "650"), (False, "940"), (False, "")]
    click_cell(user, grid, 1, 0)
    user.click("Use these bands")
    assert "both at 450 nm" in user.session.message
    click_cell(user, grid, 0, 0)
    click_cell(user, grid, 5, 2)
    user.qtbot.keyClicks(grid.indexWidget(grid.currentIndex()), "1,050")
    user.click("Use these bands")
    assert user.session.work is work and work.restoration is None
    save_work(work, tmp_path / "leaf.moldwork")
    for corrected in (work, load_work(tmp_path / "leaf.moldwork")):
        assert corrected.cube.wavelengths.tolist() == [450, 550, 650, 1050]
        np.testing.assert_array_equal(corrected.cube.read(), scan.read()[..., [6, 12, 18, 30]])
        np.testing.assert_array_equal(corrected.marking.mask, stains)
    user.session.pictures.show_band(3)
    user.step("Spectra").clicked(5, 5)
    user.step("Open")
    click_cell(user, grid, 2, 0)
    user.click("Use these bands")
    for title in ("Spectra", "Mark", "Restore"):
        user.step(title)
    assert (work.cube.shape[2], user.session.pictures.band, user.session.is_problem) == (3, 2, False)
    user.qtbot.waitUntil(lambda: len(autosaved(work.cube)) == len(autosaved(open_cube(folder))) == 1)


def test_a_folder_of_slices_is_left_to_napari_and_opens_only_by_its_table(user, scan, tmp_path):
    (folder := tmp_path / "skull").mkdir()
    for number in range(400, 520):
        Image.fromarray(np.full((4, 5), number, "u2")).save(folder / f"{number:04}.png")
    work = user.open(scan)
    user.drop(folder)
    assert user.session.work is work
    assert user.viewer.open(folder, plugin=None)[0].data.shape == (120, 4, 5)
    for path in sorted(folder.iterdir())[4:]:
        path.unlink()
    user.answer(folder)
    user.click("Open a folder…")
    grid = user.step("Open").prompt.table.grid
    for at, nm in enumerate(("900", "500", "700")):
        grid.item(at, 2).setText(nm)
    user.click("Use these")
    assert "0403.png" in user.session.message
    click_cell(user, grid, 3, 0)
    user.click("Use these")
    assert user.session.work.cube.read_stored()[0, 0].tolist() == [401, 402, 400]
    user.answer(folder)
    user.click("Open a folder…")
    type_in(user, user.step("Open").prompt.entry, "400-800")  # It goes to the pictures that are still ticked.
    assert user.session.work.cube.source.options["pictures"] == {"0400.png": 400, "0401.png": 600, "0402.png": 800}


def test_the_array_its_wavelengths_and_its_axes_are_asked_for_in_turn(user, scan, tmp_path):
    savemat(path := tmp_path / "leaf.mat", {"dark": 0 * scan.read(), "leaf": scan.read()})
    user.drop(path)
    prompt = user.step("Open").prompt
    prompt.choice.setCurrentText("leaf: 48 x 64 x 31")
    user.click("Open this")
    type_in(user, prompt.entry, "400-1000")
    assert prompt.choice.currentText().startswith("31 bands, 64 wide x 48 high")
    user.click("Open this")
    np.testing.assert_array_equal(user.session.work.cube.read(), scan.read())


def test_a_broken_reference_has_a_way_on_and_the_camera_s_reflectance_takes_the_marks(user, scan, counts, tmp_path):
    for name in ("capture", "results"):
        (tmp_path / "iq" / name).mkdir(parents=True)
    for path in (counts, counts.with_suffix(".img")):
        path.rename(tmp_path / "iq/capture" / path.name)
    write_envi(tmp_path / "iq/capture/WHITEREF_raw.hdr", scan.crop(np.s_[:, :50]))
    write_envi(tmp_path / "iq/results/REFLECTANCE_raw.hdr", scan)
    user.drop(tmp_path / "iq")
    assert "50 columns wide" in user.step("Open").prompt.question.text()
    user.click("Open it uncalibrated")
    user.session.work.marking.correct((20, 20), ADDED)
    user.click("Use the camera's own reflectance")
    np.testing.assert_array_equal(user.session.work.cube.read(), scan.read())
    assert user.session.work.marking.mask[20, 20]
    assert not user.step("Open").camera.isVisible()


def test_a_curve_that_is_only_a_label_can_be_left_in(user, tmp_path):
    for nm in (450, 550, 900):
        Image.new("L", (9, 8), 200).save(
            tmp_path / f"{nm}nm.png", icc_profile=imagecodecs.cms_profile("gray", gamma=2.0)
        )
    user.drop(tmp_path)
    assert user.session.work.cube.read()[0, 0, 0] == pytest.approx((200 / 255) ** 2, abs=1e-4)
    user.click("Calibration")
    user.click("Undo the pictures' tone curve")
    assert user.session.work.cube.read()[0, 0, 0] == pytest.approx(200 / 255)


def test_calibrating_keeps_the_handwork(user, scan, counts):
    user.drop(counts)
    step, work = user.step("Open"), user.session.work
    work.marking.correct((20, 20), ADDED)
    assert f"{work.cube.white:g} was taken as white" in step.notes.text()
    assert "raw counts" in step.warning.text()
    user.click("Calibration")
    type_in(user, step.calibration.level, "4095")
    assert work.cube.white == 4095
    type_in(user, step.calibration.level, "bright")
    assert "must be a number" in user.session.message
    user.click("Outline a white tile")
    user.stroke((20, 5), (20.2, 5.2), (20.2, 6.6))
    assert "from one corner" in user.session.message
    user.stroke((20, 5), (22, 8), (26, 12))
    assert "no white tile" in step.warning.text()
    user.click("Outline a white tile")
    user.stroke((3, 51), (5, 55), (8, 60))
    assert not step.warning.text()
    assert work.cube.source.options == {"white_tile": [3, 51, 9, 61]}
    np.testing.assert_allclose(work.cube.read()[12:], scan.read()[12:], atol=2e-3)
    user.click("Reset")
    assert work.cube.source.options == {}
    user.click("Correct the wavelengths…")
    type_in(user, step.prompt.entry, "380-980")
    assert work.cube.wavelengths[[0, -1]].tolist() == [380, 980]
    assert user.session.work is work
    assert work.marking.mask[20, 20]


def test_a_white_reference_is_chosen_by_hand(user, scan, counts):
    lamp = np.linspace(900, 3000, 31) * np.ones((2, 64, 1))
    reference = write_envi(counts.with_name("board.hdr"), Cube.from_array(lamp, scan.wavelengths))
    user.drop(counts)
    user.click("Calibration")
    user.answer(reference)
    user.click("White reference…")
    np.testing.assert_allclose(user.session.work.cube.read()[12:], scan.read()[12:], atol=2e-3)


@pytest.mark.parametrize("from_file", [True, False])
def test_handwork_goes_into_a_detail_and_comes_back(user, scan, header, from_file):
    whole = user.open(open_cube(header) if from_file else scan)
    whole.marking.correct(([2, 14], [2, 16]), ADDED)
    whole.regions = (Region("in", "#009e73", ((15, 17),)), Region("out", "#009e73", ((40, 60),)))
    user.click("Work on a detail")
    user.stroke((29, 39), (20, 20), (10, 8))
    detail = user.session.work
    np.testing.assert_array_equal(detail.cube.read(), scan.read()[10:30, 8:40])
    assert np.argwhere(detail.marking.mask).tolist() == [[4, 8]]
    assert [region.outline for region in detail.regions] == [((5, 9),)]
    detail.marking.scribble((1, 1), MOLD)
    user.click("Work on a detail")
    user.stroke((1, 1), (5, 5), (10, 12))
    assert user.session.work.cube.size == (10, 12)
    user.session.work.marking.correct((0, 5), ADDED)
    user.click("Whole scan")
    back = user.session.work
    assert back.cube is whole.cube
    assert np.argwhere(back.marking.corrections).tolist() == [[2, 2], [11, 14], [14, 16]]
    assert np.argwhere(back.marking.scribbles).tolist() == [[11, 9]]
    assert set(back.regions) == set(whole.regions)
    assert user.viewer.scene.camera.mouse_pan


def test_a_detail_without_marks_keeps_the_whole_scan_s_mask_and_leaves_one_autosave(user, header):
    whole = user.open(open_cube(header))
    whole.marking.scribble(np.s_[12:17, 14:19], MOLD)
    whole.marking.scribble(np.s_[2:5, 2:62], CLEAN)
    user.wait()
    found = whole.marking.mask
    user.click("Work on a detail")
    user.stroke((20, 34), (30, 50), (46, 62))
    marking, inherited = user.session.work.marking, found[20:47, 34:63]
    marking.scribble(np.s_[1, :], CLEAN)
    user.wait()
    assert inherited.any() and np.array_equal(marking.mask, inherited)
    marking.scribble((12, 14), MOLD)
    user.wait()
    assert not np.array_equal(marking.prediction, marking.inherited)
    for _ in range(2):
        marking.undo()
    user.wait()
    assert np.array_equal(marking.mask, inherited)
    user.click("Whole scan")
    assert np.array_equal(user.session.work.marking.mask, found)
    back = user.session.work
    back.marking.correct(np.s_[:24, :], ADDED)
    summary = f"{back.marking.mask.mean():.1%} marked"
    user.qtbot.waitUntil(lambda: [kept.summary for kept in autosaved(back.cube)] == [summary])


def test_a_layer_is_adopted_whichever_axis_holds_its_bands(user, scan):
    step = user.step("Open")
    assert not step.layer_offer.isVisible()
    user.viewer.add_image(scan.read().transpose(2, 0, 1) * 100, name="stack")
    user.click("Use layer")
    type_in(user, step.prompt.entry, "400-1000")
    np.testing.assert_allclose(user.session.work.cube.read(), scan.read(), rtol=1e-5)
    user.viewer.layers.remove("stack")
    user.viewer.add_image(scan.read(), metadata={"wavelengths": scan.wavelengths})
    user.click("Use layer")
    np.testing.assert_array_equal(user.session.work.cube.read(), scan.read())


def test_the_writers_save_the_scan_the_result_and_a_mask(user, scan, header, stains, tmp_path):
    work = user.open(open_cube(header))
    colour = user.session.layers.get("colour")
    colour.save(str(tmp_path / "copy.hdr"), plugin=PLUGIN)
    np.testing.assert_array_equal(open_cube(tmp_path / "copy.hdr").read(), scan.read())
    with pytest.raises(MoldRestoreError, match="source scan"):
        colour.save(str(header), plugin=PLUGIN)
    work.marking.load_mask(stains)
    work.method = "telea"
    work.restoration = restore(work.cube, stains, "telea")
    user.session.comparison.show("restored")
    user.wait()
    user.session.layers.get("restored").save(str(tmp_path / "after.hdr"), plugin=PLUGIN)
    np.testing.assert_array_equal(open_cube(tmp_path / "after.hdr").read(), work.restoration.after.read())
    assert (tmp_path / "after.recipe.json").is_file()
    user.viewer.add_labels(stains.astype("i4")).save(str(tmp_path / "mold.hdr"), plugin=PLUGIN)
    np.testing.assert_array_equal(read_mask(tmp_path / "mold.hdr", scan.size), stains)


def test_a_saved_detail_of_the_first_sample_leads_back_to_that_sample(user):
    whole = make_sample(size=32, bands=8, edition=1).moldy
    user.session.adopt(Work(adjusted(whole, detail=[0, 0, 20, 20])))
    origin = user.step("Open").opening.origin
    assert np.array_equal(origin.changed(detail=None).open().stored, whole.stored)
