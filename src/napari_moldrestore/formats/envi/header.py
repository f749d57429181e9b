"""The text of ENVI headers, as vendors really write it."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from ...errors import MoldRestoreError
from .esri import from_esri, is_esri

MAX_TEXT_BYTES = 4_000_000
COMMENTS = ";"
"""The key under which a header's comment lines are kept: Headwall records the camera's settings in them."""

_SPELLINGS = {
    "wavelengths": "wavelength",
    "band centers": "wavelength",
    "wavelength unit": "wavelength units",
    "wavelengths units": "wavelength units",
    "bad band list": "bbl",
    "bad bands list": "bbl",
    "datatype": "data type",
    "byteorder": "byte order",
    "headeroffset": "header offset",
}
_STANDARD = {
    *_SPELLINGS.values(),
    *("band names", "data file", "data ignore value", "data gain values", "data offset values", "file type"),
    *("reflectance scale factor", "data reflectance gain values", "data reflectance offset values"),
}
_CLOSES = re.compile(r"\}[\s,]*(?:[;#][^{}]*)?$")


def read_text(path: Path, most_bytes: int = MAX_TEXT_BYTES) -> str:
    """A header or a list of wavelengths. Bytes that are not UTF-8 come through as escapes such as \\xb5."""
    if path.stat().st_size > most_bytes:
        raise MoldRestoreError(f"{path} is too large for a header or a list: the limit is {most_bytes:,} bytes.")
    text = path.read_text("utf-8-sig", "backslashreplace").rstrip("\0\x1a")
    if "\0" in text:
        raise MoldRestoreError(f"{path} is binary or UTF-16, not plain text. If it is text, save it again as UTF-8.")
    return text


def parse_header(text: str) -> dict[str, str]:
    """A header's fields under lower-case keys. Lists keep their braces."""
    if is_esri(text):
        return from_esri(text)
    lines = [line.strip() for line in text.split("\n")]
    ends = _closing_lines(lines)
    fields: dict[str, str] = {}
    comments = []
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if line.startswith((";", "#")):
            comments.append(line[1:])
            continue
        name, equals, value = (part.strip() for part in line.partition("="))
        if not equals or not name:
            continue
        key = _key(name)
        if not value and at < len(lines) and lines[at].startswith("{"):
            value, at = lines[at], at + 1
        if value.startswith("{"):
            end = ends[at - 1] if at - 1 in ends else _unbalanced_end(lines, at - 1, key)
            value = "\n".join([value, *(part for part in lines[at : end + 1] if not part.startswith(";"))])
            value, at = _CLOSES.sub("", value) + "}", end + 1
        if key in ("samples", "lines", "bands", "data type") and fields.get(key, value) != value:
            raise MoldRestoreError(f"The header gives '{key}' twice, with different values. Remove the wrong one.")
        fields[key] = value
    if comments:
        fields[COMMENTS] = "\n".join(comments)
    return fields


def format_header(fields: Mapping[str, object]) -> str:
    """Text that spectral, GDAL and ENVI all read, whatever the values hold."""
    lines = ["ENVI"]
    for key, value in fields.items():
        text = str(value) if isinstance(value, str) or not isinstance(value, Iterable) else as_list(value)
        inside = unbraced(text).translate(str.maketrans("{}\0", "() "))
        # GDAL stops reading at a line of 10,000 bytes.
        parts = [part for line in inside.splitlines() for part in textwrap.wrap(line, 2000, break_on_hyphens=False)]
        if key == COMMENTS:
            lines += [f";{part}" for part in parts]
        elif text.startswith("{") or len(parts) > 1:
            lines.append(f"{re.sub('[{}]', '', key)[:200]} = {{" + "\n ".join(parts) + "}")
        else:
            lines.append(f"{re.sub('[{}]', '', key)[:200]} = {''.join(parts)}")
    return "\n".join(lines) + "\n"


def as_list(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def unbraced(value: str) -> str:
    return value[1:-1].strip() if value.startswith("{") and value.endswith("}") else value


def plain(value: str) -> str:
    """A single value in lower case, without braces, quotes or a trailing comment."""
    return re.split("[;#]", unbraced(value))[0].strip(" \t\n\"',").lower()


def items(value: str) -> list[str]:
    """The entries of a list of names."""
    return [item.strip() for item in unbraced(value).rstrip(",").split(",")]


def numbers(text: str, count: int) -> np.ndarray:
    """The numbers in a list, reading commas as decimal or thousands marks where that gives the expected count.

    Raises ValueError for an entry that is no number.
    """
    text = unbraced(text)
    readings = [text]
    if "." in text:
        readings.append(re.sub(r"(?<=\d),(?=\d{3}\.)", "", text))
    else:
        readings.append(re.sub(r"(?<!\d)(\d+),(\d+)", r"\1.\2", text))
    split = [[word for word in re.split(r"""[\s,;"'\[\](){}]+""", reading) if word] for reading in readings]
    return np.array([float(word) for word in next((words for words in split if len(words) == count), split[0])])


def _key(name: str) -> str:
    key = " ".join(name.lower().split())
    spaced = key.replace("_", " ")
    return _SPELLINGS.get(spaced, spaced if spaced in _STANDARD else key)


def _closing_lines(lines: list[str]) -> dict[int, int]:
    """For each line that opens a brace, the line that ends with its partner."""
    ends = {}
    opened: list[int] = []
    for number, line in enumerate(lines):
        if line.startswith(";"):
            continue
        closes = _CLOSES.search(line)
        for brace in re.findall("[{}]", line):
            if brace == "{":
                opened.append(number)
            elif opened:
                # A brace in mid-line may be half of a Chinese or Japanese character, so it closes no value.
                if closes:
                    ends[opened.pop()] = number
                elif len(opened) > 1:
                    opened.pop()
    return ends


def _unbalanced_end(lines: list[str], start: int, key: str) -> int:
    """Where free text with a stray or a missing brace ends. In a list, a missing brace means a cut file."""
    for number in range(start, len(lines)):
        if number > start and re.search(r"=\s*\{", lines[number]):
            break
        if _CLOSES.search(lines[number]):
            return number
    if key != "description":
        raise MoldRestoreError(f"The header's '{key[:40]}' list has no closing brace. The header may be cut short.")
    return start
