import json
from functools import partial
from pathlib import Path

import numpy as np

from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.gui.steps.open import opening
from napari_moldrestore.sample import make_sample


def test_from_a_dropped_envi_file_to_a_saved_cube(user, scan, stains, tmp_path):
    header = write_envi(tmp_path / "scroll.hdr", scan)
    source = header.with_suffix(".img").read_bytes()
    user.drop(header)

    user.step("Mark")
    user.stroke((13, 15), (15, 17))
    user.stroke((31, 47), (33, 49))
    user.click("Clean")
    user.stroke((42, 4), (42, 20), (44, 36))
    user.stroke((6, 34), (6, 46), (6, 60))
    mask = user.session.work.marking.mask
    assert (mask & stains).sum() / (mask | stains).sum() > 0.6

    user.step("Restore")
    user.click("Restore")
    user.step("Compare")
    assert user.session.layers.get("restored").visible

    export = user.step("Export")
    user.answer(tmp_path)
    user.click("Export…")
    saved, measured = open_cube(export.report.with_name("restored.hdr")).read(), scan.read()
    assert np.array_equal(saved[~mask], measured[~mask])
    paint = np.broadcast_to(measured[44:].mean(axis=0), measured.shape)
    assert np.abs(saved - paint)[stains].mean() < 0.2 * np.abs(measured - paint)[stains].mean()
    assert header.with_suffix(".img").read_bytes() == source


def test_five_clicks_and_some_strokes_restore_the_sample(user, monkeypatch):
    monkeypatch.setattr(opening, "make_sample", partial(make_sample, size=96, bands=24))
    user.click("Try the sample")
    truth = user.session.work.truth
    user.click("Next: mark the damage")
    user.stroke(np.unravel_index(truth.density.argmax(), truth.mask.shape))
    user.click("Clean")
    for pixel in np.random.default_rng(0).choice(np.argwhere(~truth.mask), 4):
        user.stroke(pixel, wait=False)
    user.wait()
    user.click("Next: restore")
    user.click("Restore")
    layers = user.session.layers
    assert [layer for layer in user.viewer.layers if layer.visible][-1] is layers.get("restored")
    assert not np.array_equal(layers.get("restored").data, layers.get("colour").data)


def test_a_fresh_process_opens_without_tensorflow_trains_twice_and_closes_during_a_job(
    fresh_python, scan, stains, tmp_path
):
    np.save(tmp_path / "mask.npy", stains)
    script, header = Path(__file__).with_name("fresh_process.py"), write_envi(tmp_path / "scroll.hdr", scan)
    printed = fresh_python(script, header, tmp_path / "mask.npy")
    expected = {"keras on opening": [], "runs": [[True, True, ""]] * 2, "running at close": True}
    assert json.loads(printed.splitlines()[-1]) == expected | {"tuned": True, "saved before quitting": True}


REPORT_WHAT_OPENS = """
import napari
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication
from napari_moldrestore.cli import main
from napari_moldrestore.gui.session import session_for

def look():
    if (viewer := napari.current_viewer()) and (session := session_for(viewer)).jobs.idle:
        print(session.work and session.work.cube.shape)
        timer.stop()
        session.window.close()

app = QApplication([])
timer = QTimer(interval=50, timeout=look)
timer.start()
main()
"""


def test_the_readmes_command_opens_the_sample(fresh_python):
    assert fresh_python("-c", REPORT_WHAT_OPENS, "open", "--sample").strip() == "(400, 400, 370)"
