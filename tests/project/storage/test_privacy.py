"""What is sent names none of the sender's folders, and makes the receiver's computer open nothing but its scan."""

import hashlib
import json
import zipfile

import numpy as np
import pytest

from napari_moldrestore.cube import Cube
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.formats.reopening import reopen
from napari_moldrestore.project.export.folder import export
from napari_moldrestore.project.export.recipe import restore_to_file, save_restoration
from napari_moldrestore.project.export.replay import replay
from napari_moldrestore.project.later import Later
from napari_moldrestore.project.storage import link
from napari_moldrestore.project.storage.privacy import unveiled, veiled
from napari_moldrestore.project.storage.saved import load_work, save_work
from napari_moldrestore.project.work import Work
from napari_moldrestore.restoration.run import restore


def test_an_export_names_no_folder_and_still_finds_its_scan_when_all_is_moved(sample, tmp_path):
    home, nm = tmp_path / "Home", sample.moldy.wavelengths
    for folder in ("Client/Leaves", "Whiteboards"):
        (home / folder).mkdir(parents=True)
    scan = write_envi(home / "Client/Leaves/scan.hdr", Cube.from_array(sample.moldy.stored, nm))
    white = write_envi(home / "Whiteboards/w.hdr", Cube.from_array(np.full((4, 64, 25), 11_000, "u2"), nm))
    work = Work(open_cube(scan, white_reference=str(white)))
    work.marking.load_mask(sample.mask)
    work.method, work.restoration = "telea", restore(work.cube, sample.mask, "telea")
    export(work, home / "Outbox" / "plum")

    sent = b"".join(path.read_bytes() for path in (home / "Outbox/plum").iterdir())
    sent += zipfile.ZipFile(home / "Outbox/plum/marks.moldwork").read("work.json")
    assert not [name for name in (tmp_path.name, "Client", "Leaves", "Whiteboards", "Outbox") if name.encode() in sent]
    moved = home.rename(tmp_path / "Elsewhere") / "Outbox/plum"
    assert replay(moved / "restored.recipe.json", tmp_path / "again.hdr")
    assert np.array_equal(load_work(moved / "marks.moldwork").cube.read(), work.cube.read())


def test_a_veiled_path_leads_back_among_many_neighbours(tmp_path):
    rng = np.random.default_rng(0)
    files = [tmp_path.joinpath(*map(str, rng.integers(400, size=rng.integers(4))), "#1f 梅.hdr") for _ in range(300)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    for file, other in zip(files[:40], files[40:], strict=False):
        assert unveiled(veiled(file, other.parent), other.parent) == [file]


@pytest.mark.parametrize(
    "change",
    [
        lambda source, secret: source["options"].update(wavelengths=str(secret)),
        lambda source, secret: source["options"].update(white_reference=str(secret)),
        lambda source, secret: source["options"].update(dark_reference="../secret.hdr"),
        lambda source, secret: source.update(path="../secret.hdr"),
        lambda source, secret: source.update(path="..", absolute_path=str(secret)),
        lambda source, secret: source.update(path=str(secret), checksums={"data_files": []}),
        lambda source, secret: source.update(
            path=str(secret), checksums={"data_files": [{"name": secret.name, "sha256": "0"}]}
        ),
    ],
)
def test_a_recipe_makes_replay_neither_parse_nor_echo_another_file(work, scan, tmp_path, monkeypatch, change):
    (secret := tmp_path / "secret.hdr").write_text("ENVI\nsamples = hunter2\n")
    save_restoration(work.restoration, scan.with_name("out.hdr"))
    values = json.loads((recipe := scan.with_name("out.recipe.json")).read_bytes())
    change(values["source"], secret)
    recipe.write_text(json.dumps(values))
    asked, said = [], ""
    monkeypatch.setattr(link, "reopen", lambda *given: asked.append(given[:2]) or reopen(*given))
    try:
        assert replay(recipe, tmp_path / "again.hdr")
    except MoldRestoreError as error:
        said = str(error)
    assert "hunter2" not in said
    assert "secret" not in str(asked).replace(str(tmp_path), "")


def test_a_recipe_may_ask_only_for_a_modest_sample(sample, tmp_path, monkeypatch):
    restore_to_file(sample.moldy, sample.mask, tmp_path / "out.hdr", "telea")
    values = json.loads((tmp_path / "out.recipe.json").read_bytes())
    values["source"]["options"].update(size=4000, bands=130)
    (tmp_path / "huge.json").write_text(json.dumps(values))
    with pytest.raises(MoldRestoreError, match="too large: 4000 x 4000 x 130"):
        replay(tmp_path / "huge.json", tmp_path / "again.hdr")

    monkeypatch.setattr(link, "LARGEST_SAMPLE_SIDE", 50)
    assert replay(tmp_path / "out.recipe.json", tmp_path / "again.hdr", write_envi(tmp_path / "s.hdr", sample.moldy))
    copied = restore_to_file(sample.moldy, sample.mask, tmp_path / "out.hdr", "telea").source
    data = copied.checksums.data_files[0]
    assert (copied.kind, data.sha256) == ("file", hashlib.sha256((tmp_path / data.name).read_bytes()).hexdigest())


def test_saved_work_names_no_folder_and_finds_its_scan_when_it_alone_has_moved(sample, tmp_path):
    for folder in ("Client/Leaves", "Desk", "Outbox/Later"):
        (tmp_path / folder).mkdir(parents=True)
    scan, later = (open_cube(write_envi(tmp_path / f"Client/Leaves/{name}.hdr", sample.moldy)) for name in "ab")
    work = Work(scan)
    work.later = Later(later)
    save_work(work, tmp_path / "Desk/plum.moldwork")
    moved = (tmp_path / "Desk/plum.moldwork").rename(tmp_path / "Outbox/Later/plum.moldwork")
    with zipfile.ZipFile(moved) as archive:
        assert not [name for name in (tmp_path.name, "Client", "Leaves") if name.encode() in archive.read("work.json")]
    again = load_work(moved)
    assert (again.cube.source.path, again.later.cube.source.path) == (scan.source.path, later.source.path)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (r"D:\Clients\O'Brien, Mrs\leaf 1.raw", "leaf 1.raw"),
        (r"from \\nas\Smith\a.bil, C:/Smith/b.bil", "from a.bil, b.bil"),
        (r"[<File value:J:\\Smith\\cal.icp>]", "[<File value:cal.icp>]"),
        ("folder = /Volumes/Lab/Mrs Smith", "folder = ..."),
        ("from /work/Smith/a.raw", "from a.raw"),
        (r"uW /cm2/sr/nm, 12/05/2024, 150\150, https://example.org/a/b.html", None),
    ],
)
def test_a_written_header_keeps_none_of_the_scanner_s_folders(tmp_path, written, kept):
    cube = Cube.from_array(np.full((2, 2, 3), 0.5, "f4"), [450, 550, 650])
    scan = write_envi(tmp_path / "scan.hdr", cube, fields={"history": written, ";": written})
    header = open_cube(write_envi(tmp_path / "out.hdr", open_cube(scan))).source.header
    assert header["history"] == header[";"] == (kept or written)
