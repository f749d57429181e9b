"""One spelling for a path, however it was reached."""

import os
from pathlib import Path, PureWindowsPath


def is_on_network(path: Path | str) -> bool:
    r"""Whether Windows reads it as `\\server\share`."""
    return PureWindowsPath(str(path)).drive.startswith("\\\\")


def resolved(path: Path) -> Path:
    """Through links. A mapped Windows drive keeps its letter, since saved work never follows a network path."""
    real, given = path.resolve(), Path(os.path.normpath(path.absolute()))
    return given if is_on_network(real) and not is_on_network(given) else real


def full_path(path: Path) -> Path:
    """Through linked folders. A linked header keeps its own place, since its data lies beside the link."""
    return resolved(path.parent) / path.name
