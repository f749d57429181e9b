"""Finding the scans of a collection, each with its mask or saved work."""

import os
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import MoldRestoreError
from ...formats.arrays.containers import is_container
from ...formats.envi.pairs import header_of, scan_name, visible_files
from ...formats.images import IMAGE_SUFFIXES, is_tiff
from ...formats.opening import headers_in, is_scan
from ...formats.photographs.tags import SUFFIXES, is_photograph
from ...formats.photographs.writing import KIND
from ...formats.references.finding import camera_reflectance
from ...formats.stacks.names import MASK_ENDINGS, naturally
from ...formats.stacks.table import bands_in
from ...formats.stacks.tags import plane_of
from ...formats.writing.seal import is_sealed
from ..export.outputs import Outputs
from ..storage.link import Link, places_of
from ..storage.saved import SUFFIX, is_saved_work, read_manifest

RESTORED = ".restored"
"""Ends the name of each output."""
INFRARED_ENDINGS = tuple(f"{joint}{word}" for word in ("infrared", "ir") for joint in "._- ")
NO_LEAF_ENDINGS = tuple(f"{joint}{word}" for word in ("mask", "marks", "scribbles", "uncertainty") for joint in "._- ")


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
    work: Path | None = None
    """For a leaf of an album: saved work on it that lies in the album's folder."""


def collect(paths: Iterable[Path | str], masks: Path | None = None, *, unmasked: bool = False) -> list[Item]:
    """The scans and saved work at these paths, searching folders. Work on a whole scan takes its place.

    `unmasked` also takes the pictures and files of arrays that lie in these very folders without a mask.
    """
    places = [Path(os.path.normpath(Path(path).absolute())) for path in paths]
    sources = {scan: _source(scan, place) for place in places for scan in _scans_at(place, masks, unmasked=unmasked)}
    links = {path: link for path in sources if is_saved_work(path) and (link := _link_in(path))}
    details = {path for path, link in links.items() if "detail" in link.options}
    covered = {scan.resolve() for path in links.keys() - details for scan in places_of(links[path], path)[:1]}
    twins = {twin for path in sources if (twin := _twin_to_drop(path, sources, covered, masks))} - set(places)
    found = [path for path in sources if path.resolve() not in covered and path not in twins]
    if not found:
        raise MoldRestoreError("No scans or saved work were found there.")
    return _items({path: sources[path] for path in found}, details, masks)


def _twin_to_drop(scan: Path, found: Container[Path], covered: set[Path], masks: Path | None) -> Path | None:
    """A Specim IQ keeps one picture twice, raw and as reflectance. The one that has a mask or saved work counts."""
    if (own := camera_reflectance(scan)) is None or own not in found:
        return None
    raw_is_marked, own_is_marked = (
        path.resolve() in covered or _mask_for(path, _name(path), _name(path), masks) for path in (scan, own)
    )
    return own if not own_is_marked else None if raw_is_marked else scan


def leaves_in(folder: Path) -> list[Item]:
    """The scans or photographs in a folder, and those of its subfolders that hold a scan. Leaf 2 comes before 10."""
    if not folder.is_dir():
        raise MoldRestoreError(f"{folder} is not a folder. An album is a folder of scans or of photographs.")
    found = [path for path in _scans_at(folder, None, unmasked=True, deep=False) if path != folder]
    links = {path: link for path in found if is_saved_work(path) and (link := _link_in(path))}
    works = {
        scan.resolve(): path
        for path, link in sorted(links.items(), key=lambda pair: pair[0].stat().st_mtime)
        for scan in places_of(link, path)[: "detail" not in link.options]
    }
    sources = {path: _source(path, folder) for path in found if not is_saved_work(path)}
    items = [
        replace(item, work=next((works[scan] for scan in works if scan.is_relative_to(item.path.resolve())), None))
        for item in _items(sources, set(), None)
    ]
    return sorted(items, key=lambda item: naturally(item.source))


def is_album(folder: Path) -> bool:
    """Whether a folder holds several leaves. Grey pictures are taken for the bands of one scan."""
    with suppress(OSError, MoldRestoreError):
        if not folder.is_dir() or bands_in(folder) or len(headers_in(folder)) == 1:
            return False
        return len(leaves := leaves_in(folder)) > 1 and not all(_may_be_band(leaf.path) for leaf in leaves)
    return False


def _may_be_band(path: Path) -> bool:
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        return False
    with suppress(MoldRestoreError):
        return is_photograph(path) and not plane_of(path).in_colour
    return True  # A damaged one decides nothing.


def _source(scan: Path, place: Path) -> str:
    return scan.relative_to(place).as_posix() if place in scan.parents else scan.name


def _items(sources: dict[Path, str], details: set[Path], masks: Path | None) -> list[Item]:
    found = list(sources)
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
        items[own.casefold()] = Item(own, path, mask, sources[path], infrared_for(path))
    return list(items.values())


def _scans_at(path: Path, masks: Path | None, *, unmasked: bool = False, deep: bool = True) -> Iterator[Path]:
    """Unless `deep`, a subfolder counts only if it holds a scan itself."""
    if not path.is_dir():
        yield header_of(path) or path
        return
    try:
        files, bands = visible_files(path), bands_in(path)
        headers = headers_in(path)
    except OSError:
        yield path  # Opening it will fail, and say why in the summary.
        return
    scans = [one for one in headers if not _is_restored(one)]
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
    folders = [one for one in sorted(path.iterdir()) if one.is_dir() and not (one.is_symlink() or one.name[0] == ".")]
    inner = [scan for folder in folders for scan in _leaves_within(folder)] if unmasked else []
    loose = _loose(single, among_scans=bool(scans or inner)) if unmasked else ()
    yield from (file for file in single if file in loose or _mask_for(file, file.stem, file.stem, masks))
    yield from (scan for folder in folders for scan in _scans_at(folder, masks)) if deep else inner


def _leaves_within(folder: Path) -> list[Path]:
    """The folder itself if it opens as one scan, such as a camera's, or else its scans. An export has none."""
    if not is_scan(folder):
        return []
    headers = headers_in(folder)
    scans = [header for header in headers if not _is_restored(header)]
    return [folder] if bands_in(folder) or len(headers) == len(scans) == 1 else scans


def _is_restored(header: Path) -> bool:
    return header.stem.endswith(RESTORED) or Outputs(header).recipe.is_file()


def _loose(files: list[Path], *, among_scans: bool) -> set[Path]:
    """Those that are leaves, though they have no mask. Among scans, a photograph is taken for a snapshot."""
    scans = {file for file in files if is_container(file) or _is_stack(file)}
    if scans or among_scans:
        return scans
    stems = {file.stem.casefold() for file in files}
    companions = {f"{stem}{ending}" for stem in stems for ending in INFRARED_ENDINGS}
    return {
        file
        for file in files
        if file.stem.casefold() not in companions and not f".{file.stem.casefold()}".endswith(NO_LEAF_ENDINGS)
    }


def _is_stack(path: Path) -> bool:
    with suppress(MoldRestoreError):
        return is_tiff(path) and not is_photograph(path)
    return False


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


def infrared_for(path: Path) -> Path | None:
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
