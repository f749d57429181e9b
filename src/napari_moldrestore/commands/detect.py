"""The command that finds mold from scribbles."""

from pathlib import Path
from typing import Annotated

import typer

from ..detection.registry import DEFAULT_DETECTOR, DETECTORS, SUMMARIES
from ..errors import MoldRestoreError
from .common import ProtectOption, Scan, SetOption, parse_settings, progress_bar, read_area, with_scan


@with_scan
def detect(
    scan: Scan,
    scribbles: Annotated[Path, typer.Option(help="A PNG or TIFF with 1 on some damage and 2 on some clean paint.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The mask to write, as PNG or TIFF.")],
    method: Annotated[str, typer.Option(metavar="|".join(DETECTORS), help=f"{SUMMARIES}.")] = DEFAULT_DETECTOR,
    settings: SetOption = None,
    protect: ProtectOption = None,
    within: Annotated[Path | None, typer.Option(help="A PNG or TIFF, white in the area to search.")] = None,
) -> None:
    """Find the mold from a few marks. The settings are sensitivity, grow and smallest_spot."""
    from ..detection import run
    from ..detection.guidance import describe_mask
    from ..detection.marking import MaskSettings, why_too_few
    from ..formats.images import refuse_image
    from ..formats.masks.files import read_scribbles, write_mask
    from ..formats.writing.guard import refuse_inputs, refuse_source
    from ..settings import make_settings

    chosen = make_settings(MaskSettings, {"method": method, **parse_settings(settings)})
    with progress_bar() as progress:
        cube = scan.open(progress)
        refuse_source(cube, output)
        refuse_inputs([path for path in (scribbles, protect, within) if path], output)
        refuse_image(output)
        marks = read_scribbles(scribbles, cube.size)
        if reason := why_too_few(marks):
            raise MoldRestoreError(f"{scribbles}: {reason} Damage is 1, and clean paint is 2.")
        mask = run.detect(
            cube,
            marks,
            chosen.method,
            sensitivity=chosen.sensitivity,
            grow=chosen.grow,
            smallest_spot=chosen.smallest_spot,
            protected=read_area(protect, cube),
            within=read_area(within, cube),
            progress=progress,
        )
    write_mask(output, mask)
    print(f"{output}: {describe_mask(mask)}")
