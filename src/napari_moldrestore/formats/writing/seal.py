"""Telling this program's own earlier output, which alone may be replaced, from every other file.

A seal is our name and a checksum of the whole file. Editors carry a file's fields over into what they save, but the
checksum then fails, so a mask that was retouched by hand is the user's.
"""

import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path

from ...errors import MoldRestoreError

PROGRAM = "napari-moldrestore"
BLANK = f"{PROGRAM} seal 00000000"
"""Goes into a file as it is encoded: as the field Software in a picture. `sealed` then fills in the checksum."""
END_BYTES = 2**16
"""A seal or a signature lies within this much of the start or the end, so a stranger's file is never read whole."""
_SEAL = re.compile(rf"{PROGRAM} seal [0-9a-f]{{8}}".encode())
_PNG_CHUNK = b"tEXtSoftware\0"


def sealed(content: bytes, kind: str = "") -> bytes:
    """A file's content with its first seal filled in. The seal holds only for this `kind`."""
    return _with_checksum(content, zlib.crc32(_with_checksum(content, 0), zlib.crc32(kind.encode())))


def is_sealed(path: Path, kind: str = "") -> bool:
    return bool(_SEAL.search(_ends(path))) and sealed(content := path.read_bytes(), kind) == content


def is_signed(path: Path, signature: str) -> bool:
    """Whether a file holds these words, which only we write. For formats that nobody edits, or that hold no seal."""
    return signature.encode() in _ends(path)


def refuse_foreign(path: Path, is_own: Callable[[Path], bool] = is_sealed) -> None:
    """Raise if something lies at this path, unless it is our own or empty."""
    if os.path.lexists(path) and not path.is_dir() and not (path.is_file() and (_is_empty(path) or is_own(path))):
        raise MoldRestoreError(
            f"{path} exists already. It is not an earlier output of this kind from Mold restoration, or it has been "
            "edited since, so it is not overwritten. Choose another name, or move that file away."
        )


def _is_empty(path: Path) -> bool:
    return path.stat().st_size == 0


def _ends(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        start = file.read(END_BYTES)
        file.seek(max(len(start), path.stat().st_size - END_BYTES))
        return start + file.read()


def _with_checksum(content: bytes, checksum: int) -> bytes:
    found = _SEAL.search(content)
    assert found is not None
    seal, (start, stop) = f"{PROGRAM} seal {checksum:08x}".encode(), found.span()
    if content.endswith(_PNG_CHUNK, 0, start):  # The chunk's own checksum follows.
        seal, stop = seal + zlib.crc32(_PNG_CHUNK + seal).to_bytes(4), stop + 4
    return content[:start] + seal + content[stop:]
