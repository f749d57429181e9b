"""Where the work on albums is kept: in the user's data folder, with a file of saved work for each leaf."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from ...errors import MoldRestoreError
from ...formats.paths import full_path
from ...formats.writing.atomic import atomic
from ..batch.collection import Item
from ..provenance import key_of
from ..storage.autosave import RESULT_SUFFIX, albums_folder
from ..storage.checksums import scan_key
from ..storage.documents import from_json, reading, to_json
from ..storage.link import find_scan
from ..storage.saved import SUFFIX, read_manifest

NOTES = "album.json"


@dataclass(frozen=True)
class Notes:
    """What belongs to no single leaf. It holds no handwork, so a damaged one is simply begun again."""

    folder: str
    dabbed: tuple[str, ...] = ()
    """The leaves in the order in which damage was first marked on them."""
    answers: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each leaf that raised a question on opening, the options that answered it."""
    damaged: dict[str, float] = field(default_factory=dict)
    """The measured share of damage, by `mask_key`."""


class Shelf:
    def __init__(self, folder: Path, items: Sequence[Item]) -> None:
        here = full_path(folder).as_posix()
        self.place = albums_folder() / key_of(here)
        if not self.place.exists() and (earlier := _before_the_move(items)):
            earlier.rename(self.place)
        self.place.mkdir(parents=True, exist_ok=True)
        self.notes = _read(self.place) or Notes(here)
        self.note(folder=here)

    def file_of(self, item: Item) -> Path:
        return _file(self.place, item)

    def note(self, **changes: Any) -> None:
        self.notes = replace(self.notes, **changes)
        with atomic(self.place / NOTES) as draft:
            draft.write_bytes(to_json("album", self.notes))

    def keys(self) -> dict[Path, str]:
        """Each file of work, with the `scan_key` of the scan on which that was done."""
        found = {}
        for file in sorted(self.place.glob(f"[!.]*{SUFFIX}")):
            with suppress(MoldRestoreError):
                found[file] = read_manifest(file).scan.key or ""
        return found

    def rearrange(self, scans: Mapping[Item, str]) -> list[Item]:
        """Give each leaf the work on its own scan, whatever name that had. Returns those whose file has changed.

        `scans` has each leaf's `scan_key`. Work that loses its place is set aside, and is found there again.
        """
        keys, wanted = self.keys(), {self.file_of(item): key for item, key in scans.items()}
        astray = {key: file for file, key in keys.items() if wanted.get(file) != key}
        moves = {file: astray.pop(key) for file, key in wanted.items() if keys.get(file) != key and key in astray}
        touched = {*moves, *moves.values()}
        aside = {file: _moved(file, self.place / f"{uuid4().hex}{SUFFIX}") for file in touched if file.exists()}
        for file, source in moves.items():
            _moved(aside[source], file)
        return [item for item in scans if self.file_of(item) in touched]


def _moved(file: Path, to: Path) -> Path:
    """With any result."""
    with suppress(FileNotFoundError):
        file.with_suffix(RESULT_SUFFIX).replace(to.with_suffix(RESULT_SUFFIX))
    return file.rename(to)


def latest_album() -> Path | None:
    """The folder of the album that was last worked on, if it is still there."""
    with suppress(OSError):
        for place in sorted(_places(), key=lambda place: -place.stat().st_mtime):
            if any(place.glob(f"*{SUFFIX}")) and (notes := _read(place)):
                return Path(notes.folder) if Path(notes.folder).is_dir() else None
    return None


def _places() -> Iterator[Path]:
    return (notes.parent for notes in albums_folder().glob(f"*/{NOTES}"))


def _file(place: Path, item: Item) -> Path:
    return place / f"{key_of(item.source)}{SUFFIX}"


def _read(place: Path) -> Notes | None:
    with suppress(MoldRestoreError), reading(place / NOTES, "an album"), (place / NOTES).open("rb") as file:
        return from_json("album", Notes, file)
    return None


def _before_the_move(items: Sequence[Item]) -> Path | None:
    """The place of an album whose folder has gone, and which had one of these very scans under the same name."""
    for place in _places():
        if (notes := _read(place)) is None or Path(notes.folder).is_dir():
            continue
        for item in [item for item in items if _file(place, item).exists()][:2]:
            with suppress(MoldRestoreError):
                link = read_manifest(_file(place, item)).scan
                if link.key == scan_key(find_scan(link, _file(place, item), item.path, accept_changed=True)[0]):
                    return place
    return None
