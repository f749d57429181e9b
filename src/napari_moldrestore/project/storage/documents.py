"""The versioned JSON and the images inside saved work and recipes. Whatever is read here is checked before use."""

import base64
import io
import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from ...errors import Cancelled, MoldRestoreError
from ...formats.images import encoded
from ...formats.png import check_png
from ...formats.writing.seal import PROGRAM, is_signed

VERSION = 2
"""Raise it when an older reader would misread a file. A new optional field does not need that."""
LARGEST_JSON_BYTES = 2**26
_DAMAGE = (
    *(OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, SyntaxError, ArithmeticError),
    *(zipfile.BadZipFile, zlib.error, struct.error),
)


def to_json(kind: str, document: Any) -> bytes:
    """A dataclass as a document of this kind."""
    text = json.dumps({"format": _format(kind), "version": VERSION, **asdict(document)}, indent=2, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")  # A file name's undecodable byte becomes a JSON escape.


def is_document(kind: str, path: Path) -> bool:
    """Whether a file is or holds such a document, even a damaged one."""
    return is_signed(path, f'"format": "{_format(kind)}"')


def from_json[T](kind: str, schema: type[T], file: IO[bytes]) -> T:
    """The dataclass in a document of this kind. Call it inside `reading`."""
    text = file.read(LARGEST_JSON_BYTES + 1)
    if len(text) > LARGEST_JSON_BYTES:
        raise ValueError(f"it holds more than {LARGEST_JSON_BYTES >> 20} MB of text")
    try:
        values = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON, from line {error.lineno}, column {error.colno}") from None
    if not isinstance(values, dict) or values.get("format") != _format(kind):
        raise ValueError("it is another kind of file")
    if int(values["version"]) > VERSION:
        raise _Newer(values["version"])
    return validated(schema, values)


def validated[T](schema: type[T], values: Any) -> T:
    from pydantic import ValidationError  # Slow to import, and writing does without it.

    try:
        return _adapter(schema).validate_python(values)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Whatever is wrong with this file comes out of the block as one plain message."""
    if not path.is_file():
        raise MoldRestoreError(f"There is no file {path}. Check the name.")
    try:
        yield
    except _Newer as newer:
        raise MoldRestoreError(
            f"{path} comes from a newer version of Mold restoration (format {newer}, and this one reads {VERSION}). "
            "Update napari-moldrestore to open it."
        ) from None
    except Cancelled:
        raise
    except (MoldRestoreError, *_DAMAGE) as error:
        fault = str(error).rstrip(".")
        raise MoldRestoreError(f"{path} cannot be read as {what} ({fault}). Use another copy of it.") from error


def to_image(array: np.ndarray) -> bytes:
    """A boolean or uint8 map as PNG, or a float32 one as TIFF."""
    return encoded(array, tiff=array.dtype.kind == "f")


def from_image(file: IO[bytes], size: tuple[int, int], dtype: type) -> np.ndarray:
    """A map of the scan's size, as `to_image` wrote it. Call it inside `reading`.

    That size is the only limit. `Image.open` has one of its own, which a stitched scroll exceeds.
    """
    if np.dtype(dtype).kind == "f":
        import tifffile

        with tifffile.TiffFile(file) as tiff:
            if tiff.pages.first.shape == size:
                return tiff.pages.first.asarray().astype(dtype)
    else:
        with PngImageFile(file) as image:
            if (image.height, image.width) == size and len(image.getbands()) == 1:
                file.seek(0)
                check_png(file.read(4 * size[0] * size[1] + LARGEST_JSON_BYTES))
                return np.asarray(image).astype(dtype)
    raise ValueError(f"it holds an image that is not a map of {size[0]} x {size[1]} pixels")


def to_text(array: np.ndarray) -> str:
    """A map inside JSON."""
    return base64.b64encode(to_image(array)).decode()


def from_text(text: str, size: tuple[int, int], dtype: type) -> np.ndarray:
    return from_image(io.BytesIO(base64.b64decode(text)), size, dtype)


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@cache
def _adapter(schema: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(schema)


class _Newer(Exception):
    pass


def _format(kind: str) -> str:
    return f"{PROGRAM} {kind}"
