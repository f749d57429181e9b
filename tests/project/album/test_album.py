import shutil

import numpy as np
import pytest
from PIL import Image

import napari_moldrestore as mr
from napari_moldrestore.project.batch.collection import is_album, leaves_in


@pytest.fixture
def album(leaves):
    """Leaf 1 is marked, and that has been applied."""
    album = mr.Album(leaves.folder)
    work = album.open("leaf 1")
    work.marking.load_scribbles(leaves.marks)
    work.method = "telea"
    album.keep("leaf 1", work)
    album.apply()
    return album


def states(album):
    return [str(leaf.state) for leaf in album.leaves]


def test_one_marked_leaf_serves_the_rest_and_a_bad_one_stops_none(leaves, album):
    assert [leaf.name for leaf in album.leaves] == ["leaf 1", "leaf 2", "leaf 3", "leaf 4", "leaf 10"]
    assert states(album) == ["To review", "To review", "To review", "Failed", "To review"]
    assert all(leaves.is_found(name, album.open(name).marking.mask) for name in ("leaf 2", "leaf 3", "leaf 10"))
    assert (album.leaf("leaf 3").area, "5 bytes" in album.leaf("leaf 4").fault) == ("none found", True)
    assert {path.suffix for path in leaves.folder.iterdir()} == {".hdr", ".img"}

    leaves.write("leaf 4", 9, last_nm=700)
    again = mr.Album(leaves.folder)
    again.apply()
    assert (again.leaf("leaf 4").state, again.leaf("leaf 4").area) == ("Not marked", "")  # Which is not "clean".


def test_later_marks_and_settings_reach_only_the_leaves_that_are_not_approved(leaves, album):
    album.approve("leaf 2")
    approved = album.file_of("leaf 2").read_bytes()
    first, clean = album.open("leaf 1"), album.open("leaf 3")
    first.marking.adjust(grow=2, sensitivity=55)
    album.keep("leaf 1", first)
    clean.marking.scribble(np.s_[10, 5:50], 2)
    clean.marking.adjust(sensitivity=40)
    album.keep("leaf 3", clean)
    assert album.leaf("leaf 10").state == "Waiting"
    with pytest.raises(mr.MoldRestoreError, match="cannot be approved yet"):
        album.approve("leaf 10")
    album.apply()

    assert album.file_of("leaf 2").read_bytes() == approved
    assert album.open("leaf 10").mask_history.learned_from == ("leaf 1", "leaf 3")
    settings = [album.open(name).marking.settings for name in ("leaf 2", "leaf 3", "leaf 10")]
    assert [(each.grow, each.sensitivity) for each in settings] == [(0, 50), (2, 40), (2, 55)]


def test_the_work_follows_a_moved_album_and_a_changed_scan_is_not_approved(leaves, album, tmp_path):
    for name in ("leaf 1", "leaf 2", "leaf 10"):
        album.approve(name)
    leaves.write("leaf 2", 99)
    moved = shutil.move(leaves.folder, tmp_path / "elsewhere")
    for suffix in (".hdr", ".img"):
        (moved / f"leaf 10{suffix}").rename(moved / f"leaf 5{suffix}")
    album = mr.Album(moved)
    album.apply()
    assert states(album) == ["Approved", "To review", "To review", "Failed", "Approved"]
    np.testing.assert_array_equal(album.open("leaf 1").marking.scribbles, leaves.marks)


def test_the_work_stays_with_its_scan_when_the_leaves_are_renumbered(leaves, album):
    album.approve("leaf 1")
    for old, new in (("leaf 3", "leaf 5"), ("leaf 2", "leaf 3"), ("leaf 1", "leaf 2")):
        for suffix in (".hdr", ".img"):
            (leaves.folder / f"{old}{suffix}").rename(leaves.folder / f"{new}{suffix}")
    leaves.write("leaf 1", 77)
    album = mr.Album(leaves.folder)
    album.apply()
    assert states(album) == ["To review", "Approved", "To review", "Failed", "To review", "To review"]
    assert not album.open("leaf 1").marking.scribbles.any()
    np.testing.assert_array_equal(album.open("leaf 2").marking.scribbles, leaves.marks)
    assert leaves.is_found("leaf 2", album.open("leaf 3").marking.mask)


def test_an_approval_ends_with_its_mask_and_leaves_with_nothing_to_restore_are_filed(leaves, album, tmp_path):
    for name in leaves.CENTRES:
        album.approve(name)
        work = album.open(name)
        work.marking.adjust(use_prediction=False)
        assert not work.is_approved
        work.approve()
        album.keep(name, work)
    filed = mr.export_album(album, out := tmp_path / "out", operator="<b>Ann</b>")
    assert list(filed.values()) == ["Approved", "Approved", "Not approved", "Failed", "Approved"]
    assert {path.name for path in (out / "leaf 3 (not approved)").iterdir()} == {"before.png", "marks.moldwork"}
    index = (out / "index.html").read_text("utf-8")
    assert all(words in index for words in ("5 bytes", "&lt;b&gt;Ann"))
    assert not [path for path in out.rglob("*.*") if b"Smith" in path.read_bytes()]


def test_what_is_a_leaf(tmp_path):
    def folder(name, files, mode="RGB"):
        (tmp_path / name).mkdir()
        for file in files:
            Image.new(mode, (8, 8)).save(tmp_path / name / file)
        return tmp_path / name

    photographs = folder("photographs", ["a.jpg", "a_IR.jpg", "a.mask.png", "b.tif", "b.jpg", "c.png", "marks.png"])
    found = [(leaf.source, bool(leaf.infrared), bool(leaf.mask)) for leaf in leaves_in(photographs)]
    assert found == [("a.jpg", True, True), ("b.tif", False, False), ("c.png", False, False)]
    captures = folder("captures", ["snapshot.jpg"])
    bands = [folder(f"captures/{name}", ["450nm.png", "550nm.png", "850nm.png"], "L") for name in "rv"]
    assert [leaf.path for leaf in leaves_in(captures)] == bands
    unnamed = folder("unnamed", ["x.png", "y.png", "z.png"], "L")
    assert [is_album(each) for each in (photographs, captures, bands[0], unnamed)] == [True, True, False, False]


def test_the_commands_learn_from_another_leaf(leaves, moldrestore, tmp_path):
    mr.write_scribbles(marks := tmp_path / "marks.png", leaves.marks)
    work = mr.Work(mr.open_cube(first := leaves.folder / "leaf 1.hdr"))
    work.marking.load_scribbles(leaves.marks)
    mr.save_work(work, saved := tmp_path / "first.moldwork")
    done = moldrestore("detect", leaves.folder / "leaf 3.hdr", "--like", saved, "-o", tmp_path / "mask.png")
    assert (done.stdout.endswith("no damage\n"), np.any(Image.open(tmp_path / "mask.png"))) == (True, False)

    like, out = ("--like", first, "--scribbles", marks), tmp_path / "out"
    done = moldrestore("batch", *leaves.folder.glob("leaf [234].hdr"), *like, "--method", "telea", "-o", out, ok=False)
    assert done.stdout.splitlines()[-1] == "1 restored, 0 skipped, 1 clean, 1 failed"
    assert leaves.is_found("leaf 2", mr.read_mask(out / "leaf 2.restored.mask.png", (48, 64)))
    for text in ((out / name).read_text("utf-8") for name in ("summary.csv", "index.html")):
        assert "marks on “leaf 1”. The mask is not approved." in text
        assert "Smith" not in text
