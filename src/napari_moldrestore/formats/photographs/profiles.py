"""ICC profiles, read by Little CMS: each channel's tone curve, and the colours that the channels stand for."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from itertools import product
from typing import NamedTuple

import imagecodecs
import numpy as np

from ..stacks.curves import SRGB, STEPS, light_of

SAME_PRIMARIES = 1.5e-3
"""The many sRGB profiles in use differ by this much, from rounding."""
MATRIX_SUFFICES = 2e-3
"""In linear sRGB. A profile that strays further from its own matrix is made of tables."""
SRGB_CHROMATICITIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
RELATIVE_COLORIMETRIC = 1


class Colours(NamedTuple):
    """As in `Photograph`."""

    tones: tuple[np.ndarray, ...]
    to_srgb: np.ndarray
    corrected: Callable[[np.ndarray], np.ndarray] | None = None


def colours_of(profile: bytes | None, channels: int, levels: int) -> Colours:
    """For a picture of one or three channels. No profile means sRGB. Raises ValueError for one that cannot be used."""
    if profile is not None and profile[16:20] not in (b"RGB ", b"GRAY" if channels == 1 else None):
        raise ValueError("it is for another kind of picture")
    if profile is None or channels == 1:
        light = light_of(profile or SRGB)
        tone = np.linspace(0, 1, levels) if light is None else light[:: (STEPS - 1) // (levels - 1)]
        return Colours((_rising(tone),) * channels, np.ones((3, 1)) if channels == 1 else np.eye(3))

    ramp = np.linspace(0, 1, levels)
    primaries = _linear_srgb(np.eye(3), profile).T
    try:
        tones = np.linalg.solve(primaries, _linear_srgb(np.repeat(ramp[:, None], 3, axis=1), profile).T)
    except np.linalg.LinAlgError:
        raise ValueError("its three colours are alike") from None
    probes = np.array(list(product(np.linspace(0, 1, 5), repeat=3)))
    by_matrix = np.array([np.interp(probes[:, at], ramp, tones[at]) for at in range(3)]).T @ primaries.T
    if np.abs(by_matrix - _linear_srgb(probes, profile)).max() < MATRIX_SUFFICES:
        is_srgb = np.abs(primaries - np.eye(3)).max() < SAME_PRIMARIES
        return Colours(tuple(map(_rising, tones)), np.eye(3) if is_srgb else primaries)

    # The curve of its greys stands for each channel's. The colours themselves go through Little CMS.
    tone = _rising(_linear_srgb(np.repeat(ramp[:, None], 3, axis=1), profile)[:, 1])

    def corrected(light: np.ndarray) -> np.ndarray:
        true = _linear_srgb(np.interp(np.nan_to_num(light), tone, ramp), profile)
        return np.where(np.isnan(light), light, true)

    return Colours((tone,) * 3, np.eye(3), corrected)


def name_of(profile: bytes) -> str:
    from PIL import ImageCms

    with suppress(OSError, ImageCms.PyCMSError):
        name = ImageCms.ImageCmsProfile(BytesIO(profile)).profile.profile_description or ""
        return " ".join(name.split())[:60] or "no name"
    return "no name"


def adobe_rgb() -> bytes:
    return imagecodecs.cms_profile("adobergb")


def from_gamma(gamma: float, chromaticities: Sequence[float] | None, *, grey: bool) -> bytes | None:
    """A profile for a PNG's gamma, with the x and y of its white, red, green and blue. None if they mean sRGB."""
    white, primaries = np.split(np.array(chromaticities or SRGB_CHROMATICITIES), [2])
    if abs(gamma - 2.2) < 0.01 and np.allclose([*white, *primaries], SRGB_CHROMATICITIES, atol=2e-3):
        return None
    if grey:
        return imagecodecs.cms_profile("gray", gamma=gamma)
    return imagecodecs.cms_profile("rgb", whitepoint=white.tolist(), primaries=primaries.tolist(), gamma=gamma)


def _rising(tone: np.ndarray) -> np.ndarray:
    if not (np.isfinite(tone).all() and tone[-1] > tone[0]):
        raise ValueError("its tones do not rise")
    return np.maximum.accumulate(tone.clip(0)).astype(np.float32)


def _linear_srgb(values: np.ndarray, profile: bytes) -> np.ndarray:
    """Of (..., 3) values from 0 to 1. Colours beyond sRGB come out below 0 or above 1."""
    return (_xyz(values, profile) @ _from_xyz()).astype(np.float32)


@cache
def _from_xyz() -> np.ndarray:
    return np.linalg.inv(_xyz(np.eye(3), imagecodecs.cms_profile("srgb")).astype(float))


def _xyz(values: np.ndarray, profile: bytes) -> np.ndarray:
    if not values.size:
        return values
    try:
        xyz = imagecodecs.cms_transform(
            np.ascontiguousarray(values, np.float32).reshape(1, -1, 3),
            profile,
            imagecodecs.cms_profile("xyz"),
            colorspace="rgb",
            outcolorspace="xyz",
            outdtype="f4",
            intent=RELATIVE_COLORIMETRIC,
        )
    except imagecodecs.CmsError:
        raise ValueError("it is damaged") from None
    return xyz.reshape(values.shape)
