"""Keeping the names of the user's folders, which often name clients, out of whatever is made to be sent."""

import os
import re
import unicodedata
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ...formats.paths import is_on_network

MOST_PLACES = 64
_HINT = re.compile("#(?:[0-9a-f]{2}){1,4}")


def veiled(path: Path, folder: Path) -> str:
    """The way from a folder to a file, such as ../#3f/scan.hdr. From another drive, it is only the file's name.

    Each folder on the way is given as the shortest end of a hash that picks it among its neighbours, as a rule one
    byte. That is far too little to tell its name.
    """
    if path.anchor != folder.anchor:
        return path.name
    hints = []
    for part in Path(os.path.relpath(path.parent, folder)).parts:
        choices = [_hint(part, digits) for digits in (2, 4, 6, 8)]
        hints.append(part if part == ".." else min(choices, key=lambda hint: len(_hinted(folder, hint))))
        folder = Path(os.path.normpath(folder / part))
    return "/".join([*hints, path.name])


def veiled_in_full(path: Path) -> str | None:
    """The way from the root of its drive, such as C:/#3f/scan.hdr. A network path would name its server."""
    root = Path(path.anchor)
    return None if is_on_network(path) else root.as_posix() + veiled(path, root)


def is_veiled(text: str) -> bool:
    return any(map(_HINT.fullmatch, PurePosixPath(text).parts))


def unveiled(text: str, folder: Path) -> list[Path]:
    """The files and folders that a plain or `veiled` path may mean, seen from this folder."""
    places = [folder]
    for part in Path(os.path.normpath(PurePosixPath(text))).parts:
        hinted = [inner for place in places for inner in _hinted(place, part)] if _HINT.fullmatch(part) else []
        places = (hinted + [Path(os.path.normpath(place / part)) for place in places])[:MOST_PLACES]
    # Unlike pathlib's, these tests never raise, whatever the name. They also keep out devices and pipes.
    return [path for path in places if os.path.isfile(path) or os.path.isdir(path)]  # noqa: PTH112, PTH113


def without_folders(text: str, paths: Iterable[Path]) -> str:
    """A message without the folders in which these files lie."""
    spellings = (spelling for path in paths for spelling in (path.absolute(), Path(os.path.realpath(path))))
    folders = {folder for spelling in spellings for folder in spelling.parents[:-1]}
    for folder in sorted(folders, key=lambda folder: -len(folder.parts)):
        for written in (f"{folder}{os.sep}", f"{folder.as_posix()}/", repr(f"{folder}{os.sep}")[1:-1]):
            text = text.replace(written, "")
    return text


def _hint(name: str, digits: int) -> str:
    """The same on systems that change the case or the accents' encoding."""
    number = zlib.crc32(unicodedata.normalize("NFC", name).casefold().encode(errors="replace"))
    return f"#{number % 16**digits:0{digits}x}"


def _hinted(folder: Path, hint: str) -> list[Path]:
    with suppress(OSError, ValueError):
        alike = (path for path in folder.iterdir() if _hint(path.name, len(hint) - 1) == hint)
        return sorted(filter(os.path.isdir, alike))
    return []
