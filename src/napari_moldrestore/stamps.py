"""What a scan's files were like when it was opened. They may be renamed, replaced or cut short while it is open."""

import hashlib
import mmap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .errors import MoldRestoreError

HASHED_AT_ONCE_BYTES = 2**24
"""So much takes no time that anyone notices. It is shared out among a scan's files."""
SAMPLE_PARTS, SAMPLE_PART_BYTES = 16, 2**14


class State(NamedTuple):
    """Whatever changes a file changes this too."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int


@dataclass(frozen=True)
class Stamp:
    state: State
    sha256: str | None
    """Only of a small file."""


def state_of(path: Path) -> State | None:
    """None if the file has gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return State(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def stamped(paths: Sequence[Path], earlier: Mapping[Path, Stamp | None]) -> dict[Path, Stamp | None]:
    """Each file's earlier stamp, or else a new one."""
    return {
        path: earlier[path] if path in earlier else _stamp(path, HASHED_AT_ONCE_BYTES // len(paths)) for path in paths
    }


def sample_of(path: Path) -> tuple[int, bytes] | None:
    """A file's size, and evenly spread pieces of it. None if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        size, pieces = path.stat().st_size, []
        for part in range(SAMPLE_PARTS):
            file.seek(size * part // SAMPLE_PARTS)
            pieces.append(file.read(SAMPLE_PART_BYTES))
        return size, b"".join(pieces)
    return None


def refuse_cut_short(array: Any) -> None:
    """Raise if the array maps a file that has shrunk. Reading past its end would kill the process with a bus error."""
    while isinstance(array, np.ndarray) and not isinstance(array.base, mmap.mmap):
        array = array.base
    mapped: Any = getattr(array, "base", None)
    if isinstance(array, np.memmap) and mapped.size() < array.offset + array.nbytes:
        raise MoldRestoreError(
            f"{array.filename} has changed since it was opened: it has been cut short. Your marks are unharmed, and "
            "can be saved. Put the whole file back, and open it again."
        )


def _stamp(path: Path, most_hashed: int) -> Stamp | None:
    if (state := state_of(path)) is None:
        return None
    if state.size <= most_hashed:
        with suppress(OSError), path.open("rb") as file:
            return Stamp(state, hashlib.file_digest(file, "sha256").hexdigest())
    return Stamp(state, None)
