import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spectral.io.envi import read_envi_header

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.envi.header import MAX_TEXT_BYTES, format_header, parse_header
from napari_moldrestore.formats.opening import open_cube

RESPELLINGS = {
    "capitals": bytes.upper,
    "byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
    "Windows line ends": lambda text: text.replace(b"\n", b"\r\n"),
    "old Mac line ends": lambda text: text.replace(b"\n", b"\r"),
    "no spaces": lambda text: text.replace(b" = ", b"=").replace(b", ", b","),
    "tabs and indents": lambda text: text.replace(b" = ", b"\t=\t").replace(b"\n", b" \n\n  "),
    "underscores": lambda text: text.replace(b"data type", b"data_type").replace(b"h units", b"h_units"),
    "plural": lambda text: text.replace(b"wavelength =", b"Wavelengths ="),
    "brace on the next line": lambda text: text.replace(b"= {", b"=\n{\n"),
    "no braces": lambda text: text.replace(b"{", b"").replace(b"}", b""),
    "a quoted list": lambda text: text.replace(b"{", b'"{').replace(b"}", b'}"'),
    "list by spaces": lambda text: text.replace(b",", b""),
    "list by lines": lambda text: text.replace(b", ", b"\n"),
    "decimal commas and semicolons": lambda text: text.replace(b",", b";").replace(b".", b","),
    "decimal commas without spaces": lambda text: text.replace(b", ", b",").replace(b".", b","),
    "thousands marks": lambda text: text.replace(b"1010.5", b"1,010.5"),
    "units in the list": lambda text: text.replace(b",", b" nm,"),
    "comments": lambda text: text.replace(b"= 4\n", b"= 4 ; four\n;lines = 2\n").replace(b"450.0,", b"450.0,\n;1\n"),
    "comment after a list": lambda text: text.replace(b"}", b"} ; centres"),
    "braced and decimal sizes": lambda text: text.replace(b"lines = 9", b"lines = {9.0}"),
    "no last line end, and padding": lambda text: text.rstrip() + b"\0\0\0",
    "nested braces": lambda text: text + b"description = {a {b}\nlines = 2\n}\n",
    "unclosed description": lambda text: text.replace(b"ENVI", b"ENVI\ndescription = {a"),
    "a character ending in an opening brace": lambda text: text.replace(b"ENVI", b"ENVI\ndescription = {\x96{ x}"),
    "a character ending in a closing brace": lambda text: text + b"description = {\x90} x\nlines = 2}\n",
    "Latin-1": lambda text: text + b"operator = M\xfcller\n",
}


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_every_spelling_gives_the_same_scan(envi, paint, nm, respell):
    header = envi()
    header.write_bytes(respell(header.read_bytes()))
    cube = open_cube(header)
    np.testing.assert_array_equal(cube.read(), paint)
    np.testing.assert_array_equal(cube.wavelengths, nm)


def test_an_esri_style_header(envi, paint, nm):
    counts = (paint * 4000).astype(">u2")
    header = envi(counts, data="scan.bil")
    listed = "\n".join(map(str, nm))
    header.write_text(
        f"BYTEORDER M\nLAYOUT BIL\nNROWS 9\nNCOLS 4\nNBANDS 7\nNBITS 16\nWAVELENGTHS\n{listed}\nWAVELENGTHS_END"
    )
    cube = open_cube(header)
    np.testing.assert_array_equal(cube.read_stored(), counts)
    np.testing.assert_array_equal(cube.wavelengths, nm)
    header.write_text(f"BANDROWBYTES 8\nTOTALROWBYTES 58\n{header.read_text()}")
    with pytest.raises(MoldRestoreError, match="gaps"):
        open_cube(header)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: b"\0\1\2" + text, "binary"),
        (lambda text: text.decode().encode("utf-16"), "UTF-16"),
        (lambda text: b"", "not an ENVI header"),
        (lambda text: text[:-4], "closing brace"),
        (lambda text: text + b"lines = 3\n", "twice"),
        (lambda text: text + b"file type = TIFF\n", "describes a TIFF"),
        (lambda text: text + b" " * MAX_TEXT_BYTES, "limit"),
    ],
)
def test_a_spoilt_header_is_refused_with_the_cause(envi, spoil, cause):
    header = envi()
    header.write_bytes(spoil(header.read_bytes()))
    with pytest.raises(MoldRestoreError, match=cause) as caught:
        open_cube(header)
    assert header.name in str(caught.value)


@pytest.mark.filterwarnings("error")
def test_a_mutated_header_opens_whole_or_is_refused_in_words(envi):
    header = envi(bbl=[1] * 7, data_gain_values=[0.5] * 7, data_ignore_value=-1, reflectance_scale_factor=2)
    text, rng, opened = header.read_bytes(), random.Random(0), 0
    pieces = [
        *(bytes([byte]) for byte in b"{}=,;\n\r .-09\xff"),
        b"nan",
        b"inf",
        b"1e308",
        b"9" * 30,
        "²".encode(),
        b"",
    ]
    for _ in range(1500):
        mutant = bytearray(text)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(mutant))
            mutant[at : at + rng.choice((0, 1, 1, 3))] = rng.choice(pieces)
        header.write_bytes(mutant)
        with suppress(MoldRestoreError):
            cube = open_cube(header)
            assert cube.read().shape == cube.shape
            assert (np.diff(cube.wavelengths) >= 0).all()
            opened += 1
    assert 200 < opened < 1300


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.sampled_from("{}=;\n\r a,画\x85\u2028\0")))
def test_no_value_can_break_out_of_its_field(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fields.hdr"
    path.write_text(format_header({"lines": 3, "note": text, "bands": 5}), encoding="utf-8")
    for fields in (parse_header(path.read_text(encoding="utf-8")), read_envi_header(path)):
        assert list(fields) == ["lines", "note", "bands"]
        assert fields["bands"] == "5"
