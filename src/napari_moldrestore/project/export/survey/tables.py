"""A survey's numbers, for spreadsheets and other programs."""

from collections.abc import Sequence
from pathlib import Path

from ....formats.images import write_image
from ....formats.writing.tables import write_csv
from ....spectra.matching import Ranking
from ....survey.measuring import DamageSurvey

SPOTS = (
    *("spot", "kind", "kind_number", "row", "column", "from_top_mm", "from_left_mm", "area_pixels", "area_mm2"),
    *("mean_delta_e", "max_delta_e", "predicted_paint", "predicted_paint_srgb"),
)
KINDS = ("kind_number", "kind", "colour", "spots", "area_pixels", "area_mm2", "mean_delta_e", "by_hand")
REFERENCES = ("place", "rank", "reference", "angle_degrees", "from_nm", "to_nm", "caveat")


def write_tables(folder: Path, found: DamageSurvey, pixel_mm: float | None) -> None:
    """Without a pixel size, the columns in mm are empty."""
    mm = pixel_mm or float("nan")
    places = {kind.number: place for place, kind in enumerate(found.kinds, 1)}
    spots = (
        (
            *(spot.number, spot.kind.name, places[spot.kind.number], spot.row, spot.column),
            *((spot.row + 0.5) * mm, (spot.column + 0.5) * mm, spot.pixels, spot.pixels * mm**2),
            *(round(spot.severity, 1), round(spot.worst, 1), spot.paint, spot.paint_colour),
        )
        for spot in found.spots
    )
    kinds = (
        (
            *(place, kind.name, kind.colour, kind.spots, kind.pixels, kind.pixels * mm**2),
            *(round(kind.severity, 1) if kind.pixels else None, "; ".join(kind.by_hand)),
        )
        for place, kind in enumerate(found.kinds, 1)
    )
    write_csv(folder / "spots.csv", SPOTS, spots)
    write_csv(folder / "kinds.csv", KINDS, kinds)
    write_image(folder / "kinds.tif", found.labels)
    write_image(folder / "severity.tif", found.fit.severity)


def write_rankings(path: Path, rankings: Sequence[Ranking]) -> None:
    rows = (
        (each.curve.name, rank, match.name, round(match.degrees, 2), *each.nm[[0, -1]], each.caveat)
        for each in rankings
        for rank, match in enumerate(each.matches, 1)
    )
    write_csv(path, REFERENCES, rows)
