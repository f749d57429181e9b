"""The command that compares two dates."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..errors import MoldRestoreError
from .common import MoldIsOption, Scan, with_scan
from .record import ScanOption, pointing_to_scan


@with_scan
def monitor(
    given: Scan,
    later: Annotated[Path, typer.Argument(metavar="LATER", help="A later scan or photograph of the same object.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="A folder that is new or empty.")],
    scribbles: Annotated[Path | None, typer.Option(help="Marks on CUBE: 1 on damage and 2 on clean paint.")] = None,
    mask: Annotated[Path | None, typer.Option(help="In place of marks: not zero on the damage of CUBE.")] = None,
    cleaned: Annotated[
        bool, typer.Option("--cleaned", help="LATER follows a real cleaning: measure the restoration against it.")
    ] = False,
    pixel_mm: Annotated[float | None, typer.Option(help="The width of one of CUBE's pixels.")] = None,
    title: Annotated[str | None, typer.Option("--object", help="The object's title or inventory number.")] = None,
    operator: Annotated[str | None, typer.Option(help="Who made the comparison.")] = None,
    mold_is: MoldIsOption = None,
    scan: ScanOption = None,
) -> None:
    """Map what is new, grown, unchanged and gone since CUBE. It may be saved work. If clean, it needs no marks."""
    from ..detection.marking import why_too_few
    from ..detection.run import detect
    from ..formats.masks.files import read_mask, read_scribbles
    from ..formats.writing.atomic import refuse_occupied
    from ..project.export.dates.folder import export_dates
    from ..project.later import Later, open_later
    from ..project.storage.saved import is_saved_work, load_work
    from ..project.work import Work
    from ..survey.change import wording

    refuse_occupied(output)
    saved = is_saved_work(given.path)
    if sum(map(bool, (scribbles, mask, saved))) > 1 or (saved and given.options):
        raise MoldRestoreError("Give one of --scribbles, --mask and saved work. Saved work opens its scan as before.")
    with pointing_to_scan() as progress:
        opening = progress.part(0, 0.05)
        work = load_work(given.path, scan, warn=print, progress=opening) if saved else Work(given.open(opening))
        work.later = Later(open_later(later, work.cube, progress.part(0.05, 0.1)), cleaned)
        said = {"object": title, "operator": operator, "pixel_mm": pixel_mm}
        work.record = replace(work.record, **{name: value for name, value in said.items() if value is not None})  # type: ignore[arg-type]
        if scribbles:
            marks = read_scribbles(scribbles, work.cube.size)
            if reason := why_too_few(marks):
                raise MoldRestoreError(f"{scribbles}: {reason} Damage is 1, and clean paint is 2.")
            work.marking.load_mask(detect(work.cube, marks, progress=progress.part(0.1, 0.25)))
        elif mask:
            work.marking.load_mask(read_mask(mask, work.cube, mold_is=mold_is))
        if cleaned and not work.marking.mask.any():
            raise MoldRestoreError(
                "--cleaned measures a restoration, which needs marks or a mask on the earlier damage."
            )
        if cleaned and work.why_not_current:
            work.restore(progress=progress.part(0.25, 0.45))
        change, cleaning = export_dates(work, output, progress=progress.part(0.45, 1))
    pixel_mm = work.record.pixel_mm
    print(wording.verdict(change, pixel_mm), wording.limits(change, pixel_mm))
    if cleaning and cleaning.figures:
        print(cleaning.figures.sentence, cleaning.figures.caveat)
    for caution in (*wording.cautions(change, pixel_mm), *([cleaning.fault] if cleaning and cleaning.fault else ())):
        print(caution, file=sys.stderr)
