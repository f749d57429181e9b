"""One reference, measured on the scan's own columns and bands, in the scan's own stored numbers."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...cube import Cube, Source
from ...errors import MoldRestoreError, Undecided
from ...progress import SILENT
from ...tiling import thinned
from ..envi.header import items
from ..envi.pairs import scan_name
from ..envi.reading import map_envi
from ..envi.scale import declared_quantity, declared_scale, no_data_value
from ..images import is_tiff
from ..scratch import scratch_array
from ..stacks.folder import read_folder
from ..stacks.pages import read_pages
from ..stacks.planes import Treatment, stacked
from ..stacks.register import move_band
from ..stacks.tags import plane_of
from ..wavelengths.lists import MissingWavelengths, header_wavelengths
from .flats import Frames

MOST_LINES = 64
SAME_BAND_NM = 5
FULL_SCALES = {(2**bits - 1) << shift for bits in (8, 10, 12, 14, 15, 16) for shift in (0, 16 - bits)}
"""Where sensors clip, with their bits at either end of a 16-bit number."""
CLIPPED_SHARE = 0.1
"""An element is clipped if more than this share of its lines reach the ceiling."""
PATTERN_CORRELATION = 0.3
"""Noise is independent from band to band and from column to column, and a frame's shading is not."""


class Line(NamedTuple):
    """What the lines of a reference come to. The mean and where it is clipped are (columns, bands)."""

    mean: np.ndarray
    clipped: np.ndarray
    noise: np.ndarray
    """(bands,) the standard deviation of one reading."""
    readings: int


class Reference:
    def __init__(self, path: Path | Frames, scan: Cube) -> None:
        if isinstance(path, Path) and not path.exists():
            raise MoldRestoreError("It does not exist.")
        assert scan.source is not None
        self.name, self._scan, self._along = name_of(path), scan, 1
        if isinstance(path, tuple) or path.is_dir() or is_tiff(path):
            self._from_pictures(path)
        else:
            self._from_envi(path)
        self.declares_scale = bool((self._gain != 1).any() or self._offset.any())
        header, (rows, columns, _) = self.source.header, self.stored.shape
        # One column is the spectrum of a small target. With the same binning, another width is another crop.
        self._across = max(1, columns // scan.shape[1])
        cropped = self._across > 1 and "binning" in header and _same(header, scan.source.header, "binning")
        if columns > 1 and (columns != self._across * scan.shape[1] or cropped):
            raise MoldRestoreError(
                f"It is {columns} columns wide, but the scan's width is {scan.shape[1]}, and not by binning."
            )
        self.is_binned = self._across * self._along > 1
        self.covers_scan = rows > 1 and (rows, columns) == tuple(self._across * length for length in scan.size)

    @cached_property
    def is_frame(self) -> bool:
        """Whether it is a picture of the whole field. A line scanner's lines differ only by noise."""
        if not self.covers_scan or "fps" in self.source.header:  # Specim's line rate.
            return False
        sample = self.stored[thinned(self.stored.shape, 128)][..., :: -(-self.stored.shape[2] // 16)]
        sample = np.nan_to_num(sample.astype(float), posinf=0, neginf=0)
        rest = sample - sample.mean(axis=0)
        rest /= np.maximum(rest.std(axis=(0, 1)), 1e-30)
        products = rest[:, 1:] * rest[:, :-1], rest[..., 1:] * rest[..., :-1]
        return any(product.size and product.mean() > PATTERN_CORRELATION for product in products)

    @cached_property
    def line(self) -> Line:
        lines = self._lines
        total, count, steps, at_top = np.zeros((4, *lines.shape[1:]), np.float32)
        previous = None
        for line in lines:
            known = self._known(line)
            values = np.where(known, line, 0).astype(np.float32)
            total += values
            count += known
            at_top += line == self._top
            if previous is not None:
                steps += np.abs(values - previous)
            previous = values
        mean = self._on_scan(total / np.maximum(count, 1, dtype=float))
        if len(lines) > 1:
            steps /= len(lines) - 1
            noise = np.median(self._on_scan(steps) - self._on_scan(0 * steps), axis=0)
            noise /= np.sqrt(self._across * self._along)
        else:  # Neighbours must stand in for repeats. They also differ by their pattern, so the quieter way is taken.
            ways = [np.median(np.abs(np.diff(mean, axis=axis))) for axis in (0, 1) if mean.shape[axis] > 1]
            noise = np.full(mean.shape[1], min(ways, default=0))
        # Whatever the ceiling, an element that stays on the highest number while the others vary is clipped.
        stuck = len(lines) >= 4 and steps.mean() > 0.5 and (at_top > 0.75 * len(lines)).any()
        clips = stuck or (self._top in FULL_SCALES and at_top.sum() > 1)
        clipped = self._binned((at_top > CLIPPED_SHARE * len(lines)) & clips) > 0
        return Line(mean, clipped, np.abs(noise) * np.sqrt(np.pi) / 2, len(lines))

    def frame(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """These rows of the scan as (rows, columns, bands), with NaN for no data, and where they are clipped."""
        block = self.stored[rows.start * self._across : rows.stop * self._across]
        block = np.asarray(block).reshape(-1, self._across, *block.shape[1:])
        values = np.where(self._known(block), block, np.nan).mean(axis=1)
        clipped = (block == self._top).any(axis=1) & (self._top in FULL_SCALES or bool(self.line.clipped.any()))
        return self._on_scan(values), self._binned(clipped) > 0

    @property
    def _lines(self) -> np.ndarray:
        return np.asarray(self.stored[:: -(-len(self.stored) // MOST_LINES)])

    @cached_property
    def _top(self) -> float:
        return max(float(line.max(where=self._known(line), initial=0)) for line in self._lines)

    def _known(self, values: np.ndarray) -> np.ndarray:
        return np.isfinite(values) if self._no_data is None else np.isfinite(values) & (values != self._no_data)

    def _binned(self, values: np.ndarray) -> np.ndarray:
        *rows, columns, bands = values.shape
        grouped = values.reshape(*rows, columns // self._across, self._across, bands // self._along, self._along)
        return grouped.mean(axis=(-3, -1))[..., self._bands]

    def _on_scan(self, values: np.ndarray) -> np.ndarray:
        """A reference that declares no scale is taken to have the scan's."""
        if not self.declares_scale:
            return self._binned(values)
        gain = np.where(self._scan.gain == 0, 1, self._scan.gain)
        return (self._binned(values * self._gain + self._offset) - self._scan.offset) / gain

    def _from_envi(self, path: Path) -> None:
        self.stored, self.source, _ = map_envi(path)
        header, bands, wanted = self.source.header, self.stored.shape[2], self._scan.shape[2]
        self.quantity = declared_quantity(header, scan_name(path))
        self._no_data = no_data_value(header, self.stored.dtype)
        self._gain, self._offset, _ = declared_scale(header, bands)
        if bands % wanted:
            raise MoldRestoreError(f"It has {bands} bands, but the scan has {wanted}.")
        self._along = bands // wanted
        self._bands = np.arange(wanted)[:: self._direction_of_bands()]

    def _from_pictures(self, path: Path | Frames) -> None:
        """A frame camera's flats, read as the scan's pictures are. Without wavelengths, they follow the scan's."""
        scan = self._scan
        assert scan.source is not None
        treatment = Treatment(*(scan.source.options.get(name, True) for name in Treatment._fields))
        wanted = scan.wavelengths[np.argsort(scan.order)]

        def read(nm: list[float] | None) -> Cube:
            if isinstance(path, tuple):
                stack = stacked([plane_of(frame) for frame in path], treatment, SILENT)
                return stack.cube(wanted, self.name, (), Source(path[0], tuple(dict.fromkeys(path))))
            if path.is_dir():
                return read_folder(path, nm, None, treatment, False, (), SILENT)
            return read_pages(path, nm, treatment, (), SILENT)

        try:
            try:
                cube = read(None)
            except MissingWavelengths:
                cube = read([row.nm or 0 for row in scan.source.pictures if not row.left_out] or wanted.tolist())
        except (MissingWavelengths, Undecided) as error:
            raise MoldRestoreError(error.fault) from None
        assert cube.source is not None
        self.stored, self.source, self.quantity, self._no_data = cube.stored, cube.source, None, cube.no_data
        self._gain, self._offset = cube.gain[0], cube.offset[0]
        distances = np.abs(wanted[:, None] - cube.wavelengths)
        if (lacking := wanted[distances.min(axis=1) > SAME_BAND_NM]).size:
            raise MoldRestoreError(f"It has no band at {lacking[0]:g} nm.")
        if cube.stored.dtype.kind == scan.stored.dtype.kind == "u" and cube.stored.itemsize != scan.stored.itemsize:
            raise MoldRestoreError("Its bit depth or its colour profile is not the scan's.")
        self._bands = cube.order[distances.argmin(axis=1)]
        if (moved := scan.source.options.get("register")) and cube.size == scan.size:  # Its dust must move along.
            self.stored = scratch_array(cube.shape[::-1], cube.stored.dtype).T
            self.stored[:] = cube.stored
            for name, band in zip(scan.source.options["pictures"], self._bands, strict=True):
                if name in moved:
                    move_band(self.stored[..., band], np.array(moved[name]), cube.no_data)

    def _direction_of_bands(self) -> int:
        """1 if its bands run as the scan's do, and -1 if they run backwards, as far as the two headers tell."""
        assert self._scan.source is not None
        with suppress(MissingWavelengths):
            own = header_wavelengths(self.source.header, self.stored.shape[2])[0].reshape(-1, self._along).mean(axis=1)
            wanted = header_wavelengths(self._scan.source.header, len(own))[0]
            spacing = max(np.ptp(wanted) / len(wanted), 1)
            for direction in (1, -1):
                if np.abs(own[::direction] - wanted).max() <= spacing:
                    return direction
            raise MoldRestoreError(
                f"Its wavelengths ({own.min():g}-{own.max():g} nm) are not the scan's "
                f"({wanted.min():g}-{wanted.max():g} nm)."
            )
        return 1


def name_of(path: Path | Frames) -> str:
    if isinstance(path, Path):
        return path.name
    return path[0].name + " and its like" * (len(set(path)) > 1)


def _same(one: Mapping[str, str], other: Mapping[str, str], key: str) -> bool:
    return items(one.get(key, "")) == items(other.get(key, ""))
