"""From substances to kinds, and what becomes of decisions about them when the mask changes."""

import json
from dataclasses import replace

import numpy as np
import pytest

import napari_moldrestore as mr
from napari_moldrestore.detection.marking import Marking
from napari_moldrestore.survey.carrying import carried_over
from napari_moldrestore.survey.fit import _passed_over
from napari_moldrestore.survey.grouping import group
from napari_moldrestore.survey.naming import look_of
from napari_moldrestore.survey.splitting import split

SIZE = (80, 120)
A, B, C, D, E = (15, 15), (15, 60), (15, 100), (60, 20), (60, 70)


def discs(*centres, radius=6):
    rows, columns = np.indices(SIZE)
    return np.any([np.hypot(rows - row, columns - column) <= radius for row, column in centres], axis=0)


def sort(marking, *groups, radius=6):
    """Take a new mask, and a fit that numbers these groups of discs in this order."""
    labels = sum(number * discs(*centres, radius=radius) for number, centres in enumerate(groups, 1)).astype("u1")
    marking.load_mask(labels)
    marking.set_kinds(carried_over(marking.kinds, labels, ["dark spots", "white bloom", "red spots"][: len(groups)]))


def names(marking, *pixels):
    return [marking.kinds.name(marking.kinds.labels[pixel]) for pixel in pixels]


def test_specks_in_halos_are_one_kind_and_a_faint_rim_goes_with_its_spot():
    substances = (discs(A, B, C) + discs(A, B, C, radius=3) * 1 + 3 * discs(D)).astype("u1")
    substances[discs(D, radius=9) & ~discs(D)] = 1
    kinds = group(substances, discs(A, B, C, D), discs(A, B, C, D, radius=9))
    assert np.array_equal(kinds, discs(A, B, C, radius=9) + 2 * discs(D, radius=9))


def test_spots_on_one_large_stain_stay_a_kind_of_their_own():
    stain = discs((40, 60), radius=35)
    kinds = group((stain * 1 + discs((30, 45), (50, 75), (30, 75))).astype("u1"), stain, stain)
    assert (kinds[40, 60], kinds[30, 45]) == (1, 2)


def test_a_colony_that_touches_a_larger_one_keeps_its_kind():
    large, small = discs(D, radius=12), discs((60, 35), radius=5)
    substances = np.where(small | discs(B), 2, large).astype("u1")
    kinds = group(substances, substances != 0, substances != 0)
    assert (kinds[D], kinds[60, 36], kinds[B]) == (1, 2, 2)


@pytest.mark.parametrize(("other_film", "count"), [((0.2, 0.3, 0.4, 0.5), 2), ((0.45, 0.74, 0.9, 0.98), 1)])
def test_one_substance_is_parted_by_the_colour_of_its_spots_and_not_by_their_paint(other_film, count):
    plain, other = discs(A, B, C, D, E, (60, 100)), discs(C, D, E)
    paint = np.where(other[plain, None], (0.15, 0.2, 0.6, 0.7), (0.6, 0.6, 0.6, 0.6))
    seen = paint * np.where(other[plain, None], other_film, (0.5, 0.77, 0.92, 0.98))
    kinds = split(plain.astype("u1"), plain, seen, paint)
    assert len({(kinds[at], other[at]) for at in (A, B, C, D, E)}) == 2
    assert kinds.max() == count


@pytest.mark.parametrize(
    ("film", "radius", "name"),
    [((0.4, 0.42), 6, "dark spots"), ((0.3, 1), 20, "brown stain"), ((1.6, 1.5), 6, "white bloom")],
)
def test_a_kind_is_named_by_its_look(film, radius, name):
    nm = np.linspace(400, 700, 8)
    paint = np.full((*SIZE, 8), 0.4)
    cubes = (mr.Cube.from_array(each, nm) for each in (paint * np.linspace(*film, 8), paint))
    assert look_of(*cubes, discs((40, 60), radius=radius)) == name


def test_decisions_outlast_a_fit_that_renumbers_joins_or_loses_the_kinds():
    marking = Marking(SIZE)
    sort(marking, [A, B, C], [D])
    marking.decide(marking.kinds.renamed(2, "salt").ticked(2, False))
    marking.decide(marking.kinds.with_spot(marking.mask, C, 2))
    sort(marking, [D, E], [A, B, C], radius=8)
    assert names(marking, C, (15, 108), D, E) == ["salt"] * 4
    assert marking.kinds.labels[A] == 1
    sort(marking, [A, B, C, D, E], radius=10)
    assert names(marking, A, (15, 25), D, (60, 30)) == ["dark spots", "dark spots", "salt", "salt"]
    sort(marking, [A])
    sort(marking, [A], [D])
    assert names(marking, D) == ["salt"]
    assert marking.kinds.unticked == [2]


def test_a_merge_holds_for_new_spots_and_undo_parts_them_all():
    marking = Marking(SIZE)
    sort(marking, [A], [D])
    marking.decide(marking.kinds.merged(2, into=1))
    marking.set_kinds(carried_over(marking.kinds, (discs(D, E) + 2 * discs(A)).astype("u1"), ["white bloom", "grey"]))
    assert marking.kinds.numbers == (1,)
    marking.undo()
    assert names(marking, D, E) == ["white bloom"] * 2
    marking.redo()
    assert marking.kinds.numbers == (1,)


def test_bad_decisions_are_refused_in_plain_words():
    marking = Marking(SIZE)
    sort(marking, [A], [D])
    for message, decide in {
        "Another kind is called": lambda kinds: kinds.renamed(1, " White\0  bloom"),
        "no kind 7": lambda kinds: kinds.ticked(7, False),
        "with itself": lambda kinds: kinds.merged(1, 1),
        "no spot": lambda kinds: kinds.with_spot(marking.mask, E, 1),
    }.items():
        with pytest.raises(mr.MoldRestoreError, match=message):
            decide(marking.kinds)


def test_an_unticked_kind_stays_bit_identical_through_saving_export_and_replay(tmp_path):
    nm = np.linspace(400, 1000, 16)
    rng = np.random.default_rng(0)
    amounts = discs(A, B, D) * rng.uniform(0.6, 1.4, SIZE)
    scan = rng.normal(0.5, 0.003, (*SIZE, 16)) * np.interp(nm, [400, 780], [0.35, 1]) ** amounts[..., None]
    mr.write_envi(tmp_path / "scan.hdr", mr.Cube.from_array(scan, nm))
    work = mr.Work(mr.open_cube(tmp_path / "scan.hdr"))
    work.marking.load_mask(discs(A, D))
    work.restore()
    work.survey()
    kinds = work.marking.kinds.with_spot(work.marking.mask, D)
    number = kinds.labels[D]
    work.marking.decide(kinds.renamed(number, "<b>rust</b>").ticked(number, False))
    assert work.stale
    work.marking.load_mask(discs(A, B, D, radius=7))
    assert work.kinds_pending
    mr.save_work(work, tmp_path / "work.moldwork")

    work = mr.load_work(tmp_path / "work.moldwork")
    result = work.restore()
    changed = (np.asarray(result.after) != np.asarray(result.before)).any(axis=2)
    assert changed[discs(A, B)].all()
    assert not changed[discs(D, radius=7)].any()
    mr.export(work, tmp_path / "out")
    recipe = tmp_path / "out" / "restored.recipe.json"
    filed = json.loads(recipe.read_text("utf-8"))["context"]["kinds"][-1]
    assert (filed["name"], filed["removed"], filed["pixels"]) == ("<b>rust</b>", False, discs(D).sum())
    assert mr.replay(recipe, tmp_path / "again.hdr")
    mr.report(tmp_path / "again.recipe.json", tmp_path / "again.html")
    page = (tmp_path / "again.html").read_text("utf-8")
    assert "&lt;b&gt;rust&lt;/b&gt;</strong>: made and named; 1 spot moved here; unticked" in page
    assert "<b>rust" not in page


def test_the_folder_does_not_hide_the_public_function_of_its_name():
    assert mr.survey.__module__ == "napari_moldrestore.spectra.survey"


def test_spots_that_the_method_passes_over_are_counted_with_a_warning(tmp_path):
    nm, dark, pale = np.linspace(400, 900, 6), discs(A, B, C), discs(D, E)
    scan = np.random.default_rng(0).normal(0.4, 0.002, (*SIZE, 6))
    scan[dark] *= (0.3, 0.4, 0.5, 0.7, 0.9, 1)
    scan[pale] += (0.2, 0.18, 0.15, 0.1, 0.07, 0.05)
    work = mr.Work(mr.Cube.from_array(scan, nm))
    work.marking.load_mask(dark | pale)
    work.restoration = replace(mr.restore(work.cube, dark, protected=pale), mask=dark | pale, protected=None)
    found = mr.export_survey(work, tmp_path / "survey")
    assert [kind.pixels for kind in found.kinds] == pytest.approx([dark.sum(), pale.sum()], rel=0.1)
    assert [kind.overlooked for kind in found.kinds] == [False, True]
    assert "takes most of “white bloom” for paint" in (tmp_path / "survey/report.html").read_text("utf-8")


def test_ink_within_a_stain_is_no_spot_that_was_passed_over():
    stain, ink = discs((45, 45), radius=30), discs((45, 45), radius=12)
    rest = _passed_over(discs((45, 45), radius=35) | discs(C, radius=9), stain & ~ink)
    assert rest[C]
    assert not rest[~discs(C, radius=9)].any()
