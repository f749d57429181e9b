"""SHA-256 of a scan's files, by which a recipe or saved work knows its scan again."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...cube import Cube
from ...errors import MoldRestoreError
from ...formats.envi.reading import RESTORED, SIMULATED
from ...formats.origin import LAYER, fingerprint
from ...progress import SILENT, Progress
from ...stamps import Stamp, State, state_of

CHUNK_BYTES = 2**23
DOING = "Checking the scan"
SAMPLE_OPTIONS = ("seed", "size", "bands")
"""Not its edition, so that autosaved work on an earlier one is still offered. It is recovered on its own picture."""
_known: dict[tuple[Path, State | None], str] = {}


class SourceGone(MoldRestoreError):
    """A file of the open scan can no longer be read."""


class SourceChanged(MoldRestoreError):
    """A file of the open scan is no longer what was opened."""


@dataclass(frozen=True)
class Checksum:
    name: str = field(compare=False)
    """A renamed file is still the same file."""
    sha256: str


@dataclass(frozen=True)
class Checksums:
    data_files: tuple[Checksum, ...]
    other_files: tuple[Checksum, ...] = ()
    """The header and the references, which decide what the numbers mean."""


def has_files(cube: Cube) -> bool:
    """False for the sample, for a layer adopted from napari, and for a scan that was altered in memory."""
    return cube.source is not None and bool(cube.source.data_files) and cube.changes is None


def is_sample(cube: Cube) -> bool:
    return cube.source is not None and not cube.source.data_files and LAYER not in cube.source.options


def scan_key(cube: Cube) -> str:
    """From the size and a sample of the scan as it was opened: quick, and the same once it is moved or renamed."""
    source = cube.source
    if source and has_files(cube) and source.sample:
        # The sample may miss the few pixels in which a restoration or a simulation differs from its source.
        derived = [field in source.header for field in (RESTORED, SIMULATED)]
        size, pieces = source.sample
        digest = hashlib.sha256(ascii((size, derived)).encode() + pieces)
    elif source and is_sample(cube):
        digest = hashlib.sha256(ascii([source.options[name] for name in SAMPLE_OPTIONS]).encode())
    else:
        return ((source and source.options.get(LAYER)) or fingerprint(cube))[:20]
    return digest.hexdigest()[:20]


def checksums(cube: Cube, progress: Progress = SILENT) -> Checksums:
    """Those of the scan's files or, if it has none, that of its numbers.

    They describe what was opened, or else it raises `SourceChanged` or `SourceGone`.
    """
    if cube.source is None or not has_files(cube):
        digest = hashlib.sha256()
        for strip in progress.over(cube.strips(), DOING):
            digest.update(np.ascontiguousarray(cube.read_stored(strip)).data)
        return Checksums((Checksum("pixels", digest.hexdigest()),))
    files, stamps = cube.source.data_files, cube.source.stamps
    parts = (progress.part(i / len(files), (i + 1) / len(files)) for i in range(len(files)))
    return Checksums(
        tuple(_unchanged(path, stamps[path], part) for path, part in zip(files, parts, strict=True)),
        tuple(_unchanged(path, stamps[path], progress.part(1, 1)) for path in cube.source.other_files),
    )


def checksums_regardless(cube: Cube, progress: Progress = SILENT) -> tuple[Checksums, bool]:
    """Those of the scan as it was opened, or none, whatever has become of it. And whether they vouch for a result."""
    try:
        return checksums(cube, progress), True
    except (SourceGone, SourceChanged) as error:
        source = cube.source
        assert source is not None
        known = {path: _as_opened(path, stamp) for path, stamp in source.stamps.items()}
        if not all(known.values()):
            return Checksums(()), False
        groups = (source.data_files, source.other_files)
        found = Checksums(*(tuple(Checksum(path.name, str(known[path])) for path in paths) for paths in groups))
        return found, isinstance(error, SourceGone)


@contextmanager
def checksums_alongside(cube: Cube) -> Iterator[Future[Checksums]]:
    """Hash on a thread while the block runs. Leaving the block stops it."""
    progress = Progress()
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(checksums, cube, progress)
        finally:
            progress.cancel()


def file_sha256(path: Path, progress: Progress = SILENT, *, afresh: bool = False) -> str:
    """A file that has not been touched since is not read again."""
    state = state_of(path)
    if not afresh and (path, state) in _known:
        return _known[path, state]
    digest, chunk = hashlib.sha256(), memoryview(bytearray(min(CHUNK_BYTES, state.size if state else 0)))
    try:
        with path.open("rb") as file:
            for _ in progress.over(range(0, state.size if state else 0, CHUNK_BYTES), DOING):
                digest.update(chunk[: file.readinto(chunk)])
    except OSError as error:
        raise SourceGone(
            f"The scan's file {path} cannot be read: {error.strerror}. Put it back, or save your work and open that."
        ) from error
    if state and state_of(path) == state:
        _known[path, state] = digest.hexdigest()
    return digest.hexdigest()


def _as_opened(path: Path, stamp: Stamp | None) -> str | None:
    return (stamp.sha256 or _known.get((path, stamp.state))) if stamp else None


def _unchanged(path: Path, stamp: Stamp | None, progress: Progress) -> Checksum:
    """By its content where that is known, so that a file that was only touched passes. Otherwise by its dates."""
    found = file_sha256(path, progress, afresh=bool(stamp and stamp.sha256))  # Some disks keep dates to 2 seconds.
    if stamp and found != _as_opened(path, stamp):
        raise SourceChanged(
            f"{path} has changed since it was opened, so its checksum would not be true of this result. "
            "Put the original back, or save your work, open that, and restore again."
        )
    return Checksum(path.name, found)
