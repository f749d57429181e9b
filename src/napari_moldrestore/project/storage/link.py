"""How a recipe or saved work points to its scan, and finds it again."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, Literal

from ...cube import Cube
from ...errors import Cancelled, MoldRestoreError
from ...formats.envi.pairs import visible_files
from ...formats.envi.writing import write_envi
from ...formats.opening import adjusted, open_cube
from ...formats.paths import full_path, is_on_network, resolved
from ...formats.photographs.writing import write_copy
from ...formats.reopening import NOT_CALIBRATED, reopen
from ...formats.writing.guard import is_sealed_header
from ...progress import SILENT, Progress
from .checksums import Checksum, Checksums, checksums, file_sha256, has_files, is_sample, scan_key
from .documents import reading
from .privacy import is_veiled, unveiled, veiled, veiled_in_full

if TYPE_CHECKING:
    from ...evaluation.simulate import Simulation

LARGEST_SAMPLE_SIDE, LARGEST_SAMPLE_VALUES = 1000, 2**27
"""A file of a few lines must not cost its reader gigabytes. A larger sample is linked to as a copy."""


class ScanMissing(MoldRestoreError):
    """The scan is not where it was."""


class ScanChanged(MoldRestoreError):
    """A scan was found, but it is not the same one."""


@dataclass(frozen=True)
class Link:
    kind: Literal["file", "sample", "layer"]
    """Only autosaved work links to a layer. Everything else links to a copy of it."""
    name: str
    path: str | None
    """From the folder of the file that holds this link, with forward slashes. It is `veiled`, except in autosaves."""
    absolute_path: str | None
    """None in a recipe or an export, and `veiled_in_full` in saved work."""
    options: dict[str, Any]
    """How it was opened: calibration, wavelengths, detail. For the sample, how it was generated."""
    checksums: Checksums
    """Empty in autosaved work, and if the scan had gone by the time of saving."""
    key: str | None = None
    """`scan_key`, which then stands in for them."""


def link_to(cube: Cube, folder: Path, found: Checksums, *, to_send: bool = False) -> Link:
    """As seen from this folder. A link `to_send` names no folder."""
    options = dict(cube.source.options) if cube.source else {}
    if cube.source is None or not has_files(cube):
        return Link("sample" if is_sample(cube) else "layer", cube.name, None, None, options, found)
    path, folder = full_path(cube.source.path), resolved(folder)
    if to_send:
        for name, text in references_in(options).items():
            options[name] = veiled(full_path(Path(os.path.normpath(cube.source.path.parent / text))), path.parent)
        return Link("file", cube.name, veiled(path, folder), None, options, found, scan_key(cube))
    relative = Path(os.path.relpath(path, folder)) if path.anchor == folder.anchor else path
    return Link("file", cube.name, relative.as_posix(), path.as_posix(), options, found, scan_key(cube))


def lasting_link_to(cube: Cube, folder: Path, found: Checksums) -> Link:
    """One that names no folder, and still leads to the scan after its holder alone has moved."""
    link = link_to(cube, folder, found, to_send=True)
    if cube.source is None or link.kind != "file":
        return link
    return replace(link, absolute_path=veiled_in_full(full_path(cube.source.path)))


def findable(cube: Cube, beside: Path, progress: Progress = SILENT) -> Cube:
    """The cube itself if it can be opened again. Otherwise a copy, written as ENVI or TIFF beside this file."""
    if has_files(cube) or (cube.source and is_sample(cube) and _is_modest(cube.source.options)):
        return cube
    digest = checksums(cube, progress.part(0, 0.4)).data_files[0].sha256
    header = beside.with_name(f"{beside.stem}.scan-{digest[:8]}.hdr")
    if cube.photograph:
        copy = header.with_suffix(".tif")
        return open_cube(copy, **write_copy(copy, cube, progress.part(0.4, 1)))
    if header.exists() and not is_sealed_header(header):  # A copy by version 0.1.0, on which other work may rest.
        header = header.with_name(f"{header.stem}-2.hdr")
    write_envi(header, cube, progress=progress.part(0.4, 1))
    return open_cube(header)


def find_scan(
    link: Link, holder: Path, scan: Path | None = None, *, accept_changed: bool = False, progress: Progress = SILENT
) -> tuple[Cube, Simulation | None]:
    """Open the scan that the file `holder` links to, or the one at `scan`. The sample comes with its truth.

    The holder may be a stranger's. So a file that only it names is opened only if it has one of the link's checksums.
    """

    def unchanged(cube: Cube, where: object) -> Cube:
        if not accept_changed and (difference := _difference(link, cube, progress.part(0.8, 1))):
            raise ScanChanged(f"{where} has changed since {holder.name} was made: {difference}.")
        return cube

    with reading(holder, "a link to a scan"):
        if not isinstance(link.options.get("wavelengths", []), list):  # Text would be taken for the name of a file.
            raise ValueError("its wavelengths are not a list of numbers")
    if link.kind == "sample":
        cube, truth = _sample(link, holder, scan, progress.part(0, 0.8))
        return unchanged(cube, "The sample"), truth
    plain = None if is_veiled(link.absolute_path or "") else link.absolute_path
    where = scan or plain or (f"hand as {PureWindowsPath(link.path).name}" if link.path else "hand")
    failure: MoldRestoreError = ScanMissing(f"{holder.name} belongs to the scan {link.name}, which is not at {where}.")
    trusting = accept_changed or not link.checksums.data_files
    for path in [scan] if scan else places_of(link, holder):
        try:
            if not (scan or trusting):
                _refuse_stranger(path, link, holder, progress.part(0, 0.7))
            options = _with_references_found(link, Path(path), trusting)
            return unchanged(_as_it_was(Path(path), options, link.checksums, progress.part(0.7, 0.8)), path), None
        except Cancelled:
            raise
        except (MoldRestoreError, TypeError, OSError) as error:
            if not isinstance(failure, ScanChanged):  # That one comes first, since the user can accept it.
                cause = error if scan or not trusting else f"{path} is no longer a scan."
                unopened = ScanMissing(f"The scan of {holder.name} cannot be opened. {cause}")
                failure = error if isinstance(error, ScanChanged) else unopened
    raise failure


def places_of(link: Link, holder: Path) -> list[Path]:
    """Where the scan may be: moved along with the link, left where it was, or put next to the link."""
    return _places([text for text in (link.path, link.absolute_path) if text], resolved(holder.absolute().parent))


def references_in(options: Mapping[str, Any]) -> dict[str, str]:
    """The options that name other files."""
    return {name: str(value) for name, value in options.items() if name.endswith(("_reference", "infrared")) and value}


def _as_it_was(path: Path, options: dict[str, Any], saved: Checksums, progress: Progress) -> Cube:
    """Lists and references that the work was made without stay out, whether they are new or only newly read."""
    cube = reopen(path, options, progress)
    others = cube.source.other_files if cube.source and saved.data_files else ()
    found = [Checksum(file.name, file_sha256(file)) for file in others]
    if len(found) > len(saved.other_files) and set(saved.other_files) <= set(found):
        extra = sorted({file.name for file in found} - {file.name for file in saved.other_files})
        return reopen(path, options | {"unused": [*options.get("unused", ()), *extra]}, progress)
    return cube


def _places(texts: list[str], folder: Path) -> list[Path]:
    # Windows logs in to any server that a path names, so the user must choose such a scan, and not a file.
    local = [text for text in texts if not is_on_network(text)]
    names = [PureWindowsPath(text).name for text in texts]
    return list(dict.fromkeys(path for text in (*local, *names) if text for path in unveiled(text, folder)))


def _named_by(link: Link, path: Path) -> list[tuple[Path, str]]:
    """This file, or those in this folder, that have the name of one of the link's files, each with its checksum."""
    files = (*link.checksums.data_files, *link.checksums.other_files)
    here = {one.name.casefold(): one for one in (visible_files(path) if path.is_dir() else [path])}
    return [(here[file.name.casefold()], file.sha256) for file in files if file.name.casefold() in here]


def _is_recorded(path: Path, link: Link, progress: Progress = SILENT) -> bool:
    return any(file_sha256(file, progress) == sha256 for file, sha256 in _named_by(link, path))


def _refuse_stranger(path: Path, link: Link, holder: Path, progress: Progress) -> None:
    if not _named_by(link, path):
        raise MoldRestoreError(f"{path.name} is not among its files.")
    if _is_recorded(path, link, progress):
        return
    others = [file.name for file in link.checksums.other_files]
    what = "header or references" if path.name in others else "data"
    raise ScanChanged(f"{path} has changed since {holder.name} was made: the SHA-256 of its {what} differs.")


def _with_references_found(link: Link, scan: Path, trusting: bool) -> dict[str, Any]:
    """Each reference where it was, or next to the scan, or else left out, so that losing one locks no handwork up."""
    options, scan = dict(link.options), full_path(scan.absolute())
    folders = [scan.parent, scan, scan / "capture"] if scan.is_dir() else [scan.parent]
    for name, text in references_in(link.options).items():
        places: Iterator[Path] = (place for folder in folders for place in _places([text], folder))
        if found := next((place for place in places if trusting or _is_recorded(place, link)), None):
            options[name] = str(found)
        else:
            del options[name]
    return options


def _difference(link: Link, cube: Cube, progress: Progress) -> str | None:
    saved = link.checksums
    if not saved.data_files:
        return None if link.key == scan_key(cube) else "a sample of its data differs"
    found = checksums(replace(cube, source=None) if link.kind == "sample" else cube, progress)
    if found.data_files != saved.data_files:
        return "the SHA-256 of its data differs"
    if len(found.other_files) < len(saved.other_files):
        if refused := [note for note in cube.notes if note.startswith(NOT_CALIBRATED)]:
            return f"its references are now refused. {refused[0].removeprefix(NOT_CALIBRATED).strip(' .')}"
        names = ", ".join(file.name for file in saved.other_files if file not in found.other_files)
        what = "that infrared photograph has" if cube.photograph else "those references have"
        return f"it lacks {names}, or {what} changed"
    return None if found == saved else "the SHA-256 of its header or references differs"


def _is_modest(options: Mapping[str, Any]) -> bool:
    size, bands = options["size"], options["bands"]
    return size <= LARGEST_SAMPLE_SIDE and max(size, 100) ** 2 * bands <= LARGEST_SAMPLE_VALUES


def _sample(link: Link, holder: Path, scan: Path | None, progress: Progress) -> tuple[Cube, Simulation | None]:
    """Generated again or, if it is too large for that, from the file at `scan`."""
    from ...sample import arguments_of, make_sample  # Slow to import, and only the sample needs it.

    with reading(holder, "work on the sample"):
        own = arguments_of(link.options)
        options = {name: value for name, value in link.options.items() if name not in own}
        if references_in(options):
            raise ValueError("the sample has no references")
        if _is_modest(own):
            sample = make_sample(**own, progress=progress)
            return (adjusted(sample.moldy, **options), None) if options else (sample.moldy, sample)
        if scan:
            return open_cube(scan, progress=progress, **options), None
    raise ScanMissing(
        f"{holder.name} asks for a sample that is too large: {own['size']} x {own['size']} x {own['bands']}, where the "
        f"limit is {LARGEST_SAMPLE_SIDE} pixels a side and {LARGEST_SAMPLE_VALUES:,} values. If that is meant, write "
        f"it with `moldrestore sample {' '.join(f'--{name} {value}' for name, value in own.items())}`."
    )
