"""The commands that open, describe and convert a scan."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import MoldRestoreError
from .common import Output, Scan, progress_bar, with_scan


def open_app(
    file: Annotated[Path | None, typer.Argument(help="A scan, a photograph or saved work.")] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Without a file, open the synthetic painting.")] = False,
) -> None:
    """Start napari with the dock open. The word `open` may be left out."""
    # Without a screen, Qt aborts the process.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise MoldRestoreError("There is no screen for the window. `moldrestore --help` lists what works without one.")
    try:
        from ..gui.app import launch
    except ImportError as error:
        raise MoldRestoreError(
            f"The window needs Qt, which could not be loaded ({error}). Install this package with its [all] extra."
        ) from error

    launch(file, sample=sample)


@with_scan
def info(scan: Scan, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Describe a scan and what was assumed about it. Also say which methods can work on it."""
    from ..cube import describe
    from ..restoration.registry import METHODS
    from ..restoration.run import why_unusable

    cube = scan.open()
    assert cube.source is not None
    reasons = {name: why_unusable(method, cube) for name, method in METHODS.items()}
    usable = [name for name, reason in reasons.items() if not reason]
    unusable = {name: reason for name, reason in reasons.items() if reason}
    if as_json:
        facts = {
            **dict(zip(("rows", "columns", "bands"), cube.shape, strict=True)),
            "wavelengths_nm": cube.wavelengths.tolist(),
            "bad_bands_nm": cube.wavelengths[~cube.good].tolist(),
            "data_type": (cube.photograph.pixels if cube.photograph else cube.stored).dtype.name,
            "interleave": cube.source.interleave,
            "data_files": list(map(str, cube.source.data_files)),
            "white_level": cube.white,
            "pixel_mm": cube.source.pixel_mm,
            "notes": cube.notes,
            "methods": usable,
            "unusable_methods": unusable,
        }
        print(json.dumps(facts))
        return
    print(f"{cube.name}: {describe(cube)}")
    if note := cube.source.pixel_note:
        print(f"A pixel is {cube.source.pixel_mm:g} mm wide. {note}" if cube.source.pixel_mm else note)
    for note in cube.notes:
        print(f"  - {note}")
    print(f"Methods that can work on it: {', '.join(usable) or 'none'}")
    for reason in dict.fromkeys(unusable.values()):
        print(f"  - {reason}")


@with_scan
def convert(scan: Scan, output: Output) -> None:
    """Write a scan as float32 ENVI. Scale and calibration are applied, wavelengths ascend, and no-data is NaN."""
    from ..formats.calibration import without_white_level
    from ..formats.envi.writing import write_reflectance

    with progress_bar() as progress:
        cube = scan.open(progress)
        if "white_level" not in scan.options:  # A guess serves the display, but must not be baked into the numbers.
            cube = without_white_level(cube)
        write_reflectance(output, cube, progress=progress)
    for note in cube.notes:
        print(note)
