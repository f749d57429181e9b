import csv

import numpy as np
import pytest

from napari_moldrestore import open_cube, read_mask, write_envi, write_mask
from napari_moldrestore.formats.images import write_image
from napari_moldrestore.sample import clean_sample


@pytest.fixture
def clean(tmp_path):
    return write_envi(tmp_path / "clean.hdr", clean_sample(size=48, bands=20))


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_mold_is_grown_in_shapes_and_the_methods_are_compared_on_it(moldrestore, clean, tmp_path):
    shapes = np.zeros((48, 48), bool)
    shapes[30:40, 20:30] = shapes[3:9, 3:9] = True
    write_mask(tmp_path / "shapes.png", shapes)
    moldy, mask, out = tmp_path / "moldy.hdr", tmp_path / "moldy.mask.png", tmp_path / "out"
    moldrestore("simulate", clean, "-o", moldy, "--kind", "crust", "--shapes", tmp_path / "shapes.png")
    assert np.array_equal(read_mask(mask, (48, 48)), shapes)
    assert np.array_equal((open_cube(moldy).read() != open_cube(clean).read()).any(axis=2), shapes)
    assert "simulated" in open_cube(moldy).notes[0]

    write_image(tmp_path / "classes.png", np.uint8(1 + (open_cube(clean).read()[..., 6] > 0.4)))
    done = moldrestore(
        *("compare", moldy, "--mask", mask, "--truth", clean, "-o", out),
        *("--method", "telea", "--method", "inverse-mnf", "--set", "inverse-mnf.components=40", "--set", "radius=2"),
        *("--classes", tmp_path / "classes.png", "--class-names", "=ink,$silk"),
    )
    untouched, telea, failed = rows(out / "methods.csv")
    assert float(telea["RMSE"]) < float(untouched["RMSE"]) and not failed["RMSE"] and "'40'" in failed["Notes"]
    assert (
        "simulated" in done.stdout
        and "Inverse MNF: " in done.stdout
        and "radius=2" in (out / "about.txt").read_text("utf-8")
    )
    assert len(rows(out / "spots.csv")) == 2 * 2 and len(rows(out / "bands.csv")) == 2 * 13
    assert [row["Pigment"] for row in rows(out / "pigments.csv")] == ["'=ink", "$silk"] * 2


def test_a_split_given_with_set_also_ends_the_measures(moldrestore, clean, tmp_path):
    moldrestore(
        "compare", clean, "--grow", "mixed", "--method", "telea", "--set", "split_nm=600", "-o", tmp_path / "out"
    )
    assert len(rows(tmp_path / "out" / "bands.csv")) == 2 * np.count_nonzero(open_cube(clean).wavelengths < 600)
    assert "split_nm=600" in (tmp_path / "out" / "about.txt").read_text("utf-8")


def test_bad_requests_write_nothing(moldrestore, clean, tmp_path):
    before, out = sorted(tmp_path.iterdir()), ("-o", tmp_path / "out")
    for arguments, words in (
        (("simulate", clean, "-o", clean), "source scan"),
        (("compare", clean, *out), "--mask"),
        (("compare", clean, *out, "--grow", "stain", "--method", "telea", "--set", "steps=3"), "'steps'"),
        (("compare", clean, "-o", tmp_path, "--grow", "stain"), "never overwrites"),
        (("compare", clean, *out, "--grow", "stain", "--method", "unet", "--split-nm", "1100"), "near-infrared"),
    ):
        assert words in moldrestore(*arguments, ok=False).stderr
    assert sorted(tmp_path.iterdir()) == before
