"""A frame camera's flat and dark frames, as pictures."""

import numpy as np
import pytest
import tifffile

from napari_moldrestore import MoldRestoreError, Work, load_work, open_cube, save_work

NM = [940, 450, 625]
PAINT = np.random.default_rng(0).uniform(0.1, 0.9, (3, 12, 16))
LIGHT = np.multiply.outer([1500, 3500, 2500], np.outer(np.linspace(0.7, 1, 12), np.linspace(1, 0.8, 16)))
RAW, WHITE, DARK = (np.round(share * LIGHT + 200).astype("u2") for share in (PAINT, 1, 0))
EXPECTED = PAINT[np.argsort(NM)].transpose(1, 2, 0)


@pytest.fixture
def save(tmp_path):
    def pictures(name, planes):
        for shot, (nm, plane) in enumerate(zip(NM, planes, strict=False), 1):
            (path := tmp_path / "leaf" / name.format(nm=nm, shot=shot)).parent.mkdir(parents=True, exist_ok=True)
            tifffile.imwrite(path, plane)
        return tmp_path / "leaf"

    return pictures


@pytest.mark.parametrize(
    ("bands", "white", "dark"),
    [
        ("leaf_{nm}nm.tif", "white_{nm}nm.tif", "dark_{nm}nm.tif"),
        ("White_Lady_{nm}nm.tif", "flat_{nm}.tif", "White_Lady_dark.tif"),
        ("leaf+MB{nm}XY_00{shot}.tif", "Flat fields/F+MB{nm}XY_01{shot}.tif", "darks/d.tif"),
        ("band_{shot}.tif", "white_{shot}.tif", "dark/band_{shot}.tif"),
    ],
)
def test_frames_in_a_folder_of_bands_flatten_it(save, tmp_path, bands, white, dark):
    save(white, WHITE), save(dark, DARK)
    given = {"wavelengths": NM} if "{nm}" not in bands else {}
    cube = open_cube(folder := save(bands, RAW), **given)
    np.testing.assert_allclose(cube.read(), EXPECTED, atol=2e-3)
    save_work(Work(cube), tmp_path / "leaf.moldwork")
    np.testing.assert_array_equal(load_work(tmp_path / "leaf.moldwork").cube.read(), cube.read())
    assert open_cube(folder, references=False, **given).flat is None


@pytest.mark.parametrize(("name", "whites", "why"), [("{nm}nm_F.tif", 3, "flattened"), ("{nm}nm.tif", 2, "for 625 nm")])
def test_frames_that_cannot_serve_are_named_in_the_notes(save, name, whites, why):
    save("white_{nm}nm.tif", WHITE[:whites])
    cube = open_cube(save(name, RAW))
    assert cube.flat is None and why in " ".join(cube.notes)


def test_work_that_was_made_without_the_frames_stays_as_it_was(save, tmp_path):
    cube = open_cube(save("leaf_{nm}nm.tif", RAW))
    save_work(Work(cube), tmp_path / "leaf.moldwork")
    save("flats/leaf_{nm}nm.tif", WHITE)
    np.testing.assert_array_equal(load_work(tmp_path / "leaf.moldwork").cube.read(), cube.read())


def test_a_broken_frame_is_refused(save):
    save("white_{nm}nm.tif", WHITE).joinpath("white_625nm.tif").write_bytes(b"II*")
    with pytest.raises(MoldRestoreError, match=r"white reference.*white_625nm"):
        open_cube(save("leaf_{nm}nm.tif", RAW))


def test_multi_page_tiffs_serve_as_references_in_the_order_of_the_scan_s_pages(tmp_path):
    for name, pages in (("scan", RAW), ("w", WHITE), ("d", DARK)):
        tifffile.imwrite(tmp_path / f"{name}.tif", pages, photometric="minisblack")
    cube = open_cube(tmp_path / "scan.tif", wavelengths=NM, white_reference="w.tif", dark_reference="d.tif")
    np.testing.assert_allclose(cube.read(), EXPECTED, atol=2e-3)
