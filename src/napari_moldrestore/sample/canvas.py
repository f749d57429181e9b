"""Washes and brush strokes. A place is a complex number: across + down * 1j, both from 0 to 100."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .pigments import PIGMENTS

Opacity = float | Callable[[np.ndarray], np.ndarray]
"""One value, or a function of place for a graded wash."""


class Canvas:
    """Each pixel's share of each pigment. Shares sum to 1, and start as bare silk."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.shares = np.zeros((len(PIGMENTS), size, size), np.float32)
        self.shares[0] = 1
        self._scale = size / 100
        self._fine = -(-2000 // size)  # Subpixels, so that a hairline is as thin at any size.

    def wash(self, outline: np.ndarray, **layers: Opacity) -> None:
        """Fill an outline with one pigment after another; `lead_white=0.5` half covers what lies beneath."""
        corners = np.stack([outline.real, outline.imag], axis=1) * self._scale
        low = np.floor(corners.min(axis=0)).clip(0, self.shares.shape[1]).astype(int)
        high = np.ceil(corners.max(axis=0)).clip(0, self.shares.shape[1]).astype(int)
        width, height = high - low
        if not width or not height:
            return
        fine = np.zeros((height * self._fine, width * self._fine), np.uint8)
        cv2.fillPoly(fine, [((corners - low) * self._fine).astype(np.int32)], 255)
        cover = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)
        shares = self.shares[:, low[1] : high[1], low[0] : high[0]]
        for name, opacity in layers.items():
            if callable(opacity):
                places = np.arange(low[0], high[0]) + 1j * np.arange(low[1], high[1])[:, None] + (0.5 + 0.5j)
                alpha = cover * opacity(places / self._scale).clip(0, 1).astype(np.float32)
            else:
                alpha = cover * np.float32(opacity)
            shares *= 1 - alpha
            shares[list(PIGMENTS).index(name.replace("_", " "))] += alpha

    def stroke(self, path: np.ndarray, width: float, **layers: Opacity) -> None:
        """A brush line that lands firmly and lifts off to a point."""
        self.wash(ribbon(path, width * np.array([0.7, 1.15, 1, 0.95, 0.8, 0.35])), **layers)

    def outlined(self, outline: np.ndarray, line: float, **layers: Opacity) -> None:
        """A shape kept free of what lies behind it, washed, and drawn around in ink of this strength."""
        self.wash(outline, silk=1, **layers)
        self.wash(ribbon(outline, [0.15, 0.08, 0.13, 0.07, 0.15]), ink=line)


def curve(*knots: complex, steps: int = 8) -> np.ndarray:
    """A smooth (Catmull-Rom) path through the knots."""
    padded = np.array([2 * knots[0] - knots[1], *knots, 2 * knots[-1] - knots[-2]])
    a, b, c, d = (padded[start : start + len(knots) - 1, None] for start in range(4))
    t = np.arange(steps) / steps
    path = b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2
    return np.append(path, knots[-1])


def ribbon(path: np.ndarray, widths: ArrayLike) -> np.ndarray:
    """The outline of a band along a path, whose widths are spread evenly from its start to its end."""
    widths = np.asarray(widths)
    ahead = np.concatenate([path[1:2] - path[:1], path[2:] - path[:-2], path[-1:] - path[-2:-1]])
    half = np.interp(np.arange(len(path)) * ((len(widths) - 1) / (len(path) - 1)), np.arange(len(widths)), widths) / 2
    aside = 1j * ahead / (np.abs(ahead) + 1e-9) * half
    return np.concatenate([path + aside, (path - aside)[::-1]])


def disc(centre: complex, radius: float) -> np.ndarray:
    return centre + radius * np.exp(1j * np.linspace(0, 2 * np.pi, int(12 + 4 * radius)))


def glow(centre: complex, reach: float, strength: float) -> Opacity:
    """A wash that is drawn out with water from its centre."""
    return lambda places: strength * np.exp(-((np.abs(places - centre) / reach) ** 2))


def heading(degrees: float) -> complex:
    """A step of length 1: 0 is to the right, 90 is up."""
    return np.exp(-1j * np.radians(degrees))
