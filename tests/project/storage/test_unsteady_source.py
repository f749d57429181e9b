"""The scan's files are renamed, changed or cut short while it is open."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tifffile

from napari_moldrestore import stamps
from napari_moldrestore.detection.labels import ADDED
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.progress import Progress
from napari_moldrestore.project.export.folder import export
from napari_moldrestore.project.export.recipe import save_restoration
from napari_moldrestore.project.export.replay import replay
from napari_moldrestore.project.storage.autosave import Autosave
from napari_moldrestore.project.storage.checksums import checksums
from napari_moldrestore.project.storage.link import ScanChanged
from napari_moldrestore.project.storage.recovery import autosaved, recover
from napari_moldrestore.project.storage.saved import load_work, save_work
from napari_moldrestore.project.work import Work


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """A large scan is not hashed when it is opened. Ask for this before `work`."""
    if request.param == "large":
        monkeypatch.setattr(stamps, "HASHED_AT_ONCE_BYTES", 0)
    return request.param


def edit_in_place(scan):
    data = scan.with_suffix(".img")
    status = data.stat()
    with data.open("r+b") as file:
        file.write(b"\7\7")
    os.utime(data, ns=(status.st_atime_ns, status.st_mtime_ns))


def replace_data(scan):
    scan.with_name("new").write_bytes(scan.with_suffix(".img").read_bytes()[::-1])
    scan.with_name("new").replace(scan.with_suffix(".img"))


def edit_header(scan):
    scan.write_text(scan.read_text().replace("= 10000", "= 20000"))


@pytest.mark.parametrize("change", [edit_in_place, replace_data, edit_header])
def test_a_result_is_not_filed_under_the_checksums_of_a_changed_scan(size, work, scan, tmp_path, change):
    change(scan)
    with pytest.raises(MoldRestoreError, match="has changed since it was opened"):
        export(work, tmp_path / "out" / "export")
    with pytest.raises(MoldRestoreError, match="has changed since it was opened"):
        save_restoration(work.restoration, tmp_path / "out" / "a.hdr")
    assert not list((tmp_path / "out").iterdir())

    with pytest.warns(UserWarning, match="result was left out"):
        save_work(work, tmp_path / "a.moldwork")
    back = load_work(tmp_path / "a.moldwork", accept_changed=True)
    assert back.restoration is None
    assert np.array_equal(back.marking.mask, work.marking.mask)


def test_a_scan_that_was_only_touched_is_still_the_same(size, work, scan, tmp_path):
    checksums(work.cube)  # As autosave does after Restore.
    os.utime(scan.with_suffix(".img"), (0, 0))
    save_restoration(work.restoration, tmp_path / "out.hdr")
    assert replay(tmp_path / "out.recipe.json", tmp_path / "again.hdr")


def test_a_change_while_writing_leaves_no_output(scan, tmp_path):
    with pytest.raises(MoldRestoreError, match="while it was being read"):
        write_envi(tmp_path / "out.hdr", open_cube(scan), progress=Progress(lambda *step: replace_data(scan)))
    assert not list(tmp_path.glob("*out*"))


@pytest.mark.parametrize("fate", ["renamed", "deleted"])
def test_handwork_is_saved_after_the_scan_has_gone(size, scan, tmp_path, fate):
    cube, moved = open_cube(scan), tmp_path / "moved" / scan.name
    if fate == "renamed":
        scan.parent.rename(moved.parent)
    else:
        shutil.copytree(scan.parent, moved.parent)
        shutil.rmtree(scan.parent)
    work, errors = Work(cube), []
    autosave = Autosave(work, errors.append)
    work.marking.correct(np.s_[3, 4], ADDED)
    autosave.close().wait()
    save_work(work, tmp_path / "a.moldwork", warn=pytest.fail)

    opened = Work(open_cube(moved))
    for back in (recover(autosaved(opened.cube)[0], opened, pytest.fail), load_work(tmp_path / "a.moldwork", moved)):
        assert np.argwhere(back.marking.mask).tolist() == [[3, 4]]
    assert not errors
    replace_data(moved)
    with pytest.raises(ScanChanged):
        load_work(tmp_path / "a.moldwork", moved)


def test_a_folder_of_bands_is_known_again_after_a_rename(tmp_path):
    (folder := tmp_path / "leaf").mkdir()
    for seed, name in enumerate(("TX365UV", "MB450RB", "MB550GN", "MB650RD", "MB940IR")):
        tifffile.imwrite(folder / f"leaf+{name}.tif", np.random.default_rng(seed).integers(9, 999, (8, 9), "u2"))
    cube = open_cube(folder)
    moved = folder.rename(tmp_path / "moved")
    autosave = Autosave(work := Work(cube), pytest.fail)
    work.marking.correct(np.s_[3, 4], ADDED)
    assert autosave.secure()
    autosave.close().wait()
    assert len(autosaved(open_cube(moved))) == 1


def test_autosaved_work_is_offered_on_a_scan_that_has_changed_in_its_place(work, scan):
    autosave = Autosave(work, pytest.fail)
    work.marking.correct(np.s_[3, 4], ADDED)
    autosave.close().wait()
    replace_data(scan)
    opened, warnings = Work(open_cube(scan)), []
    (kept,) = autosaved(opened.cube)
    back = recover(kept, opened, warnings.append)
    assert "has changed" in kept.summary
    assert np.array_equal(back.marking.mask, work.marking.mask)
    assert back.restoration is None and warnings


CUT_SHORT = """
import os, sys
import napari_moldrestore as mr
work = mr.Work(mr.open_cube(sys.argv[1], detail=[30, 0, 64, 48]))
work.marking.correct((slice(3, 9), 5), 1)
work.restoration = mr.restore(work.cube, work.marking.mask, "telea")
os.truncate(work.cube.source.data_files[0], 100)
for read in (work.restoration.after.read, lambda: work.cube.pixels([20], [20]), lambda: mr.render(work.cube)):
    try:
        read()
    except mr.MoldRestoreError as error:
        print(error)
mr.save_work(work, sys.argv[2], warn=print)
"""


def test_a_scan_that_is_cut_short_gives_a_message_and_no_bus_error(scan, tmp_path):
    command = [sys.executable, "-c", CUT_SHORT, scan, tmp_path / "a.moldwork"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert said.count("cut short") == 3
    assert (tmp_path / "a.moldwork").exists()
