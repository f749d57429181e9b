"""Work from the first version, which read some files in another way, opens on the picture that it was made on."""

import json
import zipfile

import imagecodecs
import numpy as np
import pytest
import tifffile

from napari_moldrestore.cube import Cube
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.project.storage.link import ScanChanged
from napari_moldrestore.project.storage.saved import load_work, save_work
from napari_moldrestore.project.work import Work
from napari_moldrestore.restoration.run import restore

PLANES = np.random.default_rng(0).integers(9000, 60_000, (4, 12, 10)).astype("u2")
MASK = np.arange(120).reshape(12, 10) % 37 == 14


def saved(cube, path, recorded=None):
    """Saved work with a result, whose options are replaced by those that the first version `recorded`."""
    work = Work(cube)
    work.marking.load_mask(MASK)
    work.method, work.restoration = "telea", restore(cube, MASK, "telea")
    save_work(work, path)
    if recorded is not None:
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        manifest = json.loads(files["work.json"])
        manifest["scan"]["options"] = recorded
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (files | {"work.json": json.dumps(manifest)}).items():
                archive.writestr(name, content)
    return work


def check(work, path):
    for _ in range(2):  # Saving it again changes nothing.
        again = load_work(path, warn=pytest.fail)
        np.testing.assert_array_equal(again.cube.wavelengths, work.cube.wavelengths)
        np.testing.assert_array_equal(again.restoration.after.read(), work.restoration.after.read())
        np.testing.assert_array_equal(again.marking.mask, MASK)
        save_work(again, path)
    return " ".join(again.cube.notes)


def bands(folder, names, **tags):
    folder.mkdir()
    for name, plane in zip(names, PLANES, strict=True):
        tifffile.imwrite(folder / name, plane, **tags)
    return folder


@pytest.mark.parametrize("first_version", [True, False])
def test_orientation_and_curve_stay_as_they_were(tmp_path, first_version):
    tags = {"extratags": [(274, "H", 1, 3)], "iccprofile": imagecodecs.cms_profile("gray", gamma=2.2)}
    folder = bands(tmp_path / "leaf", [f"{nm}nm.tif" for nm in (450, 550, 650, 950)], **tags)
    cube = open_cube(folder, upright=not first_version, linearise=not first_version)
    notes = check(saved(cube, tmp_path / "a.moldwork", {} if first_version else None), tmp_path / "a.moldwork")
    assert ("passed over" in notes) == ("not undone" in notes) == first_version


@pytest.mark.parametrize(
    ("pictures", "recorded"),
    [
        ({"IMG_0412.tif": 412, "IMG_0413.tif": 413, "IMG_0415.tif": 415, "IMG_0418.tif": 418}, {}),
        ({"a+MB450RB.tif": 450, "a+MB550GN.tif": 550, "a+TX635Rd.tif": 635, "a+MB940IR.tif": 940}, {}),
        (
            {"3_448.tif": 950, "4_548.tif": 450, "1_648.tif": 550, "2_948.tif": 650},
            {"wavelengths": [950, 450, 550, 650]},
        ),
    ],
)
def test_a_folder_keeps_its_bands_in_their_order(tmp_path, pictures, recorded):
    folder = bands(tmp_path / "leaf", pictures)
    work = saved(open_cube(folder, pictures=pictures), tmp_path / "a.moldwork", recorded)
    (folder / "wavelengths.txt").write_text("400 500 600 700")
    assert "by hand" in check(work, tmp_path / "a.moldwork")


def test_a_renamed_band_is_the_same_and_a_lost_one_locks_no_handwork_up(tmp_path):
    folder = bands(tmp_path / "leaf", [f"{nm}nm.tif" for nm in (450, 550, 650, 950)])
    work = saved(open_cube(folder), path := tmp_path / "a.moldwork")
    (folder / "550nm.tif").rename(folder / "550nm green.tif")
    check(work, path)
    (folder / "950nm.tif").unlink()
    with pytest.raises(ScanChanged):
        load_work(path)
    np.testing.assert_array_equal(load_work(path, accept_changed=True, warn=str).marking.mask, MASK)


@pytest.fixture
def envi(tmp_path):
    def save(name, planes, old="", new=""):
        header = write_envi(tmp_path / f"{name}.hdr", Cube.from_array(planes.transpose(1, 2, 0), [401, 402, 403, 404]))
        header.write_text(header.read_text().replace("white level", "; ").replace(old, new))
        return header

    return save


def test_band_numbers_stay_the_wavelengths_until_they_are_corrected(envi, tmp_path):
    cube = open_cube(envi("scan", PLANES, "Nanometers", "Index"), wavelengths=[401, 402, 403, 404])
    saved(cube, tmp_path / "a.moldwork", {})
    again = load_work(tmp_path / "a.moldwork", warn=pytest.fail)
    assert again.cube.wavelengths.tolist() == [401, 402, 403, 404]
    assert "Correct them" in again.cube.notes[-1]


def test_references_that_it_was_made_without_stay_out(envi, tmp_path):
    line = np.ones((4, 1, 10), "u2")
    envi("WHITEREF_scan", 62_000 * line)
    envi("DARKREF_scan", 900 * line)
    work = saved(open_cube(envi("scan", PLANES)), tmp_path / "a.moldwork")
    envi("WHITEDARKREF_scan", 300 * line)
    assert "passed over: WHITEDARKREF_scan.hdr" in check(work, tmp_path / "a.moldwork")


def test_a_broken_reference_locks_no_handwork_up(envi, tmp_path):
    envi("WHITEREF_scan", PLANES).with_suffix(".img").write_bytes(b"short")
    work = saved(open_cube(envi("scan", PLANES), references=False), tmp_path / "a.moldwork", {})
    assert "not calibrated" in load_work(tmp_path / "a.moldwork").cube.notes[-1]
    check(work, tmp_path / "a.moldwork")


def test_work_on_references_that_are_now_refused_says_so(envi, tmp_path):
    envi("WHITEREF_scan", np.full((4, 1, 10), 62_000, "u2"))
    saved(open_cube(envi("scan", PLANES)), path := tmp_path / "a.moldwork")
    envi("narrow", np.full((4, 1, 7), 62_000, "u2"))
    for suffix in (".hdr", ".img"):
        (tmp_path / f"narrow{suffix}").replace(tmp_path / f"WHITEREF_scan{suffix}")
    with pytest.raises(ScanChanged, match=r"now refused.*7 columns wide"):
        load_work(path)
    np.testing.assert_array_equal(load_work(path, accept_changed=True, warn=str).marking.mask, MASK)
