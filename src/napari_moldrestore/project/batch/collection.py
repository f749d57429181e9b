"""Finding the scans of a collection, each with its mask or saved work."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...errors import MoldRestoreError
from ...formats.arrays.containers import is_container
from ...formats.envi.pairs import header_of, scan_name, visible_files
from ...formats.images import IMAGE_SUFFIXES, is_tiff
from ...formats.opening import headers_in
from ...formats.stacks.names import MASK_ENDINGS
from ...formats.stacks.table import bands_in
from ..export.outputs import Outputs
from ..storage.link import Link, places_of
from ..storage.saved import SUFFIX, is_saved_work, read_manifest

RESTORED = ".restored"
"""Ends the name of each output."""


@dataclass(frozen=True)
class Item:
    name: str
    """Its own among the items, since it names the output."""
    path: Path
    """A scan, or saved work."""
    mask: Path | None = None
    source: str = ""
    """Its path within the folder that was searched, or else its name."""


def collect(paths: Iterable[Path | str], masks: Path | None = None) -> list[Item]:
    """The scans and saved work at these paths, searching folders. Work on a whole scan takes its place."""
    places = [Path(os.path.normpath(Path(path).absolute())) for path in paths]
    sources = {
        scan: scan.relative_to(place).as_posix() if place in scan.parents else scan.name
        for place in places
        for scan in _scans_at(place, masks)
    }
    links = {path: link for path in sources if is_saved_work(path) and (link := _link_in(path))}
    details = {path for path, link in links.items() if "detail" in link.options}
    covered = {scan.resolve() for path in links.keys() - details for scan in places_of(links[path], path)[:1]}
    found = [path for path in sources if path.resolve() not in covered]
    if not found:
        raise MoldRestoreError("No scans or saved work were found there.")
    taken = {_name(path).casefold() for path in found if path not in details}
    names = [_name(path) + "_detail" * (path in details and _name(path).casefold() in taken) for path in found]
    counts = Counter(name.casefold() for name in names)
    items: dict[str, Item] = {}
    for path, name in zip(found, names, strict=True):
        # Headwall calls every scan "data" or "raw", so the folder tells them apart.
        own = name if counts[name.casefold()] == 1 else f"{path.parent.name}_{name}"
        mask = None if is_saved_work(path) else _mask_for(path, name, own, masks)
        while own.casefold() in items:
            own += "_2"
        items[own.casefold()] = Item(own, path, mask, sources[path])
    return list(items.values())


def _scans_at(path: Path, masks: Path | None) -> Iterator[Path]:
    if not path.is_dir():
        yield header_of(path) or path
        return
    try:
        files, bands = visible_files(path), bands_in(path)
        headers = headers_in(path)
    except OSError:
        yield path  # Opening it will fail, and say why in the summary.
        return
    scans = [one for one in headers if not (one.stem.endswith(RESTORED) or Outputs(one).recipe.is_file())]
    exported = f"marks{SUFFIX}" if scans != headers else None  # An export's copy of the work.
    yield from (file for file in files if is_saved_work(file) and file.name != exported)
    if bands and not (masks and path.samefile(masks)):
        yield path
        return
    yield from scans
    # Nothing cheap tells a stack from a photograph, but only a stack has a mask. So too with files of arrays.
    single = (file for file in files if is_tiff(file) or is_container(file))
    yield from (file for file in single if _mask_for(file, file.stem, file.stem, masks))
    for folder in sorted(path.iterdir()):
        if folder.is_dir() and not folder.is_symlink() and not folder.name.startswith("."):
            yield from _scans_at(folder, masks)


def _link_in(work: Path) -> Link | None:
    with suppress(MoldRestoreError):  # A damaged file fails later, in its own row.
        return read_manifest(work).scan
    return None


def _name(path: Path) -> str:
    return path.stem if is_tiff(path) or is_container(path) or is_saved_work(path) else scan_name(path)


def _mask_for(scan: Path, name: str, own: str, masks: Path | None) -> Path | None:
    """In the folder of masks, under the item's own name; or else beside the scan or its `capture` folder."""
    places: list[tuple[Path, str, tuple[str, ...]]] = [(masks, own, (*MASK_ENDINGS, ""))] if masks else []
    places.append((scan.parent, name, MASK_ENDINGS))
    if scan.parent.name.lower() == "capture":
        places.append((scan.parent.parent, name, MASK_ENDINGS))
    for folder, stem, endings in places:
        if folder.is_dir():
            pictures = {path.stem.casefold(): path for path in visible_files(folder) if _is_picture(path, scan)}
            for ending in endings:
                if mask := pictures.get(f"{stem}{ending}".casefold()):
                    return mask.absolute()
    return None


def _is_picture(path: Path, scan: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and path.absolute() != scan
