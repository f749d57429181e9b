import tracemalloc

import numpy as np
import pytest

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.opening import MissingWavelengths, open_cube
from napari_moldrestore.formats.reopening import reopen


def append(header, data):
    with header.with_suffix(".raw").open("ab") as file:
        file.write(data)


@pytest.mark.parametrize("interleave", ["bsq", "Bil", "BIP"])
@pytest.mark.parametrize("dtype", ["u1", ">i2", "u2", "i4", ">f4", "f8", "u4", "i8", "u8"])
def test_every_type_and_interleave(envi, paint, interleave, dtype):
    values = (paint * 250).astype(dtype)
    cube = open_cube(envi(values, interleave=interleave, reflectance_scale_factor=250))
    np.testing.assert_allclose(cube.read(), values / 250, rtol=1e-6)
    assert not cube.stored.flags.writeable


@pytest.mark.parametrize(
    ("header", "data"),
    [("a.hdr", "a"), ("a.bil.hdr", "a.bil"), ("A.HDR", "A.DAT"), ("v1.2 [画].hdr", "v1.2 [画]"), ("a.hdr", "a.r01")],
)
def test_either_file_of_the_pair_opens_it(envi, paint, tmp_path, header, data):
    envi(header=header, data=data)
    (tmp_path / header).with_suffix(".png").write_bytes(bytes(paint.nbytes))
    for name in (header, data, "."):
        np.testing.assert_array_equal(open_cube(tmp_path / name).read(), paint)


def test_the_data_file_that_fits_or_is_named_or_was_picked_wins(envi, paint, tmp_path):
    header = envi(data="elsewhere.bin", data_file="C:\\scans\\elsewhere.bin")
    assert open_cube(header).source.data_files[0].name == "elsewhere.bin"
    envi()
    (tmp_path / "scan.img").write_bytes(b"left over")
    np.testing.assert_array_equal(open_cube(header).read(), paint)
    envi(paint / 2, data="scan.img")
    assert "Both" in open_cube(header).notes[0]
    np.testing.assert_array_equal(open_cube(open_cube(tmp_path / "scan.raw").source.path).read(), paint)


def test_gains_offsets_bad_bands_and_no_data_follow_their_bands(envi, paint, nm):
    counts = (paint * 1000).astype("i2")
    counts[2, 1, 3] = -9999
    gain, offset = np.linspace(5, 9, 7), np.linspace(0, 60, 7)
    header = envi(
        counts,
        wavelength=nm[::-1],
        data_gain_values=gain,
        data_offset_values=offset,
        reflectance_scale_factor="10000,0",
        data_ignore_value="-9.999e+03",
        bbl=[0, 1, 1, 1, 1, 1, 1],
    )
    cube = open_cube(header)
    expected = np.where(counts == -9999, np.nan, (counts * gain + offset) / 1e4)
    np.testing.assert_allclose(cube.read(), expected[..., ::-1], rtol=1e-6)
    assert cube.good.tolist() == [True] * 6 + [False]
    for word in ("gains", "scale factor", "bad", "no data", "ascending"):
        assert word in " ".join(cube.notes)


@pytest.mark.parametrize("stated", ["-3.40282347e+38", "-3.4028e+038"])
def test_a_rounded_lowest_float_still_means_no_data(envi, paint, stated):
    paint[0, 0] = np.finfo("f4").min
    assert np.isnan(open_cube(envi(paint, data_ignore_value=stated)).read()).sum() == 7


@pytest.mark.parametrize(
    ("unit", "convert", "assumed"),
    [
        ("µm", lambda nm: nm / 1e3, False),
        ("Microns", lambda nm: nm / 1e3, False),
        ("Millimeters", lambda nm: nm / 1e6, False),
        ("Angstroms", lambda nm: nm * 10, False),
        ("Wavenumber", lambda nm: 1e7 / nm, False),
        ("Micrometers", lambda nm: nm, True),
        ("Nanometers", lambda nm: nm / 1e3, True),
        ("Unknown", lambda nm: nm, True),
        (None, lambda nm: nm / 1e9, True),
    ],
)
def test_units(envi, nm, unit, convert, assumed):
    cube = open_cube(envi(wavelength_units=unit, wavelength=convert(nm)))
    np.testing.assert_allclose(cube.wavelengths, nm)
    assert bool(cube.notes) == assumed


@pytest.mark.parametrize(
    "name", ["{nm}", "{nm} (999.9)", "Band {i} ({nm} Nanometers)", "Resize (Band {i}:a_01) ({nm})"]
)
def test_wavelengths_in_band_names(envi, nm, name):
    names = [name.format(i=i, nm=value) for i, value in enumerate(nm, 1)]
    np.testing.assert_array_equal(open_cube(envi(wavelength=None, band_names=names)).wavelengths, nm)


@pytest.mark.parametrize(
    "fields",
    [
        {"wavelength": None},
        {"wavelength": None, "band_names": [f"Band {i}" for i in range(1, 8)]},
        {"wavelength": range(7)},
        {"wavelength": [500] * 7},
        {"wavelength": [400, 500]},
        {"wavelength": [*range(400, 1000, 100), "x"]},
    ],
)
def test_unusable_wavelengths_can_be_given(envi, fields):
    header = envi(**fields)
    with pytest.raises(MissingWavelengths, match="list of 7"):
        open_cube(header)
    source = open_cube(header, wavelengths="400-1000").source
    assert open_cube(source.path, **source.options).wavelengths.tolist() == list(range(400, 1001, 100))


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_extra_lines_or_a_trailer_open_with_a_note(envi, paint, interleave):
    longer = open_cube(envi(interleave=interleave, lines=7))
    np.testing.assert_array_equal(longer.read(), paint[:7])
    assert "2 more lines" in longer.notes[0]
    for extra in (bytes(paint[0].nbytes), b"end of scan"):
        append(header := envi(header="b.hdr", data="b.raw", interleave=interleave), extra)
        cube = open_cube(header)
        np.testing.assert_array_equal(cube.read(), paint)
        assert "left out" in cube.notes[0]


@pytest.mark.parametrize(
    ("fields", "needed"),
    [({"lines": 10}, 1120), ({"samples": 5, "lines": 6}, 840), ({"bands": 6}, 864), ({"data_type": 12}, 504)],
)
def test_any_other_wrong_size_is_refused_with_both_sizes(envi, fields, needed):
    with pytest.raises(MoldRestoreError, match=f"has 1008 bytes.*describes {needed} bytes"):
        open_cube(envi(**fields))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"lines": 10**9}, "too large"),
        ({"lines": 0}, "whole number"),
        ({"bands": None}, "does not give 'bands'"),
        ({"data_type": 6}, "complex"),
        ({"byte_order": 2}, "byte order"),
        ({"header_offset": -4}, "header offset"),
        ({"file_compression": 1}, "compressed"),
        ({"file_type": "ENVI Spectral Library"}, "library"),
        ({"data_gain_values": [1, 2, 3]}, "3 entries for 7 bands"),
        ({"data": "other.raw"}, "data file is missing"),
    ],
)
def test_faults_are_named(envi, fields, cause):
    with pytest.raises(MoldRestoreError, match=cause):
        open_cube(envi(**fields))


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_on_a_square_scan_the_picture_tells_extra_lines_from_extra_columns(envi, interleave):
    weave = (np.random.default_rng(0).uniform(0.1, 0.8, (1, 21, 7)) + np.linspace(0, 0.1, 21)[:, None, None]).astype(
        "f4"
    )
    np.testing.assert_array_equal(
        open_cube(envi(weave[:, :20], interleave=interleave, lines=20)).read(), weave[:20, :20]
    )
    with pytest.raises(MoldRestoreError, match="bytes"):
        open_cube(envi(weave[:20], interleave=interleave, samples=20))


def test_a_scan_over_4_gb_is_mapped_and_not_loaded(envi):
    header = envi(np.zeros((1, 1, 7), "u2"), lines=20_000, samples=20_000, interleave="bip", header_offset=64)
    with header.with_suffix(".raw").open("r+b") as file:
        file.seek(64 + 20_000 * 20_000 * 14 - 14)
        file.write(np.arange(7, dtype="u2").tobytes())
    tracemalloc.start()
    cube = open_cube(header)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cube.stored_pixels([19_999], [19_999]).tolist() == [list(range(7))]
    assert peak < 10e6
    header.with_suffix(".raw").unlink()


def test_a_detail_is_the_same_pixels_and_reopens(envi, paint):
    header = envi((paint * 3000).astype("u2"))
    detail = open_cube(header, detail=(2, 1, 5, 3))
    again = open_cube(detail.source.path, **detail.source.options)
    np.testing.assert_array_equal(again.read(), open_cube(header).read()[2:5, 1:3])
    for options in ({"detail": (2, 1, 50, 3)}, {"detail": "all"}, {"white_level": "x"}):
        with pytest.raises(MoldRestoreError):
            open_cube(header, **options)
    with pytest.raises(MoldRestoreError, match="no option 'colour'"):
        reopen(header, {"colour": 1})
