"""The commands that start from a recipe or from saved work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ..errors import MoldRestoreError
from ..progress import Progress
from .common import Restored, progress_bar

RecipeArgument = Annotated[Path, typer.Argument(metavar="RECIPE", help="The OUT.recipe.json of a restoration.")]
ScanOption = Annotated[Path | None, typer.Option(help="Where the source scan is now, if it has moved.")]


def replay(recipe: RecipeArgument, output: Restored, scan: ScanOption = None) -> None:
    """Make a restoration again from its recipe. A source that has changed is refused."""
    from ..project.export.replay import replay

    with pointing_to_scan() as progress:
        identical = replay(recipe, output, scan, progress=progress)
    if identical:
        print("The restored pixels are the same as the recipe's, bit for bit.")
    else:
        print(
            "The restored pixels differ from the recipe's: the method or a library has changed since.", file=sys.stderr
        )


def check(
    recipe: RecipeArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    scan: ScanOption = None,
) -> None:
    """Estimate a restoration's error: the mean colour difference to expect under its mask."""
    import json
    from dataclasses import asdict

    from ..evaluation.self_check import check_on_painting
    from ..project.export.replay import open_recipe, restoration_of

    with pointing_to_scan() as progress:
        result = restoration_of(
            open_recipe(recipe, scan, progress=progress.part(0, 0.2)), progress=progress.part(0.2, 0.5)
        )
        found = check_on_painting(result, progress=progress.part(0.5, 1))
    print(json.dumps(asdict(found)) if as_json else f"{found.sentence} {found.caveat}")


def report(
    recipe: RecipeArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The HTML file to write.")],
    title: Annotated[str | None, typer.Option("--object", help="The painting's title or inventory number.")] = None,
    operator: Annotated[str | None, typer.Option(help="Who made the restoration.")] = None,
    date: Annotated[str | None, typer.Option(help="The date to show, if not the recipe's.")] = None,
    notes: Annotated[str | None, typer.Option(help="The conservator's notes.")] = None,
    pixel_mm: Annotated[float | None, typer.Option(help="The width of one pixel on the painting.")] = None,
    illuminant: Annotated[str | None, typer.Option(help="The light for the pictures: D65, D50 or A.")] = None,
    cleaned: Annotated[
        Path | None, typer.Option(help="A capture made after a real cleaning, to measure the restoration against.")
    ] = None,
    scan: ScanOption = None,
) -> None:
    """Write a restoration's report as one self-contained web page."""
    from ..project.export.report import report

    said = {"object": title, "operator": operator, "date": date, "notes": notes}
    record = {**said, "pixel_mm": pixel_mm, "illuminant": illuminant}
    with pointing_to_scan() as progress:
        given = {name: value for name, value in record.items() if value is not None}
        report(recipe, output, scan, cleaned=cleaned, progress=progress, **given)


def export(
    work: Annotated[Path, typer.Argument(metavar="WORK", help="Saved work, a .moldwork file.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="A folder that is new or empty.")],
    scan: ScanOption = None,
) -> None:
    """Export saved work as the dock does. It writes cube, pictures, maps, spectra, plate and report.

    It is restored first if it has no result, or one that is out of date.
    """
    from ..formats.writing.atomic import refuse_occupied
    from ..project.export.folder import export
    from ..project.storage.saved import load_work

    refuse_occupied(output)
    with pointing_to_scan() as progress:
        opened = load_work(work, scan, warn=print, progress=progress.part(0, 0.1))
        if opened.why_not_current:
            opened.restore(progress=progress.part(0.1, 0.4))
        export(opened, output, progress=progress.part(0.4, 1))


@contextmanager
def pointing_to_scan() -> Iterator[Progress]:
    """A progress bar, and the command line's remedy for a scan that is not found."""
    from ..project.storage.link import ScanChanged, ScanMissing

    try:
        with progress_bar() as progress:
            yield progress
    except (ScanMissing, ScanChanged) as error:
        raise MoldRestoreError(f"{error} Point to the original scan with --scan.") from None
