"""Work on the sample opens on the edition that it was made on. The files in first-sample/ are from version 0.1.0."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from napari_moldrestore import Work, load_work, make_sample, open_cube, replay, save_work
from napari_moldrestore.formats.opening import adjusted
from napari_moldrestore.project.storage.autosave import autosave_folder
from napari_moldrestore.project.storage.recovery import autosaved, recover

FILES = Path(__file__).with_name("first-sample")
PICTURE = np.load(FILES / "picture.npy")
MADE = {"seed": 2, "size": 12, "bands": 4}


def test_saved_work_opens_on_the_first_sample_however_often_it_is_saved(tmp_path):
    save_work(load_work(FILES / "work.moldwork", warn=pytest.fail), tmp_path / "again.moldwork")
    work = load_work(tmp_path / "again.moldwork", warn=pytest.fail)
    assert np.array_equal(work.cube.stored, PICTURE) and work.restoration.method == "telea"
    assert np.array_equal(work.marking.mask, work.truth.mask)


def test_a_recipe_replays_on_the_first_sample(tmp_path):
    replay(FILES / "restored.recipe.json", tmp_path / "again.hdr")
    untouched = ~make_sample(**MADE, edition=1).mask
    assert np.array_equal(open_cube(tmp_path / "again.hdr").read_stored()[untouched], PICTURE[untouched])


def test_autosaved_work_is_offered_with_the_new_sample_and_comes_back_on_the_first():
    shutil.copytree(FILES / "autosave", autosave_folder())
    new = make_sample(**MADE)
    assert not np.array_equal(new.moldy.stored, PICTURE)
    work = recover(autosaved(new.moldy)[0], Work(new.moldy, truth=new), pytest.fail)
    assert np.array_equal(work.cube.stored, PICTURE) and np.array_equal(work.marking.mask, work.truth.mask)


@pytest.mark.parametrize("edition", [1, 2])
def test_work_on_a_detail_keeps_its_edition(edition, tmp_path):
    detail = adjusted(make_sample(**MADE, edition=edition).moldy, detail=[1, 0, 12, 11])
    save_work(Work(detail), tmp_path / "detail.moldwork")
    assert np.array_equal(load_work(tmp_path / "detail.moldwork").cube.read(), detail.read())
