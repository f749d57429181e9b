"""Reading libraries of reference spectra, and ranking them."""

import numpy as np
import pytest
from spectral.io import envi

import napari_moldrestore as mr

NM = [400, 600, 800, 1050]
SPECTRA = {"red lead": [0.05, 0.6, 0.85, 0.9], "smalt": [0.4, 0.1, np.nan, 0.7]}


def assert_read(library):
    assert [each.name for each in library] == list(SPECTRA)
    for each in library:
        assert each.nm == pytest.approx(NM)
        assert each.values == pytest.approx(SPECTRA[each.name], nan_ok=True)


@pytest.mark.parametrize(
    "text",
    [
        "Our pigments\n\nnm;red lead;smalt;\n400;0,05;0,4;\n600;0,6;0,1;\n800;0,85;;\n1.050;0,9;0,7;\n;;;",
        ",µm,red lead,smalt\n0,1.05,90%,70%\n1,0.8,85%,n/a\n2,0.6,60%,10%\n3,0.4,5%,40%",
        "Name\tMaker\t400 nm\t600 nm\t800 nm\t1050 nm\nred lead\tA\t.05\t.6\t.85\t.9\nsmalt\tB\t.4\t.1\t-1.23e34\t.7",
    ],
)
def test_a_table_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert_read(mr.read_library(tmp_path / "a.csv"))


def test_an_envi_library_is_read_from_either_file(tmp_path):
    header = {"wavelength": np.divide(NM, 1000), "wavelength units": "Micrometers", "spectra names": list(SPECTRA)}
    envi.SpectralLibrary(np.array(list(SPECTRA.values())), header).save(str(tmp_path / "a"))
    for name in ("a.hdr", "a.sli"):
        assert_read(mr.read_library(tmp_path / name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nm,a\n400,0,5\n500,0,6\n600,0,7\n700,0,8", "decimal comma"),
        ("nm,a\n400,1\n500,2\n600,oops\n700,3", "'oops' at 600 nm"),
        ("nm,Absorbance\n400,1\n500,2\n600,3\n700,4", "not reflectance"),
        ("name,nm,value\na,400,1\na,500,2\nb,400,3\nb,500,4", "several times"),
        ("a,b\n1,2", "No wavelengths"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(mr.MoldRestoreError, match=message):
        mr.read_library(tmp_path / "a.csv")


def test_the_angle_ignores_brightness_and_a_reference_with_few_bands_cannot_win(tmp_path):
    nm = np.arange(400, 1001, 50)
    rows = (f"{at},{at / 10},1,{at if at < 600 else ''}" for at in nm)
    (tmp_path / "a.csv").write_text("\n".join(["nm,bright,flat,short", *rows]))
    cube, point = mr.Cube.from_array(np.ones((5, 5, 1)) * nm / 2000, nm), mr.Region("", "#000000", ((2, 2),))
    ranking = mr.rank_references(cube, point, mr.read_library(tmp_path / "a.csv"))
    flat = np.degrees(np.arccos(nm.mean() / np.sqrt(np.square(nm).mean())))
    assert {match.name: match.degrees for match in ranking.matches} == pytest.approx(
        {"bright": 0, "flat": flat}, abs=1e-3
    )
    assert ranking.left_out == ("short",)
    assert ranking.matches[0].values == pytest.approx(nm / 2000)
    assert "as measured" in ranking.caveat
