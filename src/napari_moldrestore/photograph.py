"""What makes a cube a photograph: the tone curves and colours of its channels, and what its output must keep."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .tiling import Window

RED_GREEN_BLUE_NM, GREY_NM, INFRARED_NM = (610.0, 550.0, 465.0), (550.0,), 900.0
"""Where the channels are taken to lie. They are wide, and differ from camera to camera."""
NO_DATA = -1
"""The stored number of a transparent pixel."""


@dataclass(frozen=True, eq=False)
class Photograph:
    """The cube stores the file's own numbers: red, green and blue, or grey. Any infrared photograph follows them."""

    pixels: np.ndarray
    """The file's (rows, columns, channels) as uint8 or uint16, upright and with any alpha."""
    tones: tuple[np.ndarray, ...]
    """For each stored band, the linear light at each of its levels. It never falls, and is 1 for white."""
    to_srgb: np.ndarray
    """(3, colours): from the light in the colour channels to linear sRGB, which is not clipped."""
    profile: bytes | None = None
    """The ICC profile that says so. None for sRGB that was only assumed."""
    corrected: Callable[[np.ndarray], np.ndarray] | None = None
    """From that (..., 3) linear sRGB to the true one, under a profile of tables that no matrix describes."""
    tags: Mapping[str, Any] = field(default_factory=dict)
    """The little of the file's metadata that is passed on: `dpi`, `Artist`, `Copyright` and `premultiplied`."""
    estimated: np.ndarray | None = None
    """(rows, columns), true where the infrared photograph does not reach, and its band is estimated from the colour."""

    @property
    def colours(self) -> int:
        """How many of the stored bands come from the photograph itself."""
        return self.to_srgb.shape[1]

    @property
    def is_pair(self) -> bool:
        return len(self.tones) > self.colours

    @property
    def band_names(self) -> tuple[str, ...]:
        """In ascending wavelength."""
        return (*(("Blue", "Green", "Red") if self.colours == 3 else ("Grey",)), *["Infrared"] * self.is_pair)

    def crop(self, window: Window) -> Self:
        return replace(
            self, pixels=self.pixels[window], estimated=None if self.estimated is None else self.estimated[window]
        )

    def light(self, values: np.ndarray, bands: Any = slice(None)) -> np.ndarray:
        """The float32 light of (..., bands) stored numbers from these stored bands."""
        light = np.empty(values.shape, np.float32)
        for at, band in enumerate(np.arange(len(self.tones))[bands]):
            light[..., at] = self.tones[band][values[..., at]]
        return light

    def levels(self, light: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """The nearest stored numbers for (pixels, bands) light. Among levels of equal light, the earlier one stays."""
        levels = np.empty(light.shape, np.int32)
        for band, tone in enumerate(self.tones):
            above = np.searchsorted(tone, light[:, band]).clip(1, len(tone) - 1)
            nearest = above - (light[:, band] - tone[above - 1] < tone[above] - light[:, band])
            levels[:, band] = np.where(tone[nearest] == tone[earlier[:, band]], earlier[:, band], nearest)
        return levels
