"""The commands that restore a scan, and that list the ways to do so."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, get_args, get_type_hints

import typer

from ..errors import MoldRestoreError
from .common import (
    MoldIsOption,
    ProtectOption,
    Restored,
    Scan,
    SetOption,
    SplitOption,
    parse_pixels,
    parse_settings,
    progress_bar,
    read_area,
    with_scan,
)

SPOT, PAIR = "ROW,COLUMN", "ROW,COLUMN,FROM_ROW,FROM_COLUMN"


@with_scan
def restore(
    scan: Scan,
    mask: Annotated[Path, typer.Option(help="A PNG or TIFF in which the damage is not zero.")],
    output: Restored,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="One of `moldrestore methods`.")] = None,
    split_nm: SplitOption = None,
    settings: SetOption = None,
    uncertainty: Annotated[
        Path | None, typer.Option(help="A TIFF to write: each pixel's predicted RMSE in reflectance.")
    ] = None,
    mold_is: MoldIsOption = None,
    protect: ProtectOption = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar=SPOT, help="Leave the spot at this pixel as measured. May be repeated.")
    ] = None,
    fill: Annotated[
        list[str] | None, typer.Option(metavar=SPOT, help="Fill this spot from its surroundings. May be repeated.")
    ] = None,
    copy: Annotated[
        list[str] | None, typer.Option(metavar=PAIR, help="Give this spot the paint of another place. May be repeated.")
    ] = None,
) -> None:
    """Predict the paint under a mask. The mask, the uncertainty and OUT.recipe.json go beside the output."""
    from ..formats.masks.files import read_mask
    from ..formats.writing.guard import is_input
    from ..project.export.outputs import Outputs
    from ..project.export.recipe import restore_to_file
    from ..restoration.by_hand.retouch import retouch_spot
    from ..restoration.registry import DEFAULT_METHOD

    chosen = parse_settings(settings, split_nm)
    with progress_bar() as progress:
        cube = scan.open(progress)
        out = Outputs(output, uncertainty, inputs=[mask, protect] if protect else [mask])
        out.check(cube)
        mold = read_mask(mask, cube, mold_is=mold_is)
        protected = read_area(protect, cube)
        spots = mold if protected is None else mold & ~protected
        if protect and is_input(out.mask, out.inputs):  # It would be left there, and pass for what was restored.
            raise MoldRestoreError(f"The output's mask would be {out.mask}, which is yours. Choose another output.")
        retouches = [retouch_spot(spots, at[:2], "copy", source=at[2:]) for at in parse_pixels("copy", copy, PAIR)]
        retouches += [retouch_spot(spots, at, "fill") for at in parse_pixels("fill", fill, SPOT)]
        retouches += [retouch_spot(spots, at, "reject") for at in parse_pixels("reject", reject, SPOT)]
        recipe = restore_to_file(
            cube,
            mold,
            out,
            method or DEFAULT_METHOD,
            chosen,
            protected=protected,
            retouches=retouches,
            trust_mask=True,
            progress=progress,
        )
    for note in (*cube.notes, *recipe.notes):
        print(note)


def methods() -> None:
    """List the restoration methods and their settings for --set."""
    import textwrap

    from ..restoration.neural.network import why_no_networks
    from ..restoration.registry import DEFAULT_METHOD, METHODS

    for name, method in METHODS.items():
        print(f"{name}{' (the default)' * (name == DEFAULT_METHOD)}")
        print(textwrap.fill(method.summary, 100, initial_indent="  ", subsequent_indent="  "))
        types = get_type_hints(method.module.Settings)
        for item in fields(method.module.Settings):
            words = [word for word in get_args(types[item.name]) if isinstance(word, str)]
            low, high = item.metadata["low"], item.metadata["high"]
            allowed = f" ({', '.join(words)})" if words else "" if low is None else f" ({low:g} to {high:.10g})"
            line = f"{item.name}={item.default}{allowed}: {item.metadata['help']}"
            print(textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="        "))
        print()
    if reason := why_no_networks():
        print(textwrap.fill(reason, 100))
