import io
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter, ImageOps

from napari_moldrestore import replay, restore, restore_to_file
from napari_moldrestore.cube import Cube
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.masks.files import (
    UnclearMask,
    read_classes,
    read_mask,
    read_scribbles,
    write_mask,
    write_scribbles,
)

MARKS = np.zeros((16, 24), np.uint8)
MARKS[:8, 8:16], MARKS[10:12, 2:5] = 1, 2
MASK = MARKS == 1


def painted(labels, *colours):
    return Image.fromarray(np.array(colours, np.uint8)[labels.astype(int)])


def indexed(labels, *colours, **info):
    image = Image.fromarray(labels.astype(np.uint8))
    image.putpalette(np.array(colours, np.uint8).tobytes())
    image.info.update(info)
    return image


MASKS = {
    "0/1": painted(MASK, 0, 1),
    "0/255": painted(MASK, 0, 255),
    "one bit": Image.fromarray(MASK),
    "16 bits": Image.fromarray(MASK.astype("u2")),
    "blue on black": painted(MASK, (0, 0, 0), (0, 0, 255)),
    "red on white": painted(MASK, (255, 255, 255), (255, 0, 0)),
    "opaque alpha": painted(MASK, (0, 0, 0, 255), (255, 255, 255, 255)),
    "white on hidden white": painted(MASK, (255, 255, 255, 0), (255, 255, 255, 128)),
    "black on a clear sheet": painted(MASK, (0, 0, 0, 0), (0, 0, 0, 255)),
    "grey and alpha": painted(MASK, (0, 255), (255, 255)),
    "palette": indexed(MASK, (0, 0, 0), (128, 0, 0)),
    "palette with white first": indexed(~MASK, (255, 255, 255), (0, 0, 0)),
    "palette without black": indexed(MASK, (68, 1, 84), (253, 231, 37)),
}


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("image", MASKS.values(), ids=MASKS)
def test_a_mask_from_an_image_editor(tmp_path, image, suffix):
    image.save(path := tmp_path / f"mask{suffix}", compression="tiff_lzw")
    np.testing.assert_array_equal(read_mask(path, MASK.shape), MASK)


@pytest.mark.parametrize("dtype", [bool, "i8", "f8"])
def test_a_mask_from_a_script(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "mask.tif", MASK.astype(dtype))
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.tif", MASK.shape), MASK)


def test_a_saved_selection_is_not_transparency(tmp_path):
    channels = np.dstack([MASK, MASK, MASK, MARKS == 2]) * np.uint8(255)
    tifffile.imwrite(tmp_path / "mask.tif", channels, photometric="rgb", extrasamples=["unspecified"])
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.tif", MASK.shape), MASK)


def test_jpeg_ripples_are_not_mold(tmp_path):
    painted(MARKS > 0, 0, 255).save(tmp_path / "mask.jpg")
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.jpg", MASK.shape), MARKS > 0)


SCRIBBLES = {
    "grey": painted(MARKS, 0, 1, 2),
    "grey as RGBA": painted(MARKS, 0, 1, 2).convert("RGBA"),
    "red and blue on white": painted(MARKS, (255, 255, 255), (230, 20, 20), (20, 20, 200)),
    "orange and green on a clear sheet": painted(MARKS, (9, 200, 9, 0), (255, 160, 0, 255), (0, 200, 0, 255)),
    "labels with any palette": indexed(MARKS, (0, 0, 0), (255, 0, 0), (255, 255, 0)),
    "labels with a palette without black": indexed(MARKS, (68, 1, 84), (33, 145, 140), (253, 231, 37)),
    "our palette, reordered": indexed(np.array([0, 2, 1])[MARKS], (0, 0, 0), (0, 114, 178), (230, 159, 0)),
    "red and blue, indexed by an editor": indexed(np.array([0, 2, 1])[MARKS], (0, 0, 0), (0, 0, 255), (255, 0, 0)),
}


@pytest.mark.parametrize("image", SCRIBBLES.values(), ids=SCRIBBLES)
def test_scribbles_from_an_image_editor(tmp_path, image):
    image.save(tmp_path / "marks.png")
    np.testing.assert_array_equal(read_scribbles(tmp_path / "marks.png", MARKS.shape), MARKS)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_our_own_files_come_back(tmp_path, suffix):
    write_mask(path := tmp_path / f"a{suffix}", MASK)
    np.testing.assert_array_equal(read_mask(path, MASK.shape), MASK)
    for marks in (MARKS, MARKS * (MARKS == 2), MARKS * 0):
        write_scribbles(path, marks)
        np.testing.assert_array_equal(read_scribbles(path, MASK.shape), marks)


def test_faults_are_named(tmp_path):
    write_mask(path := tmp_path / "a.png", MASK)
    with pytest.raises(MoldRestoreError, match=r"24 wide x 16 high.*turned"):
        read_mask(path, (24, 16))
    with pytest.raises(MoldRestoreError, match="values 0, 255"):
        read_scribbles(path, MASK.shape)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(MoldRestoreError, match="could not be read"):
        read_mask(path, MASK.shape)
    with pytest.raises(MoldRestoreError, match="does not exist"):
        read_mask(tmp_path / "b.png", MASK.shape)
    with pytest.raises(MoldRestoreError, match="must end in"):
        write_mask(tmp_path / "a.jpg", MASK)


ROWS, COLUMNS = np.mgrid[:64, :64]
SPOTS = (np.hypot(ROWS - 14, COLUMNS - 12) <= 8) | (np.hypot(ROWS - 20, COLUMNS - 36) <= 6)
STROKES = np.where(SPOTS, 1, 2 * ((abs(ROWS - 40 - COLUMNS / 4) < 2.5) & (COLUMNS > 5)))
TEXTURE = np.random.default_rng(0).normal(0, 6, (64, 64, 1)) + COLUMNS[..., None] / 2
BLACK, WHITE, RED, BLUE, GREEN = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 0, 255), (0, 140, 0)


def over(ground, labels, *colours):
    """Paint on a photograph of this colour."""
    photograph = np.add(TEXTURE, ground).clip(0, 255).astype(np.uint8)
    return Image.fromarray(np.where(labels[..., None], painted(labels, BLACK, *colours), photograph))


def through_jpeg(image, path, quality):
    """Saved as JPEG and, if the name says so, again as PNG."""
    image.save(lossy := io.BytesIO(), "jpeg", quality=quality)
    path.write_bytes(lossy.getvalue()) if path.suffix == ".jpg" else Image.open(lossy).save(path)
    return path


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("name", ["m.jpg", "m.png"])
@pytest.mark.parametrize("quality", [30, 75, 95, 100])
@pytest.mark.parametrize(
    "image",
    [
        painted(SPOTS, 0, 255),
        painted(SPOTS, BLACK, WHITE),
        painted(SPOTS, BLACK, RED),
        painted(SPOTS, WHITE, BLUE),
        over((110, 110, 110), SPOTS, RED),
    ],
    ids=["grey", "RGB", "red on black", "blue on white", "red on a grey photograph"],
)
def test_a_mask_that_is_or_was_a_jpeg(tmp_path, image, quality, name):
    found = read_mask(through_jpeg(image, tmp_path / name, quality), SPOTS.shape)
    assert overlap(found, SPOTS) > (0.99 if image.mode == "L" else 0.88)


@pytest.mark.parametrize("name", ["m.jpg", "m.png"])
@pytest.mark.parametrize("quality", [50, 75, 95])
@pytest.mark.parametrize(
    "image",
    [painted(STROKES, WHITE, RED, BLUE), painted(STROKES, BLACK, RED, GREEN), over((110,) * 3, STROKES, RED, BLUE)],
    ids=["on white", "on black", "on a grey photograph"],
)
def test_scribbles_that_are_or_were_a_jpeg(tmp_path, image, quality, name):
    found = read_scribbles(through_jpeg(image, tmp_path / name, quality), SPOTS.shape)
    assert min(overlap(found == label, label == STROKES) for label in (1, 2)) > 0.8
    assert not (found + STROKES == 3).any()


def test_other_lossy_formats_lose_their_ripples_too(tmp_path):
    painted(SPOTS, 0, 255).save(tmp_path / "m.webp", quality=70)
    np.testing.assert_array_equal(read_mask(tmp_path / "m.webp", SPOTS.shape), SPOTS)


def test_labels_and_soft_edges_count_however_faint(tmp_path):
    soft = np.asarray(painted(SPOTS, 0, 255).filter(ImageFilter.GaussianBlur(2)))
    for labels in (soft, np.array([0, 1, 255], "u1")[STROKES], np.array([0, 1, 2], "u2")[STROKES]):
        tifffile.imwrite(tmp_path / "m.tif", labels)
        np.testing.assert_array_equal(read_mask(tmp_path / "m.tif", SPOTS.shape), labels > 0)


@pytest.mark.parametrize("ground", [(200, 180, 150), (150, 60, 40), (215, 208, 196), (20, 40, 70)])
@pytest.mark.parametrize("read", [read_mask, read_scribbles])
def test_paint_on_a_colour_photograph_is_refused_with_a_way_on(tmp_path, read, ground):
    over(ground, STROKES, RED, BLUE).save(tmp_path / "m.png")
    with pytest.raises(MoldRestoreError, match="transparent layer"):
        read(tmp_path / "m.png", SPOTS.shape)


@pytest.mark.parametrize(("read", "values"), [(read_mask, SPOTS * 255), (read_scribbles, STROKES)])
def test_imagej_s_lookup_tables_only_colour_the_numbers(tmp_path, read, values):
    values, about = values.astype("u1"), {"metadata": None, "description": "ImageJ=1.54f\n"}
    tifffile.imwrite(tmp_path / "inverting.tif", values, photometric="miniswhite", **about)
    colours = np.random.default_rng(0).integers(256, 2**16, (3, 256)).astype("u2")
    tifffile.imwrite(tmp_path / "coloured.tif", values, colormap=colours, **about)
    indexed(values, *np.arange(255, -1, -1).repeat(3).reshape(-1, 3)).save(tmp_path / "inverting.png")
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read(path, SPOTS.shape), SPOTS if read is read_mask else STROKES)


@pytest.mark.parametrize(
    ("image", "cause", "answer"),
    [
        (painted(SPOTS, 255, 0), "inside out", "black"),
        (painted(SPOTS, WHITE, BLACK), "inside out", "black"),
        (painted(SPOTS, (255, 255), (255, 0)), "inside out", "black"),
        (painted(SPOTS, 2, 1), "1 on 8%, 2 on 92%", "1"),
        (painted(SPOTS, 127, 255), "label", "255"),
        (painted(SPOTS, BLUE, RED), "label", "ff0000"),
    ],
)
def test_a_doubt_is_put_to_the_user_whose_answer_settles_it(tmp_path, image, cause, answer):
    image.save(tmp_path / "m.png")
    with pytest.raises(UnclearMask, match=f"{cause}.*--mold-is {answer}") as raised:
        read_mask(tmp_path / "m.png", SPOTS.shape)
    assert answer in raised.value.answers.values()
    np.testing.assert_array_equal(read_mask(tmp_path / "m.png", SPOTS.shape, mold_is=answer), SPOTS)


def test_a_large_stain_and_our_own_masks_are_not_taken_for_inside_out(tmp_path):
    for stain in (COLUMNS < 39, np.hypot(ROWS - 32, COLUMNS - 32) < 30):
        painted(stain, 0, 255).save(tmp_path / "stain.png")
        np.testing.assert_array_equal(read_mask(tmp_path / "stain.png", stain.shape), stain)
    write_mask(tmp_path / "own.png", ~SPOTS)
    np.testing.assert_array_equal(read_mask(tmp_path / "own.png", SPOTS.shape), ~SPOTS)


def test_the_scan_decides_whether_a_mask_of_more_than_half_is_inside_out(tmp_path):
    rng, (rows, columns) = np.random.default_rng(0), np.mgrid[:96, :96]
    distance = np.min([np.hypot(rows - row, columns - column) for row, column in rng.uniform(0, 96, (30, 2))], axis=0)
    dimmed = (0.8 - 0.4 * np.exp(-((distance / 6) ** 2)))[..., None] + rng.normal(0, 0.01, (96, 96, 3))
    scan, generous, tight = Cube.from_array(dimmed, [450, 650, 900]), distance < 11, distance < 7.5
    assert generous.mean() > 0.6 > (~tight).mean() > 0.5
    painted(generous, 0, 255).save(tmp_path / "m.png")
    np.testing.assert_array_equal(read_mask(tmp_path / "m.png", scan), generous)
    painted(tight, 255, 0).save(tmp_path / "m.png")
    with pytest.raises(UnclearMask, match="inside out"):
        read_mask(tmp_path / "m.png", scan)


def test_what_is_no_mask_is_named(tmp_path):
    write_scribbles(tmp_path / "marks.png", STROKES)
    belief = np.where(SPOTS, 0.9, 0.02).astype("f4")
    tifffile.imwrite(tmp_path / "p.tif", np.dstack([belief, 1 - belief]), planarconfig="contig")
    painted(STROKES, 0, 1, 2).save(tmp_path / "labels.jpg")
    for name, cause in (("marks.png", "as marks"), ("p.tif", "probabilities"), ("labels.jpg", "JPEG")):
        with pytest.raises(MoldRestoreError, match=cause):
            read_mask(tmp_path / name, SPOTS.shape)
    with pytest.raises(MoldRestoreError, match="JPEG"):
        read_scribbles(tmp_path / "labels.jpg", SPOTS.shape)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_mask_is_read_the_way_up_that_its_tag_says(tmp_path, orientation, suffix):
    image = painted(MARKS > 0, 0, 255)
    image.getexif()[274] = orientation
    image.save(path := tmp_path / f"m{suffix}", exif=image.getexif())
    shown = np.asarray(ImageOps.exif_transpose(image)) > 0
    np.testing.assert_array_equal(read_mask(path, shown.shape), shown)


@pytest.mark.parametrize(
    ("turn", "remedy"),
    [
        (lambda mask: np.rot90(mask, -1), "quarter to the left"),
        (np.rot90, "quarter to the right"),
        (np.flipud, "top to bottom"),
        (np.transpose, "its diagonal"),
    ],
)
def test_a_mask_that_fits_the_scan_only_when_turned_is_noticed(tmp_path, turn, remedy):
    scan = Cube.from_array((TEXTURE / 600 + 0.6) * np.where(SPOTS[..., None], [0.5, 0.8, 1], 1), [450, 650, 900])
    write_mask(tmp_path / "m.png", turn(SPOTS))
    with pytest.raises(UnclearMask, match=remedy):
        read_mask(tmp_path / "m.png", scan)
    np.testing.assert_array_equal(read_mask(tmp_path / "m.png", scan, mold_is="white"), turn(SPOTS))
    write_mask(tmp_path / "m.png", SPOTS)
    np.testing.assert_array_equal(read_mask(tmp_path / "m.png", scan), SPOTS)


def with_chunk(png, kind, change):
    """A PNG with one chunk changed, and that chunk's checksum put right."""
    start = png.index(kind) - 4
    stop = start + 8 + int.from_bytes(png[start : start + 4])
    body = kind + change(png[start + 8 : stop])
    return png[:start] + (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4) + png[stop + 4 :]


@pytest.mark.parametrize("read", [read_mask, read_scribbles, read_classes])
def test_a_huge_picture_is_refused_before_it_is_unpacked(tmp_path, read):
    tile, side = zlib.compress(bytes(1024**2)), 49152
    options = {"dtype": "u1", "tile": (1024, 1024), "compression": "zlib"}
    tifffile.imwrite(tmp_path / "m.tif", (tile for _ in range(48**2)), shape=(side, side), **options)
    write_mask(png := tmp_path / "m.png", SPOTS)
    png.write_bytes(with_chunk(png.read_bytes(), b"IHDR", lambda head: struct.pack(">II", side, side) + head[8:]))
    tracemalloc.start()
    for path in tmp_path.iterdir():
        with pytest.raises(MoldRestoreError, match="49152 wide"):
            read(path, SPOTS.shape)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25


def test_a_damaged_picture_never_reads_as_another_mask(tmp_path):
    write_mask(path := tmp_path / "m.png", SPOTS)
    rng, whole = np.random.default_rng(0), path.read_bytes()
    short = with_chunk(whole, b"IDAT", lambda packed: zlib.compress(zlib.decompress(packed)[: 65 * 16]))
    unsummed = with_chunk(whole, b"IDAT", lambda packed: zlib.compress(bytes(65 * 64))[:-4] + packed[-4:])
    flipped = [whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :] for at in range(len(whole))]
    tifffile.imwrite(tiff := io.BytesIO(), SPOTS.astype("u1"), rowsperstrip=8)
    for content in (short, unsummed, tiff.getvalue()[:-3000], *flipped):
        path.write_bytes(content)
        with pytest.raises(MoldRestoreError, match=r"could not be read|wide"):
            read_mask(path, SPOTS.shape)


def test_an_array_that_is_inside_out_is_restored_only_if_it_is_vouched_for(tmp_path):
    scan = Cube.from_array(np.random.default_rng(0).uniform(0.2, 0.8, (*SPOTS.shape, 3)), [450, 650, 900])
    with pytest.raises(MoldRestoreError, match=r"inside out.*92%.*trust_mask"):
        restore(scan, ~SPOTS, "telea")
    restore_to_file(scan, ~SPOTS, tmp_path / "out.hdr", "telea", trust_mask=True)
    assert replay(tmp_path / "out.recipe.json", tmp_path / "again.hdr")


@pytest.mark.parametrize(("mold", "no_data", "dtype"), [(1, 255, "u1"), (1, -9999, "i2"), (255, 255, "u1")])
def test_a_gis_mask_s_no_data_is_no_mold(tmp_path, envi, mold, no_data, dtype):
    values = np.select([SPOTS, (ROWS < 9) & (mold != no_data)], [mold, no_data]).astype(dtype)
    tifffile.imwrite(tmp_path / "m.tif", values, extratags=[(42113, "s", 0, str(no_data), True)])
    for path in (tmp_path / "m.tif", envi(values[..., None], wavelength=None, data_ignore_value=no_data)):
        np.testing.assert_array_equal(read_mask(path, SPOTS.shape), SPOTS)
