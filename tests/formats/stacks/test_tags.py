"""What the tags of TIFF and PNG say: wavelengths, tone curves, depths, no-data and orientation."""

import imagecodecs
import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.masks.files import read_mask
from napari_moldrestore.formats.opening import MissingWavelengths, open_cube

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
NM = [450, 550, 650, 1050]
LIGHT = np.random.default_rng(0).uniform(0.05, 0.95, (4, 6, 5))
PLANES = np.round(LIGHT * 65535).astype("u2")
SRGB = 1.055 * LIGHT ** (1 / 2.4) - 0.055


def check(cube, light=LIGHT, atol=1e-4):
    assert cube.wavelengths.tolist() == NM
    np.testing.assert_allclose(cube.read(), np.moveaxis(light, 0, 2), atol=atol)


def geotiff(path, planes, **options):
    count, height, width = planes.shape
    file = rasterio.open(path, "w", width=width, height=height, count=count, dtype=planes.dtype, **options)
    file.write(planes)
    return file


@pytest.mark.parametrize(
    "channels",
    [
        {"Name": ["DAPI", "b", "c", "d"], "EmissionWavelength": NM, "ExcitationWavelength": [365] * 4},
        {"ExcitationWavelength": [nm / 1000 for nm in NM], "ExcitationWavelengthUnit": ["µm"] * 4},
        {"Name": [f"{nm} nm" for nm in NM]},
    ],
)
def test_ome_channels(tmp_path, channels):
    tifffile.imwrite(tmp_path / "a.ome.tif", PLANES, metadata={"axes": "CYX", "Channel": channels})
    check(open_cube(tmp_path / "a.ome.tif"))
    (tmp_path / "a.txt").write_text("400 500 600 700")
    assert open_cube(tmp_path / "a.ome.tif").wavelengths.tolist() == [400, 500, 600, 700]


@pytest.mark.parametrize(
    "tags",
    [
        lambda nm: {"wavelength": nm / 1000, "wavelength_units": "Micrometers"},
        lambda nm: {"ns": "IMAGERY", "CENTRAL_WAVELENGTH_UM": nm / 1000},
    ],
)
def test_gdal_band_metadata(tmp_path, tags):
    with geotiff(tmp_path / "a.tif", PLANES) as file:
        for band, nm in enumerate(NM, 1):
            file.update_tags(band, **tags(nm))
            file.set_band_description(band, f"Band {400 + band}")
    check(open_cube(tmp_path / "a.tif"))


@pytest.mark.parametrize(
    "tags", [{"wavelength": "{450, 550, 650, 1050}"}, {f"Band_{at}": f"{nm} Nanometers" for at, nm in enumerate(NM, 1)}]
)
def test_an_envi_header_s_fields_as_gdal_carries_them_over(tmp_path, tags):
    with geotiff(tmp_path / "a.tif", PLANES) as file:
        file.update_tags(**tags)
    check(open_cube(tmp_path / "a.tif"))


@pytest.mark.parametrize("label", ["Band {}", "IMG_0{}", "slice {}", "{}", "z=1.{}"])
def test_numbered_pages_have_no_wavelengths(tmp_path, label):
    labels = [label.format(number) for number in (401, 402, 404, 405)]
    tifffile.imwrite(tmp_path / "a.tif", PLANES, imagej=True, metadata={"Labels": labels})
    with pytest.raises(MissingWavelengths, match="serial numbers"):
        open_cube(tmp_path / "a.tif")


def test_exposures_in_the_labels_are_no_wavelengths(tmp_path):
    labels = [f"exposure = {time}" for time in (800, 400, 250, 500)]
    tifffile.imwrite(tmp_path / "a.tif", PLANES, imagej=True, metadata={"Labels": labels})
    with pytest.raises(MissingWavelengths):
        open_cube(tmp_path / "a.tif")


def test_four_8_bit_bands_are_a_cube_and_a_picture_with_alpha_is_not(tmp_path):
    geotiff(tmp_path / "a.tif", np.round(LIGHT * 255).astype("u1")).close()
    with pytest.raises(MissingWavelengths):
        open_cube(tmp_path / "a.tif")
    check(open_cube(tmp_path / "a.tif", wavelengths=NM), atol=2e-3)
    Image.new("RGBA", (5, 6), (10, 20, 30, 255)).save(tmp_path / "photo.tif")
    with pytest.raises(MoldRestoreError, match="one picture"):
        open_cube(tmp_path / "photo.tif", wavelengths=NM)


def png_chunk(kind, content):
    (info := PngImagePlugin.PngInfo()).add(kind, content)
    return {"pnginfo": info}


@pytest.mark.parametrize(
    ("suffix", "encoded", "top", "declared"),
    [
        ("png", np.stack([SRGB] * 3, axis=3), 255, {"icc_profile": imagecodecs.cms_profile("srgb")}),
        ("png", SRGB, 65535, png_chunk(b"sRGB", b"\0")),
        ("png", LIGHT**0.5, 255, png_chunk(b"gAMA", (50_000).to_bytes(4))),
        ("tif", LIGHT ** (1 / 1.8), 65535, {"icc_profile": imagecodecs.cms_profile("gray", gamma=1.8)}),
        ("tif", np.stack([LIGHT ** (1 / 2.2)] * 3, axis=3), 255, {"icc_profile": imagecodecs.cms_profile("adobergb")}),
        ("tif", LIGHT, 65535, {"icc_profile": imagecodecs.cms_profile("gray", gamma=1.0)}),
    ],
)
def test_a_declared_curve_is_undone(tmp_path, suffix, encoded, top, declared):
    stored = np.round(encoded * top).astype(np.min_scalar_type(top))
    for nm, plane in zip(NM, stored, strict=True):
        Image.fromarray(plane).save(tmp_path / f"{nm}nm.{suffix}", **declared)
    check(open_cube(tmp_path), atol=1.2 / top + 1e-4)
    check(open_cube(tmp_path, linearise=False, white_level=1), stored.reshape(4, 6, 5, -1)[..., 0])


def test_a_stack_s_profile_holds_for_all_pages_and_a_damaged_one_is_named(tmp_path):
    pages = {"data": np.round(LIGHT**0.5 * 65535).astype("u2"), "photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "a.tif", **pages, iccprofile=imagecodecs.cms_profile("gray", gamma=2.0))
    check(open_cube(tmp_path / "a.tif", wavelengths=NM))
    tifffile.imwrite(tmp_path / "b.tif", **pages, iccprofile=b"junk" * 40)
    with pytest.raises(MoldRestoreError, match=r"profile.*damaged.*--no-linearise"):
        open_cube(tmp_path / "b.tif", wavelengths=NM)
    check(open_cube(tmp_path / "b.tif", wavelengths=NM, linearise=False), LIGHT**0.5)


@pytest.mark.parametrize("linearise", [True, False])
@pytest.mark.parametrize("types", [("u1", "u2", "u1", "u2"), ("u2", "f4", "u1", "u2")])
def test_mixed_depths_come_to_one_scale(tmp_path, types, linearise):
    (tmp_path / "bands").mkdir()
    with tifffile.TiffWriter(tmp_path / "a.tif") as stack:
        for nm, plane, dtype in zip(NM, LIGHT, types, strict=True):
            values = (plane if dtype == "f4" else np.round(plane * np.iinfo(dtype).max)).astype(dtype)
            stack.write(values, metadata=None)
            tifffile.imwrite(tmp_path / "bands" / f"{nm}nm.tif", values)
    for name in ("a.tif", "bands"):
        check(open_cube(tmp_path / name, wavelengths=NM, linearise=linearise), atol=2e-3)


@pytest.mark.parametrize("no_data", [(7, 7, 7, 7), (None, 7, 0, 65535)])
def test_no_data_and_scale_in_a_folder(tmp_path, no_data):
    planes, light = PLANES.copy(), PLANES * 1e-5
    planes[0, 0, 0], light[0, 0, 0] = 7, 7e-5
    for band, (nm, value) in enumerate(zip(NM, no_data, strict=True)):
        if value is not None:
            planes[band, band, 0], light[band, band, 0] = value, np.nan
        with geotiff(tmp_path / f"{nm}nm.tif", planes[band : band + 1], nodata=value) as file:
            file.scales = [1e-5]
    check(open_cube(tmp_path), light)


def test_transparent_pixels_are_no_data(tmp_path):
    alpha = np.where(np.arange(30).reshape(6, 5) == 8, 0, 255)
    for nm, plane in zip(NM, np.round(LIGHT * 255), strict=True):
        Image.fromarray(np.dstack([plane, alpha]).astype("u1")).save(tmp_path / f"{nm}nm.png")
    check(open_cube(tmp_path), np.where(alpha, LIGHT, np.nan), atol=2e-3)


def save_tagged(path, plane, orientation):
    image = Image.fromarray(np.ascontiguousarray(plane))
    image.getexif()[274] = orientation
    if path.suffix == ".png":
        image.save(path, exif=image.getexif())
    else:
        tifffile.imwrite(path, plane, extratags=[(274, "H", 1, orientation)])
    return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_bands_are_turned_as_an_editor_shows_them(tmp_path, orientation):
    shown = [
        save_tagged(tmp_path / f"{nm}nm.{'png' if nm < 600 else 'tif'}", plane, orientation)
        for nm, plane in zip(NM, PLANES, strict=True)
    ]
    check(open_cube(tmp_path), np.array(shown) / 65535)
    check(open_cube(tmp_path, upright=False))
    tifffile.imwrite(tmp_path / "a.tif", PLANES, photometric="minisblack", extratags=[(274, "H", 1, orientation, True)])
    check(open_cube(tmp_path / "a.tif", wavelengths=NM), np.array(shown) / 65535)


@pytest.mark.parametrize(("orientation", "quarters"), [(3, 2), (6, 1), (3, 0), (6, 0)])
def test_a_band_whose_tag_differs_stays_in_register(tmp_path, orientation, quarters):
    """Its pixels may really be turned. Or only its tag is, by a camera that points at the floor."""
    planes = (PLANES[0] * np.array([0.7, 0.8, 0.9, 1])[:, None, None]).astype("u2")
    for nm, plane in zip(NM, planes, strict=True):
        save_tagged(tmp_path / f"{nm}nm.tif", *((np.rot90(plane, quarters), orientation) if nm == 450 else (plane, 1)))
    check(open_cube(tmp_path), planes / 65535)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_mask_lies_on_a_turned_scan_whether_it_has_the_same_tag_or_was_saved_upright(tmp_path, suffix):
    for nm, plane in zip(NM, PLANES, strict=True):
        save_tagged(tmp_path / f"{nm}nm.tif", plane, 6)
    cube = open_cube(tmp_path)
    shown = save_tagged(tagged := tmp_path / f"a.mask.{suffix}", (LIGHT[0] > 0.8).astype("u1") * 255, 6)
    save_tagged(plain := tmp_path / f"b.mask.{suffix}", shown, 1)
    for path in (tagged, plain):
        np.testing.assert_array_equal(read_mask(path, cube.size), cube.read()[..., 0] > 0.8)
