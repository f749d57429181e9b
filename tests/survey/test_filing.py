"""The survey's folder, as the command files it, and the pixel size behind its areas."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image

import napari_moldrestore as mr

SIZE = (48, 64)
NM = np.linspace(400, 1000, 16)
INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"


def disc(row, column, radius):
    return np.hypot(*(np.indices(SIZE) - np.reshape((row, column), (2, 1, 1)))) <= radius


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def enclosed(path):
    """The area of an SVG path of rings, of which holes run the other way round."""
    rings = [np.array(ring.strip("M").split(), float).reshape(-1, 2).T for ring in path.split("Z")[:-1]]
    return abs(sum(x @ np.roll(y, 1) - y @ np.roll(x, 1) for x, y in rings)) / 2


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Two brown stains on one paint, with a generous mask. The header says that a pixel is 0.5 mm."""
    monkeypatch.chdir(tmp_path)
    stains = (disc(16, 18, 8) & ~disc(16, 18, 2)) | disc(34, 48, 5)
    paint = np.random.default_rng(0).normal(np.interp(NM, [400, 1000], [0.4, 0.6]), 0.003, (*SIZE, len(NM)))
    scan = mr.Cube.from_array(paint * np.interp(NM, [400, 780], [0.35, 1]) ** stains[..., None], NM)
    mr.write_envi("scan.hdr", scan, fields={"pixel size": "{0.0005, 0.0005, units=Meters}"})
    mr.write_mask("mask.png", disc(16, 18, 11) | disc(34, 48, 8))
    (tmp_path / "library.csv").write_text("nm;brown;=buff\n400;14;40\n600;32;46,7\n780;53;52,7\n1000;60;60")
    return tmp_path


def test_the_command_files_a_survey_whose_tables_map_and_report_agree(moldrestore, folder):
    more = "--library", "library.csv", "--point", "34,48", "--object", "<b>$x_$ & \x07co"
    moldrestore("survey", "scan.hdr", "--mask", "mask.png", "-o", "out", *more)
    out = folder / "out"
    assert not list(out.glob("restored*"))
    spots = table(out / "spots.csv")
    areas = [(disc(16, 18, 8) & ~disc(16, 18, 2)).sum(), disc(34, 48, 5).sum()]
    assert [float(spot["area_mm2"]) for spot in spots] == [area / 4 for area in areas]
    assert (spots[1]["spot"], spots[1]["row"], spots[1]["column"]) == ("2", "34", "48")
    kinds, severity = (tifffile.imread(out / f"{name}.tif") for name in ("kinds", "severity"))
    assert kinds.dtype == np.uint8
    assert ((kinds == 1) & (severity >= 3)).sum() == sum(areas)

    drawing = ElementTree.parse(out / "damage-map.svg").getroot()
    layers = {layer.get(f"{INKSCAPE}label"): layer for layer in drawing if layer.get(f"{INKSCAPE}groupmode")}
    assert list(layers) == ["Object", spots[0]["kind"], "Numbers", "Scale bar", "Legend"]
    assert [enclosed(path.get("d")) for path in layers[spots[0]["kind"]].iterfind(".//{*}path")] == areas
    bar, picture = layers["Scale bar"].find("{*}rect"), layers["Object"].find("{*}image")
    mm = float(bar.get("width")) / float(picture.get("width")) * SIZE[1] * 0.5
    assert layers["Scale bar"].find("{*}text").text == f"{mm:.3g} mm"
    assert layers["Legend"].find("{*}text").text == "Damage map: <b>$x_$ & co"

    assert [row["reference"] for row in table(out / "references.csv")] == ["'=buff", "brown"]
    page = (out / "report.html").read_text("utf-8")
    for text in (f"{sum(areas) / 4:.1f} mm²", "from the header", "a match to a prediction identifies nothing"):
        assert text in page
    assert "<b>$" not in page

    moldrestore("survey", "out/marks.moldwork", "--scan", "scan.hdr", "--ruler", "0,0,30,40,50", "-o", "again")
    assert [float(spot["area_mm2"]) for spot in table(folder / "again" / "spots.csv")] == areas


def camera():
    exif = Image.Exif()
    exif.get_ifd(34665)[33434] = 0.01
    return exif


@pytest.mark.parametrize(
    ("name", "saved", "mm"),
    [
        ("flatbed.tif", {"dpi": (300, 300)}, 0.084667),
        ("flatbed.png", {"dpi": (254, 254)}, 0.1),
        ("screen.jpg", {"dpi": (72, 72)}, None),
        ("camera.jpg", {"dpi": (300, 300), "exif": camera()}, None),
        ("camera.tif", {"dpi": (300, 300), "tiffinfo": {33434: 0.01}}, None),
        ("calibrated.jpg", {"dpi": (508, 508), "exif": camera()}, 0.05),
        ("oblong.tif", {"dpi": (300, 600)}, None),
    ],
)
def test_a_resolution_gives_the_pixel_size_only_if_it_can_be_the_objects(tmp_path, name, saved, mm):
    Image.new("RGB", (20, 20), "tan").save(tmp_path / name, **saved)
    cube = mr.open_cube(tmp_path / name, detail=(0, 0, 10, 10))
    assert mr.Work(cube).record.pixel_mm == mm
    assert ("is not used" in cube.source.pixel_note) == (mm is None)


@pytest.mark.parametrize(
    ("field", "value", "mm"),
    [
        ("pixel size", "{0.25, 0.25, units=Millimeters}", 0.25),
        ("pixel size", "{wide}", None),
        ("map info", "{Arbitrary, 1, 1, 0, 0, 1, 1, 0, North}", None),
        ("pixelsize x", "0.00073", None),
    ],
)
def test_a_header_gives_the_pixel_size(tmp_path, field, value, mm):
    header = mr.write_envi(tmp_path / "a.hdr", mr.Cube.from_array(np.ones((4, 4, 16)), NM), fields={field: value})
    assert mr.open_cube(header).source.pixel_mm == mm
