"""Saved work: one ZIP file of JSON, PNG, TIFF and ENVI, laid out in docs/saved-work.md."""

import os
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...cube import Cube
from ...detection.kinds import Decision
from ...detection.marking import IMAGES, OPTIONAL, Marking, MaskSettings
from ...errors import Cancelled, MoldRestoreError
from ...formats.writing.atomic import atomic, refuse_unwritable
from ...formats.writing.guard import refuse_source
from ...formats.writing.seal import refuse_foreign
from ...progress import SILENT, Progress
from ...restoration.by_hand.applying import checked_retouches
from ...restoration.by_hand.retouch import Retouch
from ...restoration.method import CommonSettings
from ...restoration.registry import DEFAULT_METHOD
from ...settings import make_settings
from ...spectra.regions import Region
from ..album.standing import Standing
from ..later import Later
from ..parts import Pigments
from ..provenance import Provenance
from ..record import Record
from ..work import Work
from .checksums import Checksums, checksums_regardless, has_files
from .documents import from_image, from_json, is_document, now, reading, to_image, to_json, validated
from .link import Link, ScanMissing, find_scan, findable, lasting_link_to, link_to
from .result import has_result, read_result, write_result

SUFFIX = ".moldwork"
WHAT = "saved work"


@dataclass(frozen=True)
class Manifest:
    """work.json."""

    saved: str
    scan: Link
    size: tuple[int, int]
    mask_pixels: int
    """Only to tell one file from another without reading its images."""
    marking: Any = None
    method: Any = DEFAULT_METHOD
    settings: Any = field(default_factory=dict)
    split_nm: Any = CommonSettings.split_nm
    regions: Any = ()
    pigment_names: Any = None
    later: Any = None
    retouches: Any = ()
    provenance: Any = None
    standing: Any = None
    record: Any = field(default_factory=dict)
    """These are checked one by one as they are taken up, so that a bad one does not lock the handwork up."""


@dataclass(frozen=True)
class _LaterLink:
    scan: Link
    cleaned: bool = False


def is_saved_work(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def save_work(
    work: Work, path: Path | str, *, warn: Callable[[str], object] = warnings.warn, progress: Progress = SILENT
) -> None:
    """Write everything but the scan. Only a scan that has no file of its own is copied, beside the work.

    Parameters
    ----------
    work : Work
        Its handwork is saved whatever has become of the scan.
    path : path
        Usually ends in .moldwork. No file but earlier saved work is replaced.
    warn : callable
        Gets a sentence if the result is left out, because the scan no longer vouches for it.
    progress : Progress
        Follows the job, and can cancel it.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> work = mr.Work(sample.moldy)
    >>> work.marking.load_mask(sample.mask)
    >>> mr.save_work(work, "plum.moldwork")
    >>> bool((mr.load_work("plum.moldwork").marking.mask == sample.mask).all())
    True
    """
    path = Path(path)
    refuse_source(work.cube, path)
    refuse_unwritable(path)
    refuse_foreign(path, lambda path: is_document("work", path))
    try:
        scan = findable(work.cube, path, progress.part(0, 0.3))
        found, vouched = checksums_regardless(scan, progress.part(0.3, 0.6))
        fault = "The result was left out, because the scan has moved or changed." if work.restoration else ""
    except Cancelled:
        raise
    except Exception as error:  # A layer may be read from anywhere, and fail in any way.
        scan, found, vouched, fault = work.cube, Checksums(()), False, f"The scan could not be copied. {error}"
    with new_archive(path) as archive:
        write_handwork(archive, work, lasting_link_to(scan, path.parent, found), lasting=True)
        if work.restoration and vouched:
            write_result(archive, work, found, progress.part(0.6, 1))
    if fault and not vouched:
        warn(fault)


def load_work(
    path: Path | str,
    scan: Path | None = None,
    *,
    accept_changed: bool = False,
    warn: Callable[[str], object] = warnings.warn,
    progress: Progress = SILENT,
) -> Work:
    """Reopen saved work, with its scan.

    Parameters
    ----------
    path : path
        The .moldwork file.
    scan : Path, optional
        Where the scan is now, if it has moved.
    accept_changed : bool
        Puts the handwork on a scan that differs from the one that it was made on.
    warn : callable
        Gets a sentence for a setting or a result that cannot be used, and is left out.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Work

    Raises
    ------
    ScanMissing, ScanChanged
        Kinds of `MoldRestoreError`, after which `scan` can point to the right one.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> work = mr.Work(mr.make_sample(size=64, bands=25).moldy)
    >>> work.split_nm = 780
    >>> mr.save_work(work, "plum.moldwork")
    >>> mr.load_work("plum.moldwork").split_nm
    780.0
    """
    work = load_handwork(Path(path), scan, accept_changed=accept_changed, warn=warn, progress=progress.part(0, 0.7))
    add_result(work, Path(path), warn, progress.part(0.7, 1))
    return work


def load_handwork(
    path: Path,
    scan: Path | None = None,
    *,
    accept_changed: bool = False,
    warn: Callable[[str], object],
    progress: Progress = SILENT,
) -> Work:
    """`load_work` without the result."""
    manifest = read_manifest(path)
    cube, truth = find_scan(manifest.scan, path, scan, accept_changed=accept_changed, progress=progress)
    work = read_handwork(path, manifest, cube, warn)
    work.truth = truth
    return work


@contextmanager
def new_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """It takes the place of an earlier one only when it is whole and on the disk."""
    with atomic(path) as draft, draft.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            yield archive
        file.flush()
        os.fsync(file.fileno())


def write_handwork(archive: zipfile.ZipFile, work: Work, link: Link, *, lasting: bool = False) -> None:
    """If the link is a `lasting` one, so is that to a later capture."""
    marks, marking = work.marking.state()
    manifest = Manifest(
        saved=now(),
        scan=link,
        size=work.marking.size,
        mask_pixels=int(np.count_nonzero(work.marking.mask)),
        marking=marking,
        method=work.method,
        settings={name: dict(chosen) for name, chosen in work.settings.items()},
        split_nm=work.split_nm,
        regions=work.regions,
        pigment_names=work.pigments.names if work.pigments else None,
        later=_later_link(work, Path(archive.filename or "").parent, link, lasting),
        retouches=work.retouches,
        record=work.record,
        provenance=work.provenance,
        standing=work.provenance and Standing.of(work),
    )
    archive.writestr("work.json", to_json("work", manifest))
    for name, image in marks.items():
        archive.writestr(f"marking/{name}.png", to_image(image))
    if work.pigments:
        archive.writestr("pigments.png", to_image(work.pigments.labels.astype(np.uint8)))
    if work.shapes is not None:
        archive.writestr("shapes.png", to_image(work.shapes.astype(np.uint8)))


def _later_link(work: Work, folder: Path, own: Link, lasting: bool) -> _LaterLink | None:
    """It names folders only if the work's own link does. A capture that has no file is not kept."""
    if work.later is None or not has_files(work.later.cube):
        return None
    if lasting:
        return _LaterLink(lasting_link_to(work.later.cube, folder, Checksums(())), work.later.cleaned)
    to_send = own.absolute_path is None and bool(own.checksums.data_files)
    return _LaterLink(link_to(work.later.cube, folder, Checksums(()), to_send=to_send), work.later.cleaned)


def read_manifest(path: Path) -> Manifest:
    with reading(path, WHAT), zipfile.ZipFile(path) as archive, archive.open("work.json") as file:
        return from_json("work", Manifest, file)


def read_handwork(path: Path, manifest: Manifest, cube: Cube, warn: Callable[[str], object]) -> Work:
    if manifest.size != cube.size:
        found, wanted = (" x ".join(map(str, size)) for size in (cube.size, manifest.size))
        raise ScanMissing(f"{cube.name} is {found} pixels, but {path.name} was made on a scan of {wanted}.")
    with reading(path, WHAT), zipfile.ZipFile(path) as archive:

        def image(name: str) -> np.ndarray:
            with archive.open(f"{name}.png") as file:
                return from_image(file, cube.size, np.uint8)

        absent = [name for name in OPTIONAL if f"marking/{name}.png" not in archive.namelist()]
        marks = {name: image(f"marking/{name}") for name in IMAGES if name not in absent}
        pigments = None if manifest.pigment_names is None else image("pigments")
        shapes = image("shapes") if "shapes.png" in archive.namelist() else None

    @contextmanager
    def or_without(what: str) -> Iterator[None]:
        try:
            yield
        except (MoldRestoreError, ValueError, TypeError, LookupError, ArithmeticError) as error:
            warn(f"The saved {what} could not be used, and was left out. {str(error).rstrip('.')}.")

    def entries(values: Any, what: str) -> Iterable[tuple[str, Any]]:
        with or_without(what):
            return dict(values).items()
        return ()

    state, settings = dict(entries(manifest.marking, "state of the mask")), {}
    for name, value in entries(state.get("settings", {}), "settings of the mask"):
        with or_without(f"setting '{name}'"):
            make_settings(MaskSettings, {name: value})
            settings[name] = value
    values = {"settings": settings, "outdated": state.get("outdated", False), "decisions": []}
    with or_without("names of the kinds"):
        values["looks"] = validated(dict[int, str], state.get("looks", {}))
    with or_without("list of decisions about the kinds"):
        for decision in state.get("decisions", ()):
            with or_without("decision about a kind"):
                values["decisions"].append(asdict(validated(Decision, decision)))
    work = Work(cube, Marking.from_state(marks, values))
    work.shapes = shapes
    if pigments is not None:
        work.pigments = Pigments(pigments, tuple(f"Pigment {label + 1}" for label in range(pigments.max())))
        with or_without("list of pigments"):
            work.pigments = Pigments(pigments, manifest.pigment_names)
    for name in ("method", "split_nm"):
        with or_without(f"setting '{name}'"):
            setattr(work, name, getattr(manifest, name))
    for method, chosen in entries(manifest.settings, "settings"):
        for name, value in entries(chosen, f"settings of {method}"):
            with or_without(f"setting '{name}' of {method}"):
                work.settings = {**work.settings, method: {**work.settings.get(method, {}), name: value}}
    regions = []
    with or_without("list of regions"):
        for region in manifest.regions:
            with or_without("region"):
                regions.append(validated(Region, region))
    work.regions = tuple(regions)
    with or_without("later capture"):
        if later := validated(_LaterLink | None, manifest.later):  # type: ignore[arg-type]
            work.later = Later(find_scan(later.scan, path)[0], later.cleaned)
    retouches: list[Retouch] = []
    with or_without("list of retouches"):
        for retouch in manifest.retouches:
            with or_without("retouch"):
                retouches += checked_retouches([validated(Retouch, retouch)], cube.size)
    work.retouches = tuple(retouches)
    with or_without("origin of the mask"):
        work.provenance = None if manifest.provenance is None else validated(Provenance, manifest.provenance)
    for name, value in entries(manifest.record, "record"):
        with or_without(f"'{name}' of the record"):
            work.record = validated(Record, {**asdict(work.record), name: value})
    return work


def add_result(work: Work, path: Path, warn: Callable[[str], object], progress: Progress) -> None:
    """A result can be made again and handwork cannot, so trouble with the one never holds up the other."""
    try:
        with reading(path, "a result"), zipfile.ZipFile(path) as archive:
            if has_result(archive) and not read_result(archive, work, progress):
                warn("The saved result was left out, because the scan has changed. Restore again.")
    except Cancelled:
        raise
    except MoldRestoreError as error:
        warn(f"The marks are back, but not the result: restore again. {error}")
