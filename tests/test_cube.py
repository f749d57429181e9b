import dask.array as da
import numpy as np
import pytest

import napari_moldrestore as mr
from napari_moldrestore import Cube, MoldRestoreError
from napari_moldrestore.cube import describe, of_size

NM = [900, 450, 650, 550]
ASCENDING = [1, 3, 2, 0]
STORED = np.random.default_rng(0).integers(1, 1000, (5, 6, 4), dtype=np.uint16)
STORED[2, 3, 1] = 0
STORED.flags.writeable = False
GAIN = np.array([1e-3, 2e-3, 3e-3, 4e-3])
REFLECTANCE = np.where(STORED == 0, np.nan, (STORED * GAIN + 0.1) / 2)[..., ASCENDING]


@pytest.fixture(params=[np.asarray, da.from_array], ids=["numpy", "dask"])
def cube(request):
    return Cube.from_array(request.param(STORED), NM, gain=GAIN, offset=0.1, white=2, no_data=0, good=[1, 1, 1, 0])


def test_as_an_array_it_is_float32_reflectance_in_ascending_wavelength(cube):
    assert cube.wavelengths.tolist() == sorted(NM)
    assert np.asarray(cube).dtype == np.float32
    assert np.asarray(cube, float).dtype == np.float64
    np.testing.assert_allclose(np.asarray(cube), REFLECTANCE, rtol=1e-6)


def test_the_array_is_always_a_copy():
    stored = np.ones((2, 2, 2), np.float32)
    cube = Cube.from_array(stored, [500, 900])
    assert not np.shares_memory(np.asarray(cube), stored)
    with pytest.raises(ValueError, match="always a copy"):
        np.asarray(cube, copy=False)


def test_every_way_of_reading_agrees(cube):
    whole = cube.read()
    np.testing.assert_array_equal(cube.read(np.s_[1:4, ::2], [0, 3]), whole[1:4, ::2][..., [0, 3]])
    np.testing.assert_array_equal(cube.crop(np.s_[1:4, 2:5]).read(), whole[1:4, 2:5])
    np.testing.assert_array_equal(cube.pixels([4, 2], [0, 3]), whole[[4, 2], [0, 3]])
    np.testing.assert_array_equal(np.vstack([cube.read(strip) for strip in cube.strips()]), whole)


def test_in_a_projection_the_other_bands_stand_in_for_a_missing_one(cube):
    means = cube.project(np.full((4, 1), 0.25))
    np.testing.assert_allclose(means[..., 0], np.nanmean(REFLECTANCE, axis=2), rtol=1e-5)


def test_a_bad_band_is_never_the_nearest(cube):
    assert cube.good.tolist() == [True, False, True, True]
    assert cube.wavelengths[cube.band_at(560)] == 650


def test_encoding_undoes_reading_and_keeps_what_is_not_given(cube):
    rows, columns = np.nonzero(np.ones(cube.size))
    for spectra in (cube.pixels(rows, columns), np.full((len(rows), 4), np.nan)):
        np.testing.assert_array_equal(cube.encode(spectra, rows, columns), STORED.reshape(-1, 4))


def test_encoding_neither_makes_nor_fills_no_data_and_never_wraps_around(cube):
    values = cube.encode(np.array([[-5.0] * 4, [1e6] * 4]), np.array([0, 2]), np.array([0, 3]))
    assert values.tolist() == [[1, 1, 1, 1], [65535, 0, 65535, 65535]]


def test_changes_stack_and_leave_the_source_alone(cube):
    expected, changed = STORED.copy(), cube
    for value, columns in ((7, [0, 1]), (9, [1, 2])):
        index = np.full(cube.size, -1, np.int32)
        index[0, columns] = [0, 1]
        changed = changed.changed(index, np.full((2, 4), value, np.uint16))
        expected[0, columns] = value
    np.testing.assert_array_equal(changed.read_stored(), expected)
    np.testing.assert_array_equal(cube.read_stored(), STORED)


@pytest.mark.parametrize(
    ("shape", "nm", "message"),
    [
        ((4, 4), [500], "rows, columns and bands"),
        ((0, 4, 1), [500], "rows, columns and bands"),
        ((4, 4, 3), [500, 600], "3 bands but 2 wavelengths"),
        ((4, 4, 2), [500, np.nan], "2 bands but 1 wavelengths"),
    ],
)
def test_an_array_that_is_no_scan_is_refused(shape, nm, message):
    with pytest.raises(MoldRestoreError, match=message):
        Cube.from_array(np.ones(shape), nm)


def test_sizes_are_put_in_words(cube):
    assert describe(cube) == "6 wide x 5 high, 4 bands, 450-900 nm"
    with pytest.raises(MoldRestoreError, match="shape 6 x 5, but the scan 5 x 6"):
        of_size(np.ones((6, 5)), cube.size)


MASK = np.eye(5, 6, dtype=np.uint8)
CALLS = {
    "restore": lambda scan: mr.restore(scan, MASK),
    "detect": lambda scan: mr.detect(scan, MASK),
    "survey": lambda scan: mr.survey(scan, MASK),
    "compare": lambda scan: mr.compare(scan, MASK),
    "render": lambda scan: mr.render(scan),
    "grow_mold": lambda scan: mr.grow_mold(scan),
    "write_envi": lambda scan: mr.write_envi("out.hdr", scan),
    "restore_to_file": lambda scan: mr.restore_to_file(scan, MASK, "out.hdr"),
    "PigmentSplit": lambda scan: mr.PigmentSplit.of(scan, MASK),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_plain_array_is_told_how_to_become_a_cube(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MoldRestoreError, match=r"Cube\.from_array\(array, wavelengths\)"):
        CALLS[name](STORED)
