"""Comparing a work's scan with its later capture."""

from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..survey.change.overlay import lay_over
from ..survey.change.states import Change, find_change
from ..survey.fit import Fit
from .kinds import surveyed
from .work import Work


def compare_dates(work: Work, *, fit: Fit | None = None, progress: Progress = SILENT) -> Change:
    """Find what is new, grown, unchanged and gone between a work's scan and its `later` capture.

    The later one is aligned, and brought to the same light and focus. Two different objects are refused.

    Parameters
    ----------
    work : Work
        Its mask is the earlier damage, and may be empty. It is not changed.
    fit : Fit, optional
        That of an earlier `work.survey()`, which then need not be made again.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Change
        Its `new_pixels` and `gone_pixels`, the map of `states`, the `areas` by kind, and the `threshold` in CIEDE2000.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=128, bands=25)
    >>> work = mr.Work(sample.clean)
    >>> work.later = mr.Later(sample.moldy)
    >>> change = mr.compare_dates(work)
    >>> change.new_pixels > 500, change.states.shape
    (True, (128, 128))
    """
    if work.later is None:
        raise MoldRestoreError("There is no later capture to compare with. Set `work.later` first.")
    mask = work.marking.mask
    overlay = lay_over(work.cube, work.later.cube, mask, progress.part(0, 0.3))  # First, since it may refuse the pair.
    found = surveyed(work, fit, progress.part(0.3, 0.65)) if mask.any() else None
    return find_change(overlay, found, progress.part(0.65, 1))
