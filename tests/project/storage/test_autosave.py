import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from platformdirs import user_data_path

from napari_moldrestore.detection.labels import ADDED
from napari_moldrestore.formats.envi.reading import RESTORED
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import adjusted, open_cube
from napari_moldrestore.formats.origin import adopt_array
from napari_moldrestore.project.storage.autosave import Autosave, autosave_folder
from napari_moldrestore.project.storage.recovery import autosaved, recover, tidy
from napari_moldrestore.project.work import Work
from napari_moldrestore.sample import make_sample

CRASHING = """
import sys, time
from napari_moldrestore.formats.opening import adjusted, open_cube
from napari_moldrestore.project.storage import autosave
from napari_moldrestore.project.storage import recovery
from napari_moldrestore.project.storage import saved
from napari_moldrestore.project.work import Work
from napari_moldrestore.sample import make_sample

def stall(image):
    print("in the middle of a save", flush=True)
    time.sleep(600)

work = Work(open_cube(sys.argv[1]))
keeping = autosave.Autosave(work, print)
work.marking.correct((slice(5, 9), slice(5, 9)), 1)
while not recovery.autosaved(work.cube):
    time.sleep(0.05)
if sys.argv[2] == "saving":
    saved.to_image = stall
    work.marking.correct((20, 20), 1)
else:
    print("idle", flush=True)
time.sleep(600)
"""


def edit(work, change, recovered=None):
    """One sitting."""
    errors = []
    autosave = Autosave(work, errors.append, recovered)
    change(autosave)
    autosave.close().wait()
    return errors


def note(work, text):
    return lambda autosave: setattr(work, "record", replace(work.record, notes=text))


def recovered(path, index=0):
    opened = Work(open_cube(path))
    return recover(autosaved(opened.cube)[index], opened, pytest.fail)


@pytest.mark.parametrize("moment", ["idle", "saving"])
def test_work_outlives_a_kill(scan, user_data, moment):
    before = sorted(scan.parent.iterdir())
    with subprocess.Popen([sys.executable, "-c", CRASHING, scan, moment], stdout=subprocess.PIPE, text=True) as app:
        try:
            said = app.stdout.readline()
        finally:
            app.kill()
    assert said.strip() == {"idle": "idle", "saving": "in the middle of a save"}[moment]
    assert len(list(user_data.rglob("*.partial.*"))) == (moment == "saving")
    assert len(autosaved(open_cube(scan))) == 1
    assert recovered(scan).marking.mask.sum() == 16
    assert sorted(scan.parent.iterdir()) == before


def test_the_result_comes_back_too_even_after_the_scan_has_moved(work, scan, tmp_path):
    assert not edit(work, note(work, "kept"))
    back = recovered(scan.parent.rename(tmp_path / "elsewhere") / scan.name)
    assert (back.record.notes, back.stale) == ("kept", None)
    assert np.array_equal(back.restoration.after.read(), work.restoration.after.read())


def test_a_renamed_scan_gets_its_work_back_but_a_restoration_of_it_does_not(work, scan):
    edit(work, note(work, "kept"))
    assert not autosaved(open_cube(write_envi(scan.with_name("out.hdr"), work.cube, fields={RESTORED: "Yes"})))
    scan.with_suffix(".img").rename(scan.with_name("plum.raw"))
    renamed = scan.rename(scan.with_name("plum.hdr"))
    assert autosaved(open_cube(renamed))[0].summary.startswith("under the name scan, ")
    back = recovered(renamed)
    assert (back.record.notes, back.stale, back.restoration.method) == ("kept", None, "telea")


def test_the_detail_and_calibration_come_back_on_opening_the_whole_scan(scan):
    work = Work(open_cube(scan, detail=[4, 4, 24, 34], white_level=0.7))
    edit(work, lambda autosave: work.marking.correct(np.s_[3, 3], ADDED))
    back = recovered(scan)
    assert (back.cube.size, back.cube.white, back.marking.mask.sum()) == ((20, 30), 0.7, 1)


def test_a_detail_of_the_sample_comes_back_and_layers_are_known_by_their_numbers(sample):
    layer = replace(sample.moldy, source=None)
    for cube in (adjusted(sample.moldy, detail=[4, 4, 24, 34]), layer):
        work = Work(cube)
        edit(work, note(work, "kept"))
    assert recover(autosaved(sample.moldy)[0], Work(sample.moldy), pytest.fail).cube.size == (20, 30)
    assert recover(autosaved(layer)[0], Work(layer), pytest.fail).record.notes == "kept"
    assert not autosaved(replace(layer, stored=layer.stored[::-1]))


def test_handwork_on_a_detail_of_a_layer_comes_back_in_its_place(sample):
    def adopted():
        return adopt_array(sample.moldy.stored, 2, sample.moldy.wavelengths, "Layer")

    work = Work(adopted().changed(detail=[4, 10, 24, 34]).open())
    edit(work, lambda autosave: work.marking.correct(np.s_[3, 3], ADDED))
    opened = Work(adopted().open())
    assert np.argwhere(recover(autosaved(opened.cube)[0], opened, pytest.fail).marking.mask).tolist() == [[7, 13]]


def test_new_work_never_overwrites_unrecovered_work_or_another_scans(scan, sample):
    for text, cube in (("first", open_cube(scan)), ("second", open_cube(scan)), ("other", sample.moldy)):
        work = Work(cube)
        edit(work, note(work, text))
    assert {recovered(scan, index).record.notes for index in (0, 1)} == {"first", "second"}
    assert len(autosaved(open_cube(scan))) == 2
    assert len(autosaved(sample.moldy)) == 1
    assert not autosaved(make_sample(1, size=16, bands=5).moldy)


def test_recovered_work_goes_on_in_one_place_until_it_is_saved(work, scan, user_data):
    edit(work, note(work, "first"))
    back = recovered(scan)
    edit(back, lambda autosave: None, autosaved(work.cube)[0])
    edit(back, note(back, "second"), autosaved(work.cube)[0])
    assert len(autosaved(work.cube)) == 1
    assert (recovered(scan).record.notes, recovered(scan).restoration.method) == ("second", "telea")
    edit(back, lambda autosave: autosave.forget(), autosaved(work.cube)[0])
    assert not list(user_data.rglob("*.*"))


def test_merely_looking_at_a_scan_saves_nothing(work, user_data):
    edit(work, lambda autosave: None)
    assert not user_data.exists()


def test_a_failure_is_told(work, user_data):
    user_data.write_text("not a folder")
    assert "Autosave has failed" in str(edit(work, note(work, "lost?"))[0])


def test_tidying_drops_old_results_but_never_handwork(work, user_data):
    edit(work, note(work, "old"))
    tidy()
    assert len(list(user_data.rglob("*.*"))) == 2
    for path in user_data.rglob("*.*"):
        os.utime(path, (time.time() - 400 * 86400,) * 2)
    tidy()
    assert [path.suffix for path in user_data.rglob("*.*")] == [".moldwork"]


def test_the_folder_is_the_systems_own_unless_another_is_named(user_data, monkeypatch):
    assert autosave_folder() == user_data / "autosave"
    monkeypatch.setenv("MOLDRESTORE_DATA_HOME", "")
    assert autosave_folder() == user_data_path("napari-moldrestore", appauthor=False) / "autosave"
