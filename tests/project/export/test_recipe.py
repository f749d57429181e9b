import errno
import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import rasterio
import spectral
import tifffile

from napari_moldrestore import make_sample
from napari_moldrestore.cube import Cube, Source
from napari_moldrestore.errors import Cancelled, MoldRestoreError
from napari_moldrestore.formats.envi import writing
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.masks.files import read_mask
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.progress import Progress
from napari_moldrestore.project.export.outputs import Outputs
from napari_moldrestore.project.export.recipe import restore_to_file, save_restoration
from napari_moldrestore.project.export.replay import open_recipe, replay, restoration_of
from napari_moldrestore.project.storage.link import ScanChanged, ScanMissing
from napari_moldrestore.restoration.run import follow_mask, restore


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def recipe(work, scan):
    save_restoration(work.restoration, scan.with_name("out.hdr"))
    return scan.with_name("out.recipe.json")


def edited(recipe, change):
    values = json.loads(recipe.read_bytes())
    change(values)
    recipe.write_text(json.dumps(values))
    return recipe


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_the_command_restores_and_its_recipe_replays_bit_for_bit(moldrestore, installed_moldrestore, scan, monkeypatch):
    lab, source = scan.parent, open_cube(scan)
    options = "--split-nm", 780, "--set", "seed=5", "--uncertainty", lab / "u.tif"
    moldrestore("restore", scan, "--mask", lab / "mask.png", "-o", lab / "out.hdr", *options)

    mask = read_mask(lab / "mask.png", source.size)
    written = spectral.open_image(str(lab / "out.hdr"))
    stored = written.open_memmap()
    assert stored.dtype == np.uint16
    assert np.array_equal(stored[~mask], source.stored[~mask])
    assert not np.array_equal(stored[mask], source.stored[mask])
    assert written.metadata["sensor type"] == "Test"
    assert "predicted" in written.metadata["virtual restoration"]
    with rasterio.open(lab / "out.img") as gdal:
        assert np.array_equal(gdal.read().transpose(1, 2, 0), stored)
        assert "predicted" in gdal.tags(ns="ENVI")["virtual_restoration"]
    assert np.array_equal(read_mask(lab / "out.mask.png", source.size), mask)
    uncertainty = tifffile.imread(lab / "u.tif")
    assert uncertainty.dtype == np.float32
    assert np.array_equal(uncertainty > 0, mask)

    recipe = json.loads((lab / "out.recipe.json").read_bytes())
    expected = hashlib.sha256((lab / "scan.img").read_bytes()).hexdigest()
    assert recipe["source"]["checksums"]["data_files"] == [{"name": "scan.img", "sha256": expected}]
    assert (recipe["method"], recipe["settings"]["seed"], recipe["settings"]["split_nm"]) == ("see-through", 5, 780)
    assert recipe["versions"]["numpy"] == np.__version__

    (lab / "mask.png").unlink()
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")  # Another process, and other threads.
    assert "bit for bit" in installed_moldrestore("replay", lab / "out.recipe.json", "-o", lab / "again.hdr").stdout
    for suffix in (".img", ".hdr", ".uncertainty.tif"):
        assert (lab / f"again{suffix}").read_bytes() == (lab / f"out{suffix}").read_bytes()


def test_restoring_imports_no_heavy_library(scan):
    arguments = ["moldrestore", "restore", str(scan), "--mask", "mask.png", "-o", "out.hdr"]
    code = f"""import sys; from napari_moldrestore.cli import main; sys.argv = {arguments}
try: main()
finally: print(*sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code], cwd=scan.parent, capture_output=True, text=True, check=True)
    heavy = {"skimage", "sklearn", "colour", "matplotlib", "dask", "tensorflow", "napari", "jinja2"}
    imported = set(done.stdout.splitlines()[-1].split())
    assert "napari_moldrestore.project.export.recipe" in imported
    assert heavy & imported == set()


def test_methods_are_listed_with_their_settings(moldrestore):
    listed = moldrestore("methods").stdout
    assert "see-through (the default)" in listed
    assert "split_nm=810.0 (300 to 2500)" in listed


@pytest.mark.parametrize(
    ("out", "uncertainty", "method", "settings", "message"),
    [
        ("scan.hdr", None, "telea", {}, "source"),
        ("scan.img.hdr", None, "telea", {}, "source"),
        ("out.hdr", "mask.tif", "see-through", {}, "one of the inputs"),
        ("out.hdr", "u.png", "see-through", {}, "must end in .tif"),
        ("out.hdr", "u.tif", "telea", {}, "does not predict"),
        ("out.hdr", "nowhere/u.tif", "see-through", {}, "no folder"),
        ("out.hdr", None, "magic", {}, "no method"),
        ("out.hdr", None, "telea", {"progress": 1}, "no setting"),
    ],
)
def test_a_refusal_changes_no_file(work, scan, out, uncertainty, method, settings, message):
    lab = scan.parent
    (lab / "mask.tif").write_bytes(b"the user's")
    before = contents(lab)
    outputs = Outputs(lab / out, uncertainty and lab / uncertainty, [lab / "mask.tif"])
    with pytest.raises(MoldRestoreError, match=message):
        restore_to_file(work.cube, work.marking.mask, outputs, method, settings)
    assert contents(lab) == before


def test_an_input_mask_with_the_name_of_the_output_mask_is_left_alone(work, scan):
    own = scan.with_name("mask.png").rename(scan.with_name("out.mask.png"))
    before = own.read_bytes()
    restore_to_file(work.cube, read_mask(own, work.cube.size), Outputs(scan.with_name("out.hdr"), None, [own]), "telea")
    assert own.read_bytes() == before


@pytest.mark.parametrize("failure", [Cancelled("Cancelled."), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failure_while_writing_leaves_the_earlier_output_whole(work, recipe, failure):
    def fail(fraction, doing):
        if doing == "Writing the scan" and fraction == 1:
            raise failure

    before = contents(recipe.parent)
    other = restore(work.cube, np.eye(64, 48), "telea")
    with pytest.raises(MoldRestoreError):
        save_restoration(other, recipe.with_name("out.hdr"), progress=Progress(fail))
    assert contents(recipe.parent) == before


def test_an_earlier_uncertainty_map_does_not_outlive_its_result(work, scan):
    out = Outputs(scan.with_name("out.hdr"))
    save_restoration(replace(work.restoration, uncertainty=np.ones((64, 48))), out)
    assert out.uncertainty.exists()
    save_restoration(work.restoration, out)
    assert not out.uncertainty.exists()


def test_a_draft_is_restored_in_full_so_that_it_replays(work, scan):
    mask = work.marking.mask.copy()
    mask[20:30, 20:30] = True
    draft = follow_mask(restore(work.cube, work.marking.mask), mask)
    save_restoration(draft, scan.with_name("out.hdr"))
    assert not np.array_equal(open_cube(scan.with_name("out.hdr")).stored, draft.after.read_stored())
    assert replay(scan.with_name("out.recipe.json"), scan.with_name("again.hdr"))


@pytest.mark.parametrize(("name", "what"), [("scan.img", "its data"), ("scan.hdr", "its header")])
def test_replay_refuses_a_changed_source(moldrestore, recipe, name, what):
    path = recipe.with_name(name)
    content = path.read_bytes()
    path.write_bytes(content.replace(b"= 10000", b"= 20000") if name.endswith("hdr") else content[::-1])
    before = contents(recipe.parent)
    error = moldrestore("replay", recipe, "-o", recipe.with_name("again.hdr"), ok=False).stderr
    assert what in error
    assert "--scan" in error
    assert contents(recipe.parent) == before


def test_a_recipe_finds_its_scan_after_a_move_or_is_pointed_to_it(recipe, tmp_path):
    alone = tmp_path / "alone.recipe.json"
    shutil.copy(recipe, alone)
    (tmp_path / "deep").mkdir()
    assert replay(recipe, tmp_path / "deep" / "first.hdr")
    assert replay(tmp_path / "deep" / "first.recipe.json", tmp_path / "again.hdr")
    moved = recipe.parent.rename(tmp_path / "archive")
    assert replay(moved / recipe.name, tmp_path / "second.hdr")
    with pytest.raises(ScanMissing, match=r"scan\.hdr"):
        replay(alone, tmp_path / "third.hdr")
    with pytest.raises(ScanChanged):
        replay(alone, tmp_path / "third.hdr", moved / "out.hdr")
    assert replay(alone, tmp_path / "third.hdr", moved / "scan.img")


def test_replay_tells_when_it_differs_and_keeps_its_own_recipe(recipe):
    edited(recipe, lambda values: values["settings"].update(split_nm=600))
    assert not replay(recipe, recipe.with_name("again.hdr"))
    with pytest.raises(MoldRestoreError, match="one of the inputs"):
        replay(recipe, recipe.with_name("out.hdr"))


@pytest.mark.parametrize("kind", ["sample", "layer", "detail"])
def test_scans_that_are_not_a_whole_file_replay_too(kind, sample, scan, tmp_path):
    cube = {
        "sample": sample.moldy,
        "layer": Cube.from_array(sample.moldy.stored[..., ::-1], sample.moldy.wavelengths[::-1], white=9e3),
        "detail": open_cube(scan, detail=[4, 4, 60, 40], white_level=0.9),
    }[kind]
    restore_to_file(cube, np.eye(*cube.size), tmp_path / "out.hdr", "telea")
    assert replay(tmp_path / "out.recipe.json", tmp_path / "again.hdr")
    assert (tmp_path / "again.img").read_bytes() == (tmp_path / "out.img").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda values: values.update(version=99), "newer version"),
        (lambda values: values.update(format="other"), "another kind of file"),
        (lambda values: values.pop("mask_png"), "mask_png"),
        (lambda values: values.update(mask_png="AAAA"), "cannot be read as a recipe"),
        (lambda values: values.update(method="..cli"), "no method"),
        (lambda values: values["settings"].update(mask=1), "no setting"),
        (lambda values: values["source"]["options"].update(progress=1), "cannot be opened"),
        (lambda values: values["source"].update(path="\0", absolute_path="x" * 5000), "is not at"),
        (lambda values: values["source"].update(path="mask.png", absolute_path=None), "cannot be opened"),
        (lambda values: values["source"].update(kind="sample"), "sample"),
    ],
)
def test_a_faulty_recipe_gets_a_plain_message(recipe, change, message):
    with pytest.raises(MoldRestoreError, match=message):
        replay(edited(recipe, change), recipe.with_name("again.hdr"))
    assert not list(recipe.parent.glob("*again*"))


def test_only_the_pixels_that_the_recipe_describes_are_reported_on(work, recipe):
    expected = work.restoration.after.read()
    retouched = work.restoration.after.read_stored() * work.marking.mask[..., None]
    write_envi(recipe.with_name("out.hdr"), replace(work.cube, stored=retouched))
    from_disk = restoration_of(open_recipe(recipe))
    assert from_disk.filler is None
    assert np.array_equal(from_disk.after.read(), expected)
    del from_disk
    recipe.with_name("out.img").write_bytes(recipe.with_name("scan.img").read_bytes())
    assert np.array_equal(restoration_of(open_recipe(recipe)).after.read(), expected)
    with pytest.raises(MoldRestoreError, match="missing or altered"):
        restoration_of(open_recipe(edited(recipe, lambda values: values["settings"].update(split_nm=600))))


def test_a_raw_scan_with_references_is_fetched_from_its_file_and_its_references_are_checked(work, scan):
    levels = np.random.default_rng(0).integers(9000, 12000, (1, 48, 25)).repeat(4, axis=0).astype("u2")
    white = write_envi(scan.with_name("board.hdr"), Cube.from_array(levels, work.cube.wavelengths))
    raw = write_envi(scan.with_name("raw.hdr"), Cube.from_array(work.cube.stored, work.cube.wavelengths))
    result = restore(open_cube(raw, white_reference=white.name), work.marking.mask, "telea")
    save_restoration(result, scan.with_name("out.hdr"))
    filed = restoration_of(open_recipe(scan.with_name("out.recipe.json")))
    assert filed.filler is None
    assert np.array_equal(filed.after.read(), result.after.read())
    write_envi(white, Cube.from_array(levels + 1, work.cube.wavelengths))
    with pytest.raises(ScanChanged, match="references"):
        open_recipe(scan.with_name("out.recipe.json"))


def test_a_restoration_that_is_opened_again_says_that_it_is_one(recipe, scan):
    assert "virtual restoration" in open_cube(scan.with_name("out.hdr")).notes[0]
    assert "virtual restoration" not in " ".join(open_cube(scan).notes)


def test_a_networks_recipe_has_the_version_of_tensorflow(work, tmp_path):
    assert "tensorflow" not in save_restoration(work.restoration, tmp_path / "a.hdr").versions
    assert save_restoration(replace(work.restoration, method="unet"), tmp_path / "b.hdr").versions["tensorflow"]


def test_a_scan_whose_files_are_links_into_a_store_is_found_again(scan, sample, tmp_path):
    for number, path in enumerate((scan, scan.with_suffix(".img"))):
        path.symlink_to(path.rename(tmp_path / f"{number}{path.suffix}"))
    restore_to_file(open_cube(scan), sample.mask[:, :48], tmp_path / "out.hdr", "telea")
    assert replay(tmp_path / "out.recipe.json", tmp_path / "again.hdr")


@pytest.mark.parametrize("interleave", ["bil", "bip", "bsq"])
def test_a_scan_that_is_copied_while_it_is_restored_comes_out_as_if_written_at_once(tmp_path, monkeypatch, interleave):
    monkeypatch.setattr(writing, "BLOCK_VALUES", 3000)
    sample = make_sample(size=48, bands=40)
    moldy = replace(sample.moldy, source=Source(tmp_path / "none", (), interleave=interleave))
    cube, mask = open_cube(write_envi(tmp_path / "scan.hdr", moldy)), np.zeros((48, 48), bool)
    mask[5:9, 10:20] = mask[30:33, 2:8] = True
    restore_to_file(cube, mask, tmp_path / "early.hdr", "telea")
    save_restoration(restore(cube, mask, "telea"), tmp_path / "late.hdr")
    early, late, scan = ((tmp_path / f"{name}.img").read_bytes() for name in ("early", "late", "scan"))
    assert early == late != scan and not list(tmp_path.glob(".*"))
    with pytest.raises(MoldRestoreError, match="empty"):
        restore_to_file(cube, mask & False, tmp_path / "never.hdr")
    assert not list(tmp_path.glob("*never*")) and not list(tmp_path.glob(".*"))
