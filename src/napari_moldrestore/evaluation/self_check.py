"""The check on this painting: one figure for the error to expect in a result."""

from dataclasses import dataclass

import numpy as np

from ..colour import ciede2000, has_visible, lab
from ..errors import MoldRestoreError, NoDamage
from ..progress import SILENT, Progress
from ..restoration.registry import DEFAULT_METHOD
from ..restoration.result import Restoration
from ..restoration.run import restore
from ..tiling import scattered
from .visibility import as_difference, knot_weights

SAMPLE = 10_000
OWN, COMPARED, TRANSPLANTED = "predicted error", "distance from see-through", "transplanted mold"
"""The ways of checking. The last is that of version 0.1.0, whose figures saved work and recipes may hold."""
HOW = {
    OWN: "It is the mean of the predicted error, which grows where the damage fits the learned model badly, where two "
    "ways of solving disagree, and where a spot is left over.",
    COMPARED: "It is the distance from a new see-through restoration of the same mask, with its predicted error.",
    TRANSPLANTED: "An earlier version measured it on simulated copies of the mold, which is too kind. Check again.",
}


@dataclass(frozen=True)
class SelfCheck:
    """Errors to expect, restored and untouched: RMSE in reflectance below the split, and mean CIEDE2000."""

    rmse: float
    ciede2000: float
    untouched_rmse: float
    untouched_ciede2000: float
    pixels: int
    method: str = TRANSPLANTED

    @property
    def current(self) -> bool:
        return self.method in (OWN, COMPARED)

    @property
    def sentence(self) -> str:
        return (
            f"Expect the restored colours to be about {self.ciede2000:.1f} ΔE from the true ones, on average over the "
            f"{self.pixels:,} pixels of the mask. With the damage left on, they are about "
            f"{self.untouched_ciede2000:.1f} ΔE off."
        )

    @property
    def caveat(self) -> str:
        return (
            f"This is an estimate, made without the truth and tested on simulated damage. {HOW.get(self.method, '')} "
            "It cannot see paint that has faded or been eaten, and single spots may be much worse than the mean."
        )


def check_on_painting(result: Restoration, *, progress: Progress = SILENT) -> SelfCheck:
    """Estimate the error of a restoration, by any method and for any mask.

    Parameters
    ----------
    result : Restoration
        Of a scan with visible bands.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    SelfCheck
        The errors to expect under the mask: `rmse` in reflectance and the mean `ciede2000`, the same two with the
        damage left on as `untouched_rmse` and `untouched_ciede2000`, the `method` by which they were estimated, and a
        `sentence` that states them.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=96, bands=25)
    >>> check = mr.check_on_painting(mr.restore(sample.moldy, sample.mask))
    >>> check.ciede2000 < check.untouched_ciede2000
    True
    """
    cube = result.before
    if not has_visible(cube):
        raise MoldRestoreError("The check measures colours, and this scan has no visible bands.")
    rows, columns = scattered(result.mask, SAMPLE)
    reference = result if result.kinds is not None else _by_see_through(result, progress)
    likeliest = (reference.after if reference else cube).pixels(rows, columns)
    rmse = np.zeros(len(rows))
    if reference and reference.uncertainty is not None:
        rmse = reference.uncertainty[rows, columns]
    known, weights = np.isfinite(likeliest), knot_weights(cube)
    knots = np.where(known, likeliest, 0) @ weights / np.maximum(known @ weights, 1e-9)
    difference, bands = as_difference(knots, rmse), cube.good & (cube.wavelengths < result.settings.split_nm)
    errors = []
    for spectra in (result.after.pixels(rows, columns), cube.pixels(rows, columns)):
        misses = np.ma.masked_invalid((spectra - likeliest)[:, bands]) ** 2
        apart = np.nan_to_num(ciede2000(lab(spectra, cube), lab(likeliest, cube)))
        errors.append(float(np.sqrt(np.mean(misses.mean(axis=1).filled(0) + rmse**2))))
        errors.append(float(np.hypot(apart, difference).mean()))
    method = OWN if reference is result else COMPARED
    return SelfCheck(errors[0], errors[1], errors[2], errors[3], int(np.count_nonzero(result.mask)), method)


def _by_see_through(result: Restoration, progress: Progress) -> Restoration | None:
    """None if it finds no damage, so that the scan itself is the best guess at the truth."""
    settings = {"split_nm": result.settings.split_nm, "seed": result.settings.seed}
    try:
        return restore(result.before, result.mask, DEFAULT_METHOD, trust_mask=True, progress=progress, **settings)
    except NoDamage:
        return None
