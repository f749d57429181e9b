import base64
import csv
import errno
import io
import re
import warnings
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
import tifffile
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from PIL import Image, ImageCms

from napari_moldrestore import colour
from napari_moldrestore.cube import Cube
from napari_moldrestore.detection.labels import ADDED
from napari_moldrestore.errors import Cancelled, MoldRestoreError
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.progress import Progress
from napari_moldrestore.project.export.dossier import gather
from napari_moldrestore.project.export.folder import export, unused_folder
from napari_moldrestore.project.export.inset import Inset
from napari_moldrestore.project.export.plate import draw_plate
from napari_moldrestore.project.export.recipe import Context, save_restoration
from napari_moldrestore.project.export.replay import replay
from napari_moldrestore.project.export.report import report
from napari_moldrestore.project.record import Record
from napari_moldrestore.project.storage.checksums import checksums
from napari_moldrestore.project.storage.saved import load_work, save_work
from napari_moldrestore.restoration.run import follow_mask, restore
from napari_moldrestore.spectra.figure import font_families

pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing")  # On a machine with no Chinese font.


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.addresses = "", [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_one_folder_holds_the_whole_record(work, tmp_path):
    work.method = "see-through"
    first = restore(work.cube, work.marking.mask, **work.chosen_settings)
    work.marking.correct(np.s_[20:24, 30:36], ADDED)
    work.restoration = follow_mask(first, work.marking.mask)
    folder, mask = tmp_path / "out", work.marking.mask
    result = export(work, folder)

    assert not result.draft
    assert np.array_equal(open_cube(folder / "restored.hdr").read(), result.after.read())
    assert replay(folder / "restored.recipe.json", tmp_path / "again.hdr")
    assert np.array_equal(load_work(folder / "marks.moldwork").marking.scribbles, work.marking.scribbles)

    pictures = {}
    for name, cube in (("before", work.cube), ("after", result.after)):
        picture = pictures[name] = tifffile.imread(folder / f"{name}.tif")
        assert np.array_equal(picture, colour.render(cube, illuminant="D50", dtype=np.uint16))
        with Image.open(folder / f"{name}.tif") as tiff, Image.open(folder / f"{name}.png") as png:
            assert np.abs(np.asarray(png) - picture / 257).max() <= 0.5
            assert tiff.info["dpi"] == pytest.approx((25.4 / 0.25,) * 2)
            for image in (tiff, png):
                assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(image.info["icc_profile"]))
    assert np.array_equal(pictures["before"][~mask], pictures["after"][~mask])

    origin = np.asarray(Image.open(folder / "mask-origin.png"))
    assert np.array_equal(np.isin(origin, (1, 2, 3)), mask)
    assert [np.count_nonzero(origin == code) for code in (2, 3, 4)] == [20 + 24, 0, 60]
    assert np.array_equal(tifffile.imread(folder / "restored.uncertainty.tif"), result.uncertainty)
    assert np.allclose(tifffile.imread(folder / "colour-difference.tif"), colour.difference(work.cube, result.after))
    for name in ("plate", "uncertainty", "colour-difference"):
        with Image.open(folder / f"{name}.png") as image:
            assert image.width > 1000
    header, *rows = csv.reader((folder / "spectra.csv").read_text("utf-8-sig").splitlines())
    assert len(rows) == 25
    assert any(title.startswith("'=pin") for title in header)

    page = Page(folder / "report.html")
    record = work.record
    expected = (record.object, record.operator, record.date, record.notes, checksums(work.cube).data_files[0].sha256)
    for text in (*expected, f"{mask.sum() / 16:.1f} mm²", "doi:", "simulated", "The predicted error is", "790"):
        assert text in page.text
    assert page.tags.count("script") == 1
    assert len(page.addresses) == 7
    assert all(address.startswith("data:image/") for address in page.addresses)
    shown = Image.open(io.BytesIO(base64.b64decode(page.addresses[1].partition(",")[2])))
    assert np.abs(np.asarray(shown.resize((48, 64), Image.Resampling.BOX)) - pictures["after"] / 257).mean() < 1

    report(folder / "restored.recipe.json", tmp_path / "again.html")
    assert Page(tmp_path / "again.html").text == page.text


def test_the_commands_export_saved_work_and_report_on_a_recipe(moldrestore, work, tmp_path):
    work.marking.correct(np.s_[0, :], ADDED)
    save_work(work, tmp_path / "stale.moldwork")
    moldrestore("export", tmp_path / "stale.moldwork", "-o", tmp_path / "out")
    assert np.array_equal(Image.open(tmp_path / "out/restored.mask.png"), work.marking.mask)
    moldrestore("report", tmp_path / "out/restored.recipe.json", "-o", tmp_path / "r.html", "--operator", "修复室")
    text = Page(tmp_path / "r.html").text
    assert "修复室" in text
    assert "does not predict its own error" in text


def test_a_bare_recipe_is_reported_with_what_was_assumed(work, scan):
    cube = open_cube(scan, detail=[0, 0, 60, 40])
    save_restoration(restore(cube, work.marking.mask[:60, :40], "telea"), scan.with_name("out.hdr"))
    with pytest.raises(MoldRestoreError, match="must end in"):
        report(scan.with_name("out.recipe.json"), scan.with_name("out.img"))
    report(scan.with_name("out.recipe.json"), scan.with_name("out.html"))
    text = Page(scan.with_name("out.html")).text
    for expected in (*cube.notes, "Only a detail", "Not recorded", "Given as a mask"):
        assert expected in text
    assert re.search(r"\d{4}-\d\d-\d\d", text)


def test_a_result_that_is_out_of_date_is_refused(work, tmp_path):
    work.marking.correct(np.s_[0, :], ADDED)
    with pytest.raises(MoldRestoreError, match="mask has changed"):
        export(work, tmp_path / "out")
    assert not list(tmp_path.glob("out*"))


def test_nothing_is_overwritten_and_no_name_leaves_the_chosen_place(work, scan, tmp_path):
    with pytest.raises(MoldRestoreError, match="never overwrites"):
        export(work, scan.parent)
    work.record = replace(work.record, object="../梅花: 1/2")
    unused_folder(tmp_path, work).mkdir()
    assert unused_folder(tmp_path, work) == tmp_path / "梅花 1 2 restored 2"


@pytest.mark.parametrize("failure", [Cancelled("Cancelled."), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failure_leaves_no_folder(work, tmp_path, failure):
    def fail(fraction, doing):
        if doing == "Writing pictures":
            raise failure

    with pytest.raises(MoldRestoreError):
        export(work, tmp_path / "out", progress=Progress(fail))
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("pixel_mm", [None, 0.25])
def test_the_plate_has_a_true_scale_bar_when_the_pixel_size_is_known(work, tmp_path, pixel_mm):
    context = Context(replace(work.record, pixel_mm=pixel_mm))
    plate = draw_plate(gather(work.restoration, save_restoration(work.restoration, tmp_path / "a", context=context)))
    bars = [
        (bar.txt_label.get_text(), bar.size_bar.get_children()[0].get_width()) for bar in plate.findobj(AnchoredSizeBar)
    ]
    assert bars == ([("2 mm", 8)] if pixel_mm else [])
    assert plate.get_suptitle() == work.record.object
    with warnings.catch_warnings():
        if len(font_families()) > 1:
            warnings.filterwarnings("error", "Glyph")
        plate.draw_without_rendering()


@pytest.mark.parametrize("size", [(12, 1200), (1200, 12)])
def test_the_scale_bar_of_a_long_thin_scan_covers_neither_it_nor_a_caption(size, tmp_path):
    values = np.random.default_rng(0).uniform(0.4, 0.6, (*size, 6)).astype(np.float32)
    cube = open_cube(write_envi(tmp_path / "scroll.hdr", Cube.from_array(values, np.linspace(400, 900, 6))))
    result = restore(cube, np.eye(*size, dtype=bool), "telea")
    context = Context(Record(object="A long title " * 8, pixel_mm=0.25))
    plate = draw_plate(gather(result, save_restoration(result, tmp_path / "a", context=context)))
    plate.draw_without_rendering()
    (bar,) = plate.findobj(AnchoredSizeBar)
    captions = [text for text in plate.findobj(Text) if text.get_text().startswith(("a  ", "b  ", "A long"))]
    assert len(captions) == 3
    box = bar.get_window_extent().padded(-0.1)
    assert not [other for other in (*captions, *plate.axes) if box.overlaps(other.get_window_extent())]
    assert all(plate.bbox.contains(*corner) for corner in box.corners())


@pytest.mark.parametrize("size", [(6, 9), (900, 1350)])
def test_a_picture_fills_its_box_in_a_figure_the_right_way_up(size):
    picture = np.zeros((*size, 3), np.uint8)
    picture[: size[0] // 2, : size[1] // 3] = 200, 30, 10
    figure = Figure(figsize=(2, 2), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 200), ylim=(200, 0), xticks=(), yticks=(), frameon=False)
    axes.add_artist(Inset(axes, picture, Bbox.from_bounds(30, 20, 90, 60)))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    expected = np.full((200, 200, 3), 255)
    expected[20:80, 30:120], expected[20:50, 30:60] = 0, (200, 30, 10)
    assert np.abs(np.asarray(canvas.buffer_rgba())[..., :3] - expected).max() < 30
