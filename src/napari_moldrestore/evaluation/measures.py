"""How far a restoration is from the clean truth: inside the mask, for each spot and for each band."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy.sparse import csr_array

from ..colour import ciede2000, difference, has_visible, lab
from ..cube import Cube
from ..detection.spots import label_spots
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..restoration.method import CommonSettings
from ..tiling import grown, touched

SSIM_WINDOW = 7
HIGHEST_PSNR = 80.0
"""In decibels. A band that the mold spared has no error, and would make the mean over the bands infinite."""
JUST_VISIBLE = 1.0
"""The CIEDE2000 below which an eye sees no difference."""


@dataclass(frozen=True, eq=False)
class Measures:
    """Each dict is keyed by the measure's name. Spots are numbered as `label_spots` does, and spot 1 is row 0."""

    nm: np.ndarray
    """The bands that were measured: the good ones below the split."""
    overall: dict[str, float]
    per_spot: dict[str, np.ndarray]
    per_band: dict[str, np.ndarray]
    per_spot_and_band: dict[str, np.ndarray]
    spectra: np.ndarray
    """(spots, bands): each spot's mean spectrum."""
    reference: np.ndarray
    """(spots, bands): what that was measured against."""


class Tally:
    """Running means, for each spot, of values with one row a pixel. NaN does not count."""

    def __init__(self, spots: int) -> None:
        self._spots = spots
        self._sums: dict[str, np.ndarray] = {}

    def add(self, numbers: np.ndarray, **values: np.ndarray) -> None:
        present, rows = np.unique(numbers, return_inverse=True)
        members = csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))))
        for name, found in values.items():
            found = found.reshape(len(rows), -1)
            known = np.isfinite(found)
            if name not in self._sums:
                self._sums[name] = np.zeros((2, self._spots, found.shape[1]))
            self._sums[name][:, present - 1] += [members @ np.where(known, found, 0), members @ known]

    def mean(self, name: str, over: int | tuple[int, ...] = ()) -> np.ndarray:
        """(spots, bands) means, or those pooled over the spots (0), the bands (1) or both."""
        sums, counts = (part.sum(axis=over) for part in self._sums[name])
        return np.divide(sums, counts, out=np.full(sums.shape, np.nan, np.float32), where=counts > 0)


def measured_bands(cube: Cube, split_nm: float) -> np.ndarray:
    bands = np.flatnonzero(cube.good & (cube.wavelengths < split_nm))
    if not len(bands):
        raise MoldRestoreError(f"{cube.name} has no usable bands below {split_nm:g} nm. Raise the split wavelength.")
    return bands


def check_truth(cube: Cube, truth: Cube) -> None:
    if truth.shape != cube.shape or not np.allclose(truth.wavelengths, cube.wavelengths, atol=0.01):
        raise MoldRestoreError(
            f"{truth.name} cannot be the truth for {cube.name}: their sizes or wavelengths differ. "
            "Give the clean scan that the mold was grown on."
        )


def against_truth(
    cube: Cube,
    truth: Cube,
    mask: np.ndarray,
    *,
    avoid: np.ndarray | None = None,
    split_nm: float = CommonSettings.split_nm,
    progress: Progress = SILENT,
) -> Measures:
    """RMSE in reflectance, SAM in radians, PSNR in decibels below white, SSIM and CIEDE2000.

    On `avoid` the truth is itself moldy, so SSIM's window leaves those pixels out.
    """
    check_truth(cube, truth)
    bands = measured_bands(cube, split_nm)
    numbers, areas = label_spots(mask)
    tally = Tally(len(areas) - 1)
    for window in progress.over(touched(mask), "Measuring"):
        around, inner = grown(window, SSIM_WINDOW // 2, cube.size)
        inside = np.zeros(mask[around].shape, bool)
        inside[inner] = mask[window]
        pictures = cube.read(around), truth.read(around)
        if avoid is not None:
            pictures[1][avoid[around] & ~mask[around]] = np.nan
        ours, true = (picture[inside] for picture in pictures)
        colour = ciede2000(lab(ours, cube), lab(true, cube)) if has_visible(cube) else np.full(len(ours), np.nan)
        ours, true = ours[:, bands], true[:, bands]
        similarity = [ssim_map(pictures[0][..., band], pictures[1][..., band])[inside] for band in bands]
        tally.add(
            numbers[around][inside],
            squared=(ours - true) ** 2,
            ssim=np.transpose(similarity),
            sam=spectral_angles(ours, true),
            colour=colour,
            spectra=ours,
            reference=true,
        )

    def psnr(over: int | tuple[int, ...]) -> np.ndarray:
        return -10 * np.log10(np.maximum(tally.mean("squared", over), 10 ** (-HIGHEST_PSNR / 10)))

    def summary(over: int | tuple[int, ...], band_psnr: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "RMSE": np.sqrt(tally.mean("squared", over)),
            "SAM": tally.mean("sam", over),
            "PSNR": np.ma.masked_invalid(np.atleast_2d(band_psnr)).mean(axis=1).filled(np.nan),
            "SSIM": tally.mean("ssim", over),
            "CIEDE2000": tally.mean("colour", over),
        }

    def by_band(over: int | tuple[int, ...]) -> dict[str, np.ndarray]:
        return {"RMSE": np.sqrt(tally.mean("squared", over)), "PSNR": psnr(over), "SSIM": tally.mean("ssim", over)}

    return Measures(
        cube.wavelengths[bands],
        {name: value.item() for name, value in summary((0, 1), psnr(0)).items()},
        summary(1, psnr(())),
        by_band(0),
        by_band(()),
        tally.mean("spectra"),
        tally.mean("reference"),
    )


def damage_left(before: Cube, after: Cube, truth: Cube, *, progress: Progress = SILENT) -> float:
    """The share of the visible damage that a restoration leaves: 0 for none, and 1 for as much as before.

    Visible damage is each pixel's CIEDE2000 from the truth above `JUST_VISIBLE`. It is summed over the whole picture,
    so missed mold and harm to clean paint both count. With no visible damage before, the share is NaN.
    """

    def visible(cube: Cube, stage: Progress) -> float:
        check_truth(cube, truth)
        return float(np.nansum(np.maximum(difference(truth, cube, progress=stage) - JUST_VISIBLE, 0), dtype=float))

    at_first = visible(before, progress.part(0, 0.5)) if has_visible(truth) else 0
    return visible(after, progress.part(0.5, 1)) / at_first if at_first else np.nan


def spectral_angles(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The angle between each pair of (pixels, bands) spectra, over the bands that both have."""
    known = np.isfinite(first + second)
    first, second = (np.where(known, spectra, 0).astype(float) for spectra in (first, second))
    with np.errstate(invalid="ignore"):
        cosines = np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.arccos(cosines.clip(-1, 1))


def ssim_map(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each pixel's structural similarity (doi:10.1109/TIP.2003.819861) in one band, with white as the data's range.

    It equals scikit-image's default, but is several times as fast, and no-data is left out of each window.
    """
    planes = np.dstack([first, second, first * second, first**2 + second**2])
    missing = np.isnan(planes[..., 2])
    planes[missing] = 0
    blurred = partial(cv2.blur, ksize=(SSIM_WINDOW,) * 2, borderType=cv2.BORDER_REFLECT)
    means = blurred(planes)
    if missing.any():  # Left as zeros, a gap would be a strong edge on which both pictures agree.
        means = means / np.maximum(blurred((~missing).astype(np.float32)), SSIM_WINDOW**-2)[..., None]
    a, b, product, squares = cv2.split(means)
    unbiased = SSIM_WINDOW**2 / (SSIM_WINDOW**2 - 1)
    brightness = (2 * a * b + 0.01**2) / (a * a + b * b + 0.01**2)
    structure = (2 * unbiased * (product - a * b) + 0.03**2) / (unbiased * (squares - a * a - b * b) + 0.03**2)
    return np.where(missing, np.nan, brightness * structure)
