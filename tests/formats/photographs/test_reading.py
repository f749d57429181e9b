import io
import struct
from itertools import product

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from skimage import color

import napari_moldrestore as mr
from napari_moldrestore import colour

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
DEEP = np.random.default_rng(1).integers(0, 2**16, (24, 32, 3), np.uint16)
MASK = np.pad(np.ones((6, 8), bool), ((9, 9), (12, 12)))
SRGB, ADOBE = imagecodecs.cms_profile("srgb"), imagecodecs.cms_profile("adobergb")
PROPHOTO = imagecodecs.cms_profile(
    "rgb", whitepoint=[0.3457, 0.3585], primaries=[0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001], gamma=1.8
)


def scanner_profile():
    """One table from RGB to XYZ and none back, as a scanner's profile has, with channels that leak into each other."""
    grid = np.array(list(product(np.linspace(0, 1, 9), repeat=3)))
    xyz = color.rgb2xyz(0.7 * grid + 0.3 * grid.min(axis=1, keepdims=True)) * [1.014, 1, 0.758]
    straight = struct.pack(">6H", *[0, 65535] * 3)
    table = b"mft2" + struct.pack(">4x4B9i2H", 3, 3, 9, 0, *np.eye(3, dtype=int).ravel() << 16, 2, 2)
    table += straight + np.rint(xyz * 32768).astype(">u2").tobytes() + straight
    header = struct.pack(">I4xI", 144 + len(table), 0x02400000) + b"scnrRGB XYZ " + bytes(12) + b"acsp"
    return (
        header.ljust(68, b"\0") + SRGB[68:80] + bytes(48) + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    )


def as_a_viewer_shows(pixels, profile):
    source, screen = (ImageCms.ImageCmsProfile(io.BytesIO(one)) for one in (profile, SRGB))
    exact = {"renderingIntent": 1, "outputMode": "RGB", "flags": ImageCms.Flags.NOOPTIMIZE}
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), source, screen, **exact)).astype(int)


@pytest.mark.parametrize("profile", [None, SRGB], ids=["assumed", "embedded"])
@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg"])
def test_srgb_is_linear_light_in_ascending_wavelength_and_renders_as_itself(tmp_path, name, profile):
    Image.fromarray(PIXELS).save(tmp_path / name, icc_profile=profile, **({"quality": 10} if "jpg" in name else {}))
    with Image.open(tmp_path / name) as image:
        shown = np.asarray(image)
    cube = mr.open_cube(tmp_path / name)
    assert cube.wavelengths.tolist() == [465, 550, 610]
    linear = np.where(shown > 10, ((shown / 255 + 0.055) / 1.055) ** 2.4, shown / 255 / 12.92)
    np.testing.assert_allclose(np.asarray(cube), linear[..., ::-1], atol=1e-4)
    np.testing.assert_array_equal(mr.render(cube, illuminant="A"), shown)
    assert ("taken as sRGB" in cube.notes[0]) == (profile is None)
    assert any("JPEG" in note for note in cube.notes) == ("jpg" in name)
    assert colour.caveat(cube) is None and not cube.has_infrared


@pytest.mark.parametrize("profile", [ADOBE, PROPHOTO, scanner_profile()], ids=["Adobe RGB", "ProPhoto", "tables"])
def test_other_profiles_look_and_measure_as_little_cms_has_them(tmp_path, profile):
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, photometric="rgb", iccprofile=profile)
    cube, shown = mr.open_cube(tmp_path / "a.tif"), as_a_viewer_shows(PIXELS, profile)
    assert np.abs(mr.render(cube) - shown).max() <= 1
    assert np.abs(PIXELS - shown).max() > 20
    inside = ((shown > 5) & (shown < 250)).all(axis=2)
    assert colour.ciede2000(colour.lab(cube.read(), cube), color.rgb2lab(shown / 255))[inside].max() < 0.7


def test_colour_differences_are_those_of_the_pictures(tmp_path):
    for name, pixels in (("a.png", PIXELS), ("b.png", PIXELS[::-1])):
        Image.fromarray(pixels).save(tmp_path / name)
    found = colour.difference(mr.open_cube(tmp_path / "a.png"), mr.open_cube(tmp_path / "b.png"))
    expected = color.deltaE_ciede2000(color.rgb2lab(PIXELS), color.rgb2lab(PIXELS[::-1]))
    assert np.quantile(np.abs(found - expected), 0.99) < 0.05


@pytest.mark.parametrize("profile", [ADOBE[:200], b"nonsense", imagecodecs.cms_profile("gray", gamma=1.0)])
def test_a_profile_that_cannot_be_used_is_passed_over_as_viewers_do(tmp_path, profile):
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, photometric="rgb", iccprofile=profile)
    cube = mr.open_cube(tmp_path / "a.tif")
    assert "damaged" in cube.notes[0]
    np.testing.assert_array_equal(mr.render(cube), PIXELS)


def test_colours_that_are_declared_without_a_profile(tmp_path):
    exif = Image.Exif()
    exif[34665] = {40961: 65535, 40965: {1: "R03"}}
    Image.fromarray(PIXELS).save(tmp_path / "camera.jpg", exif=exif)
    cube = mr.open_cube(tmp_path / "camera.jpg")
    assert np.abs(mr.render(cube) - as_a_viewer_shows(cube.stored, ADOBE)).max() <= 1
    (linear := PngImagePlugin.PngInfo()).add(b"gAMA", struct.pack(">I", 100_000))
    Image.fromarray(PIXELS).save(tmp_path / "linear.png", pnginfo=linear)
    np.testing.assert_allclose(mr.open_cube(tmp_path / "linear.png").read(), PIXELS[..., ::-1] / 255, atol=1e-3)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_honoured_and_the_output_is_upright_without_gps(tmp_path, orientation):
    exif = Image.Exif()
    exif.update({274: orientation, 315: "A. Lens", 34853: {1: "N", 2: (48.0, 51.0, 29.0)}})
    Image.fromarray(PIXELS).save(tmp_path / "a.jpg", exif=exif, dpi=(400, 400))
    with Image.open(tmp_path / "a.jpg") as image:
        assert image.getexif().get_ifd(34853)
        shown = np.asarray(ImageOps.exif_transpose(image))
    cube, mask = mr.open_cube(tmp_path / "a.jpg"), MASK.T if orientation > 4 else MASK
    np.testing.assert_array_equal(mr.render(cube), shown)
    out = tmp_path / ("out.png" if orientation % 2 else "out.tif")
    mr.restore_to_file(cube, mask, out, "telea")
    with Image.open(out) as image:
        np.testing.assert_array_equal(np.asarray(ImageOps.exif_transpose(image))[~mask], shown[~mask])
        assert 34853 not in image.getexif()
        assert (image.info.get("Artist") or image.getexif()[315]) == "A. Lens"
        assert float(image.info["dpi"][0]) == pytest.approx(400, abs=0.1)


@pytest.mark.parametrize("suffix", [".tif", ".png"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("pixels", [PIXELS, DEEP], ids=["8 bits", "16 bits"])
def test_the_output_keeps_depth_profile_alpha_and_every_pixel_outside_the_mask(tmp_path, pixels, channels, suffix):
    alpha = np.full(MASK.shape, np.iinfo(pixels.dtype).max, pixels.dtype)
    alpha[:, :14] = 0
    pixels = np.dstack([pixels[..., : 3 if channels > 2 else 1], *[alpha] * (channels % 2 == 0)]).squeeze()
    profile = PROPHOTO if channels > 2 else imagecodecs.cms_profile("gray", gamma=1.8)
    layout = {"photometric": "rgb" if channels > 2 else "minisblack", "extrasamples": [2] * (channels % 2 == 0)}
    tifffile.imwrite(tmp_path / "a.tif", pixels, iccprofile=profile, compression="lzw", **layout)
    cube, out = mr.open_cube(tmp_path / "a.tif"), tmp_path / f"out{suffix}"
    rows, columns = np.nonzero(np.ones(MASK.shape))
    np.testing.assert_array_equal(cube.encode(cube.pixels(rows, columns), rows, columns), cube.stored[rows, columns])

    result = mr.restore(cube, MASK, "telea")
    mr.save_restoration(result, out)
    written = (imagecodecs.png_decode if suffix == ".png" else imagecodecs.tiff_decode)(out.read_bytes())
    assert (written.dtype, written.shape) == (pixels.dtype, pixels.shape)
    changed = np.atleast_3d(written != pixels)
    assert not changed[~MASK if channels % 2 else ~MASK | (alpha == 0)].any()
    assert changed[..., 0].sum() > 25 and not (channels % 2 == 0 and changed[..., -1].any())
    again = mr.open_cube(out)
    assert again.photograph.profile == profile and "itself a virtual restoration" in again.notes[-1]
    np.testing.assert_array_equal(again.read(), result.after.read())


def test_grey_saved_as_rgb_stays_grey_and_a_palette_becomes_rgb(tmp_path):
    Image.fromarray(PIXELS[..., 0]).convert("RGB").save(tmp_path / "grey.png")
    Image.fromarray(PIXELS).quantize(16).save(tmp_path / "palette.png")
    for name, bands in (("grey", 1), ("palette", 3)):
        cube = mr.open_cube(tmp_path / f"{name}.png")
        mr.restore_to_file(cube, MASK, tmp_path / f"{name}-out.tif", "criminisi")
        assert cube.shape[2] == mr.open_cube(tmp_path / f"{name}-out.tif").shape[2] == bands
        assert tifffile.imread(tmp_path / f"{name}-out.tif").shape == PIXELS.shape


def test_a_tiff_with_soft_alpha_is_a_photograph(tmp_path):
    alpha = np.broadcast_to(np.linspace(130, 250, 32).astype("u1"), MASK.shape)
    Image.fromarray(np.dstack([PIXELS, alpha])).save(tmp_path / "a.tif")
    np.testing.assert_array_equal(mr.render(mr.open_cube(tmp_path / "a.tif")), PIXELS)


@pytest.mark.parametrize(
    ("name", "write", "advice"),
    [
        ("a.jpg", lambda path: Image.new("CMYK", (8, 8)).save(path), "convert it to RGB"),
        ("a.tif", lambda path: Image.new("CMYK", (8, 8)).save(path), "convert it to RGB"),
        ("a.tif", lambda path: Image.new("LAB", (8, 8)).save(path), "Convert it to RGB"),
        ("a.CR2", lambda path: path.write_bytes(b"II*\0"), "raw converter"),
        ("a.tif", lambda path: tifffile.imwrite(path, DEEP[..., 0], photometric="cfa"), "raw converter"),
        ("a.tif", lambda path: tifffile.imwrite(path, PIXELS.astype("f4"), photometric="rgb"), "8 or 16 bits"),
        ("a.heic", lambda path: path.write_bytes(b"ftyp"), "Save it as TIFF or PNG"),
        ("a.png", lambda path: Image.fromarray(MASK).save(path), "as a mask is"),
        ("a.jpg", lambda path: path.write_bytes(imagecodecs.jpeg_encode(PIXELS)[:900]), "could not be read"),
    ],
)
def test_refusals_say_what_to_do_instead(tmp_path, name, write, advice):
    write(tmp_path / name)
    with pytest.raises(mr.MoldRestoreError, match=advice) as refusal:
        mr.open_cube(tmp_path / name)
    assert name in str(refusal.value)


def test_an_infrared_photograph_is_aligned_and_the_colours_are_untouched(photographs):
    alone, pair = mr.open_cube(photographs / "leaf.png"), mr.open_cube(photographs / "leaf.png", infrared="ir.tif")
    assert pair.wavelengths.tolist() == [465, 550, 610, 900] and "aligned automatically" in pair.notes[-1]
    np.testing.assert_array_equal(pair.read()[..., :3], alone.read())
    np.testing.assert_array_equal(mr.render(pair), mr.render(alone))
    red, infrared = pair.read()[..., 2], pair.read()[..., 3]
    assert np.median(np.abs(red - infrared)) < 0.005
    np.testing.assert_array_equal(mr.open_cube(pair.source.path, **pair.source.options).read(), pair.read())


def test_beyond_the_infrared_photograph_its_band_is_estimated_from_the_colours_and_called_so(photographs):
    tifffile.imwrite(photographs / "left.tif", tifffile.imread(photographs / "ir.tif")[:, :120])
    pair = mr.open_cube(photographs / "leaf.png", infrared="left.tif")
    estimated, light = pair.photograph.estimated, pair.read()
    assert estimated[:, 100:].all() and not estimated[:, 4:98].any()
    assert np.median(np.abs(light[..., 2] - light[..., 3])[estimated]) < 0.01
    assert "covers 60% of the photograph; beyond that, it was estimated" in pair.notes[-1]
    far = {"matrix": [[1, 0, 0], [0, 1, 100], [0, 0, 1]]}
    with pytest.raises(mr.MoldRestoreError, match="covers only 12%"):
        mr.open_cube(photographs / "leaf.png", infrared="left.tif", alignment=far)


def test_a_tinted_and_turned_infrared_photograph_loses_its_clipped_channel(photographs):
    grey = np.rot90(tifffile.imread(photographs / "ir.tif"))
    Image.fromarray(np.dstack([np.minimum(grey * 2.0, 255).astype("u1"), grey, grey])).save(photographs / "tint.png")
    plain, tinted = (mr.open_cube(photographs / "leaf.png", infrared=name).read() for name in ("ir.tif", "tint.png"))
    assert np.nanmean(np.abs(plain - tinted)[..., 3]) < 0.003


def test_pairs_that_cannot_be(photographs):
    for options, fault in (
        ({"infrared": "other.tif"}, "other.tif was not added.*do not match.*matching points"),
        ({"infrared": "leaf.png"}, "the photograph itself"),
        ({"infrared": "lost.tif"}, "lost.tif does not exist"),
        ({"infrared": "ir.tif", "alignment": {"matrix": [1, 2]}}, "3 x 3"),
        ({"matching_points": [[0, 0, 0, 0]]}, "none was given"),
    ):
        with pytest.raises(mr.MoldRestoreError, match=fault):
            mr.open_cube(photographs / "leaf.png", **options)
    scan = mr.write_envi(photographs / "scan.hdr", mr.Cube.from_array(np.ones((4, 4, 3), "f4"), [500, 600, 700]))
    with pytest.raises(mr.MoldRestoreError, match="only to a photograph"):
        mr.open_cube(scan, infrared="ir.tif")
