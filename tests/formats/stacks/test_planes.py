from types import SimpleNamespace

import imagecodecs
import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats import scratch
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import MissingWavelengths, open_cube

NM = [365, 450, 940, 1050]
PLANES = np.random.default_rng(0).integers(1000, 60_000, (4, 6, 5)).astype("u2")


def check(cube):
    np.testing.assert_array_equal(cube.read_stored()[..., cube.order], PLANES.transpose(1, 2, 0))
    assert cube.wavelengths.tolist() == NM


def save_bands(folder, name):
    for number, (nm, plane) in enumerate(zip(NM, PLANES, strict=True)):
        Image.fromarray(plane).save(folder / name.format(nm=nm, i=number + 9, serial=number + 1101))


@pytest.mark.parametrize(
    "name",
    [
        "{nm}.png",
        "img_{nm}.png",
        "inv1924.365_{nm}nm.TIF",
        "2023_obj512-{nm:04}_F.tiff",
        "leaf+MB{nm}IR_{i:03}.tif",
        "IMG_{serial}_{nm}.png",
    ],
)
def test_a_folder_with_wavelengths_in_its_names(tmp_path, name):
    save_bands(tmp_path, name)
    Image.new("RGB", (2, 2)).save(tmp_path / "preview.png")
    (tmp_path / "._450nm.tif").write_bytes(b"junk")
    cube = open_cube(tmp_path)
    check(cube)
    assert "preview.png" in cube.notes[0]
    np.testing.assert_array_equal(open_cube(write_envi(tmp_path / "out.hdr", cube)).read(), cube.read())
    check(open_cube(tmp_path))


@pytest.mark.parametrize("name", ["band{i}.png", "IMG_{serial}.tif"])
def test_a_folder_without_them_takes_a_list(tmp_path, name, monkeypatch):
    monkeypatch.setattr(scratch, "IN_MEMORY_BYTES", 10)
    save_bands(tmp_path, name)
    with pytest.raises(MissingWavelengths):
        open_cube(tmp_path)
    check(open_cube(tmp_path, wavelengths=NM))
    (tmp_path / "Wavelengths.txt").write_text("365\n450\n940\n1050\n")
    check(open_cube(tmp_path))


def test_a_full_temporary_folder_is_a_message_and_no_crash(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "IN_MEMORY_BYTES", 10)
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=100))
    save_bands(tmp_path, "{nm}.png")
    with pytest.raises(MoldRestoreError, match="temporary files"):
        open_cube(tmp_path)


@pytest.mark.parametrize(
    ("name", "picture", "cause"),
    [
        ("600nm.png", PLANES[0, :3], "one size"),
        ("600nm.tif", PLANES[0].astype("f4"), "depth"),
        ("600nm.tif", PLANES[0].astype("i4"), "depth"),
        ("600nm.tif", None, "could not be read"),
    ],
)
def test_a_band_that_does_not_belong_is_named(tmp_path, name, picture, cause):
    save_bands(tmp_path, "{nm}nm.png")
    (tmp_path / name).write_bytes(b"junk") if picture is None else Image.fromarray(picture).save(tmp_path / name)
    with pytest.raises(MoldRestoreError, match=f"{name}.*{cause}"):
        open_cube(tmp_path)


def appended(path):
    for plane in PLANES:
        tifffile.imwrite(path, plane, append=True)


def with_a_preview_and_mixed_compression(path):
    with tifffile.TiffWriter(path) as file:
        file.write(np.zeros((2, 2, 3), "u1"), subfiletype=1, metadata=None)
        for number, plane in enumerate(PLANES):
            file.write(plane, compression="lzw" if number % 2 else None, metadata=None)


def with_pillow(path):
    first, *others = map(Image.fromarray, PLANES)
    first.save(path, save_all=True, append_images=others, compression="tiff_lzw")


@pytest.mark.parametrize(
    "save",
    [
        appended,
        with_pillow,
        with_a_preview_and_mixed_compression,
        lambda path: tifffile.imwrite(path, PLANES, photometric="minisblack", byteorder=">"),
        lambda path: tifffile.imwrite(path, PLANES, photometric="minisblack", planarconfig="separate", tile=(16, 16)),
        lambda path: tifffile.imwrite(path, PLANES.transpose(1, 2, 0), photometric="minisblack", planarconfig="contig"),
        lambda path: tifffile.imwrite(path, PLANES, imagej=True, truncate=True),
    ],
)
def test_a_multi_page_tiff_with_a_list(tmp_path, save):
    save(path := tmp_path / "stack.tif")
    with pytest.raises(MissingWavelengths, match="list of 4"):
        open_cube(path)
    check(open_cube(path, wavelengths=NM))
    path.with_suffix(".csv").write_text("page,nm\n1,365\n2,450\n3,940\n4,1050\n")
    check(open_cube(path))


def test_wavelengths_in_imagej_labels(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PLANES, imagej=True, metadata={"Labels": [f"{nm} nm" for nm in NM]})
    check(open_cube(tmp_path / "a.tif"))


def test_a_photograph_is_no_stack(tmp_path):
    Image.new("RGB", (5, 6)).save(tmp_path / "photo.tif")
    assert open_cube(tmp_path / "photo.tif").photograph is not None


def test_grey_bands_saved_as_16_bit_rgb_keep_their_depth(tmp_path):
    for nm, plane in zip(NM, PLANES, strict=True):
        (tmp_path / f"{nm}nm.png").write_bytes(imagecodecs.png_encode(np.dstack([plane] * 3)))
    check(open_cube(tmp_path))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_gdal_s_scale_and_no_data_are_honoured(tmp_path):
    layout = {"width": 5, "height": 6, "count": 4, "dtype": "uint16", "nodata": PLANES[0, 0, 0]}
    with rasterio.open(tmp_path / "a.tif", "w", **layout) as file:
        file.write(PLANES)
        file.scales, file.offsets = [1e-5, 1e-5, 2e-5, 1e-5], [0, 0.1, 0, 0]
    expected = PLANES.transpose(1, 2, 0) * [1e-5, 1e-5, 2e-5, 1e-5] + [0, 0.1, 0, 0]
    expected[0, 0, 0] = np.nan
    np.testing.assert_allclose(open_cube(tmp_path / "a.tif", wavelengths=NM).read(), expected, rtol=1e-6)


def test_pages_in_which_zero_is_white_are_turned_round(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", ~PLANES, photometric="miniswhite", metadata=None)
    cube = open_cube(tmp_path / "a.tif", wavelengths=NM, white_level=1)
    np.testing.assert_array_equal(cube.read(), PLANES.transpose(1, 2, 0))
