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
from ...formats.opening import headers_in, is_scan
from ...formats.photographs.tags import SUFFIXES, is_photograph
from ...formats.photographs.writing import KIND
from ...formats.stacks.names import MASK_ENDINGS
from ...formats.stacks.table import bands_in
from ...formats.writing.seal import is_sealed
from ..export.outputs import Outputs
from ..storage.link import Link, places_of
from ..storage.saved import SUFFIX, is_saved_work, read_manifest

RESTORED = ".restored"
"""Ends the name of each output."""
INFRARED_ENDINGS = tuple(f"{joint}{word}" for word in ("infrared", "ir") for joint in "._- ")


@dataclass(frozen=True)
class Item:
    name: str
    """Its own among the items, since it names the output."""
    path: Path
    """A scan, or saved work."""
    mask: Path | None = None
    source: str = ""
    """Its path within the folder that was searched, or else its name."""
    infrared: Path | None = None
    """The infrared photograph that lies beside a photograph."""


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
        items[own.casefold()] = Item(own, path, mask, sources[path], _infrared_for(path))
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
    # Pictures and files of arrays may be anything, so only those that have a mask are taken.
    single = [file for file in files if _is_single(file) and not _is_output(file)]
    stacks = {file for file in single if is_tiff(file) or is_container(file)}
    captures = (folder for file in single if (folder := file.with_suffix("")).is_dir() and is_scan(folder))
    taken = {_name(scan).casefold() for scan in (*stacks, *headers, *captures)}
    single = [file for file in single if file in stacks or file.stem.casefold() not in taken]  # Without previews.
    yield from (file for file in single if _mask_for(file, file.stem, file.stem, masks))
    for folder in sorted(path.iterdir()):
        if folder.is_dir() and not folder.is_symlink() and not folder.name.startswith("."):
            yield from _scans_at(folder, masks)


def _link_in(work: Path) -> Link | None:
    with suppress(MoldRestoreError):  # A damaged file fails later, in its own row.
        return read_manifest(work).scan
    return None


def _name(path: Path) -> str:
    return path.stem if _is_single(path) or is_saved_work(path) else scan_name(path)


def _is_output(path: Path) -> bool:
    """A restored photograph has a mask beside it too."""
    return path.suffix.lower() in IMAGE_SUFFIXES and Outputs(path).recipe.is_file() and is_sealed(path, KIND)


def _is_single(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or is_container(path)


def _infrared_for(path: Path) -> Path | None:
    """NAME.infrared.tif, NAME_IR.jpg and the like."""
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return None
    stems = {f"{path.stem}{ending}".casefold() for ending in INFRARED_ENDINGS}
    found = [
        one for one in visible_files(path.parent) if one.stem.casefold() in stems and one.suffix.lower() in SUFFIXES
    ]
    with suppress(MoldRestoreError):  # A damaged file fails later, in its own row.
        return found[0] if found and is_photograph(path) else None
    return None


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
