"""Keeping every output away from the scan's own files, from other scans, and from the user's other inputs."""

from collections.abc import Collection
from pathlib import Path

from ...cube import Cube
from ...errors import MoldRestoreError
from ..envi.pairs import DATA_SUFFIXES, data_files_of, header_of, scan_name
from ..envi.reading import RESTORED, SIMULATED
from .atomic import recover
from .seal import is_sealed, is_signed, refuse_foreign

SEAL = "moldrestore output"
"""The header field that holds the seal, whose kind is the data file's suffix."""


def refuse_source(cube: Cube, *paths: Path | str) -> None:
    """Raise if writing a path would replace a file of the scan, or would be mistaken for its header or data."""
    own = [*cube.source.data_files, *cube.source.other_files] if cube.source else []
    if mapped := getattr(cube.stored, "filename", None):  # A cropped cube has no source, but still reads one.
        own.append(Path(mapped))
    taken = set().union(*map(_identities, own))
    for path in map(Path, paths):
        if _identities(path) & taken:
            raise MoldRestoreError(
                f"{path} would overwrite or be mistaken for a file of the source scan, which is never changed. "
                "Choose another name."
            )


def refuse_foreign_scan(header: Path, data: Path) -> None:
    """Raise if writing this pair would replace or hide any scan but an earlier output of ours."""
    if not header.parent.is_dir():
        return
    recover(header, data)
    # A new header would also claim the data that lies beside it under another suffix.
    claimed = [path for path in data_files_of(header) if path.suffix.lower() in DATA_SUFFIXES]
    for path in (data, *claimed):
        owner = header_of(path) if path.exists() else None
        is_another = owner is not None and not (header.exists() and owner.samefile(header))
        if owner and is_another and (path == data or owner.stem.casefold() == header.stem.casefold()):
            raise MoldRestoreError(f"{path} is the data of another scan, {owner.name}. Choose another name.")
    older = is_older_output(header)
    refuse_foreign(header, lambda header: older or is_sealed_header(header))
    refuse_foreign(data, lambda data: older or is_sealed(header, data.suffix.lower()))


def is_sealed_header(header: Path) -> bool:
    return any(is_sealed(header, suffix) for suffix in DATA_SUFFIXES)


def is_older_output(header: Path) -> bool:
    """Whether this is a restoration or a simulation of version 0.1.0, which sealed nothing."""
    return not is_signed(header, SEAL) and any(is_signed(header, f"\n{key} = ") for key in (RESTORED, SIMULATED))


def is_input(path: Path, inputs: Collection[Path]) -> bool:
    return path.exists() and any(given.exists() and path.samefile(given) for given in inputs)


def refuse_inputs(inputs: Collection[Path], *paths: Path) -> None:
    """Raise if writing a path would replace a mask, scribbles or a recipe that was given."""
    for path in paths:
        if is_input(path, inputs):
            raise MoldRestoreError(f"{path} is one of the inputs, and would be lost. Choose another name.")


def _identities(path: Path) -> set[object]:
    """What two names for one file have in common, through links and on drives that ignore case."""
    found: set[object] = set()
    for spelling in (path.parent.resolve() / path.name, path.resolve()):
        found.add(str(spelling.parent / scan_name(spelling)).casefold())
    if path.is_file() and (status := path.stat()).st_ino:
        found.add((status.st_dev, status.st_ino))
    return found
