"""The command that files a condition survey."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import MoldRestoreError
from ..progress import Progress
from .common import MoldIsOption, ProtectOption, Scan, SplitOption, parse_pixels, read_area, with_scan
from .record import ScanOption, pointing_to_scan

if TYPE_CHECKING:
    from ..project.work import Work

POINT = "ROW,COLUMN"


@with_scan
def survey(
    given: Scan,
    output: Annotated[Path, typer.Option("-o", "--output", help="A folder that is new or empty.")],
    mask: Annotated[Path | None, typer.Option(help="A PNG or TIFF in which the damage is not zero.")] = None,
    pixel_mm: Annotated[float | None, typer.Option(help="The width of one pixel, in place of the file's.")] = None,
    ruler: Annotated[
        str | None,
        typer.Option(
            metavar="ROW,COLUMN,ROW,COLUMN,MM", help="Two marks on a ruler in the picture, and their distance."
        ),
    ] = None,
    title: Annotated[str | None, typer.Option("--object", help="The object's title or inventory number.")] = None,
    operator: Annotated[str | None, typer.Option(help="Who made the survey.")] = None,
    date: Annotated[str | None, typer.Option(help="The date to show, if not today's.")] = None,
    notes: Annotated[str | None, typer.Option(help="The conservator's notes.")] = None,
    library: Annotated[Path | None, typer.Option(help="Reference spectra: a CSV table or an ENVI library.")] = None,
    point: Annotated[
        list[str] | None, typer.Option(metavar=POINT, help="Rank the library's spectra here. May be repeated.")
    ] = None,
    split_nm: SplitOption = None,
    mold_is: MoldIsOption = None,
    protect: ProtectOption = None,
    scan: ScanOption = None,
) -> None:
    """Survey the damage: a table of spots, a damage map and a report. CUBE may be saved work, which needs no mask."""
    from ..formats.libraries.reading import read_library
    from ..formats.masks.files import read_mask
    from ..formats.writing.atomic import refuse_occupied
    from ..project.export.survey.folder import export_survey
    from ..project.record import pixel_origin
    from ..spectra.regions import REGION_COLOURS, Region
    from ..survey.measuring import area_text

    refuse_occupied(output)
    references = read_library(library) if library else ()
    with pointing_to_scan() as progress:
        work = _work(given, scan, bool(mask), progress.part(0, 0.1))
        if ruler and pixel_mm is not None:
            raise MoldRestoreError("Give the pixel size with either --pixel-mm or --ruler.")
        said = {"object": title, "operator": operator, "date": date, "notes": notes}
        record = {**said, "pixel_mm": _measured(ruler, work.cube.size) if ruler else pixel_mm}
        work.record = replace(work.record, **{name: value for name, value in record.items() if value is not None})  # type: ignore[arg-type]
        work.split_nm = work.split_nm if split_nm is None else split_nm
        for row, column in parse_pixels("point", point, POINT):
            _refuse_outside("point", (row, column), work.cube.size)
            work.regions += (Region(f"row {row}, column {column}", REGION_COLOURS[4], ((row, column),)),)
        if (library and not work.regions) or (point and not library):
            raise MoldRestoreError(f"--library and --point go together: the spectra are ranked at each {POINT}.")
        if mask:
            work.marking.load_mask(read_mask(mask, work.cube, mold_is=mold_is))
        if (protected := read_area(protect, work.cube)) is not None:
            work.marking.protect(protected)
        found = export_survey(work, output, library=references, progress=progress.part(0.1, 1))
    for kind in found.kinds:
        print(
            f"{kind.name}: {kind.spots:,} spot{'s' * (kind.spots != 1)}, {area_text(kind.pixels, work.record.pixel_mm)}"
        )
    if not found.spots:
        print("No damage could be measured in the mask. It is faint, or was not told from the paint.", file=sys.stderr)
    if pixel_mm is None and not ruler:
        remedy = " To get areas in mm², give --pixel-mm or --ruler." * (not work.record.pixel_mm)
        print(pixel_origin(work.record, work.cube) + remedy, file=sys.stderr)


def _work(given: Scan, moved: Path | None, has_mask: bool, progress: Progress) -> Work:
    from ..project.storage.saved import SUFFIX, load_work
    from ..project.work import Work

    if given.path.suffix.lower() == SUFFIX:
        if has_mask or given.options:
            raise MoldRestoreError("Saved work has its own mask, and opens its scan as before. Give neither again.")
        return load_work(given.path, moved, warn=print, progress=progress)
    if not has_mask:
        raise MoldRestoreError("A scan needs its mask. Give --mask, or survey saved work.")
    return Work(given.open(progress))


def _measured(ruler: str, size: tuple[int, int]) -> float:
    from ..survey.ruler import pixel_mm_between

    try:
        row, column, other_row, other_column, mm = map(float, ruler.split(","))
    except ValueError:
        raise MoldRestoreError(f"--ruler needs five numbers, such as 10,20,10,220,50, not '{ruler}'.") from None
    for mark in (marks := ((row, column), (other_row, other_column))):
        _refuse_outside("ruler", mark, size)
    return pixel_mm_between(*marks, mm)


def _refuse_outside(option: str, pixel: tuple[float, float], size: tuple[int, int]) -> None:
    if not all(0 <= at < length for at, length in zip(pixel, size, strict=True)):
        place = f"row {pixel[0]:g}, column {pixel[1]:g}"
        raise MoldRestoreError(f"--{option}: {place} lies outside the scan's {size[0]} rows and {size[1]} columns.")
