"""The later capture in the earlier one's pixels, light and focus. It is worked out window by window, on demand."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ... import colour
from ...alignment import ON_ONE_MOUNT, Alignment, align, bent, middles_differ
from ...cube import Cube, refuse_plain_array
from ...detection.spots import grow
from ...errors import MoldRestoreError, NoMatch
from ...formats.envi.reading import RESTORED
from ...progress import SILENT, Progress
from ...tiling import Window, grown, scattered, serial_blas, tiles
from ..fit import PLAIN
from .light import Light, fit_light
from .noise import FAINTEST, LIKELY, SURE, Noise, beyond_a_shift, causes_of, fit_noise

TILE, SAMPLE_SIDE, SAMPLE_WINDOWS, SAMPLE_PIXELS = 512, 64, 120, 40_000
FEWEST_PIXELS = 500
BLURS = (0, 0.4, 0.5, 0.6, 0.7, 0.85, 1, 1.2, 1.5, 1.8, 2.2, 2.7, 3.3, 4)
"""The Gaussian sigmas that are tried on either capture, in pixels of the coarser one."""
SMOOTHINGS = (0.65, 1, 1.5, 2.2)
"""Both are then smoothed by the first of these under which a plain change stands clear of the noise. It is never
none, since detail as fine as a pixel does not survive resampling."""
LIGHT_SIGMA = 3.0
"""The light is fitted under this blur. Noise would flatten the fitted curves, and make all damage look fainter."""
CLIPPED = 0.99
MOST_NOISE = 3.0
"""With a median difference above this on undamaged paint, the two captures cannot be compared."""


class Pair(NamedTuple):
    """A window on both dates, as (rows, columns, 3) XYZ over the white's."""

    earlier: np.ndarray
    later: np.ndarray
    known: np.ndarray
    """False where either capture has no data, or does not reach."""
    burnt: np.ndarray
    """True where a channel of either is at its highest level."""


class Differences(NamedTuple):
    """A window's two dates in CIELAB, smoothed alike, and where they differ by more than their noise."""

    earlier: np.ndarray
    later: np.ndarray
    ciede2000: np.ndarray
    likely: np.ndarray
    sure: np.ndarray


@dataclass(frozen=True, eq=False)
class Overlay:
    earlier: Cube
    later: Cube
    alignment: Alignment
    weights: np.ndarray
    """(the later capture's bands, 3), which give its XYZ."""
    light: Light | None = None
    blur: float = 0.0
    """The sigma that brings the earlier capture to the later one's focus or, if it is negative, the other way round."""
    smoothing: float = 0.0
    noise: Noise | None = None

    @property
    def margin(self) -> int:
        """How far the blurs reach."""
        return int(3 * (abs(self.blur) + self.smoothing)) + 2

    @property
    def later_is_predicted(self) -> bool:
        return self.later.changes is not None or (
            self.later.source is not None and RESTORED in self.later.source.header
        )

    @property
    def tiles(self) -> list[Window]:
        side = max(SAMPLE_SIDE, int(TILE / max(1, self.alignment.scale / 2)))
        return tiles(self.earlier.size, side, side)

    def pair(self, window: Window) -> Pair:
        """Aligned and relit, each still in its own focus."""
        earlier, (later, known, burnt_later) = self.xyz(self.earlier, window), self._warped(window)
        known &= np.isfinite(earlier).all(axis=2)
        burnt = _burnt(self.earlier, window)
        if self.light:
            later = self.light.relit(later, self.across(window))
            # A burnt-out channel may have been any brighter, so it agrees with whatever is brighter on the other date.
            later -= _excess(later - earlier, burnt, self.own_weights)
            later += _excess(earlier - later, burnt_later, self.weights)
        return Pair(earlier, later, known, np.asarray(np.dstack([burnt, burnt_later]).any(axis=2)))

    def differences(self, pair: Pair) -> Differences:
        assert self.noise is not None
        first = self.lab(pair.earlier, pair.known, smooth=True)
        second = self.lab(pair.later, pair.known, later=True, smooth=True)
        found, expected = colour.ciede2000(first, second) * pair.known, self.noise.expected(causes_of(first, second))
        sure = (found >= np.maximum(PLAIN, SURE * expected)) & (beyond_a_shift(first, second) >= PLAIN / 2)
        return Differences(first, second, found, found >= np.maximum(FAINTEST, LIKELY * expected), sure)

    def xyz(self, cube: Cube, window: Window) -> np.ndarray:
        """Of the earlier capture, or of a restoration of it."""
        return cube.project(self.own_weights, window)

    def lab(self, xyz: np.ndarray, known: np.ndarray, *, later: bool = False, smooth: bool = False) -> np.ndarray:
        """CIELAB in the focus that both captures share. Pixels that are not known lend nothing to the blur."""
        sigma = np.hypot(max(0, -self.blur if later else self.blur), self.smoothing * smooth)
        return colour.relative_xyz_to_lab(_blurred(xyz, known, sigma), self.earlier).astype(np.float32, copy=False)

    def across(self, window: Window) -> np.ndarray:
        """The window's (rows, columns, 2) places, from -1 to 1 across the picture."""
        return (np.moveaxis(np.mgrid[window], 0, 2) * 2 / np.array(self.earlier.size) - 1).astype(np.float32)

    @cached_property
    def own_weights(self) -> np.ndarray:
        return _relative_weights(self.earlier)

    def _warped(self, window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The later XYZ, where it is known, and its burnt-out channels."""
        places, size, scale = self.alignment.places(window), np.array(self.later.size), self.alignment.scale
        inside = ((places >= 0.5) & (places <= size - 1.5)).all(axis=2)
        if not inside.any():
            return np.zeros((*inside.shape, 3), np.float32), inside, np.zeros((*inside.shape, 1), bool)
        reach = 5 + 2 * int(scale)
        low = (places[inside].min(axis=0).astype(int) - reach).clip(0)
        high = np.minimum(places[inside].max(axis=0).astype(int) + reach, size)
        box = slice(low[0], high[0]), slice(low[1], high[1])
        xyz = self.later.project(self.weights, box)
        known = np.isfinite(xyz).all(axis=2)
        sigma = 0.4 * np.sqrt(scale**2 - 1) if scale > 1.25 else 0  # Finer pixels would alias.
        xyz = _blurred(xyz, known, sigma)
        rows, columns = np.moveaxis(places - low, 2, 0).astype(np.float32)
        marks = np.dstack([grow(~known, 2), _burnt(self.later, box)]).view(np.uint8)
        marks = cv2.remap(marks, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE).view(bool)
        xyz = cv2.remap(xyz, columns, rows, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)
        return xyz, inside & ~marks[..., 0], marks[..., 1:]


@serial_blas()
def lay_over(earlier: Cube, later: Cube, damaged: np.ndarray, progress: Progress = SILENT) -> Overlay:
    """Light, focus and noise are learned outside `damaged`, the earlier mask. Two objects raise `NoMatch`."""
    for cube in (earlier, later):
        refuse_plain_array(cube)
        if not colour.has_visible(cube):
            raise MoldRestoreError(f"{cube.name} has no visible bands, and a change is measured as one of colour.")
    if (earlier.shape[2] < 3) != (later.shape[2] < 3):
        raise MoldRestoreError(f"Of {earlier.name} and {later.name}, one is grey and one in colour. Use two alike.")
    alignment = _aligned(earlier, later, damaged, progress.part(0, 0.5))
    overlay = Overlay(earlier, later, alignment, _relative_weights(later))
    overlay = replace(overlay, weights=overlay.weights * _lamp(overlay, damaged)[:, None])
    windows, pairs, clean = _sample(overlay, damaged, progress.part(0.5, 0.65))
    if sum(map(np.count_nonzero, clean)) < FEWEST_PIXELS:
        raise MoldRestoreError(f"{earlier.name} and {later.name} share too little undamaged paint to be compared.")

    def gathered(pictures: list[np.ndarray]) -> np.ndarray:
        pixels = np.concatenate([picture[where] for picture, where in zip(pictures, clean, strict=True)])
        return pixels[:: max(1, len(pixels) // SAMPLE_PIXELS)]

    progress.update(0.65, "Matching the focus")
    overlay = replace(overlay, blur=_blur(pairs, clean, max(1, 0.5 / overlay.alignment.scale)))
    progress.update(0.75, "Matching the light")
    sigmas = (np.hypot(LIGHT_SIGMA, max(0, sign * overlay.blur)) for sign in (1, -1))
    colours = [
        gathered([_blurred(pair[at], where, sigma) for pair, where in zip(pairs, clean, strict=True)])
        for at, sigma in enumerate(sigmas)
    ]
    light = fit_light(colours[0], colours[1], gathered([overlay.across(window) for window in windows]))
    relit = [light.relit(pair.later, overlay.across(window)) for pair, window in zip(pairs, windows, strict=True)]
    tried: list[tuple[float, Overlay]] = []
    for smoothing in progress.part(0.85, 1).over(SMOOTHINGS, "Measuring the noise"):
        overlay = replace(overlay, light=light, smoothing=smoothing)
        first = [overlay.lab(pair.earlier, pair.known, smooth=True) for pair in pairs]
        second = [overlay.lab(xyz, pair.known, later=True, smooth=True) for pair, xyz in zip(pairs, relit, strict=True)]
        differences = colour.ciede2000(gathered(first), gathered(second))
        noise = fit_noise(gathered(list(map(causes_of, first, second, strict=True))), differences)
        if tried and noise.usual > 0.9 * tried[-1][0]:  # What is left is not noise, and no smoothing helps.
            break
        tried.append((noise.usual, replace(overlay, noise=noise)))
        if SURE * noise.usual <= 0.7 * noise.threshold:
            break
    usual, overlay = tried[-1]
    if usual > MOST_NOISE:
        raise NoMatch(
            f"{earlier.name} and {later.name} have the same outlines, but even their undamaged paint differs by "
            f"{usual:.0f} ΔE. They show two objects, or their light differs too much to be allowed for."
        )
    return overlay


def _aligned(earlier: Cube, later: Cube, damaged: np.ndarray, progress: Progress) -> Alignment:
    greys = []
    for cube, start in ((earlier, 0), (later, 0.15)):
        grey = cube.project(_relative_weights(cube)[:, 1:2], progress=progress.part(start, start + 0.15))[..., 0]
        greys.append(np.sqrt(grey.clip(0, out=grey), out=grey))  # Square roots spread the shadows as the eye does.
    refusal = f"{later.name} was not compared with {earlier.name}."
    try:
        found = bent(greys[0], greys[1], align(greys[0], greys[1], progress=progress.part(0.3, 1)), progress)
    except NoMatch as error:
        raise NoMatch(f"{refusal} {error} Is it the same object?") from None
    if middles_differ(greys[0], greys[1], found, damaged):
        raise NoMatch(f"{refusal} {ON_ONE_MOUNT} If it is the same object, crop a copy of the later capture to it.")
    return found


def _relative_weights(cube: Cube) -> np.ndarray:
    weights = colour.xyz_weights(cube)
    return weights / weights.sum(axis=0)


def _lamp(overlay: Overlay, damaged: np.ndarray) -> np.ndarray:
    """A gain for each of the later bands. Between two scans, that undoes another lamp better than any in colour."""
    earlier, later = overlay.earlier, overlay.later
    step = max(1, max(earlier.size) // 256)
    here = np.transpose(scattered(~damaged[::step, ::step], 1000)) * step
    if earlier.photograph or later.photograph or not len(here):
        return np.ones(later.shape[2])
    there = np.rint(overlay.alignment.locate(here)).astype(int)
    inside = ((there >= 0) & (there < later.size)).all(axis=1)
    first, second = earlier.pixels(*here[inside].T), later.pixels(*there[inside].T)
    usable, usable_later = earlier.usable_bands(first), later.usable_bands(second)
    if not (usable.any() and usable_later.any()):
        return np.ones(later.shape[2])
    nm, later_nm = earlier.wavelengths[usable], later.wavelengths[usable_later]
    wanted = np.interp(later_nm, nm, np.nanmedian(first[:, usable], axis=0))
    gains = wanted.clip(1e-4) / np.nanmedian(second[:, usable_later], axis=0).clip(1e-6)
    return np.interp(later.wavelengths, later_nm, gains.clip(np.median(gains) / 20, np.median(gains) * 20))


def _sample(
    overlay: Overlay, damaged: np.ndarray, progress: Progress
) -> tuple[list[Window], list[Pair], list[np.ndarray]]:
    """Windows from all that both captures show, with the pixels in each to learn from."""
    size, every = overlay.earlier.size, tiles(overlay.earlier.size, SAMPLE_SIDE, SAMPLE_SIDE)
    there = overlay.alignment.locate([[(part.start + part.stop) / 2 for part in window] for window in every])
    slack = SAMPLE_SIDE / 4 * overlay.alignment.scale
    shared = np.flatnonzero(((there > -slack) & (there < np.add(overlay.later.size, slack))).all(axis=1))
    windows, pairs, clean = [], [], []
    chosen = np.random.default_rng(0).permutation(shared)[:SAMPLE_WINDOWS].tolist()
    for at in progress.over(chosen, "Reading both captures"):
        window, inner = grown(every[at], 12, size)
        pair, where = overlay.pair(window), np.zeros(damaged[window].shape, bool)
        where[inner] = (pair.known & ~pair.burnt & ~grow(damaged[window], 2))[inner]
        if where.any():
            windows.append(window)
            pairs.append(pair)
            clean.append(where)
    return windows, pairs, clean


def _blur(pairs: list[Pair], clean: list[np.ndarray], unit: float) -> float:
    """The signed sigma under which the fine detail of the two captures correlates best, in most windows."""
    sigmas = unit * np.array([*BLURS, *np.negative(BLURS[1:])])
    scores = []
    for pair, where in zip(pairs, clean, strict=True):
        if np.count_nonzero(where) >= 100:
            greys = (np.cbrt(_blurred(xyz, pair.known, 0.8 * unit)[..., 1]) for xyz in pair[:2])
            first, second = (grey - cv2.GaussianBlur(grey, (0, 0), 2 * unit) for grey in greys)
            tried = ([_gaussian(first, sigma)[where], _gaussian(second, -sigma)[where]] for sigma in sigmas)
            scores.append([one @ other / np.sqrt((one @ one) * (other @ other) + 1e-20) for one, other in tried])
    return float(sigmas[np.median(np.log(1.001 - np.array(scores)), axis=0).argmin()]) if scores else 0.0


def _gaussian(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma) if sigma > 0 else picture


def _blurred(xyz: np.ndarray, known: np.ndarray, sigma: float) -> np.ndarray:
    """Without NaN. A gap takes the mean of what is known."""
    if known.all() and np.isfinite(xyz).all():
        return _gaussian(xyz, sigma)
    known = known & np.isfinite(xyz).all(axis=2)
    filled = np.where(known[..., None], xyz, xyz[known].mean(axis=0) if known.any() else np.float32(0))
    weights = np.where(known, np.float32(1), np.float32(1e-4))
    return _gaussian(filled * weights[..., None], sigma) / _gaussian(weights, sigma)[..., None]


def _burnt(cube: Cube, window: Window) -> np.ndarray:
    """(rows, columns, channels) in ascending wavelength: true where a photograph is at its highest level."""
    if cube.photograph is None:
        return np.zeros((*(part.stop - part.start for part in window), 1), bool)
    levels = cube.photograph.pixels[window][..., : cube.photograph.colours]
    return levels[..., ::-1] >= CLIPPED * np.iinfo(levels.dtype).max


def _excess(difference: np.ndarray, burnt: np.ndarray, weights: np.ndarray) -> np.ndarray | int:
    """The part of a difference in XYZ that is more light in these channels."""
    if not burnt.any():
        return 0
    primaries = weights[: burnt.shape[2]].astype(np.float32)
    return (np.nan_to_num(difference @ np.linalg.pinv(primaries)).clip(0) * burnt) @ primaries
