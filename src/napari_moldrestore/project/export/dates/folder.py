"""Two dates of one object, in a folder of their own."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .... import colour
from ....errors import MoldRestoreError
from ....formats.images import write_image
from ....formats.writing.atomic import new_folder
from ....formats.writing.tables import write_csv
from ....progress import SILENT, Progress
from ....survey.change import wording
from ....survey.change.states import COUNTED, LEGEND, Change, State
from ....survey.fit import Fit
from ...dates import compare_dates
from ...record import pixel_origin
from ...storage.checksums import checksums
from ...storage.documents import now
from ...work import Work
from ..dossier import nature_of, rendering_of
from ..pages import REPORT, embedded, filled
from ..recipe import assumed_about, versions
from .change_map import PALETTE, change_map
from .cleaning import Cleaning, measured_cleaning


def export_dates(
    work: Work, folder: Path | str, *, fit: Fit | None = None, progress: Progress = SILENT
) -> tuple[Change, Cleaning | None]:
    """File what has changed between a work's scan and its `later` capture: the areas, the map and a report.

    Parameters
    ----------
    work : Work
        As for `compare_dates`. If its later capture is `cleaned`, any restoration that it has is measured against it.
    folder : path
        New or empty. It appears only once it is complete.
    fit : Fit, optional
        That of an earlier `work.survey()`, which then need not be made again.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    change : Change
        What was filed.
    cleaning : Cleaning or None
        The restoration's `figures` against the cleaning, or the `fault` for which there are none.

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=128, bands=25)
    >>> work = mr.Work(sample.clean)
    >>> work.later = mr.Later(sample.moldy)
    >>> change, cleaning = mr.export_dates(work, "dates")
    >>> Path("dates/changes.json").exists()
    True
    """
    result = work.restoration if work.later and work.later.cleaned else None
    if result and work.stale:
        raise MoldRestoreError(f"{work.stale} Restore again, so that the right one is measured against the cleaning.")
    with new_folder(Path(folder)) as draft:
        change = compare_dates(work, fit=fit, progress=progress.part(0, 0.7))
        overlay, record, pixel_mm = change.overlay, work.record, work.record.pixel_mm
        cubes = overlay.earlier, overlay.later
        cleaning = measured_cleaning(result, overlay.later, progress.part(0.7, 0.8), overlay) if result else None
        earlier = colour.render(work.cube, progress=progress.part(0.8, 0.85))
        found = [checksums(cube, progress.part(0.85, 0.9)) for cube in cubes]
        progress.update(0.9, "Writing pictures")
        write_image(draft / "earlier.png", earlier)
        write_image(draft / "later.png", change.picture)
        write_image(draft / "changes.png", change.states, palette=PALETTE)
        write_csv(
            draft / "changes.csv",
            ["kind", "state", "pixels", "area_mm2"],
            (
                (kind, LEGEND[state].title.lower(), pixels, pixel_mm and pixels * pixel_mm**2)
                for kind, by_state in change.areas.items()
                for state, pixels in by_state.items()
            ),
        )
        sources = [{"name": cube.name, "checksums": asdict(sums)} for cube, sums in zip(cubes, found, strict=True)]
        figures = {
            **_figures(change),
            "pixel_mm": pixel_mm,
            "cleaning": cleaning and asdict(cleaning),
            **dict(zip(("earlier", "later"), sources, strict=True)),
            "versions": versions(),
        }
        text = json.dumps(figures, indent=2, ensure_ascii=False)
        (draft / "changes.json").write_bytes(f"{text}\n".encode(errors="backslashreplace"))
        page = filled(
            "dates/report.html",
            title=work.title,
            date=record.date or now()[:10],
            record=record,
            change=change,
            captures=[
                (cube, nature_of(cube), assumed_about(cube), sums) for cube, sums in zip(cubes, found, strict=True)
            ],
            rendering=rendering_of(work.cube, "D65"),
            pixel_origin=pixel_origin(record, work.cube),
            verdict=wording.verdict(change, pixel_mm),
            limits=wording.limits(change, pixel_mm),
            cautions=wording.cautions(change, pixel_mm),
            legend=LEGEND,
            counted=COUNTED,
            earlier=embedded(earlier),
            later=embedded(change.picture),
            change_map=embedded(change_map(change)),
            cleaning=cleaning,
            versions=figures["versions"],
        )
        (draft / REPORT).write_bytes(page)
        progress.check()
    return change, cleaning


def _figures(change: Change) -> dict[str, Any]:
    overlay = change.overlay
    assert overlay.noise is not None
    return {
        **_counts({state: change.pixels(state) for state in COUNTED}),
        "gone_unmarked_pixels": change.gone_unmarked,
        "not_compared_pixels": change.not_compared,
        "kinds": [{"name": name, **_counts(by_state)} for name, by_state in change.areas.items()],
        "threshold_ciede2000": change.threshold,
        "smallest_change_pixels": change.smallest,
        "noise_ciede2000": overlay.noise.usual,
        "blur_pixels": overlay.blur,
        "alignment": {"matrix": overlay.alignment.matrix.tolist(), "fit": overlay.alignment.fit},
    }


def _counts(by_state: dict[State, int]) -> dict[str, int]:
    """`new_pixels` is all that is newly damaged, and `grown_pixels` the part of it around earlier spots."""
    counts = {f"{state.name.lower()}_pixels": pixels for state, pixels in by_state.items()}
    return counts | {"new_pixels": by_state[State.NEW] + by_state[State.GROWN]}
