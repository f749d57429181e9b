"""Protection, the search area and retouches, from saved work to the record."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import napari_moldrestore as mr
from napari_moldrestore.project.batch.collection import Item
from napari_moldrestore.project.batch.run import Plan, restore_one
from napari_moldrestore.project.detail import to_detail, to_whole
from napari_moldrestore.project.export.replay import open_recipe, restoration_of

VERSION_2 = Path(__file__).with_name("version-2")


@pytest.fixture
def mask():
    mask = np.zeros((64, 48), bool)
    for top in (5, 20, 35, 50):
        mask[top : top + 5, 5:10] = True
    return mask


@pytest.fixture
def decided(scan, mask):
    """One spot each is rejected, filled and copied, and the fourth is partly protected."""
    work = mr.Work(mr.open_cube(scan))
    work.method = "telea"
    work.marking.load_mask(mask)
    work.marking.protect(np.s_[53:60, :20])
    work.marking.search_within(np.s_[:, :40])
    work.retouches = [
        mr.retouch_spot(mask, (7, 7), "reject"),
        mr.retouch_spot(mask, (22, 7), "fill"),
        mr.retouch_spot(mask, (37, 7), "copy", source=(37, 30)),
    ]
    work.restore()
    return work


def test_it_is_saved_and_can_still_be_taken_back(decided, tmp_path):
    mr.save_work(decided, tmp_path / "a.moldwork")
    work = mr.load_work(tmp_path / "a.moldwork")
    assert work.stale is None and work.retouches == decided.retouches
    for name in ("protected", "unsearched", "mask"):
        assert np.array_equal(getattr(work.marking, name), getattr(decided.marking, name))
    assert np.array_equal(work.restoration.after.read(), decided.restoration.after.read())
    assert np.array_equal(work.restoration.automatic.after.read(), decided.restoration.automatic.after.read())
    work.retouches = work.retouches[:2]
    assert "retouches have changed" in work.why_not_current
    work.restore()
    work.marking.protect(np.s_[0, 30:])
    assert "protected has changed" in work.why_not_current


def test_a_spoilt_retouch_is_left_out_and_the_rest_opens(decided, tmp_path):
    mr.save_work(decided, tmp_path / "a.moldwork")
    with zipfile.ZipFile(tmp_path / "a.moldwork") as old, zipfile.ZipFile(tmp_path / "b.moldwork", "w") as new:
        manifest = json.loads(old.read("work.json"))
        manifest["retouches"][1]["runs"][0][2] = 9999
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "work.json" else old.read(name))
    with pytest.warns(UserWarning, match="retouch could not be used"):
        assert mr.load_work(tmp_path / "b.moldwork").retouches == decided.retouches[::2]


def test_it_is_in_the_record_and_replayed(decided, tmp_path):
    mr.export(decided, tmp_path / "out")
    with Image.open(tmp_path / "out/mask-origin.png") as picture:
        origin = np.asarray(picture)
    assert origin[(7, 22, 37, 51, 54, 2), (7, 7, 7, 7, 7, 45)].tolist() == [7, 8, 9, 3, 5, 6]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "Rejected by hand, and left as measured: 25 pixels around row 7, column 7." in page
    assert "from around row 37, column 30." in page and "<dd>65</dd>" in page and "nothing was learned" in page
    assert mr.replay(tmp_path / "out/restored.recipe.json", tmp_path / "again.hdr")
    assert np.array_equal(mr.open_cube(tmp_path / "again.hdr").read(), decided.restoration.after.read())


def test_a_batch_honours_it_and_notices_when_it_changes(decided, tmp_path):
    def status():
        mr.save_work(decided, tmp_path / "a.moldwork")
        outcome = restore_one(Item("a", tmp_path / "a.moldwork"), Plan(tmp_path, None, {}, {}))
        assert np.array_equal(mr.open_cube(tmp_path / outcome.message).read(), decided.restore().after.read())
        return outcome.status

    assert (status(), status()) == ("restored", "skipped")
    decided.marking.protect(np.s_[0, 30:])
    assert status() == "restored"
    decided.retouches = ()
    assert status() == "restored"


def test_it_goes_to_a_detail_and_back(decided):
    corner, window = (7, 2), np.s_[7:56, 2:44]
    detail = to_detail(decided, decided.cube.crop(window), corner)
    assert np.array_equal(detail.marking.protected, decided.marking.protected[window])
    assert np.array_equal(detail.restore().after.read()[:3], detail.cube.read()[:3])
    assert to_whole(detail, decided, corner).retouches == decided.retouches
    detail.retouches = detail.retouches[1:]
    merged = to_whole(detail, decided, corner)
    assert merged.retouches[0].window[0].stop == 7 and merged.retouches[1:] == decided.retouches[1:]


def test_the_command_does_the_same(decided, scan, mask, moldrestore, tmp_path):
    mr.write_mask(tmp_path / "mask.png", mask)
    mr.write_mask(tmp_path / "keep.png", decided.marking.protected)
    start = "restore", scan, "--mask", tmp_path / "mask.png", "--method", "telea", "-o", tmp_path / "out.hdr"
    moldrestore(*start, "--protect", tmp_path / "keep.png", "--reject", "7,7", "--fill", "22,7", "--copy", "37,7,37,30")
    assert np.array_equal(mr.open_cube(tmp_path / "out.hdr").read(), decided.restoration.after.read())
    assert "ROW,COLUMN" in moldrestore(*start, "--reject", "7", ok=False).stderr


def test_the_detect_command_takes_both_limits(scan, sample, moldrestore, tmp_path):
    marks, keep, area = np.zeros((3, 64, 48), np.uint8)
    marks[::8][~sample.mask[::8, :48]], marks[sample.density[:, :48] > 0.6] = 2, 1
    keep[:10], area[:, 10:] = 1, 255
    mr.write_scribbles(tmp_path / "marks.png", marks)
    Image.fromarray(keep).save(tmp_path / "keep.png")
    Image.fromarray(area).save(tmp_path / "area.png")
    limits = "--protect", tmp_path / "keep.png", "--within", tmp_path / "area.png", "--method", "forest"
    moldrestore("detect", scan, "--scribbles", tmp_path / "marks.png", *limits, "-o", tmp_path / "m.png")
    wanted = mr.detect(mr.open_cube(scan), marks, "forest", protected=keep, within=area)
    assert wanted.any() and np.array_equal(mr.read_mask(tmp_path / "m.png", (64, 48)), wanted)


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_photograph_is_protected_retouched_and_reviewed_too(mode, sample, mask, tmp_path):
    picture = Image.fromarray(mr.render(sample.moldy)[:, :48]).convert(mode)
    picture.save(tmp_path / "photo.png")
    keep = np.zeros_like(mask)
    keep[53:60, :20] = True
    retouches = [mr.retouch_spot(mask, (7, 7), "reject"), mr.retouch_spot(mask, (37, 7), "copy", source=(37, 30))]
    result = mr.restore(mr.open_cube(tmp_path / "photo.png"), mask, "telea", protected=keep, retouches=retouches)
    mr.save_restoration(result, tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as file:
        before, after = np.asarray(picture), np.asarray(file)
    assert np.array_equal(after[:15], before[:15]) and np.array_equal(after[keep], before[keep])
    assert np.array_equal(after[35:40, 5:10], before[35:40, 28:33])
    assert mr.replay(tmp_path / "out.recipe.json", tmp_path / "again.png")
    assert not any(place.holds((7, 7)) for place in mr.review(result) if place.concern != "missed")


def test_format_version_2_still_opens():
    work = mr.load_work(VERSION_2 / "work.moldwork")
    assert [retouch.action for retouch in work.retouches] == ["reject", "copy"] and work.stale is None
    assert (work.marking.protected.sum(), work.marking.unsearched.sum(), work.marking.mask.sum()) == (3, 12, 3)
    filed = restoration_of(open_recipe(VERSION_2 / "restored.recipe.json"))
    before, after = work.cube.read(), work.restoration.after.read()
    assert np.array_equal(after, filed.after.read()) and filed.protected.sum() == 3
    assert np.array_equal(after[2, 2], before[2, 2]) and np.array_equal(after[6, 7], before[4, 5])
