"""Bad input, met through the dock: a plain message, and nothing lost."""

import numpy as np
import pytest

from napari_moldrestore.cube import Cube
from napari_moldrestore.detection.labels import MOLD
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.masks.files import write_mask


def test_a_scan_without_wavelengths_asks_for_them_and_keeps_the_open_work(user, scan, tmp_path):
    work = user.open(scan)
    (tmp_path / "bare.img").write_bytes(bytes(4 * 5 * 6))
    (tmp_path / "bare.hdr").write_text("ENVI\nsamples = 4\nlines = 5\nbands = 6\ndata type = 1\ninterleave = bsq\n")
    user.drop(tmp_path / "bare.hdr")
    assert user.step("Open").prompt.isVisible()
    assert user.session.work is work


def test_without_infrared_the_published_methods_say_why_not_and_the_default_works(user, scan, stains):
    work = user.open(Cube.from_array(scan.read()[:, :, :16], scan.wavelengths[:16]))
    work.marking.load_mask(stains)
    step = user.step("Restore")
    work.method = "autoencoder"
    assert not step.start.isEnabled()
    assert "near-infrared" in step.hint.text()
    assert "near-infrared" in step.start.toolTip()
    step.method.setCurrentText("See-through")
    user.click(step.start)
    assert work.restoration.method == "see-through"


def test_bad_masks_and_one_kind_of_scribble(user, scan, stains, tmp_path):
    work, restore = user.open(scan), user.step("Restore")
    assert not restore.start.isEnabled()
    assert "Nothing is marked" in restore.hint.text()

    mark = user.step("Mark")
    user.stroke((14, 16))
    assert "clean" in mark.hint.text().lower()
    write_mask(tmp_path / "other.png", stains[:20])
    user.answer(tmp_path / "other.png")
    user.click("More")
    user.click("Load mask…")
    assert user.session.is_problem
    assert all(words in user.session.message for words in ("other.png", "20", "48"))
    assert work.marking.scribbles[14, 16] == MOLD

    work.marking.load_mask(np.ones(scan.size, bool))
    assert not user.step("Restore").start.isEnabled()
    assert "covers the whole scan" in restore.hint.text()


def test_nan_pixels_stay_nan_and_the_source_is_never_an_output(user, scan, stains, tmp_path):
    values = scan.read()
    values[14, 16] = values[40, 3] = values[32, 48, 4] = np.nan
    header = write_envi(tmp_path / "holes.hdr", Cube.from_array(values, scan.wavelengths))
    source = header.with_suffix(".img").read_bytes()
    user.drop(header)
    work = user.session.work
    work.marking.load_mask(stains)
    user.click(user.step("Restore").start)
    assert np.array_equal(np.isnan(work.restoration.after.read()), np.isnan(values))
    step = user.step("Compare")
    user.click("Uncertainty")
    user.stroke((14, 16))
    assert "nan" not in step.map.sentence.text()
    assert user.session.message == ""

    with pytest.raises(MoldRestoreError, match=r"holes\."):
        user.session.layers.get("restored").save(str(header), plugin="napari-moldrestore")
    assert header.with_suffix(".img").read_bytes() == source
