"""Two dates, on a photograph of three stains whose later state is known."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import napari_moldrestore as mr
from napari_moldrestore.alignment import align, bent
from napari_moldrestore.errors import NoMatch
from napari_moldrestore.project.export.dates.cleaning import measured_cleaning
from napari_moldrestore.survey.change import overlay
from napari_moldrestore.survey.change.states import State
from napari_moldrestore.survey.change.wording import cautions

NM = np.linspace(400, 900, 11)
ROWS, COLUMNS = np.mgrid[:128, :160]
EARLIER = {(30, 40): 8, (90, 115): 8, (60, 80): 8}


def paint(seed=0):
    rng = np.random.default_rng(seed)
    shapes = np.dstack([ndimage.gaussian_filter(rng.normal(size=ROWS.shape), blur) > 0 for blur in (3, 5, 7)])
    colours = 0.12 + 0.1 * np.sin(NM / 90 + np.array([[0], [2], [4]]))
    return ndimage.gaussian_filter(0.2 + shapes @ colours, (0.7, 0.7, 0))


def discs(radii):
    return np.any([np.hypot(ROWS - row, COLUMNS - column) <= radius for (row, column), radius in radii.items()], axis=0)


def stained(radii):
    return paint() * np.where(discs(radii)[..., None], np.interp(NM, [400, 780], [0.3, 1]), 1)


def captured(scene, seed=1):
    return mr.Cube.from_array((scene + np.random.default_rng(seed).normal(0, 0.002, scene.shape)).astype("f4"), NM)


def again(scene):
    """Turned, shifted, softer, and under an uneven, yellow lamp."""
    moved = ndimage.shift(ndimage.gaussian_filter(scene, (0.5, 0.5, 0)), (2.4, -3.3, 0), order=1, mode="nearest")
    return captured(np.rot90(moved * (0.7 + COLUMNS[..., None] / 800) * np.linspace(0.8, 1.1, len(NM))), 2)


@pytest.fixture(scope="module")
def restored():
    work = mr.Work(captured(stained(EARLIER)))
    work.marking.load_mask(ndimage.binary_dilation(discs(EARLIER)))
    work.restore()
    return work, work.survey().fit


def compared(restored, later):
    work, fit = restored
    work.later = mr.Later(later)
    return mr.compare_dates(work, fit=fit)


def test_new_grown_unchanged_and_gone_are_told_apart_whatever_the_tiles(restored, monkeypatch):
    later = again(stained({(30, 40): 13, (60, 80): 8, (100, 30): 6}))
    change = compared(restored, later)
    places = {(100, 30): State.NEW, (30, 51): State.GROWN, (60, 80): State.UNCHANGED, (90, 115): State.GONE}
    assert {place: change.states[place] for place in places} == places
    assert change.states[127, 80] == State.NOT_COMPARED
    new = discs({(30, 40): 13, (100, 30): 6}) & ~discs(EARLIER)
    assert change.new_pixels == pytest.approx(new.sum(), rel=0.25)  # Hard edges widen in the softer focus.
    assert change.gone_pixels == pytest.approx(discs({(90, 115): 8}).sum(), rel=0.1)
    assert len(change.areas) == 1
    monkeypatch.setattr(overlay, "TILE", 64)
    assert np.count_nonzero(compared(restored, later).states != change.states) < 5


def test_other_light_and_focus_and_a_gap_are_no_change(restored):
    later = again(stained(EARLIER))
    later.stored[20:30, 20:30] = np.nan
    change = compared(restored, later)
    assert set(np.unique(change.states)) == {0, State.UNCHANGED, State.NOT_COMPARED}
    assert change.threshold == 3


def test_damage_that_was_never_marked_is_gone_and_not_new(restored):
    work = mr.Work(restored[0].cube)
    work.marking.load_mask(discs({(30, 40): 9, (60, 80): 9}))
    work.later = mr.Later(again(paint()))
    change = mr.compare_dates(work)
    assert (change.new_pixels, change.states[90, 115]) == (0, State.GONE)
    assert change.gone_unmarked == pytest.approx(discs({(90, 115): 8}).sum(), rel=0.1)


def test_another_object_is_refused_even_if_it_has_the_same_outlines(restored):
    recoloured = paint() * np.exp(2 * (paint(1) - 0.4) * np.cos(NM / 60))
    for scene, words in ((paint(1), "same object"), (recoloured, "same outlines")):
        with pytest.raises(NoMatch, match=words):
            compared(restored, again(scene))


def test_another_leaf_on_the_same_mount_is_refused_as_a_later_capture_and_as_an_infrared_one(tmp_path):
    def mounted(name, leaf):
        scene = np.block([[paint(seed)[..., 3] for seed in pair] for pair in ((2, 3), (4, 5))])
        scene[64:192, 80:240] = leaf
        Image.fromarray(np.rint(255 * scene).astype("u1")).save(tmp_path / name)
        return tmp_path / name

    first, other = mounted("first.png", paint()[..., 3]), mounted("other.png", paint(1)[..., 3])
    work = mr.Work(mr.open_cube(first))
    work.later = mr.Later(mr.open_cube(other))
    with pytest.raises(NoMatch, match="on one mount"):
        mr.compare_dates(work)
    with pytest.raises(NoMatch, match="on one mount"):
        mr.open_cube(first, infrared=other)
    assert mr.open_cube(first, infrared=mounted("faded.png", 0.5 - paint()[..., 3] / 3)).photograph.is_pair


def test_a_cockled_sheet_is_followed():
    flat = paint()[..., 3].astype("f4")
    cockle = 1.5 * np.sin(COLUMNS / 30)
    moving = ndimage.map_coordinates(flat, [ROWS - cockle, COLUMNS], mode="nearest")
    rigid = align(flat, moving)
    misses = [
        np.abs(found.places(np.s_[0:128, 0:160])[..., 0] - ROWS - cockle).mean()
        for found in (rigid, bent(flat, moving, rigid))
    ]
    assert misses[1] < min(0.25, misses[0] / 2)


def test_a_real_cleaning_measures_a_good_and_an_idle_restoration_as_they_are(restored):
    result, cleaned, progress = restored[0].restoration, again(paint()), mr.Progress()
    good = measured_cleaning(result, cleaned, progress).figures
    idle = measured_cleaning(replace(result, after=result.before), cleaned, progress).figures
    assert good.ciede2000 < 2 < 10 < idle.ciede2000 == idle.unrestored
    assert (good.wrong_share, idle.wrong_share) == pytest.approx((0, 1), abs=0.2)
    assert "shows no cleaning" in measured_cleaning(result, again(stained(EARLIER)), progress).fault
    assert "virtual restoration" in measured_cleaning(result, result.after, progress).fault


def test_the_command_files_two_photographs_and_names_no_folder(moldrestore, tmp_path):
    (client := tmp_path / "Lady Grey").mkdir()
    Image.fromarray(mr.render(captured(stained(EARLIER)))).save(client / "may.png")
    Image.fromarray(mr.render(again(stained({(100, 30): 6})))).save(client / "june.png")
    mr.write_mask(client / "mask.png", discs(EARLIER))
    options = "--mask", client / "mask.png", "--cleaned", "--pixel-mm", 0.5, "--object", "<b>", "-o", tmp_path / "out"
    said = moldrestore("monitor", client / "may.png", client / "june.png", *options).stdout
    told = json.loads((tmp_path / "out/changes.json").read_text("utf-8"))
    states = np.asarray(Image.open(tmp_path / "out/changes.png"))
    assert told["new_pixels"] == np.isin(states, (1, 2)).sum() > 100
    assert told["gone_pixels"] + told["fainter_pixels"] == pytest.approx(discs(EARLIER).sum(), rel=0.1)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    figure = f"{told['cleaning']['figures']['ciede2000']:.1f} ΔE from the cleaned"
    assert figure in page
    assert figure in said
    assert "&lt;b&gt;" in page
    assert not any(b"Lady Grey" in file.read_bytes() for file in (tmp_path / "out").iterdir())


def test_saved_work_keeps_the_later_capture_and_opens_without_it(tmp_path):
    work = mr.Work(mr.open_cube(mr.write_envi(tmp_path / "may.hdr", captured(paint()))))
    work.later = mr.Later(mr.open_cube(mr.write_envi(tmp_path / "june.hdr", again(paint()))), cleaned=True)
    mr.save_work(work, tmp_path / "work.moldwork")
    later = mr.load_work(tmp_path / "work.moldwork").later
    assert (later.cube.name, later.cleaned) == ("june", True)
    (tmp_path / "june.hdr").unlink()
    with pytest.warns(UserWarning, match="later capture"):
        assert mr.load_work(tmp_path / "work.moldwork").later is None


@pytest.mark.parametrize("suffix", [".hdr", ".tif"])
def test_a_second_pass_keeps_the_object_and_leads_back_to_the_original(tmp_path, suffix):
    original, scan, first_mask = tmp_path / f"original{suffix}", captured(stained(EARLIER)), discs({(30, 40): 9})
    mr.write_envi(original, scan) if suffix == ".hdr" else Image.fromarray(mr.render(scan)).save(original)
    context = mr.restore_to_file(mr.open_cube(original), first_mask, tmp_path / f"one{suffix}", "telea").context
    context = replace(context, record=mr.Record(object="Plum", operator="Ann", pixel_mm=0.35))
    first = mr.restore_to_file(mr.open_cube(original), first_mask, tmp_path / f"one{suffix}", "telea", context=context)
    cube = mr.open_cube(tmp_path / f"one{suffix}")
    assert mr.Work(cube).record == mr.Record(object="Plum", pixel_mm=0.35)
    work = mr.Work(cube)
    work.later = mr.Later(mr.open_cube(original))
    assert "earlier capture is a virtual restoration" in cautions(mr.compare_dates(work), None)[-1]
    mr.restore_to_file(cube, discs({(60, 80): 9}), tmp_path / f"two{suffix}", "telea")
    third = mr.restore_to_file(
        mr.open_cube(tmp_path / f"two{suffix}"), discs({(90, 115): 9}), tmp_path / f"three{suffix}", "telea"
    )
    earliest, _ = third.context.earlier_passes
    assert (earliest.checksums, earliest.mask_png) == (first.source.checksums, first.mask_png)
    assert (earliest.source_name, third.context.record.object) == (original.name, "Plum")
    shutil.move(tmp_path / "two.recipe.json", tmp_path / "one.recipe.json")
    assert mr.Work(cube).record.object == ""  # Another restoration's recipe is not its own.
