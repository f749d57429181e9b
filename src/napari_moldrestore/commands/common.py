"""What the commands share: the scan and how to open it, the progress bar, and `--set`."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import MoldRestoreError
from ..progress import SILENT, Progress

if TYPE_CHECKING:
    import numpy as np

    from ..cube import Cube

SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. May be repeated.")
]
Output = Annotated[Path, typer.Option("-o", "--output", help="The ENVI header to write.")]
Restored = Annotated[
    Path, typer.Option("-o", "--output", help="The ENVI header to write or, for a photograph, the TIFF or PNG.")
]
SplitOption = Annotated[float | None, typer.Option(help="The wavelength above which the mold hides little.")]
MoldIsOption = Annotated[
    str | None, typer.Option(metavar="WHICH", help="What is mold in a mask that leaves doubt: white, black or a label.")
]
ProtectOption = Annotated[
    Path | None, typer.Option(help="A PNG or TIFF, white on what must stay as measured and not be learned from.")
]
LikeOption = Annotated[
    Path | None,
    typer.Option(
        metavar="CUBE|WORK", help="Learn from another scan, on which the --scribbles lie, or from saved work."
    ),
]
_RECTANGLE = "TOP,LEFT,BOTTOM,RIGHT"
_OPENING = {
    "infrared": (Path, "PATH", "An infrared photograph to add to a photograph. It is aligned, or refused."),
    "matching_points": (
        str,
        "POINTS",
        "Helps to align it: ROW,COLUMN,IR_ROW,IR_COLUMN for 3 places or more, with spaces.",
    ),
    "wavelengths": (str, "TEXT", "The bands in nm: a range (400-1000), a list, or a text file with a list or table."),
    "array": (str, "NAME", "The array to read from a MATLAB or HDF5 file."),
    "axes": (str, "ORDER", "The order of an array's axes, such as bands,rows,columns."),
    "white_level": (float, "NUMBER", "The value that counts as white."),
    "white_reference": (Path, "PATH", "A white target: an ENVI scan, a TIFF or a folder of bands."),
    "dark_reference": (Path, "PATH", "The same with the shutter closed."),
    "white_tile": (str, _RECTANGLE, "Calibrate on a white tile at these pixels."),
    "white_reflectance": (float, "NUMBER", "The reflectance of that target or tile, if it is not 1."),
    "detail": (str, _RECTANGLE, "Work on these pixels only."),
}
_SWITCHES = {
    "references": "Ignore white and dark references that lie beside the scan.",
    "linearise": "Take the values of pictures as they are, whatever tone curve they declare.",
    "register": "Leave a folder's bands where they are, even if they lie pixels apart.",
    "upright": "Ignore the orientation tags of pictures.",
}
"""What is done unless `--no-NAME` is given."""


@dataclass(frozen=True)
class Scan:
    """A command's CUBE argument and its opening options."""

    path: Path
    options: dict[str, Any]

    def open(self, progress: Progress = SILENT) -> Cube:
        from ..formats.opening import open_cube

        return open_cube(self.path, progress=progress, **self.options)


def with_scan(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's first parameter, `scan: Scan`, into the CUBE argument and the opening options."""
    argument = typer.Argument(
        metavar="CUBE", help="An ENVI scan, a photograph, a TIFF, a .mat, .h5 or .npy file, or a folder."
    )
    path = _parameter("cube", Annotated[Path, argument], inspect.Parameter.empty)
    return _with_options(command, [path], lambda values, options: Scan(values.pop("cube"), options))


def with_opening(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's first parameter, a dict of keywords for `open_cube`, into the opening options."""
    return _with_options(command, [], lambda values, options: options)


def _with_options(
    command: Callable[..., None], leading: list[inspect.Parameter], first: Callable[[dict, dict], Any]
) -> Callable[..., None]:
    @wraps(command)
    def run(**values: Any) -> None:
        options = {name: value for name in _OPENING if (value := values.pop(name)) is not None}
        options |= {name: False for name in _SWITCHES if values.pop(f"no_{name}")}
        for name in options.keys() & {"white_reference", "dark_reference", "infrared"}:
            options[name] = str(options[name].absolute())
        for name in options.keys() & {"white_tile", "detail"}:
            options[name] = options[name].split(",")
        if "matching_points" in options:
            options["matching_points"] = _points(options["matching_points"])
        command(first(values, options), **values)

    own = [item.replace(kind=item.KEYWORD_ONLY) for item in inspect.signature(command).parameters.values()][1:]
    shared = [
        _parameter(name, Annotated[kind | None, typer.Option(metavar=metavar, help=text)], None)
        for name, (kind, metavar, text) in _OPENING.items()
    ]
    switches = [
        _parameter(f"no_{name}", Annotated[bool, typer.Option(f"--no-{name}", help=text)], False)
        for name, text in _SWITCHES.items()
    ]
    parameters = [*leading, *own, *shared, *switches]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {item.name: item.annotation for item in parameters}
    return run


def _points(text: str) -> list[list[float]]:
    with suppress(ValueError):
        points = [list(map(float, point.split(","))) for point in text.split()]
        if all(len(point) == 4 for point in points):
            return points
    raise MoldRestoreError(
        f"--matching-points needs four numbers a place, such as '10,20,12,25 90,30,93,34 …', not '{text}'."
    )


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A Progress that draws a bar on a terminal, and stays silent in a pipe or a log."""
    if not sys.stderr.isatty():
        yield Progress()
        return

    from tqdm import tqdm

    with tqdm(total=1.0, leave=False, bar_format="{desc}{percentage:3.0f}%|{bar}| {elapsed}") as bar:

        def show(fraction: float, doing: str) -> None:
            bar.set_description(doing, refresh=False)
            bar.update(fraction - bar.n)

        yield Progress(on_step=show)


def read_area(path: Path | None, cube: Cube) -> np.ndarray | None:
    """What is white in the picture of `--protect` or `--within`. Unlike damage, that may be most of the scan."""
    from ..formats.masks.files import read_mask

    return None if path is None else read_mask(path, cube, mold_is="white")


def parse_pixels(option: str, texts: list[str] | None, form: str) -> list[Any]:
    for text in texts or ():
        if not re.fullmatch(",".join([r" *[0-9]{1,9} *"] * len(form.split(","))), text):
            raise MoldRestoreError(f"--{option} needs {form} in whole pixels, not '{text}'.")
    return [tuple(map(int, text.split(","))) for text in texts or ()]


def parse_settings(pairs: list[str] | None, split_nm: float | None = None) -> dict[str, str]:
    """`--set name=value` options, and any `--split-nm`, as keywords for `make_settings`."""
    settings = {} if split_nm is None else {"split_nm": str(split_nm)}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise MoldRestoreError(f"--set needs NAME=VALUE, such as split_nm=780, not '{pair}'.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings
