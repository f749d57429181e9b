"""Windows resolves a mapped drive to its network path. Here a second leading slash stands in for that."""

import sys
from pathlib import Path

import pytest

from napari_moldrestore import Record, export, load_work, replay, save_work
from napari_moldrestore.formats.paths import is_on_network

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="There the stand-in would name a real server.")


@pytest.fixture
def mapped(monkeypatch, tmp_path, scan):
    """All in the temporary folder lies on the drive, but for the folder `local`, which is returned."""
    resolve, local = Path.resolve, tmp_path / "local"
    local.mkdir()

    def as_windows_does(path, strict=False):
        real = resolve(path, strict)
        return Path(f"/{real}") if real.is_relative_to(tmp_path) and not real.is_relative_to(local) else real

    monkeypatch.setattr(Path, "resolve", as_windows_does)
    assert is_on_network(scan.resolve())
    return local


def test_work_on_a_local_disk_finds_its_scan_on_a_mapped_drive(work, scan, mapped):
    save_work(work, mapped / "plum.moldwork")
    assert load_work(mapped / "plum.moldwork").cube.source.path == scan


def test_an_export_to_the_same_drive_finds_its_scan(work, mapped, tmp_path):
    work.record, work.regions = Record(), ()  # Their Chinese names need a font that may be missing.
    export(work, tmp_path / "filed")
    assert replay(tmp_path / "filed/restored.recipe.json", mapped / "again.hdr")
