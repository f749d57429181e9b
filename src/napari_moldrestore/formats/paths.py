"""One spelling for a path, however it was reached, and text without the paths in it."""

import os
import re
from pathlib import Path, PureWindowsPath

_NAME = r'[^\\/\n<>|"*?:{}]*'
_ROOT = (
    r"(?<![a-z\d])[a-z]:[\\/]"  # A drive.
    r"|(?<![\w\\])\\\\(?=\w)"  # A server.
    r"|(?:file://|(?<![\w/:.)\]]))"
    r"(?:~/|/(?=(?:home|users|mnt|media|volumes|data|scratch|tmp)/|[\w.-]+/[^\n:]*\.[a-z]{3,4}\b))"
)
_FULL_PATH = re.compile(
    rf"(?:{_ROOT})(?:{_NAME}[\\/])*(?P<last>{_NAME}?)(?=$|[\n<>|\"*?{{}}]| *\w*:|[,;] *[a-z]:)", re.IGNORECASE
)


def without_paths(text: str) -> str:
    """Text from another program, with each full path cut down to its file's name."""
    return _FULL_PATH.sub(lambda path: path["last"] if re.search(r"\.[A-Za-z]", path["last"]) else "...", text)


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
