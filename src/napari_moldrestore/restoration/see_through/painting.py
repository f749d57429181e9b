"""What the clean paint of a scan is like: its noise, its texture and its range of colours."""

from dataclasses import dataclass

import numpy as np

from ...cube import Cube
from ...errors import MoldRestoreError
from ...formats.scratch import scratch_array
from ...progress import Progress
from ...tiling import in_parallel, tiles
from .algebra import dot
from .bands import interpolation, wide_bands

SAMPLE = 3000
PALETTE = 160
SEARCH_AXES = 11
FEWEST_CLEAN = 30


@dataclass(frozen=True, eq=False)
class Painting:
    """A scan in wide bands, in units of its own bright paint, so that nothing depends on the data's scale."""

    image: np.ndarray
    """(rows, columns, wide bands)."""
    complete: np.ndarray
    """The pixels that have data in every wide band, less any rim of mold that the mask missed."""
    level: float
    """The reflectance that counts as 1."""
    weights: np.ndarray
    """(bands, wide bands)."""
    visible: np.ndarray
    """The wide bands below the split. They come first."""
    noise: np.ndarray
    """The sensor's variance in each wide band."""
    texture: np.ndarray
    """The covariance of the differences between clean pixels a few steps apart, relative to their `brightness`."""
    to_axes: np.ndarray
    from_axes: np.ndarray
    """To and from the few directions in which the paints differ most, compared with the noise."""
    palette: np.ndarray
    """The flat positions of clean pixels that span the painting's colours."""
    smooth: np.ndarray
    sharp: np.ndarray
    """From wide bands to all bands: for the mold's smooth curves, and for this painting's spectra."""
    fine_variance: float
    """What the wide bands leave unexplained of a visible band."""

    def at(self, positions: np.ndarray) -> np.ndarray:
        return self.image.reshape(-1, self.image.shape[2]).take(positions, axis=0)


def brightness(paint: np.ndarray) -> np.ndarray:
    """What variation is in proportion to. Even black paint varies a little."""
    return np.abs(paint) + 0.06


def study_painting(
    cube: Cube, mask: np.ndarray, split_nm: float, rng: np.random.Generator, progress: Progress
) -> Painting:
    weights, image = _in_wide_bands(cube, split_nm, progress)
    visible = cube.wavelengths @ weights < split_nm
    complete = np.isfinite(image @ np.ones(len(visible), np.float32))
    usable = complete & ~mask
    clean = np.flatnonzero(usable)
    sample = np.unravel_index(rng.choice(clean, min(SAMPLE, len(clean)), replace=False), cube.size)
    level = float(np.quantile(image[sample], 0.99)) if len(clean) else 1.0
    if not level > 0:
        raise MoldRestoreError(f"The clean part of {cube.name} is black. Check the scan and its calibration.")
    image /= level
    paints = image[sample].astype(float)

    first, second = _pairs(image, usable, sample, 1)
    if len(first) < FEWEST_CLEAN:
        raise MoldRestoreError(f"Too little of {cube.name} is clean paint to learn from. Use a smaller mask.")
    noise = _noise(first - second)
    first, second = (
        np.vstack(pair) for pair in zip((first[::8], second[::8]), _pairs(image, usable, sample, 3), strict=True)
    )
    texture = _typical_covariance((first - second) / brightness((first + second) / 2)) / 2

    palette = _varied(np.log(brightness(paints)).astype(np.float32), rng)
    whitened = np.vstack([paints, *[paints[palette]] * 8]) / np.sqrt(noise)  # Rare paints count extra.
    axes = np.linalg.eigh(np.cov(whitened.T))[1][:, -SEARCH_AXES:]

    chosen = np.concatenate([palette, np.arange(min(1000, len(paints)))])
    wide, smooth = paints[chosen], interpolation(cube.wavelengths, weights, split_nm)
    detail = np.nan_to_num(cube.pixels(sample[0][chosen], sample[1][chosen]) / level - wide @ smooth)
    detail *= weights.any(axis=1)
    fitted = np.linalg.solve(wide.T @ wide + 1e-3 * np.eye(len(visible)), wide.T @ detail)
    return Painting(
        image,
        complete,
        level,
        weights,
        visible,
        noise.astype(np.float32),
        texture.astype(np.float32),
        to_axes=(axes / np.sqrt(noise)[:, None]).astype(np.float32),
        from_axes=(axes.T * np.sqrt(noise)).astype(np.float32),
        palette=np.ravel_multi_index((sample[0][palette], sample[1][palette]), cube.size),
        smooth=smooth,
        sharp=(smooth + fitted).astype(np.float32),
        fine_variance=float(np.mean((detail - wide @ fitted)[:, weights[:, visible].any(axis=1)] ** 2)),
    )


def _in_wide_bands(cube: Cube, split_nm: float, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The weights and the image. A band that is mostly no-data counts as a bad one."""
    rows = cube.read((slice(None, None, -(-cube.size[0] // 8)), slice(None, None, -(-cube.size[1] // 64))))
    good = cube.usable_bands(rows)
    if not (good & (cube.wavelengths < split_nm)).any() or not (good & (cube.wavelengths >= split_nm)).any():
        raise MoldRestoreError(
            f"{cube.name} needs data both below and above {split_nm:g} nm. Move the split wavelength."
        )
    weights = wide_bands(cube.wavelengths, good, split_nm)
    image = np.asarray(scratch_array((*cube.size, weights.shape[1]), np.dtype(np.float32)))
    strips = tiles(cube.size, 64)
    projected = in_parallel(lambda strip: cube.project(weights, strip), strips)
    for strip, sums in zip(progress.over(strips, "Reading the scan"), projected, strict=True):
        image[strip] = sums
    return weights, image


def _pairs(
    image: np.ndarray, usable: np.ndarray, sample: tuple[np.ndarray, ...], lag: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sampled pixels, and the clean ones this far to their right or below them."""
    rows, columns = np.tile(sample, 2)
    down = np.repeat([0, lag], len(sample[0]))
    to_rows, to_columns = rows + down, columns + lag - down
    kept = (to_rows < usable.shape[0]) & (to_columns < usable.shape[1])
    kept[kept] = usable[to_rows[kept], to_columns[kept]]
    return image[rows[kept], columns[kept]].astype(float), image[to_rows[kept], to_columns[kept]].astype(float)


def _noise(steps: np.ndarray) -> np.ndarray:
    """Each band's variance between neighbours, away from outlines, that the other bands cannot predict."""
    steps = steps[dot(steps, steps) <= np.quantile(dot(steps, steps), 0.9)]
    return 1 / np.diag(np.linalg.inv(steps.T @ steps / (2 * len(steps)) + 1e-7 * np.eye(len(steps.T))))


def _typical_covariance(steps: np.ndarray) -> np.ndarray:
    """A covariance about zero in which the steps across outlines count less."""
    weights = np.ones(len(steps))
    for _ in range(3):
        covariance = (steps.T * weights) @ steps / weights.sum() + 1e-9 * np.eye(len(steps.T))
        size = dot(steps @ np.linalg.inv(covariance), steps)
        weights = (0.3 + size / (np.median(size) + 1e-9)) ** -0.7
    return covariance


def _varied(colours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw colours one by one, favouring those unlike any drawn before."""
    sizes = dot(colours, colours)
    gap = np.ones(len(colours))
    drawn = []
    for luck in rng.random(min(PALETTE, len(colours))):
        total = np.cumsum(gap)
        drawn.append(np.searchsorted(total, luck * total[-1]))
        gap = np.minimum(gap, np.abs(sizes + sizes[drawn[-1]] - 2 * (colours @ colours[drawn[-1]])))
    return np.array(drawn)
