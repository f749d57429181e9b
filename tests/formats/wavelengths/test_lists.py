import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.formats.wavelengths.lists import MissingWavelengths, given_wavelengths

SEEDED = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("text", ["400-1000", "400 nm to 1000 nm", "400 – 1000nm", "0,4-1,0 µm", "４００～１０００"])
def test_a_range(text):
    assert given_wavelengths(text, 4).tolist() == [400, 600, 800, 1000]


@pytest.mark.parametrize(
    "text",
    [
        "450.5, 550, 1050.25",
        "450.5nm 550nm 1050.25nm",
        "450，5； 550； 1050，25",
        "wavelength = {450.5,\n550, 1050.25}",
        "[0.4505, 0.55, 1.05025]",
        "450,5\n550\n1050,25\n",
        "Camera 2, 2024\n\nband,wavelength (nm),width\n1,450.5,10\n2,550,10\n3,1050.25,20\n",
        '"file";"nm"\r\n"a1.tif";"450,5"\r\n;\r\n"a2.tif";"550"\r\n"a3.tif";"1.050,25"',
        'band,nm\n1,450.5\n2,550\n3,"1,050.25"\n\nExported 2024-01-02',
        "width;nm\n5.1;450.5\n5.2;550\n5.3;1050.25",
        "Band 1\t450.5 nm\nBand 2\t550 nm\nBand 3\t1050.25 nm",
        "Band,Exposure (ms),Wavelength (nm)\n1,800,450.5\n2,400,550\n3,250,1050.25",
        "Exposure\tLED\nms\tnm\n800\t450.5\n400\t550\n250\t1050.25",
        "Wavelengths of camera 2\nNr;Belichtung;Wellenlänge [µm]\n1;800;0,4505\n2;400;0,55\n3;250;1,05025",
        "# exposure (ms)   wavelength (nm)\n 800   450.5\n 400   550\n 250  1050.25",
        "band,nm\n3,1050.25\n1,450.5\n2,550",
        "Exposure,800,400,250\nWavelength,450.5,550,1050.25",
        "from (nm),centre (nm),to (nm)\n440,450.5,460\n540,550,560\n1040,1050.25,1060",
        "曝光,波长\n800,450.5\n400,550\n250,1050.25",
    ],
)
def test_lists_and_tables_as_people_save_them(text, tmp_path):
    (path := tmp_path / "list.txt").write_text(text, encoding="utf-8-sig")
    for given_as in (text, str(path)):
        assert given_wavelengths(given_as, 3).tolist() == [450.5, 550, 1050.25]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("400\n500\n600\n700", "4 wavelengths for 3"),
        ("band,nm\n1,400\n2,500\n3,600\n4,700", "4 wavelengths for 3"),
        ("400,5\n500,5", "2 wavelengths for 3"),
        ("400,5.1\n500,5.2\nn/a,5.3", "400 to 500"),
        ("400 five 600", "five"),
        ("400-400", "starts where it ends"),
        ("40 50 60", "not light"),
        ("lists/missing.csv", "no file"),
        ("", "0 wavelengths"),
        ("800;450\n400;550\n250;650", "Several columns"),
        ("band,exposure\n1,800\n2,400\n3,250", "No column"),
        ("nominal nm,measured nm\n450,448\n550,552\n650,655", "'nominal nm' and 'measured nm'"),
        ("band,nm\n1,450\n2,550\n3,1,050", "more cells"),
    ],
)
def test_a_list_that_does_not_fit_says_why(text, cause):
    with pytest.raises(MissingWavelengths, match=cause):
        given_wavelengths(text, 3)


@SEEDED
@given(
    st.lists(st.integers(30_000, 250_000), min_size=2, max_size=9, unique=True),
    st.sampled_from([", ", " ", ";", "\n", "\t", ",\r\n"]),
    st.sampled_from(".,"),
)
def test_any_separator_with_either_decimal_mark(hundredths, separator, mark):
    nm = np.array(hundredths) / 100
    text = separator.join(f"{value:.2f}".replace(".", mark) for value in nm)
    np.testing.assert_array_equal(given_wavelengths(text, len(nm)), nm)


@pytest.mark.parametrize(
    "text",
    [
        "Wavelength,FWHM\n450,10\n850,10\n1050,10",
        'nm\n450\n850\n"1,050"',
        "nm\n450\n850\n1,050",
        "Band;nm\n1;450\n2;850\n3;1.050",
        "450\n850\n1 050",
        "450, 850, 1,050",
        "Wavelengths\n1,450\n2,850\n3,1050",
    ],
)
def test_whole_numbers_and_thousands_are_no_decimals(text):
    assert given_wavelengths(text, 3).tolist() == [450, 850, 1050]


@SEEDED
@given(
    st.lists(
        st.tuples(st.integers(300, 2500), st.integers(100, 2000)), min_size=2, max_size=6, unique_by=lambda row: row[0]
    ),
    st.permutations(["Band", "Exposure (ms)", "Wavelength (nm)", "FWHM (nm)", "Lamp"]),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_is_read_by_its_headings_in_any_order(rows, headings, separator, quoting):
    writer = csv.DictWriter(text := io.StringIO(), headings, delimiter=separator, quoting=quoting)
    writer.writeheader()
    for band, (nm, time) in enumerate(rows, 1):
        cells = (band, time, f"{nm:,}", time + 1, "LED, left")
        writer.writerow(
            dict(zip(("Band", "Exposure (ms)", "Wavelength (nm)", "FWHM (nm)", "Lamp"), cells, strict=True))
        )
    assert given_wavelengths(text.getvalue(), len(rows)).tolist() == [nm for nm, _ in rows]


@SEEDED
@given(
    st.lists(st.sampled_from([*'0145,.;\t\n "-', "nm", "450", "wavelength", "file", "band", "use", "a.tif"])).map(
        "".join
    )
)
def test_any_text_gives_light_or_a_message(text):
    with suppress(MissingWavelengths):
        nm = given_wavelengths(text, 2)
        assert nm.shape == (2,) and nm.min() >= 100


@pytest.mark.parametrize(
    "fields",
    [
        {"wavelength": None, "band_names": [f"Band {number}" for number in range(401, 408)]},
        {"wavelength": None, "band_names": [f"Band {number}" for number in range(400, 470, 10)]},
        {"wavelength": None, "band_names": [f"IMG_{number:04}" for number in range(412, 700, 45)]},
        {"wavelength": None, "band_names": range(401, 408), "wavelength_units": None},
        {"wavelength": range(400, 470, 10), "wavelength_units": "Index"},
        {"wavelength": range(401, 408), "wavelength_units": "Unknown"},
    ],
)
def test_band_numbers_in_a_header_are_no_wavelengths_and_a_list_beside_it_is(envi, nm, fields):
    header = envi(**fields)
    with pytest.raises(MissingWavelengths, match="number"):
        open_cube(header)
    np.savetxt(header.with_name("wavelengths.txt"), nm)
    np.testing.assert_array_equal(open_cube(header).wavelengths, nm)
    np.testing.assert_array_equal(open_cube(envi(wavelength=nm + 1)).wavelengths, nm + 1)
