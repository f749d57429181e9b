"""SHA-256 of a scan's files, by which a recipe or saved work knows its scan again."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress

CHUNK_BYTES = 2**23
DOING = "Checking the scan"
_known: dict[tuple[object, ...], str] = {}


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


def checksums(cube: Cube, progress: Progress = SILENT) -> Checksums:
    """Those of the scan's files or, if it has none, that of its numbers."""
    if cube.source is None or not has_files(cube):
        digest = hashlib.sha256()
        for strip in progress.over(cube.strips(), DOING):
            digest.update(np.ascontiguousarray(cube.read_stored(strip)).data)
        return Checksums((Checksum("pixels", digest.hexdigest()),))
    files = cube.source.data_files
    return Checksums(
        tuple(checksum(path, progress.part(i / len(files), (i + 1) / len(files))) for i, path in enumerate(files)),
        tuple(checksum(path, progress.part(1, 1)) for path in cube.source.other_files),
    )


@contextmanager
def checksums_alongside(cube: Cube) -> Iterator[Future[Checksums]]:
    """Hash on a thread while the block runs. Leaving the block stops it."""
    progress = Progress()
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(checksums, cube, progress)
        finally:
            progress.cancel()


def checksum(path: Path, progress: Progress = SILENT) -> Checksum:
    """A file that has not been touched since is not read again."""
    try:
        status = path.stat()
        stamp = (path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if stamp not in _known:
            digest, chunk = hashlib.sha256(), memoryview(bytearray(CHUNK_BYTES))
            with path.open("rb") as file:
                for _ in progress.over(range(0, status.st_size, CHUNK_BYTES), DOING):
                    digest.update(chunk[: file.readinto(chunk)])
            _known[stamp] = digest.hexdigest()
    except OSError as error:
        raise MoldRestoreError(f"The scan's file {path} cannot be read: {error.strerror}. Put it back.") from error
    return Checksum(path.name, _known[stamp])
