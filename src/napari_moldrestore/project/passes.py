"""A second pass: what the record of an exported restoration hands on to work that starts from it."""

import base64
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

from ..cube import Cube
from ..errors import MoldRestoreError
from ..formats.envi.reading import RESTORED
from .record import Record, first_record
from .storage.checksums import Checksums
from .storage.documents import from_json, reading
from .storage.link import Link

PIXELS = "restored pixels sha256"
"""A restored file names its recipe by this, in a field of its header or at the end of its description."""
RECIPES = "*.recipe.json"


@dataclass(frozen=True)
class Pass:
    """An earlier restoration on the way from the original."""

    created: str
    method: str
    source_name: str
    checksums: Checksums
    """Of what that pass started from."""
    detail: tuple[int, ...] | None
    """The part of it that was restored, if not all."""
    restored_pixels_sha256: str
    mask_png: str

    def __post_init__(self) -> None:
        if not base64.b64decode(self.mask_png, validate=True).startswith(b"\x89PNG"):
            raise ValueError("the mask of an earlier pass is no PNG")


@dataclass(frozen=True)
class _Context:
    record: Record = field(default_factory=Record)
    earlier_passes: tuple[Pass, ...] = ()


@dataclass(frozen=True)
class _Recipe:
    """As much of a recipe as is handed on."""

    created: str
    source: Link
    method: str
    restored_pixels_sha256: str
    context: _Context
    mask_png: str


def is_restoration(cube: Cube) -> bool:
    return cube.source is not None and RESTORED in cube.source.header


def starting_record(cube: Cube) -> Record:
    """What the file says and, if it is a restoration, the object and the pixel size of its record."""
    record, recipe = first_record(cube), _recipe_of(cube)
    earlier = recipe.context.record if recipe else record
    return replace(record, object=earlier.object, pixel_mm=earlier.pixel_mm or record.pixel_mm)


def passes_behind(cube: Cube) -> tuple[Pass, ...]:
    """The first one first. None are known if the restoration has been parted from its recipe."""
    if recipe := _recipe_of(cube):
        with suppress(ValueError, TypeError):
            link, detail = recipe.source, recipe.source.options.get("detail")
            name = PureWindowsPath(link.path or link.name).name  # The first version's recipes name folders.
            part = tuple(map(int, detail)) if detail else None
            last = Pass(
                recipe.created,
                recipe.method,
                name,
                link.checksums,
                part,
                recipe.restored_pixels_sha256,
                recipe.mask_png,
            )
            return (*recipe.context.earlier_passes, last)
    return ()


def _recipe_of(cube: Cube) -> _Recipe | None:
    """The one beside it that it names. An older output names none, and has the recipe of its own name."""
    if cube.source is None or not is_restoration(cube):
        return None
    path, header = cube.source.path, cube.source.header
    named = header.get(PIXELS) or header[RESTORED].partition(f"{PIXELS}: ")[2].strip(". ")
    own = path.with_suffix(RECIPES[1:])
    for place in dict.fromkeys([own, *(sorted(path.parent.glob(RECIPES)) if named else ())]):
        if (recipe := _read(place)) and named in ("", recipe.restored_pixels_sha256):
            return recipe
    return None


def _read(path: Path) -> _Recipe | None:
    with suppress(MoldRestoreError), reading(path, "a recipe"), path.open("rb") as file:
        return from_json("recipe", _Recipe, file)
    return None
