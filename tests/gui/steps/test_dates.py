"""Two dates in the Compare step."""

import json

import numpy as np
from PIL import Image

import napari_moldrestore as mr


def test_a_later_photograph_is_compared_measured_against_and_filed(user, session, photographs, tmp_path):
    leaf, mask = np.asarray(Image.open(photographs / "leaf.png")), np.asarray(Image.open(photographs / "leaf.mask.png"))
    work = user.open(mr.open_cube(photographs / "leaf.png"))
    work.marking.load_mask(mask)
    work.method = "telea"
    later = mr.render(work.restore().after)
    later[95:105, 20:30] //= 2
    Image.fromarray(later[4:, 3:]).save(tmp_path / "june.png")
    Image.fromarray(leaf[::-1].copy()).save(tmp_path / "other.png")
    step, captions = user.step("Compare"), session.comparison.captions
    user.click("Two dates")
    user.answer(tmp_path / "other.png", tmp_path / "june.png", tmp_path)
    user.click("Open a later capture…")
    assert "same object" in session.message
    assert work.later is None

    user.click("Open a later capture…")
    change = step.dates.change
    assert (change.states[96:104, 21:29] == 1).all()
    assert f"{change.new_pixels} px is newly damaged" in step.hint.text()
    assert captions.right.text == "Changes between the dates"
    user.click("Curtain")
    user.stroke((60, session.comparison.curtain.column), (60, 10))
    assert (captions.right.text, session.comparison.curtain.column < 15) == ("Later, aligned and relit", True)
    assert not session.layers.get("restored").visible
    assert (
        session.layers.get("later").data[100, 25 - session.comparison.curtain.column].sum() < 0.6 * leaf[100, 25].sum()
    )

    user.click(step.dates.cleaned)
    assert "ΔE from the cleaned object" in step.dates.figure.text()
    user.click("Export changes…")
    assert json.loads((tmp_path / "leaf two dates/changes.json").read_text("utf-8"))["new_pixels"] == change.new_pixels
    mr.export(work, tmp_path / "filed")
    assert step.dates.figure.text() in (tmp_path / "filed/report.html").read_text("utf-8")

    session.pictures.show_band(0)  # The later capture has no such view.
    assert (session.layers.get("later"), captions.right.text) == (None, "")
    user.click("Back to the restoration")
    assert captions.right.text == "Restored (a prediction)"
