import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from napari_moldrestore import open_cube
from napari_moldrestore.formats.reopening import reopen

INNER = np.s_[10:-10, 10:-10]


@pytest.fixture
def light(photographs):
    with Image.open(photographs / "leaf.png") as image:
        return np.asarray(image).astype("u2")[..., [2, 1, 0, 0]] * 200


def capture(folder, light, shifts):
    folder.mkdir()
    for band, (nm, shift) in enumerate(zip((450, 550, 650, 850), shifts, strict=True)):
        tifffile.imwrite(folder / f"leaf_{nm}nm.tif", ndimage.shift(light[..., band], shift, order=1, mode="nearest"))
    return folder


def test_bands_that_are_whole_pixels_apart_are_moved_and_keep_their_numbers(tmp_path, light):
    cube = open_cube(capture(tmp_path / "bands", light, [(3, -2), 0, 0, (-5, 4)]))
    np.testing.assert_array_equal(cube.stored[INNER], light[INNER])
    assert any("2 of the bands lay up to 6 pixels out of register" in note for note in cube.notes)
    np.testing.assert_array_equal(reopen(cube.source.path, cube.source.options).stored, cube.stored)

    as_stored = open_cube(cube.source.path, register=False)
    assert (as_stored.stored[INNER] != light[INNER]).any()
    earlier = {"pictures": cube.source.options["pictures"]}  # Work that was saved before bands were ever moved.
    np.testing.assert_array_equal(reopen(cube.source.path, earlier).stored, as_stored.stored)


def test_bands_within_a_pixel_are_left_alone(tmp_path, light):
    cube = open_cube(capture(tmp_path / "bands", light, [(0.6, -0.5), 0, (1, 0), (-0.4, 0.8)]))
    assert "register" not in cube.source.options
    np.testing.assert_array_equal(cube.stored[..., 3], tifffile.imread(tmp_path / "bands/leaf_850nm.tif"))


def test_a_band_of_another_magnification_is_resampled(tmp_path, light):
    larger = light.copy()
    larger[..., 3] = ndimage.affine_transform(light[..., 3], [0.96, 0.96], (2.4, 3.2), mode="nearest")
    cube = open_cube(capture(tmp_path / "bands", larger, [0] * 4))
    before, after = (
        np.abs(one[INNER][..., 3] - light[INNER][..., 3].astype(int)).mean() for one in (larger, cube.stored)
    )
    assert after < before / 8


def test_a_flat_field_moves_with_its_band(tmp_path, light):
    folder, flat = capture(tmp_path / "bands", light, [0, 0, 0, (4, 3)]), np.full_like(light, 50_000)
    flat += np.random.default_rng(0).integers(0, 200, flat.shape, np.uint16)
    flat[50:53, 60:63] //= 2
    dusty = tifffile.imread(folder / "leaf_850nm.tif")
    dusty[50:53, 60:63] //= 2
    tifffile.imwrite(folder / "leaf_850nm.tif", dusty)
    cube = open_cube(folder, white_reference=str(capture(tmp_path / "flats", flat, [0] * 4)))
    np.testing.assert_allclose(cube.read()[INNER][..., 3], light[INNER][..., 3] / 50_000, atol=0.01)
