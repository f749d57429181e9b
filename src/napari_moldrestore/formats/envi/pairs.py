"""Which header belongs to which data file."""

from pathlib import Path

from ...errors import MoldRestoreError

DATA_SUFFIXES = ("", ".img", ".dat", ".hyspex", ".raw", ".bin", ".bsq", ".bil", ".bip", ".cube", ".float", ".envi")
"""In the order in which other programs look for them."""
_NEVER_DATA = {
    *(".hdr", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".txt", ".csv", ".json", ".xml", ".html", ".pdf"),
    *(".moldwork", ".h5", ".npz", ".md5", ".sha256"),
    *(".log", ".sta", ".enp", ".ovr", ".aux", ".nav", ".lcf", ".times", ".roi", ".zip", ".gz", ".bak", ".npy", ".mat"),
}


def is_header(path: Path) -> bool:
    return path.suffix.lower() == ".hdr"


def scan_name(path: Path) -> str:
    """The x of x.hdr, x.bil.hdr or x.raw."""
    if is_header(path):
        path = path.with_suffix("")
    return path.stem if path.suffix.lower() in DATA_SUFFIXES else path.name


def visible_files(folder: Path) -> list[Path]:
    """A folder's files, without hidden ones such as those that macOS leaves on shared drives."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith(".") and path.is_file())


def header_of(data: Path) -> Path | None:
    """The header beside a data file: x.bil.hdr or x.hdr, in either case of letters."""
    names = () if data.suffix.lower() in _NEVER_DATA else (data.name, data.stem)
    beside = (data.parent / (name + suffix) for name in names for suffix in (".hdr", ".HDR", ".Hdr"))
    return next((path for path in beside if path.is_file()), None)


def data_files_of(header: Path) -> list[Path]:
    """The files that may hold a header's data, the likeliest first."""
    stem = header.stem.casefold()
    ranked = []
    for path in header.parent.iterdir():
        suffix = "" if path.name.casefold() == stem else path.suffix.lower()
        if stem in (path.name.casefold(), path.stem.casefold()) and suffix not in _NEVER_DATA and path.is_file():
            rank = DATA_SUFFIXES.index(suffix) if suffix in DATA_SUFFIXES else len(DATA_SUFFIXES)
            has_own_header = header_of(path) not in (None, header)
            ranked.append((has_own_header, not path.name.startswith(header.stem), rank, path))
    return [entry[-1] for entry in sorted(ranked)]


def output_pair(path: Path | str) -> tuple[Path, Path]:
    """The header and the data file to write, given the name of either."""
    path = Path(path)
    if path.is_dir():
        raise MoldRestoreError(f"{path} is a folder. Give the name of a file, such as {path / 'out.hdr'}.")
    if path.suffix.lower() in DATA_SUFFIXES[1:]:
        return path.with_suffix(".hdr"), path
    header = path if is_header(path) else Path(f"{path}.hdr")
    if Path(header.stem).suffix.lower() in DATA_SUFFIXES[1:]:
        return header, header.with_suffix("")
    if header.is_file():  # Leaving the earlier data under another suffix would pair it with the new header.
        for earlier in (Path(f"{header.with_suffix('')}{suffix}") for suffix in DATA_SUFFIXES):
            if earlier.is_file() and header_of(earlier) == header:
                return header, earlier
    return header, header.with_suffix(".img")
