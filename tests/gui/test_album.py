from qtpy.QtCore import Qt

import napari_moldrestore as mr
from napari_moldrestore.project.export.recipe import read_recipe


def states(user):
    return [str(leaf.state) for leaf in user.panel.strip.leaves]


def go_to(user, at):
    cards = user.panel.strip.cards
    user.qtbot.mouseClick(
        cards.viewport(), Qt.MouseButton.LeftButton, pos=cards.visualItemRect(cards.item(at)).center()
    )
    user.wait()


def test_an_album_is_marked_once_reviewed_and_exported(user, leaves, tmp_path):
    session, strip = user.session, user.panel.strip
    for path in (*leaves.folder.glob("leaf 3.*"), *leaves.folder.glob("leaf 10.*")):
        path.unlink()
    user.drop(leaves.folder)
    assert (states(user), strip.apply.isEnabled()) == (["Not marked", "Not marked", "Failed"], False)
    session.work.method = "telea"
    session.work.marking.load_scribbles(leaves.marks)
    user.wait()
    user.click(strip.apply)
    assert (states(user)[1], strip.leaves[1].area.endswith("% damaged")) == ("To review", True)

    user.click(strip.approve)
    assert leaves.is_found("leaf 2", session.work.marking.mask)
    assert mr.Album(leaves.folder).leaf("leaf 1").state == "Approved"  # It is on disk already.
    user.click("Whole spot")
    user.stroke(removed := leaves.CENTRES["leaf 2"][0])
    go_to(user, 2)
    assert (session.work.cube.name, "5 bytes" in session.message) == ("leaf 2", True)

    user.step("Export")
    user.answer("Export all the same", tmp_path)
    user.click("Export the album…")
    assert session.message.endswith("1 approved, 1 failed, 1 not approved.")
    first, second = (tmp_path / "book restored" / name for name in ("leaf 1", "leaf 2 (not approved)"))
    recipe = read_recipe(second / "restored.recipe.json")
    assert (recipe.method, recipe.context.mask_history.learned_from) == ("telea", ("leaf 1",))
    assert not mr.read_mask(second / "restored.mask.png", (48, 64))[removed]
    reports = [(folder / "report.html").read_text("utf-8") for folder in (first, second)]
    assert ["Not approved." in report for report in reports] == [False, True]
    assert "learned from the marks on “leaf 1”" in reports[1]
    assert "./leaf%201/report.html" in (first.parent / "index.html").read_text("utf-8")
