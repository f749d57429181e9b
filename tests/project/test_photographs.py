"""Photographs and pairs through the commands, saved work, the recipe and the export."""

import json
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image

import napari_moldrestore as mr
from napari_moldrestore.formats.origin import adopt_picture
from napari_moldrestore.project.batch.collection import collect
from napari_moldrestore.project.batch.run import Plan, restore_all
from napari_moldrestore.project.export import replay as replaying
from napari_moldrestore.project.storage.link import ScanChanged
from napari_moldrestore.restoration.registry import METHODS
from napari_moldrestore.restoration.run import why_unusable


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def restored_work(cube, photographs, method="telea"):
    work = mr.Work(cube)
    work.marking.load_mask(pixels(photographs / "leaf.mask.png"))
    work.method = method
    work.restoration = mr.restore(cube, work.marking.mask, work.method)
    return work


def test_a_pair_from_the_mask_to_a_replay_elsewhere(moldrestore, photographs, tmp_path):
    mask, points = pixels(photographs / "leaf.mask.png"), "20,20,28,21 20,140,29,171 100,80,128,95"
    pair = (photographs / "leaf.png", "--infrared", photographs / "ir.tif", "--matching-points", points)
    done = moldrestore("restore", *pair, "--mask", photographs / "leaf.mask.png", "-o", photographs / "out.tif")
    assert "aligned from matching points" in done.stdout
    before, after = pixels(photographs / "leaf.png"), tifffile.imread(photographs / "out.tif")
    np.testing.assert_array_equal(after[~mask], before[~mask])
    assert after[mask][:, 2].mean() > 1.15 * before[mask][:, 2].mean()
    with tifffile.TiffFile(photographs / "out.tif") as file:
        assert file.pages[0].description.startswith("Virtual restoration")
    assert "leaves" not in (photographs / "out.recipe.json").read_text()

    moved = photographs.rename(tmp_path / "elsewhere")
    assert mr.replay(moved / "out.recipe.json", moved / "again.png")
    np.testing.assert_array_equal(pixels(moved / "again.png"), after)


def test_outputs_that_would_do_harm_are_refused(photographs):
    cube, mask = mr.open_cube(photographs / "leaf.png", infrared="ir.tif"), pixels(photographs / "leaf.mask.png")
    for _ in range(2):  # Its own earlier output is replaced.
        mr.restore_to_file(cube, mask, photographs / "out.tif", "telea")
    earlier = {path: path.read_bytes() for path in photographs.iterdir()}
    for name, fault in (
        ("leaf.png", "source scan"),
        ("ir.tif", "source scan"),
        ("other.tif", "exists already"),
        ("out.mask.png", "exists already"),
        ("out.png", "is the recipe of out.tif"),
        ("new.jpg", "JPEG would change every pixel"),
        ("new.hdr", "must end in .tif or .png"),
    ):
        with pytest.raises(mr.MoldRestoreError, match=fault):
            mr.restore_to_file(cube, mask, photographs / name, "telea")
    with pytest.raises(mr.MoldRestoreError, match="exists already"):
        mr.write_mask(photographs / "out.tif", mask)
    with pytest.raises(mr.MoldRestoreError, match=r"must end in \.hdr"):
        mr.restore_to_file(mr.Cube.from_array(cube.read(), cube.wavelengths), mask, photographs / "scan.tif", "telea")
    assert earlier == {path: path.read_bytes() for path in photographs.iterdir()}


@pytest.mark.parametrize("in_memory", [False, True])
def test_saved_work_brings_back_the_pair_and_its_result(photographs, in_memory):
    origin = adopt_picture(pixels(photographs / "leaf.png"), "Leaf", None if in_memory else photographs / "leaf.png")
    cube = origin.changed(infrared=str(photographs / "ir.tif")).open()
    work = restored_work(cube, photographs)
    mr.save_work(work, photographs / "leaf.moldwork")
    assert len(list(photographs.glob("leaf.scan-*.tif"))) == 2 * in_memory
    again = mr.load_work(photographs / "leaf.moldwork")
    assert again.stale is None and again.cube.photograph.is_pair
    np.testing.assert_array_equal(again.restoration.after.read(), work.restoration.after.read())


def test_losing_the_infrared_photograph_locks_no_handwork_up(photographs):
    work = restored_work(mr.open_cube(photographs / "leaf.png", infrared="ir.tif"), photographs)
    mr.save_work(work, photographs / "leaf.moldwork")
    (photographs / "ir.tif").unlink()
    with pytest.raises(ScanChanged, match=r"lacks ir\.tif"):
        mr.load_work(photographs / "leaf.moldwork")
    again = mr.load_work(photographs / "leaf.moldwork", accept_changed=True, warn=lambda text: None)
    assert again.cube.shape[2] == 3 and again.restoration is None
    np.testing.assert_array_equal(again.marking.mask, work.marking.mask)


def test_the_export_and_its_report_claim_no_spectra_and_no_infrared(photographs):
    work = restored_work(mr.open_cube(photographs / "leaf.png"), photographs, "see-through")
    mr.export(work, photographs / "filed")
    np.testing.assert_array_equal(pixels(photographs / "filed/restored.tif"), pixels(photographs / "filed/after.png"))
    page = (photographs / "filed/report.html").read_text("utf-8")
    assert "The damage in each channel" in page and "-o again.tif" in page
    for word in ("infrared", "continuum", "Clear above", " nm", "illuminant"):
        assert word not in page
    assert "continuum" not in (photographs / "filed/spectra.csv").read_text("utf-8")


def test_a_report_takes_a_pair_s_result_from_the_filed_picture(photographs, monkeypatch):
    work = restored_work(mr.open_cube(photographs / "leaf.png", infrared="ir.tif"), photographs)
    mr.save_restoration(work.restoration, photographs / "out.png")
    monkeypatch.delattr(replaying, "restore")
    found = replaying.restoration_of(replaying.open_recipe(photographs / "out.recipe.json"))
    np.testing.assert_array_equal(mr.render(found.after), pixels(photographs / "out.png"))


def test_a_batch_finds_photographs_and_pairs_and_skips_what_is_done(photographs):
    for name in ("paired", "mismatched"):
        for ending in (".png", ".mask.png"):
            shutil.copy(photographs / f"leaf{ending}", photographs / f"{name}{ending}")
    (photographs / "ir.tif").rename(photographs / "paired_IR.tif")
    (photographs / "other.tif").rename(photographs / "mismatched.infrared.tif")
    for status in ("restored", "skipped"):
        outcomes = restore_all(collect([photographs]), Plan(photographs / "out", "telea", {}, {}))
        assert {one.item.name: one.status for one in outcomes} == {
            "leaf": status,
            "mismatched": "failed",
            "paired": status,
        }
    recipe = json.loads((photographs / "out/paired.restored.recipe.json").read_text())
    assert recipe["source"]["options"]["infrared"] == "paired_IR.tif"
    assert (photographs / "out/leaf.restored.tif").is_file()


def test_the_networks_say_why_they_cannot_work_on_a_pair(photographs):
    cube = mr.open_cube(photographs / "leaf.png", infrared="ir.tif")
    reasons = {name: reason for name, method in METHODS.items() if (reason := why_unusable(method, cube))}
    assert list(reasons) == ["autoencoder", "cnn3d", "unet"]
    assert all("leaf is a photograph" in reason for reason in reasons.values())
