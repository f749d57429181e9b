"""The report: one HTML file that needs nothing else, for the screen and for A4."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...detection.spots import count_spots
from ...errors import Cancelled, MoldRestoreError
from ...evaluation.maps import RAMP, UNMATCHED
from ...evaluation.self_check import SelfCheck, check_on_painting
from ...formats.writing.atomic import atomic
from ...formats.writing.guard import refuse_source
from ...formats.writing.seal import is_sealed, is_signed, refuse_foreign
from ...progress import SILENT, Progress
from ...restoration.by_hand.retouch import LEFT, REJECTED
from ...restoration.registry import METHODS
from ...restoration.result import Restoration
from ...spectra.clearing import has_split
from ...spectra.figure import draw_figure
from ..later import open_later
from ..passes import is_restoration
from ..record import pixel_origin
from ..storage.documents import reading, validated
from .dates.cleaning import measured_cleaning
from .dossier import Dossier, gather, to_8_bit
from .mask_origin import RETOUCHED, counts, describe_retouches
from .outputs import usual_suffix
from .pages import LONGEST_SIDE, embedded, embedded_figure, filled
from .recipe import WHAT, assumed_about
from .replay import open_recipe, restoration_of

PAPERS = ("autoencoder", "cnn3d")
"""The methods whose papers showed that mold clears in the near infrared."""


def report(
    recipe: Path | str,
    out: Path | str,
    scan: Path | None = None,
    *,
    cleaned: Path | str | None = None,
    progress: Progress = SILENT,
    **record: Any,
) -> None:
    """Write the report on a recipe's restoration, as one web page that needs no other file.

    Parameters
    ----------
    recipe : path
        The restoration's recipe.
    out : path
        Ends in .html.
    scan : Path, optional
        Where the scan is now, if it has moved.
    cleaned : path, optional
        A capture made after a real cleaning, against which the restoration is measured.
    progress : Progress
        Follows the job, and can cancel it.
    **record
        `object`, `operator`, `date`, `notes`, `pixel_mm` or `illuminant`, to replace those of the recipe's `Record`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> recipe = mr.restore_to_file(sample.moldy, sample.mask, "out.hdr", "telea", {"radius": 5})
    >>> mr.report("out.recipe.json", "report.html", object="Plum branch", pixel_mm=0.35)
    >>> "Plum branch" in Path("report.html").read_text("utf-8")
    True
    """
    out = Path(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise MoldRestoreError(f"The report is a web page, so {out} must end in .html.")
    opened = open_recipe(recipe, scan, progress=progress.part(0, 0.15))
    refuse_source(opened.cube, out)
    refuse_foreign(out, _is_own)
    context = replace(opened.recipe.context, record=replace(opened.recipe.context.record, **record))
    opened.image(context.mask_origin_png, np.uint8)
    opened.image(context.kinds_png, np.uint8)
    with reading(opened.path, WHAT):
        check = context.self_check and validated(SelfCheck, context.self_check)
    result = restoration_of(opened, progress=progress.part(0.15, 0.35))
    if cleaned:
        cleaning = measured_cleaning(result, open_later(Path(cleaned), opened.cube), progress.part(0.35, 0.35))
        if cleaning.fault:
            raise MoldRestoreError(cleaning.fault)
        context = replace(context, cleaning=cleaning)
    verdict = checked(result, check or None, progress.part(0.35, 0.6))
    dossier = gather(result, replace(opened.recipe, context=context), progress=progress.part(0.6, 1))
    write_report(out, dossier, verdict, opened.path.name)


def checked(result: Restoration, earlier: SelfCheck | None, progress: Progress) -> SelfCheck | str:
    """The check on this painting, or why there can be none."""
    if earlier and earlier.current:
        return earlier
    try:
        return check_on_painting(result, progress=progress)
    except Cancelled:
        raise
    except MoldRestoreError as error:
        return str(error)


def write_report(path: Path, dossier: Dossier, verdict: SelfCheck | str, recipe_name: str) -> None:
    result, record = dossier.result, dossier.recipe.context.record
    maps = [found for found in (dossier.uncertainty, dossier.difference) if found]
    origins = counts(dossier.origin)
    pixels = int(np.count_nonzero(result.mask)) - sum(origins.get(RETOUCHED[code], 0) for code in (REJECTED, LEFT))
    splits = has_split(result.before, result.settings.split_nm)
    cited = (result.method, *PAPERS) if splits else (result.method,)
    settings = [item for item in fields(result.settings) if splits or item.name != "split_nm"]
    page = filled(
        "report.html",
        dossier=dossier,
        recipe=dossier.recipe,
        recipe_name=recipe_name,
        record=record,
        cube=result.before,
        assumed=assumed_about(result.before),
        method=METHODS[result.method],
        citations=list(dict.fromkeys(filter(None, (METHODS[name].citation for name in cited)))),
        settings=[(item.metadata["label"], getattr(result.settings, item.name)) for item in settings],
        splits=splits,
        suffix=usual_suffix(result.before),
        before=embedded(to_8_bit(dossier.before)),
        after=embedded(to_8_bit(dossier.after)),
        mask=embedded(dossier.mask_picture()),
        kinds=dossier.kinds.kinds if dossier.kinds else (),
        kinds_picture=dossier.kinds and embedded(dossier.kinds_picture()),
        pixel_origin=pixel_origin(record, result.before),
        source=dossier.recipe.source,
        maps=[(found, embedded(dossier.map_picture(found), LONGEST_SIDE * 3 // 4)) for found in maps],
        ramp=RAMP,
        unmatched=UNMATCHED,
        pixels=pixels,
        share=pixels / result.mask.size,
        spots=count_spots(result.mask),
        origins=origins,
        retouches=describe_retouches(result),
        spectra=embedded_figure(
            draw_figure(dossier.spectra.curves, dossier.spectra.clearing, result.settings.split_nm)
        ),
        verdict=verdict,
        cleaning=dossier.recipe.context.cleaning,
        second_pass=is_restoration(result.before),
    )
    with atomic(path) as draft:
        draft.write_bytes(page)


def _is_own(path: Path) -> bool:
    """Version 0.1.0 sealed nothing, so its reports are known by a heading."""
    older = is_signed(path, "<h2>The source, and how to repeat this</h2>") and not is_signed(path, 'name="generator"')
    return older or is_sealed(path)
