"""The files that cameras leave around a scan."""

import re
from pathlib import Path

from ..envi.pairs import is_header, scan_name, visible_files

_KIND = r"(?P<kind>white[ _-]?dark|white|dark)[ _-]?ref(?:erence)?"
_REFERENCES = (
    re.compile(rf"{_KIND}(?![a-z])[ _-]?(?P<owner>.*)", re.IGNORECASE),
    re.compile(rf"(?P<owner>.+?)[ _-]{_KIND}(?:\.[a-z]+)*", re.IGNORECASE),
)


def is_reference(path: Path) -> bool:
    return _kind_and_owner(path.name) is not None


def references_beside(header: Path) -> dict[str, Path]:
    """The headers of the "white" and "dark" references: WHITEREF_name, name_WhiteRef or whiteReference."""
    found: dict[str, Path] = {}
    for kind, owner, path in [] if is_reference(header) else _references_in(header.parent):
        if kind in ("white", "dark") and (
            owner in (header.stem.lower(), scan_name(header).lower()) or (kind not in found and owner[:1] in ".")
        ):
            found[kind] = path
    return found


def likely_white(header: Path) -> Path | None:
    """A white.hdr or name_white.hdr, which may also be paint, or the reference of a scan that has been renamed."""
    others = {scan_name(path).lower(): path for path in visible_files(header.parent) if is_header(path)}
    own = scan_name(header).lower()
    plain = [path for name, path in others.items() if re.fullmatch(rf"(?:{re.escape(own)}[ _-])?white", name)]
    orphans = [path for kind, owner, path in _references_in(header.parent) if kind == "white" and owner not in others]
    return next((path for path in (*plain, *orphans) if path != header), None)


def dark_of_white(white: Path) -> Path | None:
    """Specim's WHITEDARKREF_name: the dark that was taken at the exposure of WHITEREF_name."""
    if not (white.is_file() and (own := _kind_and_owner(white.stem))):
        return None
    wanted = "whitedark", own[1]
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
    headers = filter(is_header, visible_files(folder))
    return [(*named, path) for path in headers if (named := _kind_and_owner(path.stem))]


def _kind_and_owner(name: str) -> tuple[str, str] | None:
    match = next(filter(None, (pattern.fullmatch(name) for pattern in _REFERENCES)), None)
    return match and (re.sub("[ _-]", "", match["kind"].lower()), match["owner"].lower())
