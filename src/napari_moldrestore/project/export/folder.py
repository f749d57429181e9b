"""Everything about one restoration, in one new folder."""

from dataclasses import asdict, replace
from pathlib import Path

from ...errors import MoldRestoreError
from ...formats.writing.atomic import new_folder, unused_name
from ...progress import SILENT, Progress
from ...restoration.result import Restoration
from ...spectra.figure import write_curves
from ...survey.fit import Fit
from ..storage.checksums import checksums, has_files
from ..storage.documents import to_text
from ..storage.saved import SUFFIX, new_archive, write_handwork
from ..work import Work
from .dates.cleaning import measured_cleaning
from .dossier import gather, to_8_bit
from .kinds import survey_for, with_kinds
from .mask_origin import mask_origin
from .outputs import usual_suffix
from .pages import REPORT
from .pictures import write_pictures
from .plate import write_maps, write_plate
from .recipe import Context, in_full, save_restoration
from .report import checked, write_report
from .survey.folder import write_survey


def export(work: Work, folder: Path | str, *, fit: Fit | None = None, progress: Progress = SILENT) -> Restoration:
    """File a restoration: the cube with its recipe, the marks, pictures, maps, spectra and the report.

    Parameters
    ----------
    work : Work
        With a restoration that is not out of date.
    folder : path
        New or empty. It appears only once it is complete.
    fit : Fit, optional
        That of an earlier `work.survey()`, which then need not be made again.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Restoration
        What was exported: a draft is first restored again in full.

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> work = mr.Work(sample.moldy)
    >>> work.marking.load_mask(sample.mask)
    >>> result = work.restore()
    >>> exported = mr.export(work, "plum")
    >>> Path("plum/restored.recipe.json").exists()
    True
    """
    if reason := work.why_not_current:
        raise MoldRestoreError(reason)
    result, check = work.restoration, work.self_check
    assert result is not None
    with new_folder(Path(folder)) as draft:
        _check_source(result, progress.part(0, 0.05))
        progress = progress.part(0.05, 1)
        if result.draft:
            result, check, progress = in_full(result, progress.part(0, 0.4)), None, progress.part(0.4, 1)
        verdict = checked(result, check, progress.part(0, 0.1))
        origin = to_text(mask_origin(work.marking))
        context = Context(work.record, work.regions, origin, None if isinstance(verdict, str) else asdict(verdict))
        found = survey_for(work, result, fit, progress.part(0.1, 0.1))
        context = replace(with_kinds(context, found), mask_history=work.mask_history)
        if work.later and work.later.cleaned:
            context = replace(context, cleaning=measured_cleaning(result, work.later.cube, progress.part(0.1, 0.1)))
        restored = draft / f"restored{usual_suffix(result.before)}"
        recipe = save_restoration(result, restored, context=context, progress=progress.part(0.1, 0.45))
        with new_archive(draft / f"marks{SUFFIX}") as archive:
            write_handwork(archive, work, recipe.source)
        dossier = gather(result, recipe, progress=progress.part(0.45, 0.8))
        write_curves(draft / "spectra.csv", dossier.spectra.curves, dossier.spectra.clearing)
        for write in progress.part(0.8, 0.9).over((write_pictures, write_maps, write_plate), "Writing pictures"):
            write(draft, dossier)
        if found:
            write_survey(draft, work, found, to_8_bit(dossier.before), progress.part(0.9, 0.95))
        progress.update(0.95, "Writing the report")
        write_report(draft / REPORT, dossier, verdict, "restored.recipe.json")
        _check_source(result, progress.part(1, 1))
        progress.check()
    return result


def _check_source(result: Restoration, progress: Progress) -> None:
    """Before the long work, and again after it, since the pictures are drawn from the scan's files."""
    if has_files(result.before):
        checksums(result.before, progress)


def unused_folder(parent: Path, work: Work, what: str = "restored") -> Path:
    """A name in `parent` for this work's export that nothing has yet."""
    return unused_name(parent, f"{work.file_name} {what}")
