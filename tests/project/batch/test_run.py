import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
import spectral
from PIL import Image

from napari_moldrestore.cube import Cube
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.masks.files import write_mask
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.project.batch.collection import collect
from napari_moldrestore.project.batch.run import Plan, restore_all
from napari_moldrestore.project.export.recipe import read_recipe
from napari_moldrestore.project.storage.saved import save_work
from napari_moldrestore.project.work import Work
from napari_moldrestore.restoration.run import restore

MASK = np.pad(np.ones((4, 5), bool), 8)


def add_scan(header, seed=0, mask=MASK):
    header.parent.mkdir(parents=True, exist_ok=True)
    values = np.random.default_rng(seed).uniform(0.1, 0.9, (*MASK.shape, 4)).astype("f4")
    if mask is not None:
        write_mask(header.with_suffix(".mask.png"), mask)
    return write_envi(header, Cube.from_array(values, [450, 550, 650, 900]))


def run(folder, out=None, settings=None, **options):
    plan = Plan(out or folder / "out", "telea", settings or {}, {})
    return {outcome.item.name: outcome.status for outcome in restore_all(collect([folder]), plan, **options)}


def test_the_command_carries_on_past_bad_files_and_ends_with_a_table(moldrestore, tmp_path):
    add_scan(tmp_path / "a cut.hdr").with_suffix(".img").write_bytes(b"short")
    good = add_scan(tmp_path / "b.hdr")
    add_scan(tmp_path / "c.hdr", mask=None)
    done = moldrestore("batch", tmp_path, "-o", tmp_path / "out", "--method", "telea", ok=False)
    assert done.stdout.splitlines()[-1] == "1 restored, 0 skipped, 2 failed"
    with (tmp_path / "out" / "summary.csv").open(encoding="utf-8-sig") as file:
        cut, _, unmasked = (row["Output or fault"] for row in csv.DictReader(file))
    assert "5 bytes" in cut
    assert "No mask" in unmasked
    expected = restore(open_cube(good), MASK, "telea").after.read()
    np.testing.assert_array_equal(open_cube(tmp_path / "out" / "b.restored.hdr").read(), expected)


def test_only_what_has_changed_is_done_again(tmp_path):
    for seed, name in enumerate("abcd"):
        add_scan(tmp_path / f"{name}.hdr", seed)
    assert set(run(tmp_path, jobs=2).values()) == {"restored"}
    write_mask(tmp_path / "a.mask.png", np.roll(MASK, 1))
    add_scan(tmp_path / "b.hdr", 9)
    (tmp_path / "out" / "c.restored.img").unlink()
    assert run(tmp_path) == {"a": "restored", "b": "restored", "c": "restored", "d": "skipped"}
    assert set(run(tmp_path, settings={"split_nm": "810"}).values()) == {"skipped"}
    assert set(run(tmp_path, settings={"split_nm": "600"}).values()) == {"restored"}


def test_a_scan_whose_reference_was_taken_away_is_done_again(tmp_path):
    counts = np.random.default_rng(0).integers(400, 3900, (*MASK.shape, 4)).astype("u2")
    write_mask(tmp_path / "a.mask.png", MASK)
    for name, values in (("a", counts), ("darkReference", counts // 20)):
        spectral.envi.save_image(str(tmp_path / f"{name}.hdr"), values, metadata={"wavelength": [450, 550, 650, 900]})
    assert [run(tmp_path)["a"] for _ in range(2)] == ["restored", "skipped"]
    (tmp_path / "darkReference.hdr").unlink()
    assert run(tmp_path) == {"a": "restored"}


def test_a_moved_collection_is_done_and_another_one_overwrites_nothing(tmp_path):
    add_scan(tmp_path / "first" / "a.hdr")
    run(tmp_path / "first", tmp_path / "out")
    shutil.move(tmp_path / "first", tmp_path / "moved")
    assert run(tmp_path / "moved", tmp_path / "out") == {"a": "skipped"}
    add_scan(tmp_path / "other" / "a.hdr", 1)
    assert run(tmp_path / "other", tmp_path / "out") == {"a": "failed"}


def test_every_kind_of_source_is_found_once(tmp_path):
    work = Work(open_cube(add_scan(tmp_path / "saved.hdr", mask=None)))
    work.marking.load_mask(MASK)
    save_work(work, tmp_path / "saved.moldwork")
    for seed, folder in enumerate(("left", "right")):
        add_scan(tmp_path / folder / "data.hdr", seed)
    add_scan(tmp_path / "specim" / "capture" / "silk.hdr")
    (tmp_path / "bands").mkdir()
    for nm in (450, 550, 900):
        Image.fromarray(np.full(MASK.shape, nm // 4, "u1")).save(tmp_path / "bands" / f"{nm}nm.png")
    write_mask(tmp_path / "bands_mask.png", MASK)
    names = ["saved", "bands", "left_data", "right_data", "silk"]
    assert run(tmp_path, tmp_path) == dict.fromkeys(names, "restored")
    assert run(tmp_path, tmp_path) == dict.fromkeys(names, "skipped")


def test_saved_work_takes_the_place_of_a_scan_that_was_put_next_to_it(tmp_path):
    save_work(Work(open_cube(add_scan(tmp_path / "lab" / "a.hdr"))), tmp_path / "plum.moldwork")
    for path in (tmp_path / "lab").iterdir():
        path.rename(tmp_path / path.name)
    assert [item.name for item in collect([tmp_path])] == ["plum"]


def test_saved_work_on_a_detail_leaves_the_whole_scan_in(tmp_path):
    work = Work(open_cube(add_scan(tmp_path / "a.hdr"), detail=[2, 2, 18, 18]))
    work.marking.load_mask(MASK[2:18, 2:18])
    save_work(work, tmp_path / "a.moldwork")
    assert run(tmp_path) == {"a_detail": "restored", "a": "restored"}
    assert [open_cube(tmp_path / f"out/{name}.restored.hdr").size for name in ("a", "a_detail")] == [(20, 21), (16, 16)]


def test_the_summary_and_recipes_say_what_was_assumed_and_name_no_private_folder(moldrestore, tmp_path):
    counts = np.random.default_rng(0).integers(400, 3900, (*MASK.shape, 4)).astype("u2")
    collection, out = tmp_path / "Client, private" / "scans", tmp_path / "sent"
    for name in ("broken", "raw", "cut"):
        (collection / name).mkdir(parents=True)
        write_mask(collection / name / f"{name}.mask.png", MASK[:5] if name == "cut" else MASK)
        write_envi(collection / name / f"{name}.hdr", Cube.from_array(counts, [450, 550, 650, 900]))
        header = collection / name / f"{name}.hdr"
        header.write_text(header.read_text().replace("white level", "unused"))
    write_envi(collection / "broken/WHITEREF_broken.hdr", Cube.from_array(counts + 200, [450, 550, 650, 900]))
    (collection / "broken/WHITEREF_broken.img").write_bytes(bytes(100))
    save_work(Work(open_cube(gone := add_scan(tmp_path / "Other client" / "gone.hdr"))), collection / "gone.moldwork")
    shutil.rmtree(gone.parent)

    moldrestore("batch", collection, "-o", out, "--method", "telea", ok=False)
    with (out / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = {row["Scan"]: row for row in csv.DictReader(file)}
    assert [name for name, row in rows.items() if row["Result"] == "restored"] == ["raw"]
    assert "WHITEREF_broken" in rows["broken"]["Output or fault"]
    assert rows["raw"]["Source"] == "raw/raw.hdr"
    assert "4095 was taken as white" in rows["raw"]["Assumed"]
    assert rows["raw"]["Assumed"] == " ".join(read_recipe(out / "raw.restored.recipe.json").assumed)
    sent = b"".join(path.read_bytes() for path in out.iterdir())
    assert not [name for name in (tmp_path.name, "Client", "client") if name.encode() in sent]


def test_saved_work_whose_reference_is_broken_is_not_restored_as_raw_counts(tmp_path):
    counts = np.random.default_rng(0).integers(400, 3900, (*MASK.shape, 4)).astype("u2")
    for name in ("a", "WHITEREF_a"):
        spectral.envi.save_image(str(tmp_path / f"{name}.hdr"), counts, metadata={"wavelength": [450, 550, 650, 900]})
    (tmp_path / "WHITEREF_a.img").write_bytes(bytes(100))
    cube = open_cube(tmp_path / "a.hdr", references=False)
    work = Work(replace(cube, source=replace(cube.source, options={})))  # As the first version opened it.
    work.marking.load_mask(MASK)
    save_work(work, tmp_path / "a.moldwork")
    assert run(tmp_path) == {"a": "failed"}


def test_inventory_numbers_are_not_taken_for_wavelengths(tmp_path):
    for number in (1203, 1410, 1890):
        write_mask(add_scan(tmp_path / f"{number}.hdr").with_suffix(".png"), MASK)
    assert [item.name for item in collect([tmp_path])] == ["1203", "1410", "1890"]


def test_masks_in_their_own_folder(tmp_path):
    scan = add_scan(tmp_path / "scans" / "a.hdr", mask=None)
    write_mask(tmp_path / "A.tif", MASK)
    (item,) = collect([scan, scan.with_suffix(".img")], masks=tmp_path)
    assert item.mask == tmp_path / "A.tif"


def test_a_wrong_setting_fails_before_any_scan(tmp_path):
    add_scan(tmp_path / "a.hdr")
    with pytest.raises(MoldRestoreError, match="no setting"):
        run(tmp_path, settings={"speed": "9"})


def test_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    add_scan(tmp_path / "a.hdr")
    add_scan(tmp_path / "b.hdr", mask=MASK[:5])
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        assert run(tmp_path, cluster=cluster.scheduler_address) == {"a": "restored", "b": "failed"}
    assert run(tmp_path)["a"] == "skipped"


@pytest.mark.parametrize("marked", ["371", "REFLECTANCE_371"])
def test_a_specim_iq_s_raw_scan_and_its_reflectance_are_one_scan(tmp_path, marked):
    for name in ("capture/371", "results/REFLECTANCE_371"):
        add_scan(tmp_path / "371" / f"{name}.hdr", mask=MASK if name.endswith(f"/{marked}") else None)
    assert [item.name for item in collect([tmp_path])] == [marked]
