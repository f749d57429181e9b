"""The command that restores a whole collection."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import MoldRestoreError
from .common import LikeOption, MoldIsOption, SetOption, parse_settings, progress_bar, with_opening


@with_opening
def batch(
    opening: dict[str, Any],
    scans: Annotated[list[Path], typer.Argument(help="Scans, saved work, or folders to search for them.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder for the results.")],
    masks: Annotated[
        Path | None, typer.Option(help="A folder of NAME.png masks, if NAME.mask.png is not beside each scan.")
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="One of `moldrestore methods`.")] = None,
    settings: SetOption = None,
    jobs: Annotated[int, typer.Option(min=1, help="How many scans to restore at once on this computer.")] = 1,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A dask scheduler to run on.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Also restore the scans that are done.")] = False,
    mold_is: MoldIsOption = None,
    like: LikeOption = None,
    scribbles: Annotated[Path | None, typer.Option(help="The marks on the scan that is given as --like.")] = None,
) -> None:
    """Restore many scans from their masks, their saved work or the marks on one. Those that are done are skipped."""
    from ..project.batch.collection import collect, infrared_for
    from ..project.batch.example import Example, open_example
    from ..project.batch.run import Plan, restore_all
    from ..project.batch.summary import HEADINGS, NAME, check_summary, row_of, write_summary

    if masks and not masks.is_dir():
        raise MoldRestoreError(f"{masks} is not a folder. Give --masks the folder that holds the masks.")
    if scribbles and not like:
        raise MoldRestoreError("Give the scan on which the --scribbles lie as --like.")
    plan = Plan(output, method, parse_settings(settings), opening, again, mold_is)
    with progress_bar() as progress:
        items = collect(scans, masks, unmasked=like is not None)
        if like:
            marked = open_example(
                like, scribbles, opening, print, progress.part(0, 0), infrared=infrared_for(like.absolute())
            )
            plan = replace(plan, like=Example.of(marked, like, progress.part(0, 0)))
            items = [item for item in items if not (scribbles and item.path.resolve() == scribbles.resolve())]
        check_summary(plan)
        outcomes = restore_all(items, plan, jobs=jobs, cluster=cluster, progress=progress)
    cells = [["" if cell is None else str(cell) for cell in row] for row in (HEADINGS, *map(row_of, outcomes))]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    counts = Counter[str](one.status for one in outcomes)
    statuses = ("restored", "skipped", *["clean"] * bool(like or counts["clean"]), "failed")
    print(", ".join(f"{counts[status]} {status}" for status in statuses))
    write_summary(outcomes, plan)
    if counts["failed"]:
        raise MoldRestoreError(
            f"{counts['failed']} of {len(outcomes)} scans failed. The reasons are in {output / NAME}."
        )
