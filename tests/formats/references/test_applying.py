import numpy as np
import pytest
import tifffile

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.calibration import calibration_doubt
from napari_moldrestore.formats.envi.writing import write_envi, write_reflectance
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.project.export.recipe import restore_to_file
from napari_moldrestore.project.export.replay import open_recipe, restoration_of
from napari_moldrestore.project.storage.saved import load_work, save_work
from napari_moldrestore.project.work import Work

LAMP = np.array([900, 1500, 2600, 3400, 2400, 1800, 1000.0])


def counts(share, dark=200, noise=0):
    return np.round(share * LAMP + dark + np.random.default_rng(share.size).normal(0, noise, share.shape)).astype("u2")


def shading(rows, columns):
    return 1 - 0.2 * np.add.outer(np.linspace(-1, 1, rows) ** 2, np.linspace(-1, 1, columns) ** 2)[..., None] * np.ones(
        7
    )


@pytest.fixture
def save(envi):
    return lambda name, values, **fields: envi(values, f"{name}.hdr", f"{name}.raw", **fields)


@pytest.fixture
def referenced(save):
    def scan(measured, white, dark=None, **fields):
        save("WHITEREF_scan", white, **fields)
        save("DARKREF_scan", np.full(white.shape, 200, "u2") if dark is None else dark, **fields)
        return save("scan", measured)

    return scan


def test_finer_references_are_binned_across_and_along_the_spectrum(referenced, paint, nm):
    light = shading(1, 16)
    measured = counts(paint * light.reshape(1, 4, 4, 7).mean(axis=2))
    np.testing.assert_allclose(open_cube(referenced(measured, counts(light))).read(), paint, atol=2e-3)
    finer = np.repeat(counts(light), 2, axis=2) + np.tile([0, 100], 7).astype("u2") - 50
    header = referenced(measured, finer[..., ::-1], wavelength=(np.repeat(nm, 2) + np.tile([-1, 1], 7))[::-1])
    np.testing.assert_allclose(open_cube(header).read(), paint, atol=2e-3)


@pytest.mark.parametrize("columns", [2, 3, 6])
def test_references_of_another_width_are_refused(referenced, paint, columns):
    with pytest.raises(MoldRestoreError, match=f"{columns} columns wide.*width is 4"):
        open_cube(referenced(counts(paint), counts(np.ones((2, columns, 7)))))


def test_a_crop_is_not_taken_for_binning_nor_another_camera_s_white_for_this_one_s(referenced, save, paint, nm):
    referenced(counts(paint), counts(np.ones((2, 8, 7))), binning=[2, 1])
    with pytest.raises(MoldRestoreError, match="8 columns wide"):
        open_cube(save("scan", counts(paint), binning=[2, 1]))
    with pytest.raises(MoldRestoreError, match="wavelengths"):
        open_cube(referenced(counts(paint), counts(np.ones((2, 4, 7))), wavelength=nm + 600))


def test_one_spectrum_serves_as_the_white_of_all_columns(referenced, paint):
    np.testing.assert_allclose(
        open_cube(referenced(counts(paint), counts(np.ones((1, 1, 7))))).read(), paint, atol=1e-3
    )


@pytest.mark.parametrize("binning", [1, 2])
def test_a_frame_camera_is_flat_fielded_however_it_is_read(referenced, paint, binning):
    light, dark = (
        shading(9 * binning, 4 * binning),
        np.random.default_rng(0).integers(100, 300, (9 * binning, 4 * binning, 1)) + np.zeros(7),
    )
    coarse = [part.reshape(9, binning, 4, binning, 7).mean(axis=(1, 3)) for part in (light, dark)]
    cube = open_cube(referenced(counts(paint * coarse[0], coarse[1]), counts(light, dark), dark.astype("u2")))
    rows, columns = np.array([0, 8, 3]), np.array([3, 0, 1])
    np.testing.assert_allclose(cube.read(), paint, atol=3e-3)
    np.testing.assert_array_equal(cube.crop(np.s_[2:, 1:]).read(np.s_[::2, :2], [5, 1]), cube.read()[2::2, 1:3, [5, 1]])
    np.testing.assert_array_equal(cube.pixels(rows, columns), cube.read()[rows, columns])
    np.testing.assert_allclose(cube.project(np.ones((7, 1)))[..., 0], cube.read().sum(axis=2), rtol=1e-5)
    np.testing.assert_array_equal(cube.encode(cube.pixels(rows, columns), rows, columns), cube.stored[rows, columns])


def test_a_flat_fielded_restoration_is_filed_as_reflectance_and_found_again(referenced, paint, tmp_path):
    header = referenced(counts(paint * shading(9, 4)), counts(shading(9, 4)))
    cube, mask = open_cube(header, white_tile=(0, 0, 2, 2), white_reflectance=0.4), np.arange(36).reshape(9, 4) == 17
    restore_to_file(cube, mask, tmp_path / "out.hdr", "telea")
    after = restoration_of(open_recipe(tmp_path / "out.recipe.json")).after
    np.testing.assert_allclose(open_cube(tmp_path / "out.hdr").read(), after.read(), rtol=1e-6)
    np.testing.assert_array_equal(after.read()[~mask], cube.read()[~mask])


def test_a_line_scanner_s_white_is_averaged_even_if_it_is_as_long_as_the_scan(referenced):
    paint = np.full((60, 30, 7), 0.5)
    cube = open_cube(referenced(counts(paint), counts(np.ones(paint.shape), noise=30)))
    assert cube.read().std(axis=0).max() < 1e-6
    np.testing.assert_allclose(cube.read(), paint, atol=0.01)


def test_the_white_has_a_dark_of_its_own(save, paint):
    line = np.ones((1, 4, 7))
    save("DARKREF_4", counts(0 * line, 330), tint=40)
    save("WHITEREF_4", counts(line / 2, 265), tint=20)
    own = save("WHITEDARKREF_4", counts(0 * line, 265), tint=20)
    cube = open_cube(save("4", counts(paint, 330), tint=40).parent)
    np.testing.assert_allclose(cube.read(), paint, atol=1e-3)
    assert own in cube.source.other_files


def test_each_of_two_sensors_has_its_own_exposure(referenced, save, paint):
    sensors = {"vimg1": [1, 3], "vimg2": [4, 7]}
    referenced(counts(paint), counts(np.ones((1, 4, 7)) / [2, 2, 2, 4, 4, 4, 4]), tint1=9, tint2=1, **sensors)
    np.testing.assert_allclose(
        open_cube(save("scan", counts(paint), tint1=18, tint2=4, **sensors)).read(), paint, atol=1e-3
    )


@pytest.mark.parametrize(("ceiling", "lines"), [(4095, 20), (4095, 1), (4000, 20), (4095, 9)])
def test_a_clipped_white_makes_a_bad_band(referenced, paint, nm, ceiling, lines):
    light = shading(9, 4) if lines == 9 else np.ones((lines, 4, 7))
    cube = open_cube(referenced(counts(paint * light[:9]), counts(1.3 * light, noise=2).clip(0, ceiling)))
    assert cube.wavelengths[~cube.good].tolist() == [nm[3]]
    assert np.isfinite(cube.read()).all()
    np.testing.assert_allclose(cube.read()[..., cube.good], paint[..., cube.good] / 1.3, atol=0.01)


def test_one_hot_element_costs_no_band_and_a_white_that_is_all_clipped_is_refused(referenced, paint):
    white = counts(np.ones((20, 4, 7)), noise=2)
    white[:, 2, 5] = 4095
    cube = open_cube(referenced(counts(paint), white))
    assert cube.good.all()
    assert np.argwhere(np.isnan(cube.read()).any(axis=0)).tolist() == [[2, 5]]
    with pytest.raises(MoldRestoreError, match="saturated"):
        open_cube(referenced(counts(paint), np.full((3, 4, 7), 4095, "u2")))


@pytest.mark.parametrize(("lines", "dark_noise"), [(1, 2), (9, 2), (50, 2), (50, 0)])
def test_an_element_with_no_signal_above_its_noise_is_no_data(referenced, paint, lines, dark_noise):
    light = (shading(9, 4) if lines == 9 else np.ones((lines, 4, 7))) * np.array([1, 0, 1, 0.1])[:, None]
    dark = np.random.default_rng(1).normal(200, dark_noise, light.shape).round().astype("u2")
    cube = open_cube(
        referenced(counts(paint * light[: 9 if lines == 9 else 1], noise=0.3), counts(light, noise=2), dark)
    )
    assert np.isnan(cube.read()[:, 1]).all()
    np.testing.assert_allclose(cube.read()[:, [0, 2, 3]], paint[:, [0, 2, 3]], atol=0.1)


@pytest.mark.parametrize("level", [1 / 4000, 1 / 50])
@pytest.mark.parametrize(("name", "description"), [("raw_0_rd", None), ("leaf", "{RADIANCE}"), ("leaf", None)])
def test_radiance_is_divided_by_a_white_in_radiance_and_only_once(save, paint, tmp_path, name, description, level):
    white = save("whiteReference", (np.ones((2, 4, 7)) * LAMP * level).astype("f4"), description=description)
    if description or name != "leaf":
        save("darkReference", np.full((2, 4, 7), 200, "u2"))
    cube = open_cube(save(name, (paint * LAMP * level).astype("f4"), description=description))
    np.testing.assert_allclose(cube.read(), paint, rtol=1e-5)
    again = open_cube(write_reflectance(tmp_path / "out_rd.hdr", cube))
    np.testing.assert_array_equal(again.read(), cube.read())
    assert not calibration_doubt(again)
    assert white not in open_cube(save("raw_0_rd_rf", paint, description=description)).source.other_files


def test_radiance_without_a_white_in_its_unit_is_said_to_be_uncalibrated(save, paint, tmp_path):
    save("whiteReference", counts(np.ones((2, 4, 7))))
    header = save("raw_0_rd", radiance := (paint * LAMP / 4000).astype("f4"))
    for cube in (open_cube(header), open_cube(write_envi(tmp_path / "out.hdr", open_cube(header)))):
        np.testing.assert_array_equal(cube.read(), radiance)
        assert "uncalibrated radiance" in cube.notes[-1]
        assert "uncalibrated radiance" in calibration_doubt(cube)
    assert not calibration_doubt(open_cube(header, white_tile=(0, 0, 9, 4), white_reflectance=0.4))
    history = "input -> Radiance Conversion[a] -> Convert Radiance Cube to Reflectance[file: radiance.spec]"
    assert not calibration_doubt(open_cube(save("pika", paint, history=history)))


def test_a_specim_iq_s_own_reflectance_is_offered_and_serves_where_the_white_is_missing(save, paint, tmp_path):
    save("iq/capture/7", counts(paint, 0))
    own = save("iq/results/REFLECTANCE_7", paint)
    assert open_cube(tmp_path / "iq").source.path == own
    save("iq/capture/WHITEREF_7", counts(np.ones((1, 4, 7)), 0))
    cube = open_cube(tmp_path / "iq")
    np.testing.assert_allclose(cube.read(), paint, atol=1e-3)
    assert "results/REFLECTANCE_7.hdr" in cube.notes[-1]


@pytest.mark.parametrize("name", ["white_{nm}nm.tif", "IMG_{shot:04}.tif"])
def test_a_folder_of_bands_is_flat_fielded_by_a_folder_of_flats(paint, nm, tmp_path, name):
    for folder, pattern, values in (
        ("leaf", "{shot}_{nm}nm.tif", paint * shading(9, 4)),
        ("flats", name, shading(9, 4)),
    ):
        (tmp_path / folder).mkdir()
        for shot, band in enumerate([3, 0, 1, 2, 6, 5, 4]):
            tifffile.imwrite(tmp_path / folder / pattern.format(nm=nm[band], shot=shot), counts(values, 0)[..., band])
    cube = open_cube(tmp_path / "leaf", white_reference="flats")
    np.testing.assert_allclose(cube.read(), paint, atol=2e-3)
    save_work(Work(cube), tmp_path / "leaf.moldwork")
    np.testing.assert_array_equal(load_work(tmp_path / "leaf.moldwork").cube.read(), cube.read())
    restore_to_file(cube, np.arange(36).reshape(9, 4) == 17, tmp_path / "out.hdr", "telea")
    np.testing.assert_array_equal(open_recipe(tmp_path / "out.recipe.json").cube.read(), cube.read())


def test_references_may_be_named_after_their_scan(save, paint, tmp_path):
    save("leaf_WhiteRef", counts(np.ones((2, 4, 7))))
    save("leaf_dark_reference", counts(np.zeros((2, 4, 7))))
    save("leaf", counts(paint))
    np.testing.assert_allclose(open_cube(tmp_path).read(), paint, atol=1e-3)


@pytest.mark.parametrize("name", ["white", "leaf_white", "WHITEREF_2024-05-01_007"])
def test_what_may_be_the_white_reference_is_pointed_out(save, paint, name):
    save(name, counts(np.ones((2, 4, 7))))
    assert f"{name}.hdr was not used" in " ".join(open_cube(save("leaf", counts(paint))).notes)
