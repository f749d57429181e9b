"""Reflectance as (scan - dark) / (white - the white's dark), for each element of the sensor."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...cube import Cube, FlatField
from ...errors import MoldRestoreError, Undecided
from ..calibration import REFLECTANCE_RANGE, bright_level, noted, with_bad_bands
from ..envi.header import numbers
from ..envi.scale import WHITE_LEVEL, number
from ..scratch import scratch_array
from .finding import dark_of_white, likely_white, references_beside
from .flats import Frames, frames_in
from .reference import Reference, name_of

WHITE, DARK, WHITE_DARK = "white", "dark", "white's dark"
CLIPPED_ELEMENTS = 0.02
"""Up to this share of a band's elements, or a single one, are hot. More mean that the band was overexposed."""
BRIGHTEST_PAINT = 1.1
"""Reflectance that is wrongly divided by a lamp's spectrum comes out brighter than this."""
HIGHEST_FLOOR = 0.05
"""An element with more than this share of the brightest band's white is alive, however noisy it seems."""
_OTHER_UNIT = "The references beside the scan were not used, since they are not in its unit."
_ALREADY = "The references beside the scan were not used, since it is calibrated already."


class UnusableReference(Undecided):
    def __init__(self, fault: str, *_: object) -> None:
        answer = {"references": False, "white_reference": None, "dark_reference": None}
        how = "Name the right one (--white-reference, --dark-reference), or do without (--no-references)."
        super().__init__(fault, {"Open it uncalibrated": answer}, how)


def calibrated(
    cube: Cube, named: Mapping[str, Path], *, search: bool, reflectance: float, unused: Collection[str]
) -> Cube:
    """The cube under the named references, and those beside it unless it is reflectance already."""
    assert cube.source is not None
    header = cube.source.header
    cube, beside = _beside(cube, named, unused) if search else (cube, {})
    paths: dict[str, Path | Frames] = {**beside, **named}
    if not paths or (WHITE_LEVEL in header and not named):
        return cube
    if isinstance(chosen := paths.get(WHITE), Path) and (own := dark_of_white(chosen)) and own.name not in unused:
        paths[WHITE_DARK] = own
    scaled = bool((cube.gain != 1).any())
    small = cube.stored.dtype.kind == "f" and bright_level(cube) <= REFLECTANCE_RANGE[1]
    counts = not (scaled or small)
    if not (named or counts) and cube.quantity == "reflectance":
        return noted(cube, _ALREADY)
    needed = bool(named) or counts or cube.quantity == "radiance"
    try:
        references = _opened(paths, cube)
        result = _applied(cube, references, reflectance)
    except MoldRestoreError as error:
        if needed:
            raise UnusableReference(str(error)) from None
        return noted(cube, _ALREADY)
    if named or (counts and cube.quantity is None):
        return result
    # The scan may be reflectance, or radiance beside a white in counts. Then the one over the other is no reflectance.
    white = references.get(WHITE)
    alike = white and (white.quantity == "radiance" or white.declares_scale == scaled)
    if alike and REFLECTANCE_RANGE[0] < bright_level(result) <= (REFLECTANCE_RANGE[1] if needed else BRIGHTEST_PAINT):
        return result
    return noted(cube, _OTHER_UNIT if cube.quantity == "radiance" else _ALREADY)


def _beside(cube: Cube, named: Collection[str], unused: Collection[str]) -> tuple[Cube, Mapping[str, Path | Frames]]:
    """The references that are plainly the scan's, and the cube with notes on those that may be."""
    source = cube.source
    assert source is not None
    if source.pictures:
        frames, notes = frames_in(source, unused)
        return cube if WHITE in named else replace(cube, notes=(*cube.notes, *notes)), frames
    if not source.header:
        return cube, {}
    found = references_beside(source.other_files[0])
    is_raw = cube.quantity != "reflectance" and WHITE_LEVEL not in source.header
    if is_raw and WHITE not in {*found, *named} and (likely := likely_white(source.other_files[0])):
        cube = noted(cube, f"{likely.name} was not used. If it is this scan's white reference, choose it as that.")
    return cube, {kind: path for kind, path in found.items() if path.name not in unused}


def _opened(paths: Mapping[str, Path | Frames], cube: Cube) -> dict[str, Reference]:
    references = {}
    for kind, path in paths.items():
        try:
            reference = Reference(path, cube)
        except MoldRestoreError as error:
            raise MoldRestoreError(f"The {kind} reference {name_of(path)} cannot be used. {error}") from None
        # Radiance has had its dark taken off, so a dark in counts no longer applies.
        in_counts = reference.quantity != "radiance" and reference.stored.dtype != cube.stored.dtype
        if kind == WHITE or not (cube.quantity == "radiance" and in_counts):
            references[kind] = reference
    return references


def _applied(cube: Cube, references: Mapping[str, Reference], reflectance: float) -> Cube:
    if not references:
        return cube
    assert cube.source is not None
    sources = [reference.source for reference in references.values()]
    files = (file for source in sources for file in (*source.other_files, *source.data_files))
    cube = replace(cube, source=replace(cube.source, other_files=(*cube.source.other_files, *files)))
    names = (f"the {kind} reference {one.name}" for kind, one in references.items())
    white, dark = references.get(WHITE), references.get(DARK)
    by_pixel = ", pixel by pixel, as for a frame camera" * bool((first := white or dark) and first.is_frame)
    cube = noted(cube, f"Calibrated with {' and '.join(names)}{by_pixel}.")
    if any(reference.is_binned for reference in references.values()):
        cube = noted(cube, "The references are finer than the scan, and were binned to it by averaging.")
    if white is None:
        assert dark is not None
        if dark.is_frame:
            return replace(cube, flat=FlatField(_frame(dark, cube), np.broadcast_to(np.float32(1), cube.shape)))
        gain, offset = np.broadcast_arrays(cube.gain, -dark.line.mean * cube.gain)
        return replace(cube, gain=gain, offset=offset)
    cube, exposure = _exposure(cube, white)
    under_white = references.get(WHITE_DARK, dark)
    cube = replace(cube, quantity="reflectance", tile=None)
    if white.is_frame:
        return _flat_fielded(cube, white, dark, under_white, reflectance / exposure)
    span, clipped = np.broadcast_arrays(white.line.mean - _level(under_white, cube), white.line.clipped)
    dead = span <= _noise_floor(white, under_white, frames=False)
    cube, bad = _with_usable_bands(cube, dead.sum(axis=0), clipped.sum(axis=0), len(span))
    gain = reflectance / np.where(dead | (clipped & ~bad), np.nan, span * exposure)
    gain = np.where(bad & np.isnan(gain), np.nanmin(gain), gain)  # A bad band is still shown, so it needs numbers.
    gain, offset = np.broadcast_arrays(gain, -_level(dark, cube) * gain)
    return replace(cube, gain=gain, offset=offset)


def _flat_fielded(
    cube: Cube, white: Reference, dark: Reference | None, under_white: Reference | None, gain: np.ndarray
) -> Cube:
    darkness = _frame(dark, cube)
    under = darkness if under_white is dark else _frame(under_white, cube)
    floor = _noise_floor(white, under_white, frames=True)
    span, dead, clipped = scratch_array(cube.shape, np.dtype("f4")), *np.zeros((2, cube.shape[2]), int)
    for rows, _ in cube.strips():
        values, at_ceiling = white.frame(rows)
        values = values - under[rows]
        unlit = ~(values > floor)
        span[rows] = np.where(unlit | at_ceiling, np.nan, values)
        dead += unlit.sum(axis=(0, 1))
        clipped += at_ceiling.sum(axis=(0, 1))
    cube, bad = _with_usable_bands(cube, dead, clipped, cube.size[0] * cube.size[1])
    span[..., bad] = np.maximum(white.line.mean[:, bad], white.line.mean.mean())
    return replace(cube, flat=FlatField(darkness, span), gain=gain[None], offset=np.zeros((1, len(gain))))


def _with_usable_bands(cube: Cube, dead: np.ndarray, clipped: np.ndarray, elements: int) -> tuple[Cube, np.ndarray]:
    """From each band's count of dead and of clipped elements. Also returns which bands are bad, in the stored order."""
    unlit = dead > elements / 2
    overexposed = (clipped > max(1, CLIPPED_ELEMENTS * elements)) | (clipped == elements)
    if unlit.mean() > 0.75:
        raise MoldRestoreError("The white reference is not brighter than the dark one. They may be swapped or blank.")
    cube = with_bad_bands(cube, unlit, "got no light from the white reference")
    cube = with_bad_bands(cube, overexposed, "saturated the sensor in the white reference")
    bad = unlit | overexposed
    if lost := (dead + clipped)[~bad].sum():
        cube = noted(cube, f"Sensor elements that are dead or clipped in the white reference give no data: {lost:,}.")
    return cube, bad


def _noise_floor(white: Reference, dark: Reference | None, *, frames: bool) -> np.ndarray:
    """The least signal that a live element has in each band: twice its noise, and three standard errors of the span."""
    error = np.sqrt(2 if frames else sum(1 / one.line.readings for one in (white, dark) if one))
    dark = dark if dark and dark.line.noise.any() else None  # One that was averaged or made up tells nothing.
    floor = (dark or white).line.noise * (2 + 3 * error)
    if dark and dark.line.readings > 1 and not frames:
        return floor
    # Without repeats of the dark, the measure also holds the sensor's pattern or the target's grain, and is too high.
    return np.minimum(floor, HIGHEST_FLOOR * np.median(white.line.mean, axis=0).max())


def _level(dark: Reference | None, cube: Cube) -> np.ndarray:
    """A dark's mean line or, without one, the stored number that means no light."""
    return dark.line.mean if dark else -cube.offset / np.where(cube.gain == 0, 1, cube.gain)


def _frame(dark: Reference | None, cube: Cube) -> np.ndarray:
    if not (dark and dark.covers_scan):
        return np.broadcast_to(_level(dark, cube).astype(np.float32), cube.shape)
    frame = scratch_array(cube.shape, np.dtype("f4"))
    for rows, _ in cube.strips():
        frame[rows] = np.nan_to_num(dark.frame(rows)[0])
    return frame


def _exposure(cube: Cube, white: Reference) -> tuple[Cube, np.ndarray]:
    """The scan's exposure over the white's, for each band. A Specim Fenix has two sensors, each with its own."""
    assert cube.source is not None
    ratio, header = np.ones(cube.shape[2]), cube.source.header
    for sensor in () if cube.quantity == "radiance" else ("", "1", "2"):  # Radiance is per unit of time already.
        own, of_white = (number(fields, f"tint{sensor}") for fields in (header, white.source.header))
        if own and of_white and own != of_white:
            first, last = numbers(header.get(f"vimg{sensor}", ""), 2).astype(int) if sensor else (1, len(ratio))
            ratio[first - 1 : last] = own / of_white
            cube = noted(cube, f"The white reference was scaled from its exposure, {of_white:g}, to {own:g}.")
    return cube, ratio
