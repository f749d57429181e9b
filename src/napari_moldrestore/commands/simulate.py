"""The commands that make simulated mold: on a clean scan, or on the sample painting."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .common import MoldIsOption, Output, Scan, SetOption, parse_settings, progress_bar, with_scan

KINDS_HELP = "stain, layer, crust, opaque, melanin, black, bloom, halo, specks, foxing, tide or mixed."
"""Written out, since importing the simulator would slow `--help`."""


@with_scan
def simulate(
    scan: Scan,
    output: Output,
    kind: Annotated[str, typer.Option(metavar="NAME", help=KINDS_HELP)] = "layer",
    shapes: Annotated[Path | None, typer.Option(help="A mask to fill with mold, in place of random colonies.")] = None,
    avoid: Annotated[Path | None, typer.Option(help="A mask of real mold, which is left alone.")] = None,
    settings: SetOption = None,
    mold_is: MoldIsOption = None,
) -> None:
    """Grow simulated mold on a scan. OUT.mask.png goes beside the output.

    The settings are colour, coverage, spot_px, strength and seed.
    """
    from ..evaluation.simulate import MoldSettings, grow_mold
    from ..evaluation.simulation_files import save_simulation
    from ..formats.masks.files import read_mask
    from ..settings import make_settings

    chosen = asdict(make_settings(MoldSettings, {"kind": kind, **parse_settings(settings)}))
    given = {name: path for name, path in (("shapes", shapes), ("avoid", avoid)) if path}
    with progress_bar() as progress:
        cube = scan.open(progress)
        for name, path in given.items():  # Shapes need not fit anything in the scan.
            chosen[name] = read_mask(path, cube if name == "avoid" else cube.size, mold_is=mold_is)
        grown = grow_mold(cube, progress=progress.part(0, 0.5), **chosen)
        header, mask = save_simulation(grown, output, inputs=given.values(), progress=progress.part(0.5, 1))
    print(f"Simulated mold covers {grown.mask.mean():.1%} of {header}. Its mask is {mask}.")


def sample(
    output: Output,
    clean: Annotated[bool, typer.Option("--clean", help="The painting before the mold grew, with no mask.")] = False,
    size: Annotated[int, typer.Option(help="Its width and height in pixels.")] = 400,
    bands: Annotated[int, typer.Option(help="How many bands span 400-1000 nm.")] = 370,
    seed: Annotated[int, typer.Option(help="Another seed gives another weave, noise and mold.")] = 0,
    edition: Annotated[int | None, typer.Option(help="1 is the earlier sample, with brown mold only.")] = None,
) -> None:
    """Write the synthetic sample painting. OUT.mask.png goes beside the output."""
    from ..evaluation.simulation_files import save_simulation
    from ..formats.envi.writing import write_envi
    from ..sample import EDITION, make_sample

    with progress_bar() as progress:
        edition = EDITION if edition is None else edition
        made = make_sample(seed, size=size, bands=bands, edition=edition, progress=progress.part(0, 0.7))
        writing = progress.part(0.7, 1)
        if clean:
            write_envi(output, made.clean, progress=writing)
        else:
            save_simulation(made, output, progress=writing)
