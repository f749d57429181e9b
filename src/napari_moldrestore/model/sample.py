"""A sample of masked pixels, and how well a layer explains it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .algebra import diagonal, stacked
from .hypotheses import Hypotheses, level_shares, levels
from .layer import HUES, Covered, Layer
from .mixture import relative_densities
from .palette import LAGS, Palette, pixels_at


@dataclass(frozen=True, eq=False)
class Explanation:
    """Of each pixel of a sample, under one layer."""

    by_level: np.ndarray
    """(levels, pixels) log likelihoods."""
    shares: np.ndarray
    """How common each level is."""
    evidence: np.ndarray
    """The log likelihood over all levels."""
    level: np.ndarray
    paint: np.ndarray
    """The likeliest level, and the likeliest class under it."""


@dataclass(frozen=True, eq=False)
class Sample:
    palette: Palette
    rows: np.ndarray
    columns: np.ndarray
    depth: np.ndarray
    """Steps from each pixel to the mask's edge."""
    partners: np.ndarray
    """(bands, pixels): the pixel a few steps further out, which mostly shows the same paint under less damage."""
    seen: np.ndarray
    terms: np.ndarray
    shares: np.ndarray
    means: np.ndarray
    """The local shares and means of the classes: see `Palette.around`."""

    @classmethod
    def at(cls, palette: Palette, rows: np.ndarray, columns: np.ndarray, depths: np.ndarray) -> Self:
        scan = palette.scan
        around = np.ravel_multi_index((rows + LAGS[:, :1], columns + LAGS[:, 1:]), depths.shape, mode="clip")
        usable = scan.measured.take(around) & ~scan.backdrop.take(around)
        outward = np.where(usable, depths.take(around), np.inf).argmin(axis=0), np.arange(len(rows))
        seen = pixels_at(scan.image, rows, columns)
        partners = np.where(usable[outward], pixels_at(scan.image, *np.divmod(around[outward], depths.shape[1])), seen)
        depth = depths[rows, columns].astype(np.float32)
        return cls(palette, rows, columns, depth, partners, seen, palette.terms(seen), *palette.around(rows, columns))

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, chosen: np.ndarray) -> Self:
        """The pixels with these numbers."""
        names = "rows", "columns", "depth", "partners", "seen", "terms", "shares"
        return replace(self, means=self.means[chosen], **{name: getattr(self, name).take(chosen, -1) for name in names})

    def explained(self, layer: Layer) -> Explanation:
        densities, top = Hypotheses(self.palette, layer).densities(self.terms, self.shares)
        by_level = densities.sum(axis=1)
        shares = level_shares(by_level)
        level = np.argmax(by_level * shares[:, None], axis=0)
        paint = densities[level, :, np.arange(len(self))].argmax(axis=1)
        return Explanation(top + np.log(by_level), shares, top + np.log(shares @ by_level), level, paint)

    def evidence_with_last(self, layer: Layer, before: Explanation) -> np.ndarray:
        """A quick `explained(layer).evidence`, for a layer that only adds a substance to the one of `before`."""
        densities, top = Hypotheses(self.palette, layer, len(before.shares)).densities(self.terms, self.shares)
        by_level, top = relative_densities(np.vstack([before.by_level, top + np.log(densities.sum(axis=1))]))
        return top + np.log(level_shares(by_level) @ by_level)

    def texture(self, layer: Layer, found: Explanation) -> np.ndarray:
        """The covariance of a step to a pixel nearby, if the damage there were the same."""
        covered = Covered(layer, self.palette.means.take(found.paint, 1), levels(layer)[0].take(found.level, 1))
        shown = np.minimum(covered.by_paint, 1)
        covariance = self.palette.texture.take(found.paint, 2) * shown * shown[:, None]
        diagonal(covariance)[:] += 2 * covered.variance(self.palette.noise, distrust=0)
        return covariance

    def slopes(self, layer: Layer) -> np.ndarray:
        """(substances, bands, pixels): how a little more of each, laid on top, would change what is seen."""
        bare = np.zeros((layer.substances + HUES, len(self)), np.float32)
        return Covered(layer, self.seen, bare).jacobian[: layer.substances]

    def local_paint(self, paint: np.ndarray) -> np.ndarray:
        """(bands, pixels): the local mean of one class for each pixel."""
        return stacked(self.means[np.arange(len(self)), paint])
