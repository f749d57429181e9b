"""Pictures of a cube, and colour differences.

Every picture has a fixed transform with no stretch, so before and after can be compared. The CIE tables come from
cie.csv because colour-science, against which they are tested, takes seconds to import.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .cube import Cube, refuse_plain_array
from .errors import MoldRestoreError
from .photograph import Photograph
from .progress import SILENT, Progress
from .tiling import EVERYTHING, Window, tiles

TRUE_COLOUR = "true-colour"
VIEWS = {TRUE_COLOUR: "True colour", "infrared": "False-colour infrared", "three-bands": "650 / 540 / 478 nm"}
"""Each view's name and title."""
ILLUMINANTS = {"D65": "Daylight (D65)", "D50": "Viewing booth (D50)", "A": "Tungsten lamp (A)"}

_CHANNELS_NM = {"infrared": ((780, 950), (600, 700), (500, 600)), "three-bands": ((650, 650), (540, 540), (478, 478))}
_XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def render(
    cube: Cube,
    window: Window = EVERYTHING,
    *,
    view: str = TRUE_COLOUR,
    illuminant: str = "D65",
    dtype: DTypeLike = np.uint8,
    progress: Progress = SILENT,
) -> np.ndarray:
    """A picture of a scan, in sRGB.

    Parameters
    ----------
    cube : Cube
        The scan, measured or restored.
    window : (slice, slice)
        The rows and columns to show. It may have steps.
    view : {"true-colour", "infrared", "three-bands"}
        CIE colour, false-colour infrared, or the bands at 650, 540 and 478 nm.
    illuminant : {"D65", "D50", "A"}
        The light. White stays white under each, as it does for an eye that has adapted (Bradford transform). A
        photograph keeps the light in which it was taken.
    dtype : {uint8, uint16}
        The picture's type. It spans that type's range.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    (rows, columns, 3) ndarray
        No-data is black.

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> mr.render(sample.moldy, np.s_[::2, :40], view="infrared").shape
    (32, 40, 3)
    """
    refuse_plain_array(cube)
    if view not in VIEWS:
        raise MoldRestoreError(f"There is no view '{view}'. Choose from: {', '.join(VIEWS)}.")
    if view == TRUE_COLOUR and has_visible(cube):
        weights = xyz_weights(cube, illuminant)
        to_rgb = _adapted_to_srgb(weights.sum(axis=0))
    else:
        weights, to_rgb = _channel_weights(cube, view), np.eye(3)
    sums = cube.project(weights, window, progress=progress)
    picture = np.empty(sums.shape, dtype)
    for strip in tiles(sums.shape, 256):
        linear = sums[strip] @ to_rgb.T.astype(np.float32)
        picture[strip] = _encoded(linear, cube.photograph if view == TRUE_COLOUR else None, picture.dtype)
    return picture


def relative_xyz_to_picture(xyz: np.ndarray, cube: Cube) -> np.ndarray:
    """uint8 sRGB, as `render` shows this cube in daylight, from XYZ that is already divided by the white's."""
    white = xyz_weights(cube).sum(axis=0)
    return _encoded(xyz @ (_adapted_to_srgb(white) * white).T.astype(np.float32), cube.photograph, np.dtype(np.uint8))


def _encoded(linear: np.ndarray, photograph: Photograph | None, dtype: np.dtype) -> np.ndarray:
    if photograph and photograph.corrected:
        linear = photograph.corrected(linear)
    linear = np.nan_to_num(linear).clip(0, 1)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)  # IEC 61966-2-1
    return np.rint(encoded * np.iinfo(dtype).max).astype(dtype)


def has_visible(cube: Cube) -> bool:
    nm = cube.wavelengths[cube.good]
    return bool(((nm >= 400) & (nm <= 700)).any())


def views_of(cube: Cube) -> list[str]:
    """Those of the `VIEWS` that this scan has the bands for."""
    lacking = {"infrared": not cube.has_infrared, "three-bands": cube.photograph is not None}
    return [view for view in VIEWS if not lacking.get(view)]


def caveat(cube: Cube, view: str = TRUE_COLOUR) -> str | None:
    """Why this view of this scan is not quite what its title says, if it is not."""
    nm = _good_nm(cube)
    if view != TRUE_COLOUR:
        lacking = [span for span in _CHANNELS_NM[view] if not ((nm > span[0] - 25) & (nm < span[1] + 25)).any()]
        return f"This scan has no band near {np.mean(lacking[0]):g} nm, so the nearest stands in." if lacking else None
    if not has_visible(cube):
        return f"This scan has no visible bands. The picture is a false colour of {nm[0]:.0f}-{nm[-1]:.0f} nm."
    if not cube.photograph and np.abs(np.arange(440, 661, 10)[:, None] - nm).min(axis=1).max() > 30:
        return "The bands leave part of the visible range out, so the colours are approximate."
    return None


def xyz_weights(bands: Cube | ArrayLike, illuminant: str = "D65") -> np.ndarray:
    """(bands, 3) weights that give CIE XYZ, with Y = 1 for white, for a cube or for wavelengths in nm.

    Reflectance is taken to run straight from one good band to the next, and level beyond the first and the last. A
    photograph's weights are those of its profile, adapted to D65, whatever the illuminant.
    """
    if illuminant not in ILLUMINANTS:
        raise MoldRestoreError(f"There is no illuminant '{illuminant}'. Choose from: {', '.join(ILLUMINANTS)}.")
    cube = bands if isinstance(bands, Cube) else None
    if cube and (photograph := cube.photograph):
        weights = np.zeros((cube.shape[2], 3))
        weights[: photograph.colours] = np.linalg.solve(_XYZ_TO_SRGB, photograph.to_srgb).T
        return weights[cube.order]
    nm = cube.wavelengths if cube else np.asarray(bands, float)
    used = np.flatnonzero(cube.good) if cube else np.argsort(nm)
    table = _cie_table()
    response = table[:, 1:4] * table[:, 4 + list(ILLUMINANTS).index(illuminant), None]
    fine = np.linspace(380, 780, 4001)
    response = np.stack([np.interp(fine, table[:, 0], curve) for curve in response.T], axis=1)
    share, below = np.modf(np.interp(fine, _good_nm(cube) if cube else nm[used], np.arange(len(used))))
    below = below.astype(int)
    weights = np.zeros((len(nm), 3))
    np.add.at(weights, used[below], response * (1 - share[:, None]))
    np.add.at(weights, used[np.minimum(below + 1, len(used) - 1)], response * share[:, None])
    return weights / weights[:, 1].sum()


def lab(spectra: ArrayLike, bands: Cube | ArrayLike, *, illuminant: str = "D65") -> np.ndarray:
    """CIELAB (..., 3) of (..., bands) reflectance. `bands` is the cube that they came from, or wavelengths in nm."""
    spectra, weights = np.asarray(spectra), xyz_weights(bands, illuminant).astype(np.float32)
    known = np.isfinite(spectra)
    if known.all():
        return relative_xyz_to_lab(spectra @ (weights / weights.sum(axis=0)), bands)
    with np.errstate(invalid="ignore", divide="ignore"):
        return relative_xyz_to_lab(np.where(known, spectra, 0) @ weights / (known @ weights), bands)


def ciede2000(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The difference between (..., 3) CIELAB colours. About 1 is just visible side by side."""
    from skimage.color import deltaE_ciede2000  # Slow to import, and pictures do not need it.

    return deltaE_ciede2000(*np.broadcast_arrays(np.asarray(first), np.asarray(second)))


def difference(
    before: Cube, after: Cube, window: Window = EVERYTHING, *, illuminant: str = "D65", progress: Progress = SILENT
) -> np.ndarray:
    """A float32 (rows, columns) map of CIEDE2000 between two cubes of one scene. No-data is NaN."""
    weights = xyz_weights(before, illuminant)
    weights /= weights.sum(axis=0)
    first = before.project(weights, window, progress=progress.part(0, 0.45))
    second = after.project(weights, window, progress=progress.part(0.45, 0.9))
    found = np.zeros(first.shape[:2], np.float32)
    for strip in progress.part(0.9, 1).over(tiles(found.shape, 128), "Comparing colours"):
        differs = (first[strip] != second[strip]).any(axis=2)
        colours = (relative_xyz_to_lab(xyz[strip][differs], before) for xyz in (first, second))
        found[strip][differs] = ciede2000(*colours)
    return found


@cache
def _cie_table() -> np.ndarray:
    return np.loadtxt(Path(__file__).with_name("cie.csv"), delimiter=",")


def _good_nm(cube: Cube) -> np.ndarray:
    if not cube.good.any():
        raise MoldRestoreError(f"Every band of {cube.name} is marked as bad. Correct the bad-band list in its header.")
    return cube.wavelengths[cube.good]


def _adapted_to_srgb(white: np.ndarray) -> np.ndarray:
    """The matrix from XYZ under a light of this white to linear sRGB."""
    screen_white = np.linalg.solve(_XYZ_TO_SRGB, np.ones(3))
    cone_gains = (_BRADFORD @ screen_white) / (_BRADFORD @ white)
    return _XYZ_TO_SRGB @ np.linalg.solve(_BRADFORD, cone_gains[:, None] * _BRADFORD)


def _channel_weights(cube: Cube, view: str) -> np.ndarray:
    """Red, green and blue as means over three ranges. Without visible bands, the ranges are thirds of the scan's."""
    nm = _good_nm(cube)
    edges = np.linspace(nm[0], nm[-1], 4)
    ranges = _CHANNELS_NM.get(view, [(edges[third], edges[third + 1]) for third in (2, 1, 0)])
    weights = np.zeros((cube.shape[2], 3))
    for channel, (low, high) in enumerate(ranges):
        inside = cube.good & (cube.wavelengths >= low) & (cube.wavelengths <= high)
        weights[inside if inside.any() else cube.band_at((low + high) / 2), channel] = 1
    return weights / weights.sum(axis=0)


def relative_xyz_to_lab(xyz: np.ndarray, bands: Cube | ArrayLike) -> np.ndarray:
    """CIE 015, from XYZ that is already divided by the white's."""
    if isinstance(bands, Cube) and bands.photograph and bands.photograph.corrected:
        to_srgb = _XYZ_TO_SRGB * np.linalg.solve(_XYZ_TO_SRGB, np.ones(3))
        xyz = bands.photograph.corrected(xyz @ to_srgb.T) @ np.linalg.inv(to_srgb).T
    x, y, z = np.moveaxis(np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (29 / 6) ** 2 / 3 + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
