import numpy as np
import pytest

from napari_moldrestore.detection.labels import ADDED
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.gui.reopening import FIND_FILE, USE_ANYWAY
from napari_moldrestore.gui.saving import GIVE_UP, SAVE
from napari_moldrestore.project.export.recipe import save_restoration
from napari_moldrestore.project.storage.recovery import autosaved, latest
from napari_moldrestore.project.storage.saved import load_work


@pytest.fixture
def path(scan, tmp_path):
    (tmp_path / "lab").mkdir()
    return write_envi(tmp_path / "lab" / "scan.hdr", scan)


@pytest.fixture
def work(user, path, stains):
    """Restored, with the Export step unfolded."""
    work = user.open(open_cube(path))
    work.marking.correct(stains, ADDED)
    work.method = "telea"
    user.step("Restore")
    user.click("Restore")
    user.step("Export")
    return work


def test_export_files_the_record_and_refuses_a_stale_result(user, work, qtbot, tmp_path):
    step = user.step("Export")
    qtbot.keyClicks(step.form.lines["object"], "Plum <i>")
    step.form.notes.setPlainText("Seal left as found.")
    qtbot.keyClicks(step.form.pixel, "0,2 mm")
    step.form.light.setCurrentIndex(step.form.light.findData("A"))
    (tmp_path / "Plum i restored").mkdir()
    user.answer(tmp_path)
    user.click("Export…")
    assert step.report == tmp_path / "Plum i restored 2" / "report.html"
    page = step.report.read_text("utf-8")
    assert all(text in page for text in ("Plum &lt;i&gt;", "Seal left as found.", "illuminant A.", "mm²"))
    assert np.array_equal(open_cube(step.report.with_name("restored.hdr")).read(), work.restoration.after.read())
    assert work.record.pixel_mm == 0.2
    assert user.button("Open report").isEnabled()

    work.split_nm = 700.0
    assert not step.start.isEnabled()
    assert "settings have changed" in step.start.toolTip()


def test_saved_work_reopens_and_asks_for_a_scan_that_has_moved(user, work, scan, path, stains, qtbot, tmp_path):
    step = user.step("Export")
    qtbot.keyClicks(step.form.lines["operator"], "Paper studio")
    user.answer(tmp_path / "plum")
    user.click("Save work…")
    user.open(scan)
    user.step("Export")
    assert step.form.lines["operator"].text() == ""

    moved = path.parent.rename(tmp_path / "archive") / path.name
    user.answer(tmp_path / "plum.moldwork", FIND_FILE, moved)
    user.click("Open work…")
    back = user.session.work
    assert (back.cube.source.path, back.stale, back.restoration.method) == (moved, None, "telea")
    assert np.array_equal(back.marking.mask, stains)
    assert step.form.lines["operator"].text() == "Paper studio"
    assert not user.panel.recovery.isVisible()

    other = write_envi(tmp_path / "other.hdr", scan.crop(np.s_[::-1, :]))
    user.step("Export")
    user.answer(tmp_path / "plum.moldwork", FIND_FILE, other, USE_ANYWAY)
    user.click("Open work…")
    assert np.array_equal(user.session.work.marking.mask, stains)
    assert user.session.work.restoration is None
    assert "scan has changed" in user.session.message


def test_a_second_scan_neither_mixes_with_the_first_ones_work_nor_drops_it(user, work, scan, path, stains):
    banner = user.panel.recovery
    user.open(scan).marking.correct(np.s_[0, 0], ADDED)
    assert not banner.isVisible()
    user.open(open_cube(path))
    user.click("Not now")
    assert not banner.isVisible()
    assert not user.open(open_cube(path)).marking.mask.any()
    assert "7.4% marked" in banner.text.text()
    user.click("Recover")
    assert np.array_equal(user.session.work.marking.mask, stains)
    assert user.session.work.why_not_current is None
    assert not banner.isVisible()

    user.open(scan)
    user.answer(None, "Delete it")
    user.click("Discard…")
    assert len(autosaved(scan)) == 1
    user.click("Discard…")
    assert not autosaved(scan)
    assert not banner.isVisible()
    assert len(autosaved(open_cube(path))) == 1


def test_the_next_start_offers_unsaved_work_before_any_scan_is_open(user, work, path, stains):
    user.session.close()
    user.wait()
    user.qtbot.waitUntil(lambda: any(kept.result_path.exists() for kept in latest()))
    user.viewer.window.remove_dock_widget(user.panel.frame)
    user.viewer.layers.clear()
    user.__init__(user.viewer, user.qtbot)
    user.wait()
    assert user.session.work is None and "scan, 7.4% marked" in user.panel.recovery.text.text()

    moved = path.parent.rename(path.parent.with_name("archive"))
    user.click("Recover")
    assert user.session.work is None and "no longer at" in user.session.message
    moved.rename(path.parent)
    user.click("Recover")
    assert np.array_equal(user.session.work.marking.mask, stains) and user.session.work.restoration
    assert not user.panel.recovery.isVisible()


def test_an_exported_restoration_is_never_called_measured(user, work, tmp_path):
    save_restoration(work.restoration, tmp_path / "restored.hdr")
    user.drop(tmp_path / "restored.hdr")
    caption = user.session.comparison.captions.left
    assert caption.visible and "prediction" in caption.text


def test_closing_the_window_keeps_the_last_stroke(user, scan, qtbot):
    user.open(scan).marking.correct(np.s_[0, 0], ADDED)
    user.session.close()
    qtbot.waitUntil(lambda: len(autosaved(scan)) == 1)


def test_edits_made_after_saving_are_offered_when_the_saved_work_is_opened(user, work, tmp_path):
    user.answer(tmp_path / "plum.moldwork")
    user.click("Save work…")
    work.marking.correct(np.s_[0, 0], ADDED)
    user.answer(tmp_path / "plum.moldwork")
    user.click("Open work…")
    assert not user.session.work.marking.mask[0, 0]
    user.click("Recover")
    assert user.session.work.marking.mask[0, 0]


def test_marks_outlive_a_folder_that_is_renamed_before_the_first_stroke(user, path, tmp_path):
    work = user.open(open_cube(path))
    moved = path.parent.rename(tmp_path / "archive") / path.name
    work.marking.correct(np.s_[12:16, 14:18], ADDED)
    user.step("Export")
    user.answer(moved.with_name("plum.moldwork"))
    user.click("Save work…")
    assert not user.session.is_problem
    assert np.array_equal(load_work(moved.with_name("plum.moldwork")).marking.mask, work.marking.mask)
    work.marking.correct(np.s_[0, 0], ADDED)
    user.drop(moved)
    user.click("Recover")
    assert work.marking.mask.sum() > 1 and np.array_equal(user.session.work.marking.mask, work.marking.mask)


def test_after_a_failed_autosave_nothing_is_put_away_unasked(user, path, tmp_path):
    (tmp_path / "user data").write_text("not a folder")
    work = user.open(open_cube(path))
    work.marking.correct(np.s_[0, 0], ADDED)  # Autosave has not even been tried yet.
    user.answer(None, None)
    user.drop(path)
    assert not user.session.window.close()
    assert user.session.work is work and user.session.window.isVisible() and not user.answers

    user.answer(SAVE, None, SAVE, tmp_path / "plum.moldwork")
    user.drop(path)
    assert user.session.work is not work and load_work(tmp_path / "plum.moldwork").marking.mask[0, 0]

    user.session.work.marking.correct(np.s_[1, 1], ADDED)
    user.answer(GIVE_UP)
    user.drop(path)
    assert not user.session.work.marking.mask.any() and not user.answers
