import json
import shutil
import zipfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import spectral

from napari_moldrestore.cube import Cube
from napari_moldrestore.detection.labels import ADDED
from napari_moldrestore.detection.marking import Marking
from napari_moldrestore.errors import Cancelled, MoldRestoreError
from napari_moldrestore.evaluation.self_check import check_on_painting
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.progress import Progress
from napari_moldrestore.project.detail import to_detail, to_whole
from napari_moldrestore.project.export.replay import open_recipe, restoration_of
from napari_moldrestore.project.parts import _CHECKS, Pigments
from napari_moldrestore.project.record import Record
from napari_moldrestore.project.storage.link import ScanChanged, ScanMissing
from napari_moldrestore.project.storage.saved import load_work, save_work
from napari_moldrestore.project.work import Work
from napari_moldrestore.restoration.run import restore
from napari_moldrestore.spectra.regions import Region

VERSION_1 = Path(__file__).parents[1] / "version-1"


def assert_same_handwork(first, second):
    np.testing.assert_equal(first.marking.state(), second.marking.state())
    assert np.array_equal(first.marking.mask, second.marking.mask)
    for name in ("method", "settings", "split_nm", "regions", "record"):
        assert getattr(first, name) == getattr(second, name)
    np.testing.assert_equal(first.pigments and vars(first.pigments), second.pigments and vars(second.pigments))


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return path


@pytest.fixture
def saved(work, scan):
    save_work(work, scan.with_name("plum.moldwork"))
    return scan.with_name("plum.moldwork")


def test_everything_comes_back(work, scan, tmp_path):
    work.cube, work.method = open_cube(scan, white_level=0.8), "see-through"
    work.restoration = restore(work.cube, work.marking.mask, **work.chosen_settings)
    work.self_check = check_on_painting(work.restoration)
    save_work(work, tmp_path / "all.moldwork")
    back = load_work(tmp_path / "all.moldwork")
    assert_same_handwork(back, work)
    assert (back.cube.white, back.stale, back.self_check) == (0.8, None, work.self_check)
    assert np.array_equal(back.restoration.after.read(), work.restoration.after.read())
    for name in ("mask", "uncertainty", "unmatched", "notes", "settings"):
        assert np.array_equal(getattr(back.restoration, name), getattr(work.restoration, name))


def test_it_holds_open_formats_and_only_the_restored_pixels(work, saved, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        assert {Path(name).suffix for name in archive.namelist()} <= {".json", ".png", ".tif", ".hdr", ".raw"}
        archive.extractall(tmp_path / "unzipped")
    pixels = spectral.open_image(str(tmp_path / "unzipped/result/pixels.hdr")).open_memmap()
    assert np.array_equal(pixels[:, 0], work.restoration.after.read_stored()[work.marking.mask])


def test_format_version_1_still_opens():
    work = load_work(VERSION_1 / "work.moldwork")
    assert (work.record.object, work.record.pixel_mm, work.split_nm, work.stale) == ("梅花", 0.5, 790, None)
    assert (work.regions[0].name, work.pigments.names, work.cube.white) == ("Seal", ("Silk",), 0.9)
    assert np.argwhere(work.marking.mask).tolist() == [[2, 2], [2, 3], [3, 2], [8, 9]]
    assert (work.self_check.pixels, work.restoration.unmatched.sum(), work.restoration.uncertainty.max()) == (
        4,
        1,
        np.float32(0.02),
    )
    filed = restoration_of(open_recipe(VERSION_1 / "restored.recipe.json"))
    assert np.array_equal(work.restoration.after.read(), filed.after.read())
    assert not np.array_equal(filed.after.read(), work.cube.read())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda work: work.marking.correct(np.s_[0, :], ADDED), "mask"),
        (lambda work: setattr(work, "split_nm", 800.0), "settings"),
        (lambda work: setattr(work, "settings", {}), "settings"),
        (lambda work: setattr(work, "method", "see-through"), "method"),
        (lambda work: setattr(work, "cube", open_cube(work.cube.source.path, white_level=2)), "calibration"),
    ],
)
def test_a_result_that_is_out_of_date_stays_so(work, tmp_path, change, reason):
    assert work.stale is None
    change(work)
    assert reason in work.stale
    save_work(work, tmp_path / "stale.moldwork")
    assert load_work(tmp_path / "stale.moldwork").stale == work.stale


def test_a_snapshot_keeps_still(work):
    snapshot, mask = work.snapshot(), work.marking.mask.copy()
    work.marking.correct(np.s_[0, :], ADDED)
    work.record = replace(work.record, notes="")
    assert np.array_equal(snapshot.marking.mask, mask)
    assert snapshot.record.notes
    assert snapshot.stale is None


def test_it_survives_a_move_with_its_scan_and_asks_for_one_left_behind(work, saved, tmp_path):
    alone = shutil.copy(saved, tmp_path)
    moved = saved.parent.rename(tmp_path / "档案")
    assert_same_handwork(load_work(moved / saved.name), work)
    with pytest.raises(ScanMissing, match=r"scan\.hdr"):
        load_work(alone)
    for suffix in (".hdr", ".img"):
        (moved / f"scan{suffix}").rename(moved / f"renamed{suffix}")
    assert load_work(alone, moved / "renamed.hdr").stale is None


def test_a_changed_scan_is_named_and_can_take_the_marks_without_the_result(work, saved, scan):
    with scan.with_suffix(".img").open("r+b") as file:
        file.write(b"\7\7")
    with pytest.raises(ScanChanged, match="has changed"):
        load_work(saved)
    with pytest.warns(UserWarning, match="left out"):
        back = load_work(saved, accept_changed=True)
    assert_same_handwork(back, work)
    assert back.restoration is None


def test_work_on_the_sample_comes_back_with_its_truth_and_no_copy(sample, tmp_path):
    work = Work(sample.moldy, truth=sample)
    work.marking.load_mask(sample.mask)
    save_work(work, tmp_path / "sample.moldwork")
    assert [path.name for path in tmp_path.iterdir()] == ["sample.moldwork"]
    back = load_work(tmp_path / "sample.moldwork")
    assert_same_handwork(back, work)
    assert np.array_equal(back.truth.clean.read(), sample.clean.read())


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "f2", "f8", "i8"])
def test_an_adopted_layer_is_copied_beside_its_work(sample, tmp_path, dtype):
    work = Work(Cube.from_array((sample.moldy.stored / 100).astype(dtype), sample.moldy.wavelengths, white=100.0))
    work.marking.load_mask(sample.mask)
    work.method = "telea"
    work.restoration = restore(work.cube, sample.mask, "telea")
    save_work(work, tmp_path / "layer.moldwork")
    back = load_work(tmp_path / "layer.moldwork")
    assert back.stale is None
    assert np.array_equal(back.restoration.after.read(), work.restoration.after.read())


def test_an_interrupted_save_keeps_the_earlier_file(work, saved):
    def cancel(fraction, doing):
        if doing == "Saving the result":
            raise Cancelled("Cancelled.")

    before = {path: path.read_bytes() for path in saved.parent.iterdir()}
    work.record = replace(work.record, notes="later")
    with pytest.raises(Cancelled):
        save_work(work, saved, progress=Progress(cancel))
    with pytest.raises(MoldRestoreError, match="source"):
        save_work(work, saved.with_name("scan.img"))
    assert {path: path.read_bytes() for path in saved.parent.iterdir()} == before


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"version": 99, "scan": "something new"}, "newer version"),
        ({"size": [3, 3]}, "3 x 3"),
    ],
)
def test_faulty_work_gets_a_plain_message(saved, fields, message):
    with pytest.raises(MoldRestoreError, match=message):
        load_work(rewritten(saved, "work.json", lambda text: json.dumps(json.loads(text) | fields)))


@pytest.mark.parametrize(
    ("fields", "part", "left"),
    [
        ({"method": "nonsense"}, "method", "see-through"),
        ({"split_nm": 5}, "split_nm", 810),
        ({"split_nm": "near"}, "split_nm", 810),
        ({"settings": {"telea": {"cube": 1, "seed": 3}, "gone": {"a": 1}}}, "settings", {"telea": {"seed": 3}}),
        ({"settings": 7}, "settings", {}),
        ({"record": {"pixel_mm": -1, "notes": "kept", "date": 5}}, "record", Record(notes="kept")),
        (
            {"regions": [{"name": "a", "colour": "red"}, {"name": "b", "colour": "#000000", "outline": [[1, 2]]}]},
            "regions",
            (Region("b", "#000000", ((1, 2),)),),
        ),
        ({"marking": {"settings": {"sensitivity": 60, "grow": 999}}}, "split_nm", 790),
        ({"pigment_names": 3}, "split_nm", 790),
    ],
)
def test_a_bad_setting_is_named_and_costs_nothing_else(work, saved, fields, part, left):
    with pytest.warns(UserWarning, match="could not be used"):
        back = load_work(rewritten(saved, "work.json", lambda text: json.dumps(json.loads(text) | fields)))
    assert getattr(back, part) == left
    assert np.array_equal(back.pigments.labels, work.pigments.labels)
    np.testing.assert_equal(back.marking.state(), work.marking.state())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "nonsense"),
        ("method", None),
        ("methd", "telea"),
        ("stale", None),
        ("split_nm", float("nan")),
        ("settings", {"telea": {"radius": -1}}),
        ("settings", {"nonsense": {}}),
        ("settings", [1]),
        ("regions", ["Seal"]),
        ("regions", [Region(5, "#000000", ((1, 2),))]),
        ("record", "Plum"),
        ("record", Record(date=date(2020, 1, 1))),
        ("pigments", Pigments(np.zeros((2, 2), "u1"))),
        ("pigments", Pigments(np.full((64, 48), 300))),
        ("shapes", np.zeros(5)),
        ("marking", Marking((3, 3))),
        ("cube", "scan.hdr"),
        ("restoration", np.zeros((64, 48))),
        ("self_check", 1.0),
    ],
)
def test_work_refuses_what_could_not_be_opened_again(work, name, value):
    before = dict(vars(work))
    with pytest.raises(MoldRestoreError):
        setattr(work, name, value)
    assert vars(work) == before


def test_numpy_s_numbers_and_another_marking_are_taken_and_saved(work, tmp_path):
    work.split_nm, work.record, work.marking = np.float32(780), Record(pixel_mm=np.float32(0.5)), Marking((64, 48))
    work.change_settings("telea", radius=np.int64(4))
    changes = []
    work.changed.anything.connect(changes.append)
    work.marking.correct(np.s_[0, 0], ADDED)
    save_work(work, tmp_path / "a.moldwork")
    back = load_work(tmp_path / "a.moldwork", warn=pytest.fail)
    assert (back.split_nm, back.record.pixel_mm, back.settings) == (780, 0.5, {"telea": {"seed": 3, "radius": 4}})
    assert changes == ["marking"]


def test_each_part_of_the_work_has_a_signal_of_its_own(work):
    parts, heard = list(_CHECKS), []
    for part in parts:
        getattr(work.changed, part).connect(lambda part=part: heard.append(part))
    for part in parts:
        setattr(work, part, getattr(work, part))
    assert heard == parts


def test_a_damaged_result_does_not_take_the_marks_with_it(work, saved):
    with pytest.warns(UserWarning, match="not the result"):
        back = load_work(rewritten(saved, "result/pixels.raw", lambda content: content[:-2]))
    assert_same_handwork(back, work)


def test_any_damage_gives_the_same_marks_or_a_plain_message(work, saved):
    rng, whole, refused = np.random.default_rng(0), saved.read_bytes(), 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[rng.choice([rng.integers(5000), -1 - rng.integers(600)])] ^= rng.integers(1, 256)
        saved.write_bytes(damaged)
        try:
            assert_same_handwork(load_work(saved, warn=str), work)
        except MoldRestoreError:
            refused += 1
    assert refused > 30


def test_shapes_are_saved_and_go_into_a_detail_and_back(work, tmp_path):
    work.shapes = np.tri(64, 48, dtype=np.uint8)
    save_work(work, tmp_path / "work.moldwork")
    np.testing.assert_array_equal(load_work(tmp_path / "work.moldwork").shapes, work.shapes)
    detail = to_detail(work, work.cube.crop(np.s_[10:30, 5:25]), (10, 5))
    np.testing.assert_array_equal(detail.shapes, work.shapes[10:30, 5:25])
    detail.shapes, expected = np.zeros((20, 20), np.uint8), work.shapes.copy()
    expected[10:30, 5:25] = 0
    np.testing.assert_array_equal(to_whole(detail, work, (10, 5)).shapes, expected)


def test_a_reference_that_is_lost_or_moved_does_not_lock_the_marks_up(work, scan, tmp_path):
    white = write_envi(tmp_path / "board.hdr", work.cube)
    work.cube = open_cube(scan, white_reference=str(white))
    work.restoration = None
    save_work(work, path := tmp_path / "a.moldwork")
    for file in (white, white.with_suffix(".img")):
        file.rename(scan.with_name(file.name))
    assert "board.hdr" in " ".join(load_work(path).cube.notes)
    scan.with_name("board.hdr").unlink()
    with pytest.raises(ScanChanged, match=r"lacks board\.hdr"):
        load_work(path)
    assert np.array_equal(load_work(path, accept_changed=True).marking.mask, work.marking.mask)


def test_the_maps_of_a_huge_scan_are_not_taken_for_a_decompression_bomb(work, tmp_path, monkeypatch):
    work.restoration = replace(work.restoration, uncertainty=np.ones(work.cube.size, np.float32))
    save_work(work, path := tmp_path / "a.moldwork")
    monkeypatch.setattr("PIL.Image.MAX_IMAGE_PIXELS", 100)
    assert load_work(path, warn=pytest.fail).restoration.uncertainty.all()
