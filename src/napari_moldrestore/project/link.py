"""How a recipe or saved work points to its scan, and finds it again."""

from __future__ import annotations

import os
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING, Any, Literal

from ..cube import Cube
from ..errors import Cancelled, MoldRestoreError
from ..formats.envi import write_envi
from ..formats.opening import adjusted, open_cube
from ..formats.origin import LAYER
from ..formats.pairs import full_path
from ..formats.reopening import reopen
from ..progress import SILENT, Progress
from .checksums import Checksums, checksum, checksums, has_files
from .documents import reading

if TYPE_CHECKING:
    from ..evaluation.simulate import Simulation

SAMPLE_OPTIONS = ("seed", "size", "bands")
REFERENCE_OPTIONS = ("white_reference", "dark_reference")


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
    """From the folder of the file that holds this link, with forward slashes."""
    absolute_path: str | None
    options: dict[str, Any]
    """How it was opened: calibration, wavelengths, detail. For the sample, how it was generated."""
    checksums: Checksums


def is_sample(cube: Cube) -> bool:
    return cube.source is not None and not cube.source.data_files and LAYER not in cube.source.options


def link_to(cube: Cube, folder: Path, found: Checksums) -> Link:
    options = dict(cube.source.options) if cube.source else {}
    if cube.source is None or not has_files(cube):
        return Link("sample" if is_sample(cube) else "layer", cube.name, None, None, options, found)
    path = full_path(cube.source.path)
    folder = folder.resolve()
    relative = Path(os.path.relpath(path, folder)) if path.anchor == folder.anchor else path
    return Link("file", cube.name, relative.as_posix(), path.as_posix(), options, found)


def findable(cube: Cube, beside: Path, progress: Progress = SILENT) -> Cube:
    """The cube itself if it can be opened again. Otherwise a copy, written as ENVI beside this file."""
    if has_files(cube) or is_sample(cube):
        return cube
    digest = checksums(cube, progress.part(0, 0.4)).data_files[0].sha256
    header = beside.with_name(f"{beside.stem}.scan-{digest[:8]}.hdr")
    write_envi(header, cube, progress=progress.part(0.4, 1))
    return open_cube(header)


def find_scan(
    link: Link, holder: Path, scan: Path | None = None, *, accept_changed: bool = False, progress: Progress = SILENT
) -> tuple[Cube, Simulation | None]:
    """Open the scan that the file `holder` links to, or the one at `scan`. The sample comes with its truth."""

    def unchanged(cube: Cube, where: object) -> Cube:
        if not accept_changed and (found := checksums(cube, progress.part(0.1, 1))) != link.checksums:
            raise ScanChanged(
                f"{where} has changed since {holder.name} was made: {_difference(link.checksums, found)}."
            )
        return cube

    if link.kind == "sample":
        from ..sample import make_sample  # Slow to import, and only the sample needs it.

        with reading(holder, "work on the sample"):
            options = dict(link.options)
            own = {name: options.pop(name) for name in SAMPLE_OPTIONS}
            sample = make_sample(**own, progress=progress.part(0, 0.8))
            cube = adjusted(sample.moldy, **options) if options else sample.moldy
        return unchanged(cube, "The sample"), None if options else sample
    failure: MoldRestoreError = ScanMissing(
        f"{holder.name} belongs to the scan {link.name}, which is not at {scan or link.absolute_path or 'hand'}."
    )
    places = [scan] if scan else places_of(link, holder)
    for options, path in product(_ways_to_open(link.options), places):
        try:
            return unchanged(_as_it_was(path, options, link.checksums, progress.part(0, 0.1)), path), None
        except Cancelled:
            raise
        except (MoldRestoreError, TypeError) as error:
            if not isinstance(failure, ScanChanged):  # That one comes first, since the user can accept it.
                unopened = ScanMissing(f"The scan of {holder.name} cannot be opened. {error}")
                failure = error if isinstance(error, ScanChanged) else unopened
    raise failure


def _as_it_was(path: Path, options: dict[str, Any], saved: Checksums, progress: Progress) -> Cube:
    """Lists and references that the work was made without stay out, whether they are new or only newly read."""
    cube = reopen(path, options, progress)
    found = [checksum(file) for file in cube.source.other_files] if cube.source and saved.data_files else []
    if len(found) > len(saved.other_files) and set(saved.other_files) <= set(found):
        extra = sorted({file.name for file in found} - {file.name for file in saved.other_files})
        return reopen(path, options | {"unused": [*options.get("unused", ()), *extra]}, progress)
    return cube


def _difference(saved: Checksums, found: Checksums) -> str:
    if found.data_files != saved.data_files:
        return "the SHA-256 of its data differs"
    if len(found.other_files) < len(saved.other_files):
        return f"it lacks {', '.join(file.name for file in saved.other_files if file not in found.other_files)}"
    return "the SHA-256 of its header or references differs"


def _ways_to_open(options: dict[str, Any]) -> list[dict[str, Any]]:
    """As it was opened; with its references next to it; and without them, so that losing one locks no handwork up."""
    beside = {name: PureWindowsPath(str(options[name])).name for name in REFERENCE_OPTIONS if name in options}
    without = {name: value for name, value in options.items() if name not in beside}
    return [options, options | beside, without] if beside else [options]


def places_of(link: Link, holder: Path) -> list[Path]:
    """Where the scan may be: moved along with the link, left where it was, or put next to the link."""
    if any(map(_names_a_server, link.options.values())):
        return []
    texts = [text for text in (link.path, link.absolute_path) if text]
    texts += [PurePosixPath(text).name for text in texts]
    folder = holder.absolute().parent.resolve()
    paths = [Path(os.path.normpath(folder / text)) for text in texts if not _names_a_server(text)]
    # Unlike pathlib's, these tests never raise, whatever the name. They also keep out devices and pipes.
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path) or os.path.isdir(path)]  # noqa: PTH112, PTH113


def _names_a_server(value: object) -> bool:
    """Windows logs in to any server that a path names, so the user must choose such a scan, and not a file."""
    return isinstance(value, str) and PureWindowsPath(value).drive.startswith("\\\\")
