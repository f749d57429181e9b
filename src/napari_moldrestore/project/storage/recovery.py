"""Finding autosaved work again, and taking it up."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ...cube import Cube
from ...errors import MoldRestoreError
from ...formats.paths import full_path
from ...progress import SILENT, Progress
from ..detail import to_whole
from ..work import Work
from .autosave import RESULT_SUFFIX, Autosaved, albums_folder, autosave_folder
from .checksums import scan_key
from .link import Link, ScanMissing, find_scan
from .saved import SUFFIX, add_result, read_handwork, read_manifest

KEEP_RESULTS_DAYS = 30
LATEST, SEARCHED = 8, 100


def autosaved(cube: Cube) -> list[Autosaved]:
    """The work that is kept for this scan, newest first. That includes recent work on an earlier state of its file."""
    key = scan_key(cube)
    found = [Autosaved(path, saved, _summary(path, cube.name)) for saved, path in _kept_in(key)]
    place = cube.source and full_path(cube.source.path).as_posix()
    for saved, path in _kept_in("*")[:SEARCHED] if place else ():
        with suppress(MoldRestoreError):
            if path.parent.name != key and read_manifest(path).scan.absolute_path == place:
                found.append(Autosaved(path, saved, f"{_summary(path, cube.name)}, but the scan has changed since"))
    return sorted(found, key=lambda kept: kept.saved, reverse=True)


def latest() -> list[Autosaved]:
    """The newest work on any scans that have files, which `recover` can open by itself."""
    found = []
    for saved, path in _kept_in("*")[:LATEST]:
        with suppress(MoldRestoreError):
            if (scan := read_manifest(path).scan).kind == "file":
                found.append(Autosaved(path, saved, f"{scan.name}, {_summary(path, scan.name)}"))
    return found


def recover(kept: Autosaved, opened: Work | None, warn: Callable[[str], object], progress: Progress = SILENT) -> Work:
    """The kept work, on the scan just opened or else on its own, with the calibration or detail that it had.

    A layer cannot be opened again, so it stays as it is, and the handwork on a detail of it is put on the whole.
    """
    manifest = read_manifest(kept.path)
    cube, truth = (opened.cube, opened.truth) if opened else (_scan_of(kept, manifest.scan), None)
    if manifest.scan.kind == "layer" and (corners := manifest.scan.options.get("detail")):
        top, left, bottom, right = corners
        part = read_handwork(kept.path, manifest, cube.crop((slice(top, bottom), slice(left, right))), warn)
        return to_whole(part, Work(cube), (top, left))
    if cube.source and manifest.scan.kind != "layer" and manifest.scan.options != cube.source.options:
        cube, truth = find_scan(manifest.scan, kept.path, cube.source.path, accept_changed=True)
    work = read_handwork(kept.path, manifest, cube, warn)
    work.truth = truth
    if kept.result_path.exists():
        add_result(work, kept.result_path, warn, progress)
    return work


def tidy() -> None:
    """Delete old results, which can be made again, and what interrupted saves left. Never handwork."""
    for pattern, days in ((f"*/*{RESULT_SUFFIX}", KEEP_RESULTS_DAYS), ("*/.*.partial.*", 1)):
        for path in (*autosave_folder().glob(pattern), *albums_folder().glob(pattern)):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > days * 86400:
                    path.unlink()


def _kept_in(folders: str) -> list[tuple[datetime, Path]]:
    found = []
    for path in autosave_folder().glob(f"{folders}/[!.]*{SUFFIX}"):
        with suppress(FileNotFoundError):  # Another window may take it meanwhile.
            found.append((datetime.fromtimestamp(path.stat().st_mtime), path))
    return sorted(found, reverse=True)


def _scan_of(kept: Autosaved, link: Link) -> Cube:
    with suppress(ScanMissing):
        cube, _ = find_scan(link, kept.path, accept_changed=True)  # Its folder's name stands in for a checksum.
        if scan_key(cube) == kept.path.parent.name:
            return cube
        raise MoldRestoreError(f"{link.absolute_path} has changed since. Open it, to put this work on it all the same.")
    raise MoldRestoreError(
        f"The scan {link.name} is no longer at {link.absolute_path}. Open it where it is, to get this work back."
    )


def _summary(path: Path, scan_name: str) -> str:
    try:
        manifest = read_manifest(path)
    except MoldRestoreError:
        return "unreadable"  # It is offered all the same, and recovering it tells why.
    share = manifest.mask_pixels / max(1, math.prod(manifest.size))
    marked = f"{share:.1%} marked" if share >= 0.001 else f"{manifest.mask_pixels:,} px marked"
    marked = marked if manifest.mask_pixels else "no mask yet"
    part = ["a detail"] if "detail" in manifest.scan.options else []
    name = [f"under the name {manifest.scan.name}"] if manifest.scan.name != scan_name else []
    return ", ".join([*name, *part, marked])
