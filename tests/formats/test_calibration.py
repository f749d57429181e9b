import numpy as np
import pytest
import spectral

from napari_moldrestore.errors import MoldRestoreError, Undecided
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import open_cube

LAMP = np.linspace(1500, 3500, 7) * np.linspace(0.7, 1, 4)[:, None]
DARK = 100 + 20 * np.arange(4)[:, None] + np.zeros(7)
LAYOUTS = {
    "Specim": ("silk/capture/silk", "silk/capture/WHITEREF_silk", "silk/capture/DARKREF_silk", ".raw"),
    "Headwall": ("silk/raw_0", "silk/whiteReference", "silk/darkReference", ""),
}


@pytest.fixture
def capture(envi, paint):
    def save(layout, white=LAMP + DARK, exposure=None):
        *names, suffix = LAYOUTS[layout]
        frames = (paint * LAMP + DARK, np.stack([white] * 3), np.stack([DARK] * 2))
        return [
            envi(values.round().astype("u2"), f"{name}.hdr", name + suffix, tint=tint)
            for name, values, tint in zip(names, frames, (10, exposure, 10), strict=True)
        ]

    return save


@pytest.mark.parametrize("layout", LAYOUTS)
def test_references_are_found_and_applied_once(capture, paint, tmp_path, layout):
    header, white, _ = capture(layout)
    cube = open_cube(tmp_path / "silk")
    np.testing.assert_allclose(cube.read(), paint, atol=1e-3)
    assert white.name in cube.notes[0]
    np.testing.assert_array_equal(open_cube(write_envi(header.with_name("out.hdr"), cube)).read(), cube.read())
    assert open_cube(header, references=False).white > 1000
    with pytest.raises(MoldRestoreError, match="source scan"):
        write_envi(white, cube)


def test_reflectance_beside_references_is_left_alone(capture, envi, paint):
    capture("Headwall")
    cube = open_cube(envi(paint, "silk/data.hdr", "silk/data"))
    np.testing.assert_array_equal(cube.read(), paint)
    assert "not used" in cube.notes[0]


def test_gains_of_one_do_not_keep_the_references_out(capture, paint):
    header, *_ = capture("Specim")
    header.write_text(header.read_text() + "data gain values = {1, 1, 1, 1, 1, 1, 1}\n")
    np.testing.assert_allclose(open_cube(header).read(), paint, atol=1e-3)


def test_another_scan_s_references_are_not_taken(capture, envi, paint):
    capture("Specim")
    assert open_cube(envi((paint * 3000).astype("u2"), "silk/capture/b.hdr", "silk/capture/b.raw")).white > 1


def test_a_shorter_exposure_of_the_white_is_allowed_for(capture, paint):
    header, *_ = capture("Specim", LAMP / 2 + DARK, exposure=5)
    np.testing.assert_allclose(open_cube(header, white_reflectance=0.5).read(), paint / 2, atol=1e-3)


def test_dead_elements_are_no_data_and_dead_bands_are_bad(capture):
    white = LAMP + DARK
    white[1, 2], white[:, 6] = 0, DARK[:, 6]
    cube = open_cube(capture("Specim", white)[0])
    assert cube.good.tolist() == [True] * 6 + [False]
    assert np.argwhere(np.isnan(cube.read()[0])).tolist() == [[1, 2]]


def test_an_unusable_reference_is_refused_with_a_way_on(capture):
    header, white, dark = capture("Specim")
    with pytest.raises(MoldRestoreError, match="swapped"):
        open_cube(header, white_reference=str(dark), dark_reference=str(white))
    white.with_suffix(".raw").unlink()
    with pytest.raises(Undecided, match=r"WHITEREF_silk.*data file is missing.*--no-references") as refusal:
        open_cube(header)
    (answer,) = refusal.value.answers.values()
    assert open_cube(header, **answer).white > 1000


def test_named_references_survive_a_move(envi, paint, tmp_path):
    header = envi((paint * LAMP).astype("f4"), "a/scan.hdr", "a/scan.raw")
    options = open_cube(header, white_reference=str(envi(LAMP[None], "a/board.hdr", "a/board.raw"))).source.options
    moved = header.parent.rename(tmp_path / "b")
    np.testing.assert_allclose(open_cube(moved / "scan.hdr", **options).read(), paint, rtol=1e-5)


def test_a_tile_calibrates_each_band_despite_dust(envi, paint, nm):
    paint[:3] = 0.95
    paint[1, 1] = 0.1
    header = envi((paint * LAMP[0])[..., ::-1].astype("f4"), wavelength=nm[::-1])
    np.testing.assert_allclose(open_cube(header, white_tile=(0, 0, 3, 4), white_reflectance=0.95).read(), paint, 1e-5)


@pytest.mark.parametrize(
    ("scale", "dtype", "white"),
    [
        (1, "f4", 1),
        (0.1, "f4", 1),
        (1.4, "f8", 1),
        (100, "f4", 100),
        (255, "u1", 255),
        (1e4, "u2", 1e4),
        (2000, "i2", 2000),
    ],
)
def test_the_white_level_is_not_moved_by_a_glint_or_a_hot_pixel(envi, scale, dtype, white):
    values = np.random.default_rng(0).uniform(0.2, 0.9, (60, 60, 1)) * np.linspace(0.9, 1, 7) * scale * 1.03
    assert open_cube(envi(values.astype(dtype))).white == white
    values[20:33, 20:33] = values[0, 0, 3] = min(scale * 15, 255 if dtype == "u1" else 32_000 * (1 + (scale == 1e4)))
    assert open_cube(envi(values.astype(dtype))).white == white


@pytest.mark.parametrize("source", ["scale factor", "gains", "no scale", "references"])
def test_a_tile_changes_no_number_that_spectral_reads(envi, capture, paint, tmp_path, source):
    fields = {"scale factor": {"reflectance_scale_factor": 4000}, "gains": {"data_gain_values": np.arange(1, 8) / 2e4}}
    counts = (paint * LAMP).astype("u2")
    header = capture("Specim")[0] if source == "references" else envi(counts, **fields.get(source, {}))
    tiled = open_cube(header, white_tile=(0, 0, 3, 4), white_reflectance=0.5)
    plain, out = (write_envi(tmp_path / f"{name}.hdr", cube) for name, cube in (("a", open_cube(header)), ("b", tiled)))
    np.testing.assert_array_equal(*(np.asarray(spectral.open_image(path).load()) for path in (plain, out)))
    np.testing.assert_allclose(open_cube(out).read(), tiled.read(), rtol=1e-6)
    np.testing.assert_allclose(np.median(open_cube(out).read()[:3], axis=(0, 1)), 0.5, rtol=1e-5)
