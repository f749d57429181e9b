"""A condition survey in a folder of its own, with no restoration."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .... import colour
from ....formats.libraries.reference import Reference
from ....formats.masks.files import write_mask
from ....formats.writing.atomic import new_folder
from ....progress import SILENT, Progress
from ....spectra.curves import Curve
from ....spectra.figure import draw_figure, write_curves
from ....spectra.matching import rank_references
from ....survey.fit import Fit
from ....survey.measuring import DamageSurvey
from ...kinds import surveyed
from ...record import pixel_origin
from ...storage.checksums import checksums
from ...storage.documents import now
from ...storage.link import findable, link_to
from ...storage.saved import SUFFIX, new_archive, write_handwork
from ...work import Work
from ..dossier import nature_of, rendering_of
from ..pages import REPORT, address, embedded, embedded_figure, filled
from ..recipe import assumed_about, versions
from .damage_map import PNG, write_damage_map
from .tables import write_rankings, write_tables

LISTED_SPOTS, LISTED_MATCHES = 40, 5
"""In the report. The tables have them all."""


def export_survey(
    work: Work,
    folder: Path | str,
    *,
    library: Sequence[Reference] = (),
    fit: Fit | None = None,
    progress: Progress = SILENT,
) -> DamageSurvey:
    """File a condition survey: the table of spots, the damage map and a report. No restoration is needed or filed.

    Parameters
    ----------
    work : Work
        With a mask. Its `record` gives the pixel size. It is not changed.
    folder : path
        New or empty. It appears only once it is complete.
    library : sequence of Reference
        From `read_library`. They are ranked for each of the work's `regions`.
    fit : Fit, optional
        That of an earlier `work.survey()`, which then need not be made again.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    DamageSurvey
        Its `kinds` and `spots`, each with its area in `pixels` and its `severity` in CIEDE2000.

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> work = mr.Work(sample.moldy)
    >>> work.marking.load_mask(sample.mask)
    >>> found = mr.export_survey(work, "survey")
    >>> found.spots[0].number, Path("survey/spots.csv").exists()
    (1, True)
    """
    cube, record, places = work.cube, work.record, work.regions if library else ()
    for place in places:  # A library that does not suit is refused before the long work.
        rank_references(cube, place, library)
    with new_folder(Path(folder)) as draft:
        source = findable(cube, draft / "survey", progress.part(0, 0.03))
        link = link_to(source, draft, checksums(source, progress.part(0.03, 0.08)), to_send=True)
        found = surveyed(work, fit, progress.part(0.08, 0.7))
        picture = colour.render(cube, illuminant=record.illuminant, progress=progress.part(0.7, 0.75))
        write_survey(draft, work, found, picture, progress.part(0.75, 0.9))
        write_mask(draft / "mask.png", found.fit.mask)
        with new_archive(draft / f"marks{SUFFIX}") as archive:
            write_handwork(archive, work, link)
        curves: list[Curve] = [curve for pair in found.curves for curve in pair]
        write_curves(draft / "spectra.csv", curves)
        if rankings := [rank_references(cube, place, library, found.fit.after) for place in places]:
            write_rankings(draft / "references.csv", rankings)
        progress.update(0.9, "Writing the report")
        result = found.fit.result
        page = filled(
            "survey/report.html",
            title=work.title,
            date=record.date or now()[:10],
            record=record,
            cube=cube,
            nature=nature_of(cube),
            rendering=rendering_of(cube, record.illuminant),
            pixel_origin=pixel_origin(record, cube),
            found=found,
            kinds=found.kinds,
            spots=found.spots[:LISTED_SPOTS],
            marked=np.count_nonzero(found.fit.mask),
            mask_history=work.mask_history,
            guessed=0 if result is None or result.unmatched is None else np.count_nonzero(result.unmatched),
            picture=embedded(picture),
            damage_map=address("image/png", (draft / PNG).read_bytes()),
            spectra=embedded_figure(draw_figure(curves)),
            rankings=[
                (each, each.matches[:LISTED_MATCHES], embedded_figure(draw_figure(each.drawn()))) for each in rankings
            ],
            source=link,
            assumed=assumed_about(cube),
            versions=versions(),
        )
        (draft / REPORT).write_bytes(page)
        checksums(source, progress.part(1, 1))  # The files must still be what was drawn.
        progress.check()
    return found


def write_survey(folder: Path, work: Work, found: DamageSurvey, picture: np.ndarray, progress: Progress) -> None:
    """The tables and the damage map, which the export of a restoration has too. `picture` is the scan in 8-bit RGB."""
    write_tables(folder, found, work.record.pixel_mm)
    write_damage_map(folder, found, picture, work.title, work.record.pixel_mm, progress)
