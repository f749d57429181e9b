"""The command that finds mold from scribbles."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..detection.registry import DEFAULT_DETECTOR, DETECTORS, SUMMARIES
from ..errors import MoldRestoreError
from .common import LikeOption, ProtectOption, Scan, SetOption, parse_settings, progress_bar, read_area, with_scan


@with_scan
def detect(
    scan: Scan,
    output: Annotated[Path, typer.Option("-o", "--output", help="The mask to write, as PNG or TIFF.")],
    scribbles: Annotated[
        Path | None, typer.Option(help="A PNG or TIFF with 1 on some damage and 2 on some clean paint.")
    ] = None,
    like: LikeOption = None,
    like_infrared: Annotated[Path | None, typer.Option(help="The infrared photograph of the --like one.")] = None,
    method: Annotated[str, typer.Option(metavar="|".join(DETECTORS), help=f"{SUMMARIES}.")] = DEFAULT_DETECTOR,
    settings: SetOption = None,
    protect: ProtectOption = None,
    within: Annotated[Path | None, typer.Option(help="A PNG or TIFF, white in the area to search.")] = None,
) -> None:
    """Find the mold from a few marks, here or on a scan like it. Settings: sensitivity, grow and smallest_spot."""
    from ..detection import run
    from ..detection.guidance import describe_mask
    from ..detection.marking import MaskSettings
    from ..formats.images import refuse_image
    from ..formats.masks.files import write_mask
    from ..formats.writing.guard import refuse_inputs, refuse_source
    from ..project.album.teaching import examples_in
    from ..project.batch.collection import infrared_for
    from ..project.batch.example import mask_settings, open_example, read_examples
    from ..settings import make_settings

    asked = {"method": method, **parse_settings(settings)}
    chosen = make_settings(MaskSettings, asked)
    if not (scribbles or like):
        raise MoldRestoreError("Give the marks as --scribbles, or saved work on another scan as --like.")
    if like_infrared and not like:
        raise MoldRestoreError("--like-infrared belongs to the photograph that is given as --like.")
    with progress_bar() as progress:
        cube = scan.open(progress)
        refuse_source(cube, output)
        refuse_inputs([path for path in (scribbles, like, protect, within) if path], output)
        refuse_image(output)
        marks = marked = None
        if like:
            beside = infrared_for(like.absolute()) if "infrared" in scan.options else None
            infrared = like_infrared.absolute() if like_infrared else beside
            example = open_example(like, scribbles, scan.options, print, progress, infrared=infrared)
            refuse_source(example.cube, output)
            chosen = make_settings(MaskSettings, asdict(mask_settings(example)) | asked)
            marked = example.cube.without(example.marking.protected), examples_in(example.marking)
        elif scribbles:
            marks = read_examples(scribbles, cube)
        mask = run.detect(
            cube,
            marks,
            chosen.method,
            like=marked,
            sensitivity=chosen.sensitivity,
            grow=chosen.grow,
            smallest_spot=chosen.smallest_spot,
            protected=read_area(protect, cube),
            within=read_area(within, cube),
            progress=progress,
        )
    write_mask(output, mask)
    print(f"{output}: {describe_mask(mask)}")
