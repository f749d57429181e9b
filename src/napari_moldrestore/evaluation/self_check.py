"""The check on this painting: put the scan's own mold on clean patches, restore them, and measure the error."""

from dataclasses import asdict, dataclass

import numpy as np

from ..colour import ciede2000, has_visible, lab
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..restoration import see_through
from ..restoration.result import Restoration
from ..restoration.run import restore
from ..restoration.see_through.transplant import transplant
from ..tiling import grown, tiles

DETAIL, MARGIN = 260, 70
"""A larger scan is checked on its moldiest part of at most this size, with a margin."""
FEWEST_PIXELS = 20


@dataclass(frozen=True)
class SelfCheck:
    """Errors on the patches, restored and left untouched: RMSE in reflectance below the split, and mean CIEDE2000."""

    rmse: float
    ciede2000: float
    untouched_rmse: float
    untouched_ciede2000: float
    pixels: int

    @property
    def sentence(self) -> str:
        return (
            f"Mold learned from this scan was simulated on {self.pixels:,} clean pixels of the painting and then "
            f"removed: the restored paint differed from the true paint by an RMSE of {self.rmse:.3f} in reflectance "
            f"and a mean CIEDE2000 of {self.ciede2000:.1f}, against {self.untouched_rmse:.3f} and "
            f"{self.untouched_ciede2000:.1f} with the mold left on."
        )

    @property
    def caveat(self) -> str:
        return (
            "The check cannot show paint that the mold has faded or destroyed, a colour that survives only under the "
            "mold, or any way in which real mold differs from what was learned. The real error may be larger."
        )


def check_on_painting(result: Restoration, *, progress: Progress = SILENT) -> SelfCheck:
    """Copy the spots of a restoration onto clean paint, and restore them afresh with its method and settings.

    Parameters
    ----------
    result : Restoration
        Of a scan with visible bands, and some clean paint beside the mold.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    SelfCheck
        The errors on those patches: `rmse` in reflectance and the mean `ciede2000`, the same two with the mold left
        on as `untouched_rmse` and `untouched_ciede2000`, and a `sentence` that states them.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=96, bands=25)
    >>> check = mr.check_on_painting(mr.restore(sample.moldy, sample.mask))
    >>> check.ciede2000 < check.untouched_ciede2000
    True
    """
    fullest = max(tiles(result.mask.shape, DETAIL, DETAIL), key=lambda tile: np.count_nonzero(result.mask[tile]))
    window, _ = grown(fullest, MARGIN, result.mask.shape)
    if not has_visible(result.before):
        raise MoldRestoreError("The check measures colours, and this scan has no visible bands.")
    learned = result.filler
    if not isinstance(learned, see_through.SeeThrough):
        settings = see_through.Settings(result.settings.split_nm, result.settings.seed)
        learned = see_through.fit(result.before, result.mask, settings, progress.part(0, 0.2))
    rows, columns, moldy = transplant(learned, window, result.mask, np.random.default_rng(result.settings.seed))
    if len(rows) < FEWEST_PIXELS:
        raise MoldRestoreError("There is too little mold, or too little clean paint beside it, for this check.")

    clean = result.before.crop(window)
    rows, columns = rows - window[0].start, columns - window[1].start
    index = np.full(clean.size, -1, np.int32)
    index[rows, columns] = np.arange(len(rows))
    damaged = clean.changed(index, clean.encode(moldy, rows, columns))
    # The real mold stays masked, so that it is never taken for clean paint.
    mask = result.mask[window] | (index >= 0)
    restored = restore(damaged, mask, result.method, progress=progress.part(0.3, 1), **asdict(result.settings)).after

    truth = clean.pixels(rows, columns)
    bands = clean.good & (clean.wavelengths < result.settings.split_nm)
    errors = []
    for cube in (restored, damaged):
        spectra = cube.pixels(rows, columns)
        errors.append(float(np.sqrt(np.nanmean((spectra - truth)[:, bands] ** 2))))
        errors.append(float(np.nanmean(ciede2000(lab(spectra, clean), lab(truth, clean)))))
    return SelfCheck(errors[0], errors[1], errors[2], errors[3], len(rows))
