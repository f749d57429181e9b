"""Only our own earlier output is ever replaced."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import spectral
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.evaluation.simulation_files import save_simulation
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.masks.files import read_mask, write_mask, write_scribbles
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.formats.writing.tables import write_csv
from napari_moldrestore.project.export.outputs import Outputs
from napari_moldrestore.project.export.recipe import save_restoration
from napari_moldrestore.project.export.replay import replay
from napari_moldrestore.project.export.report import report
from napari_moldrestore.project.storage.saved import save_work
from napari_moldrestore.spectra.figure import save_figure


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def camera_scan(header, **fields):
    spectral.envi.save_image(str(header), np.ones((4, 5, 2), "u2"), ext=".raw", metadata=fields, force=True)
    return header


@pytest.fixture
def spared(tmp_path):
    """Requires that a call is refused, and changes no file."""

    def call(write, *arguments):
        before = contents(tmp_path / "lab")
        with pytest.raises(MoldRestoreError, match=r"exists already|another scan"):
            write(*arguments)
        assert contents(tmp_path / "lab") == before

    return call


def test_no_command_replaces_another_scan(moldrestore, scan):
    other, mask = camera_scan(scan.with_name("leaf2.hdr")), scan.with_name("mask.png")
    Image.fromarray(np.eye(9, dtype="u2")).save(band := scan.with_name("450nm.tif"))
    before = contents(scan.parent)
    for arguments in (
        ("restore", scan, "--mask", mask, "-o", other),
        ("convert", scan, "-o", other.with_suffix(".raw")),
        ("sample", "--size", 16, "--bands", 4, "-o", other),
        ("detect", scan, "--scribbles", mask, "-o", band),
    ):
        assert "exists already" in moldrestore(*arguments, ok=False).stderr
    assert contents(scan.parent) == before


@pytest.mark.parametrize("name", ["leaf2", "leaf2.hdr", "leaf2.raw", "leaf2.img", "leaf2.raw.hdr"])
@pytest.mark.parametrize("header", ["leaf2.hdr", "leaf2.HDR"])
def test_no_spelling_replaces_or_hides_another_scan(scan, sample, spared, name, header):
    camera_scan(scan.with_name("leaf2.hdr")).rename(scan.with_name(header))
    spared(write_envi, scan.with_name(name), sample.clean)


def test_data_without_a_header_of_ours_is_kept(scan, sample, spared):
    for name in ("alone.img", "scan.raw"):
        scan.with_name(name).write_bytes(b"the camera's")
        spared(write_envi, scan.with_name(name), sample.clean)


def test_what_another_program_made_of_our_output_is_no_longer_ours(work, scan, spared):
    save_restoration(work.restoration, out := scan.with_name("out.hdr"))
    derived = camera_scan(scan.with_name("derived.hdr"), **spectral.open_image(str(out)).metadata)
    spared(write_envi, derived, work.cube)

    with Image.open(mask := scan.with_name("out.mask.png")) as image:
        (fields := PngInfo()).add_text("Software", image.info["Software"])
        image.putpixel((0, 0), 1)
        image.save(mask, pnginfo=fields)
    spared(write_mask, mask, work.marking.mask)
    spared(save_restoration, work.restoration, out)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.mask.png", lambda work, path: save_restoration(work.restoration, path.with_name("a.hdr"))),
        ("a.recipe.json", lambda work, path: save_restoration(work.restoration, path.with_name("a.hdr"))),
        ("a.uncertainty.tif", lambda work, path: save_restoration(work.restoration, path.with_name("a.hdr"))),
        ("a.tif", lambda work, path: Outputs(path.with_name("a.hdr"), path).check(work.cube)),
        ("a.mask.png", lambda work, path: save_simulation(work.truth, path.with_name("a.hdr"))),
        ("a.tif", lambda work, path: write_mask(path, work.marking.mask)),
        ("a.png", lambda work, path: write_scribbles(path, work.marking.scribbles)),
        ("a.raw", save_work),
        ("a.csv", lambda work, path: write_csv(path, ["Wavelength"], [[400]])),
        *((f"a.{kind}", lambda work, path: save_figure(path, Figure((1, 1)))) for kind in ("png", "svg", "pdf")),
    ],
)
def test_every_writer_spares_a_stranger_s_file_and_replaces_its_own(work, sample, scan, spared, name, write):
    work.truth, path = sample, scan.with_name(name)
    path.write_bytes(b"Wavelength\n400\n")
    spared(write, work, path)
    path.unlink()
    write(work, path)
    names = contents(scan.parent).keys()
    write(work, path)
    assert contents(scan.parent).keys() == names


def test_a_report_replaces_only_an_untouched_report(work, scan, spared):
    save_restoration(work.restoration, scan.with_name("out.hdr"))
    recipe, page = scan.with_name("out.recipe.json"), scan.with_name("report.html")
    report(recipe, page)
    report(recipe, page, notes="Second")
    page.write_bytes(page.read_bytes().replace(b"Second", b"Edited"))
    spared(report, recipe, page)


def test_a_mask_never_replaces_saved_marks(work, scan, spared):
    write_scribbles(scan.with_name("marks.png"), work.marking.scribbles)
    spared(write_mask, scan.with_name("marks.png"), work.marking.mask)


def test_a_restoration_by_the_first_version_is_ours_too(tmp_path):
    lab = shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "lab")
    replay(shutil.copy(lab / "restored.recipe.json", lab / "kept.json"), lab / "restored.hdr")
    assert read_mask(lab / "restored.mask.png", open_cube(lab / "restored.hdr")).sum() == 4
