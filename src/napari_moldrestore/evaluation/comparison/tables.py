"""A comparison as tables and curves, which the window shows and the export writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...spectra.curves import Curve
from ..trials import colour_of

if TYPE_CHECKING:
    from ..measures import Measures
    from .run import Comparison, Entry

SIMULATED = "The truth is known because the mold is simulated. Real mold may behave otherwise."
BLUR = "Measures marked “around” set each spot against the mean of 60 clean pixels around it, and so reward blur."
UNRANKED = "They cannot say which method is best. To learn that, compare on simulated mold."


@dataclass(frozen=True)
class Measure:
    title: str
    source: str
    """The field of an entry that holds it."""
    name: str
    decimals: int
    help: str
    higher_is_better: bool | None = False
    """None for a measure by which methods cannot be ranked."""
    by_band: bool = True

    def of(self, entry: Entry) -> Measures | None:
        return getattr(entry, self.source)


_AROUND = "from the mean of the 60 clean pixels around each spot"
MEASURES = (
    Measure("RMSE", "truth", "RMSE", 4, "The typical error in reflectance"),
    Measure("SAM (rad)", "truth", "SAM", 4, "The error in the spectrum's shape, as an angle", by_band=False),
    Measure("PSNR (dB)", "truth", "PSNR", 1, "White over the error, as a mean over the bands", True),
    Measure("SSIM", "truth", "SSIM", 3, "How well the local structure agrees; 1 is perfect", True),
    Measure("CIEDE2000", "truth", "CIEDE2000", 2, "The mean colour error; about 1 is just visible", by_band=False),
    Measure("RMSE around", "surroundings", "RMSE", 4, f"The typical difference {_AROUND}", None),
    Measure("MAPE around (%)", "surroundings", "MAPE", 1, f"The mean relative difference {_AROUND}", None),
    Measure("MAE around", "surroundings", "MAE", 4, f"The mean absolute difference {_AROUND}", None),
)


@dataclass(frozen=True)
class Column:
    title: str
    decimals: int | None = None
    """None for text."""
    help: str = ""
    higher_is_better: bool | None = None

    def text(self, value: Any) -> str:
        if self.decimals is None:
            return str(value)
        return "" if np.isnan(value) else f"{value:.{self.decimals}f}"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[list[Any]]

    def without(self, *titles: str) -> Table:
        kept = [at for at, column in enumerate(self.columns) if column.title not in titles]
        return Table([self.columns[at] for at in kept], [[row[at] for at in kept] for row in self.rows])

    def markdown(self) -> str:
        lines = [[column.title for column in self.columns]]
        lines += [[column.text(value) for column, value in zip(self.columns, row, strict=True)] for row in self.rows]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines)


METHOD = Column("Method")
OVERALL = Column("Pigments right (%)", 1, "Overall accuracy: the test pixels that were put in their own class", True)
KAPPA = Column("Kappa", 3, "The same, corrected for chance; 1 is perfect", True)


def measures_in(comparison: Comparison) -> list[Measure]:
    return [measure for measure in MEASURES if measure.of(comparison.entries[0])]


def caveats(comparison: Comparison) -> list[str]:
    return [BLUR, UNRANKED] if comparison.truth_picture is None else [SIMULATED, BLUR]


def summary(comparison: Comparison) -> Table:
    """A row for each method."""
    measures, classified = measures_in(comparison), comparison.entries[0].pigments is not None
    columns = [METHOD, *_columns(measures), *[OVERALL, KAPPA] * classified]
    rows = []
    for entry in comparison.entries:
        values = [found.overall[measure.name] if (found := measure.of(entry)) else np.nan for measure in measures]
        if classified:
            values += [entry.pigments.overall, entry.pigments.kappa] if entry.pigments else [np.nan] * 2
        rows.append([entry.label, *values, entry.seconds, entry.error or " ".join(entry.notes)])
    return Table([*columns, Column("Seconds", 1, "The time that the restoration took"), Column("Notes")], rows)


def by_spot(comparison: Comparison, spots: list[int] | None = None) -> Table:
    """A row for each method in each spot, or in those given, which count from 0."""
    measures = measures_in(comparison)
    places = [Column(title, 0) for title in ("Spot", "Row", "Column", "Pixels")]
    rows = [
        [entry.label, spot + 1, *comparison.spots[spot].tolist(), *_values(entry, measures, "per_spot", spot)]
        for spot in spots or range(len(comparison.spots))
        for entry in comparison.finished
    ]
    return Table([METHOD, *places, *_columns(measures)], rows)


def by_band(comparison: Comparison, spot: int | None = None) -> Table:
    """A row for each method in each band, over all spots or in one."""
    measures = [measure for measure in measures_in(comparison) if measure.by_band]
    where = () if spot is None else (spot,)
    rows = [
        [entry.label, nm, *_values(entry, measures, "per_spot_and_band" if where else "per_band", (*where, band))]
        for entry in comparison.finished
        for band, nm in enumerate(getattr(entry.surroundings, "nm", ()))
    ]
    return Table([METHOD, Column("Wavelength (nm)", 1), *_columns(measures)], rows)


def by_pigment(comparison: Comparison) -> Table:
    """A row for each method in each painted class."""
    columns = [
        Column("Test pixels", 0),
        Column("Producer's accuracy (%)", 1, "How much of the class was found"),
        Column("User's accuracy (%)", 1, "How much of what was taken for the class really is it"),
    ]
    rows = [
        [entry.label, name, int(pixels), producers, users, found.overall, found.kappa]
        for entry in comparison.finished
        if (found := entry.pigments)
        for name, pixels, producers, users in zip(
            found.names, found.confusion.sum(axis=1), found.producers, found.users, strict=True
        )
        if pixels
    ]
    return Table([METHOD, Column("Pigment"), *columns, OVERALL, KAPPA], rows)


def error_curves(comparison: Comparison, measure: Measure, spot: int | None = None) -> list[Curve]:
    """A measure by wavelength for each method, over all spots or in one."""
    return [
        Curve(
            entry.label,
            colour_of(number),
            found.nm,
            found.per_band[measure.name] if spot is None else found.per_spot_and_band[measure.name][spot],
        )
        for number, entry in enumerate(comparison.entries)
        if (found := measure.of(entry))
    ]


def spot_spectra(comparison: Comparison, spot: int | None = None) -> list[Curve]:
    """The mean spectrum of one spot or of all for each method, and last that of the truth or the surroundings."""
    weights = comparison.spots[:, 2] * (1 if spot is None else np.arange(len(comparison.spots)) == spot)

    def mean(spectra: np.ndarray) -> np.ndarray:
        return np.ma.filled(np.ma.average(np.ma.masked_invalid(spectra), axis=0, weights=weights), np.nan)

    curves = [
        Curve(entry.label, colour_of(number), found.nm, mean(found.spectra), dashed=number > 0)
        for number, entry in enumerate(comparison.entries)
        if (found := entry.surroundings)
    ]
    first = comparison.entries[0]
    reference = first.truth or first.surroundings
    assert reference is not None
    name = "Clean truth" if first.truth else "Clean pixels around"
    return [*curves, Curve(name, colour_of(-1), reference.nm, mean(reference.reference))]


def pictures(comparison: Comparison) -> dict[str, np.ndarray]:
    truth = {} if comparison.truth_picture is None else {"Clean truth": comparison.truth_picture}
    return truth | {entry.label: entry.picture for entry in comparison.entries if entry.picture is not None}


def class_maps(comparison: Comparison) -> dict[str, np.ndarray]:
    """In the classes' colours, with no-data in grey."""
    colours = np.array([list(bytes.fromhex(colour_of(number)[1:])) for number in range(256)], np.uint8)
    return {entry.label: colours[entry.pigments.map] for entry in comparison.entries if entry.pigments}


def _columns(measures: list[Measure]) -> list[Column]:
    return [Column(item.title, item.decimals, item.help, item.higher_is_better) for item in measures]


def _values(entry: Entry, measures: list[Measure], part: str, index: Any) -> list[float]:
    return [float(getattr(measure.of(entry), part)[measure.name][index]) for measure in measures]
