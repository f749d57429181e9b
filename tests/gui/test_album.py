import numpy as np
from qtpy.QtCore import Qt

import napari_moldrestore as mr


def states(user):
    return [str(leaf.state) for leaf in user.panel.strip.leaves]


def go_to(user, at):
    cards = user.panel.strip.cards
    user.qtbot.mouseClick(
        cards.viewport(), Qt.MouseButton.LeftButton, pos=cards.visualItemRect(cards.item(at)).center()
    )
    user.wait()


def test_an_album_is_marked_once_reviewed_left_and_exported(user, leaves, scan, tmp_path):
    session, strip = user.session, user.panel.strip
    for suffix in (".hdr", ".img"):
        (leaves.folder / f"leaf 10{suffix}").unlink()
    user.drop(leaves.folder)
    assert states(user) == ["Not marked"] * 3 + ["Failed"]
    assert not strip.apply.isEnabled()
    user.step("Mark")
    session.work.method = "telea"
    for centre in leaves.CENTRES["leaf 1"]:
        user.stroke(centre)
    user.click(strip.apply)
    assert states(user) == ["To review"] * 3 + ["Failed"]
    assert [leaf.area.split()[-1] for leaf in strip.leaves[1:3]] == ["damaged", "found"]

    user.click(strip.approve)
    assert leaves.is_found("leaf 2", session.work.marking.mask)
    user.click(strip.approve)
    assert (session.work.cube.name, states(user)[:2]) == ("leaf 3", ["Approved"] * 2)
    go_to(user, 3)
    assert (session.work.cube.name, "5 bytes" in session.message) == ("leaf 3", True)
    go_to(user, 1)
    user.click("Whole spot")
    user.stroke(leaves.CENTRES["leaf 2"][0])
    assert states(user)[1] == "To review"
    corrected = session.work.marking.mask

    user.open(scan)
    assert not strip.isVisible()
    user.drop(leaves.folder)
    assert states(user) == ["Approved", "To review", "To review", "Failed"]
    np.testing.assert_array_equal(session.work.marking.mask, corrected)
    assert mr.Album(leaves.folder).open("leaf 3").mask_history.learned_from == ("leaf 1", "leaf 2")

    user.step("Export")
    user.answer("Export all the same", tmp_path)
    user.click("Export the album…")
    assert session.message.endswith("1 approved, 1 failed, 2 not approved.")
    assert (tmp_path / "book restored" / "leaf 2 (not approved)" / "report.html").exists()
