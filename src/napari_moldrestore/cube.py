"""The one cube type: a lazy (rows, columns, bands) array of reflectance, in ascending nanometres."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .errors import MoldRestoreError
from .photograph import NO_DATA, Photograph
from .progress import SILENT, Progress
from .stamps import Stamp, refuse_cut_short, sample_of, stamped
from .tiling import EVERYTHING, Window, tiles

BLOCK_VALUES = 2**21
"""Numbers read at a time when streaming: few enough to stay in the processor's cache."""
INFRARED_FROM_NM = 780
NOT_A_CUBE = (
    "A scan must be a Cube, which knows its wavelengths. Wrap a (rows, columns, bands) array with "
    "Cube.from_array(array, wavelengths), or open a file with open_cube(path)."
)


class Picture(NamedTuple):
    """A row in the table of a folder of bands."""

    name: str
    nm: float | None
    left_out: str = ""
    """Why it is not a band, in a few words. Empty if it is one."""


@dataclass(frozen=True)
class Source:
    """Where a cube came from. `open_cube(path, **options)` opens it again; the options are plain JSON values."""

    path: Path
    data_files: tuple[Path, ...]
    """The files that hold its numbers, which a recipe hashes."""
    other_files: tuple[Path, ...] = ()
    """Its header and references. These and the data files are never written."""
    header: Mapping[str, str] = field(default_factory=dict)
    interleave: str = "bsq"
    options: Mapping[str, Any] = field(default_factory=dict)
    pictures: tuple[Picture, ...] = ()
    """All that a folder of bands holds, used or not, in the order of the names."""
    pixel_mm: float | None = None
    pixel_note: str = ""
    """The width of a pixel on the object, and where the file says so, or why what it says is not believed."""
    leading: Path | None = None
    """The file by which autosaved work knows a folder, whichever pictures are used. Otherwise the first data file."""
    sample: tuple[int, bytes] | None = field(default=None, repr=False, compare=False)
    """The size and some pieces of that file, when the scan was opened."""
    stamps: Mapping[Path, Stamp | None] = field(default_factory=dict, repr=False, compare=False)
    """Each file as it was when it first became part of the source."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "stamps", stamped((*self.data_files, *self.other_files), self.stamps))
        if self.sample is None and self.data_files:
            object.__setattr__(self, "sample", sample_of(self.leading or self.data_files[0]))


@dataclass(frozen=True, eq=False)
class Changes:
    """Pixels that replace the stored ones, so that a restored cube is not a second copy."""

    index: np.ndarray
    """(rows, columns) int32: each pixel's row in `values`, or -1."""
    values: np.ndarray
    """(pixels, bands), in the stored type and band order."""


@dataclass(frozen=True, eq=False)
class FlatField:
    """A frame camera's references, as two (rows, columns, bands) arrays. A count becomes `(count - dark) / span`."""

    dark: np.ndarray
    span: np.ndarray
    """The white frame above its dark one, with NaN for a dead element."""


@dataclass(frozen=True, eq=False)
class Cube:
    """A scan: a lazy (rows, columns, bands) array of reflectance, in ascending wavelength.

    Get one from `open_cube` or `Cube.from_array`. `np.asarray(cube)` reads all of it; `read` and `pixels` read parts.

    Attributes
    ----------
    wavelengths : (bands,) ndarray
        In nm, ascending.
    good : (bands,) ndarray of bool
        False for bad bands.
    notes : tuple of str
        What was assumed about the file.

    Notes
    -----
    Reflectance is `(stored * gain + offset) * tile / white`, as float32, with 1 for white and no-data as NaN.
    `stored`, `gain`, `offset`, `tile` and `flat` are in the file's band order. All else is in ascending wavelength.

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> cube = mr.make_sample(size=64, bands=25).moldy
    >>> np.asarray(cube).shape
    (64, 64, 25)
    >>> cube.read(np.s_[:20, :30], [cube.band_at(550)]).shape
    (20, 30, 1)
    >>> cube.pixels([5, 6], [10, 10]).shape
    (2, 25)
    """

    stored: Any
    """(rows, columns, bands): a memory map, or any array that is read by slicing."""
    wavelengths: np.ndarray
    order: np.ndarray
    """The stored band that holds each wavelength."""
    good: np.ndarray
    """False for bands that the file marks as bad. They are never evidence."""
    gain: np.ndarray
    """(1, bands), or (columns, bands) after calibration against a line-scan reference; `offset` has the same shape."""
    offset: np.ndarray
    white: float = 1.0
    """The level of white, in a scan that declares no scale."""
    no_data: float | None = None
    name: str = "Scan"
    notes: tuple[str, ...] = ()
    """What was assumed about the file, in plain sentences."""
    source: Source | None = None
    changes: Changes | None = None
    flat: FlatField | None = None
    """Applied to the stored numbers before all else."""
    tile: np.ndarray | None = None
    """(bands,) factors from a white tile. They are not in the gain, so that an output keeps its source's scale."""
    quantity: Literal["radiance", "reflectance"] | None = None
    """What the numbers measure, where the file says so or a calibration makes it so."""
    photograph: Photograph | None = None
    """Its tone curves are applied to the stored numbers before all else."""
    withheld: np.ndarray | None = None
    """(rows, columns) bool: pixels whose reflectance reads as no-data, whatever is stored. See `without`."""

    @classmethod
    def from_array(
        cls,
        stored: Any,
        wavelengths: ArrayLike,
        *,
        gain: ArrayLike = 1.0,
        offset: ArrayLike = 0.0,
        good: ArrayLike = True,
        tile: np.ndarray | None = None,
        white: float = 1.0,
        no_data: float | None = None,
        quantity: Literal["radiance", "reflectance"] | None = None,
        name: str = "Scan",
        notes: tuple[str, ...] = (),
        source: Source | None = None,
    ) -> Self:
        """Wrap an array without reading it. Per-band arguments are in the array's order.

        Parameters
        ----------
        stored : (rows, columns, bands) array
            Any array that is read by slicing: NumPy, a memory map, dask or zarr. It is never written.
        wavelengths : (bands,) array_like
            In nm, in any order.
        gain, offset : float, or (bands,) or (columns, bands) array_like
            Reflectance is `(stored * gain + offset) * tile / white`.
        good : bool or (bands,) array_like of bool
            False for bands that are never evidence, and never changed.
        tile : (bands,) ndarray, optional
            Factors from a white tile. Unlike the gain, they are not part of the scale of what is written.
        white : float
            The level of white, after the gain and the offset.
        no_data : float, optional
            The stored value that means that nothing was measured.
        quantity : {"radiance", "reflectance"}, optional
            What the numbers measure, if that is known.
        name : str
            For messages and the report.
        notes : tuple of str
            What was assumed, in plain sentences.
        source : Source, optional
            The files that it was read from.

        Returns
        -------
        Cube

        Examples
        --------
        >>> import numpy as np
        >>> import napari_moldrestore as mr
        >>> cube = mr.Cube.from_array(np.full((2, 3, 2), [750, 250]), [900, 500], white=1000)
        >>> cube.wavelengths.tolist(), np.asarray(cube)[0, 0].astype(float).round(2).tolist()
        ([500.0, 900.0], [0.25, 0.75])
        """
        nm = np.asarray(wavelengths, float)
        if len(stored.shape) != 3 or 0 in stored.shape:
            raise MoldRestoreError(f"A scan needs rows, columns and bands, but this has the shape {stored.shape}.")
        if nm.shape != stored.shape[2:] or not np.isfinite(nm).all():
            raise MoldRestoreError(f"The scan has {stored.shape[2]} bands but {np.isfinite(nm).sum()} wavelengths.")
        order = np.argsort(nm, kind="stable")
        gain, offset, _ = np.broadcast_arrays(np.asarray(gain, float), np.asarray(offset, float), nm[None])
        good = np.broadcast_to(np.asarray(good, bool), nm.shape)
        return cls(
            stored,
            nm[order],
            order,
            good[order],
            gain,
            offset,
            white,
            no_data,
            name,
            notes,
            source,
            tile=tile,
            quantity=quantity,
        )

    @classmethod
    def from_photograph(
        cls, photograph: Photograph, stored: np.ndarray, nm: ArrayLike, *, name: str, notes: tuple[str, ...]
    ) -> Self:
        """Wrap a photograph's stored numbers. A signed type marks gaps with `NO_DATA`."""
        no_data = NO_DATA if stored.dtype.kind == "i" else None
        return replace(cls.from_array(stored, nm, no_data=no_data, name=name, notes=notes), photograph=photograph)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        """All of its reflectance, read into memory."""
        if copy is False:
            raise ValueError("A cube's reflectance is computed from its stored numbers, so it is always a copy.")
        return np.asarray(self.read(), dtype)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.stored.shape

    @property
    def size(self) -> tuple[int, int]:
        """Rows and columns: the shape of its masks."""
        return self.stored.shape[:2]

    @property
    def calibrated_by_element(self) -> bool:
        """Whether the calibration differs across the picture. No header can state that, so outputs hold reflectance."""
        return len(self.gain) > 1 or self.flat is not None

    @property
    def has_infrared(self) -> bool:
        return bool((self.wavelengths[self.good] >= INFRARED_FROM_NM).any())

    def band_name(self, band: int) -> str:
        """Such as "550 nm" or, in a photograph, "Green"."""
        return self.photograph.band_names[band] if self.photograph else f"{self.wavelengths[band]:.4g} nm"

    def band_at(self, nm: float) -> int:
        """The good band nearest to a wavelength."""
        return int(np.argmin(np.where(self.good, np.abs(self.wavelengths - nm), np.inf)))

    def usable_bands(self, spectra: np.ndarray) -> np.ndarray:
        """True for the good bands that a sample of (..., bands) spectra mostly has data in."""
        counts = np.count_nonzero(np.isfinite(spectra).reshape(-1, self.shape[2]), axis=0) * self.good
        return counts > counts.max() / 2

    def full_scale(self) -> np.ndarray:
        """Each band's reflectance just below the largest count that its integer type or its photograph holds."""
        gain, offset = self._scale(slice(None))
        photograph = self.photograph
        top = [tone[-2:].mean() for tone in photograph.tones] if photograph else np.iinfo(self.stored.dtype).max - 0.5
        return (np.asarray(top) * gain + offset).max(axis=0)[self.order] / self.white

    def strips(self) -> list[Window]:
        """Full-width windows of a good size for streaming."""
        return tiles(self.size, max(1, BLOCK_VALUES // (self.shape[1] * self.shape[2])))

    def crop(self, window: Window) -> Self:
        """A part of the cube, still unread. It has no `source`, since reopening that would give the whole."""
        gain, offset = (self._by_column(values, window[1]) for values in (self.gain, self.offset))
        changes = self.changes and Changes(self.changes.index[window], self.changes.values)
        flat = self.flat and FlatField(self.flat.dark[window], self.flat.span[window])
        part = replace(self, stored=self.stored[window], gain=gain, offset=offset, changes=changes, source=None)
        part = replace(part, flat=flat, photograph=self.photograph and self.photograph.crop(window))
        return part if self.withheld is None else replace(part, withheld=self.withheld[window])

    def without(self, protected: ArrayLike | None) -> Self:
        """This cube with no data at these pixels, so that no detector or method can learn from them."""
        if protected is None or not (where := of_size(protected, self.size, "protected area") != 0).any():
            return self
        return replace(self, withheld=where if self.withheld is None else where | self.withheld)

    def changed(self, index: np.ndarray, values: np.ndarray) -> Self:
        """This cube with some pixels replaced (see `Changes`), on top of those that it replaces already."""
        if self.changes is not None:
            kept = (self.changes.index >= 0) & (index < 0)
            index = index.copy()
            index[kept] = len(values) + np.arange(np.count_nonzero(kept))
            values = np.concatenate([values, self.changes.values[self.changes.index[kept]]], dtype=values.dtype)
        return replace(self, changes=Changes(index, values))

    def read(self, window: Window = EVERYTHING, bands: Any = slice(None)) -> np.ndarray:
        """Reflectance as a new (rows, columns, bands) array. The window may have steps; `bands` is a slice or array."""
        bands = _as_slice(self.order[bands])
        return self._decode(self.read_stored(window, bands), *window, bands)

    def pixels(self, rows: ArrayLike, columns: ArrayLike) -> np.ndarray:
        """The (pixels, bands) spectra at these positions."""
        rows, columns, bands = np.asarray(rows, np.intp), np.asarray(columns, np.intp), _as_slice(self.order)
        return self._decode(self.stored_pixels(rows, columns)[:, bands], rows, columns, bands)

    def project(self, weights: np.ndarray, window: Window = EVERYTHING, *, progress: Progress = SILENT) -> np.ndarray:
        """Stream (rows, columns, k) sums of reflectance under non-negative (bands, k) weights: colours, or wide bands.

        Where a pixel lacks some bands, the others stand in for them. With none left, its sum is NaN.
        """
        if self.withheld is not None:
            sums = replace(self, withheld=None).project(weights, window, progress=progress)
            sums[self.withheld[window]] = np.nan
            return sums
        part = self.crop(window)
        used = np.flatnonzero(weights.any(axis=1))
        weights = weights[used].astype(np.float32)
        bands = _as_slice(self.order[used])
        # Where decoding is the same for every pixel, it folds into the weights and saves two passes over the data.
        folded = not self.calibrated_by_element and self.no_data is None and self.photograph is None
        if folded:
            gain, offset = self._scale(slice(None))
            scaled = (weights * gain[0, bands, None] / self.white).astype(np.float32)
            shift = (offset[0, bands] / self.white @ weights).astype(np.float32)
        sums = np.empty((*part.size, weights.shape[1]), np.float32)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            for strip in progress.over(part.strips(), "Reading the scan"):
                if folded:
                    sums[strip] = part.read_stored(strip, bands).astype(np.float32, copy=False) @ scaled + shift
                else:
                    sums[strip] = part.read(strip, used) @ weights
                if not np.isfinite(sums[strip]).all():
                    gaps = ~np.isfinite(sums[strip]).all(axis=2)
                    spectra = part.read(strip, used)[gaps]
                    known = ~np.isnan(spectra)
                    sums[strip][gaps] = np.where(known, spectra, 0) @ weights * weights.sum(0) / (known @ weights)
        return sums

    def read_stored(self, window: Window = EVERYTHING, bands: Any = slice(None)) -> np.ndarray:
        """The numbers as a file would hold them, in its band order and memory layout. May be a view: do not write."""
        refuse_cut_short(self.stored)
        block = np.asarray(self.stored[window][:, :, bands])
        if self.changes is not None:
            index = self.changes.index[window]
            changed = index >= 0
            if changed.any():
                block = block.copy(order="K")
                values = self.changes.values
                rows = index[changed]
                block[changed] = values[rows, bands] if isinstance(bands, slice) else values[rows[:, None], bands]
        return block

    def stored_pixels(self, rows: ArrayLike, columns: ArrayLike) -> np.ndarray:
        rows, columns = np.asarray(rows, np.intp), np.asarray(columns, np.intp)
        refuse_cut_short(self.stored)
        values = np.asarray(getattr(self.stored, "vindex", self.stored)[rows, columns])  # dask and zarr need vindex.
        if self.changes is not None:
            index = self.changes.index[rows, columns]
            values[index >= 0] = self.changes.values[index[index >= 0]]
        return values

    def encode(self, spectra: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The stored numbers for new spectra at these pixels. NaN keeps what is stored, and no-data stays no-data."""
        values = self.stored_pixels(rows, columns)
        gain, offset = self._scale(columns)
        new = spectra[:, _as_slice(np.argsort(self.order))]
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.white != 1 or (gain != 1).any() or offset.any():
                new = (new - (offset / self.white).astype(np.float32)) * (self.white / gain).astype(np.float32)
            if self.flat is not None:
                new = new * self.flat.span[rows, columns] + self.flat.dark[rows, columns]
            replaced = np.isfinite(new) & ~self._missing(values)
            if self.photograph is not None:
                np.copyto(values, self.photograph.levels(new, values), casting="unsafe", where=replaced)
                return values
            if values.dtype.kind != "f":
                limits = np.iinfo(values.dtype)
                exact = np.promote_types(values.dtype, np.float32)
                new = np.clip(np.rint(new, dtype=exact), limits.min, limits.max)
            if self.no_data is not None:  # A restored value must not read as no-data.
                step = 1e-6 if values.dtype.kind == "f" else -1 if self.no_data > 0 else 1
                new = np.where(new == self.no_data, new + step, new)
            np.copyto(values, new, casting="unsafe", where=replaced)
        return values

    def _missing(self, values: np.ndarray) -> np.ndarray:
        missing = ~np.isfinite(values)
        return missing if self.no_data is None else missing | (values == self.no_data)

    def _decode(self, values: np.ndarray, rows: Any, columns: Any, bands: Any) -> np.ndarray:
        gain, offset = (part[:, bands] / self.white for part in self._scale(columns))
        with np.errstate(invalid="ignore", over="ignore"):
            even = values if self.photograph is None else self.photograph.light(values, bands)
            if self.flat is not None:
                even = (values - self.flat.dark[rows, columns][..., bands]) / self.flat.span[rows, columns][..., bands]
            reflectance = np.multiply(even, gain.astype(np.float32), dtype=np.float32)
        if offset.any():
            reflectance += offset.astype(np.float32)
        if self.no_data is not None or values.dtype.kind == "f":
            np.copyto(reflectance, np.nan, where=self._missing(values))
        if self.withheld is not None:
            reflectance[self.withheld[rows, columns]] = np.nan
        return reflectance

    def _scale(self, columns: Any) -> tuple[np.ndarray, np.ndarray]:
        """The gain and the offset at these columns, with the tile's factors."""
        gain, offset = (self._by_column(part, columns) for part in (self.gain, self.offset))
        return (gain, offset) if self.tile is None else (gain * self.tile, offset * self.tile)

    @staticmethod
    def _by_column(values: np.ndarray, columns: Any) -> np.ndarray:
        return values if len(values) == 1 else values[columns]


def describe(cube: Cube) -> str:
    rows, columns, bands = cube.shape
    if photograph := cube.photograph:
        kind = f"{8 * photograph.pixels.itemsize}-bit {'colour' if photograph.colours == 3 else 'grey'} photograph"
        return f"{columns} wide x {rows} high, {kind}{' with an infrared one' * photograph.is_pair}"
    first, last = cube.wavelengths[[0, -1]]
    return f"{columns} wide x {rows} high, {bands} band{'s' * (bands > 1)}, {first:.0f}-{last:.0f} nm"


def refuse_plain_array(cube: object) -> None:
    """Raise for anything but a `Cube`."""
    if not isinstance(cube, Cube):
        raise MoldRestoreError(NOT_A_CUBE)


def of_size(picture: ArrayLike, size: tuple[int, int], what: str = "mask") -> np.ndarray:
    """A mask or another map as an array, if it has a scan's rows and columns."""
    if np.isscalar(size):  # The `size` of a plain array that was given for the scan.
        raise MoldRestoreError(NOT_A_CUBE)
    picture = np.asarray(picture)
    if picture.shape != size:
        found, wanted = (" x ".join(map(str, shape)) for shape in (picture.shape, size))
        raise MoldRestoreError(f"The {what} has the shape {found}, but the scan {wanted}. Use one made for this scan.")
    return picture


def _as_slice(bands: np.ndarray) -> Any:
    """A run of neighbouring bands as a slice, which reads without a copy."""
    if len(bands) and (np.diff(bands) == 1).all():
        return slice(int(bands[0]), int(bands[-1]) + 1)
    return bands
