"""What the conservator says about a restoration."""

from dataclasses import dataclass

from ..colour import ILLUMINANTS
from ..cube import Cube
from ..errors import MoldRestoreError

LARGEST_PIXEL_MM = 100_000


@dataclass(frozen=True)
class Record:
    """What the conservator says about a restoration. It goes into the report, and changes no pixel of the cube.

    Parameters
    ----------
    object : str
        The painting's title or inventory number.
    operator : str
        Who made the restoration.
    date : str
        In any form. Left empty, it is the day of the export.
    notes : str
        Free text.
    pixel_mm : float, optional
        The width of one pixel on the painting, in mm.
    illuminant : {"D65", "D50", "A"}
        The light under which the exported pictures show it.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> work = mr.Work(mr.make_sample(size=64, bands=25).moldy)
    >>> work.record = mr.Record(object="Plum branch", pixel_mm=0.35)
    >>> work.file_name
    'Plum branch'
    """

    object: str = ""
    """The painting's title or inventory number."""
    operator: str = ""
    date: str = ""
    """Left empty, it is the day of the export."""
    notes: str = ""
    pixel_mm: float | None = None
    """The width of one pixel on the painting."""
    illuminant: str = "D65"
    """The light under which the exported pictures show it."""

    def __post_init__(self) -> None:
        if self.pixel_mm is not None and not 0 < self.pixel_mm <= LARGEST_PIXEL_MM:
            raise MoldRestoreError(f"The pixel size must lie above 0 and up to {LARGEST_PIXEL_MM} mm.")
        if self.illuminant not in ILLUMINANTS:
            raise MoldRestoreError(f"The light must be one of {', '.join(ILLUMINANTS)}.")


def first_record(cube: Cube) -> Record:
    """What the scan's file already says."""
    return Record(pixel_mm=cube.source.pixel_mm if cube.source else None)


def pixel_origin(record: Record, cube: Cube) -> str:
    """Where the pixel size comes from, or why there is none. Every area in mm² rests on it."""
    stated, note = (cube.source.pixel_mm, cube.source.pixel_note) if cube.source else (None, "")
    if record.pixel_mm is None:
        return f"The pixel size is not known, so areas are in pixels. {'' if stated else note}".strip()
    return note if record.pixel_mm == stated else "The pixel size was given by the operator."
