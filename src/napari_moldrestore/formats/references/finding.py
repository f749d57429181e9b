"""The files that cameras leave around a scan."""

import re
from pathlib import Path

from ..envi.pairs import is_header, visible_files

_REFERENCE = re.compile(r"(white[ _-]?dark|white|dark)[ _-]?ref(?:erence)?(?![a-z])[ _-]?(.*)", re.IGNORECASE)


def is_reference(path: Path) -> bool:
    return bool(_REFERENCE.match(path.name))


def references_beside(header: Path) -> dict[str, Path]:
    """The headers of the "white" and "dark" references: Specim's WHITEREF_name, or Headwall's whiteReference."""
    found: dict[str, Path] = {}
    for kind, owner, path in [] if is_reference(header) else _references_in(header.parent):
        if kind in ("white", "dark") and (owner == header.stem.lower() or (kind not in found and owner[:1] in ".")):
            found[kind] = path
    return found


def dark_of_white(white: Path) -> Path | None:
    """Specim's WHITEDARKREF_name: the dark that was taken at the exposure of WHITEREF_name."""
    if not (white.is_file() and (match := _REFERENCE.fullmatch(white.stem))):
        return None
    wanted = "whitedark", match[2].lower()
    return next((path for *named, path in _references_in(white.parent) if tuple(named) == wanted), None)


def headers_in(folder: Path) -> list[Path]:
    """The ENVI scans in a folder, or in its Specim `capture` folder, without their references."""
    files = visible_files(_subfolder(folder, "capture") or folder)
    return [path for path in files if is_header(path) and not is_reference(path)] or _results_in(folder)


def camera_reflectance(header: Path) -> Path | None:
    """The reflectance that a Specim IQ has itself worked out from the raw scan in its `capture` folder."""
    results = _results_in(header.parent.parent) if header.parent.name.lower() == "capture" and header.exists() else []
    return next((path for path in results if path.stem.lower() == f"reflectance_{header.stem.lower()}"), None)


def _results_in(folder: Path) -> list[Path]:
    files = visible_files(results) if (results := _subfolder(folder, "results")) else []
    return [path for path in files if is_header(path) and path.name.upper().startswith("REFLECTANCE_")]


def _subfolder(folder: Path, name: str) -> Path | None:
    return next((path for path in folder.iterdir() if path.name.lower() == name and path.is_dir()), None)


def _references_in(folder: Path) -> list[tuple[str, str, Path]]:
    """Each reference's kind, the name of the scan that it belongs to, and its header."""
    matches = ((_REFERENCE.fullmatch(path.stem), path) for path in visible_files(folder) if is_header(path))
    return [(re.sub("[ _-]", "", match[1].lower()), match[2].lower(), path) for match, path in matches if match]
