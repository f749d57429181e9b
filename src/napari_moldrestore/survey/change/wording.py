"""A change in plain sentences, the same in the dock, the command and the report."""

from ...formats.envi.reading import RESTORED
from ...formats.photographs.reading import LOSSY
from ..measuring import area_text
from .states import Change, State


def verdict(change: Change, pixel_mm: float | None) -> str:
    parts = {
        "is newly damaged": change.new_pixels,
        "is denser": change.pixels(State.DENSER),
        "is gone": change.gone_pixels,
        "is fainter": change.pixels(State.FAINTER),
    }
    told = ", ".join(f"{area_text(pixels, pixel_mm)} {what}" for what, pixels in parts.items() if pixels)
    return f"{told}." if told else "No change was found."


def limits(change: Change, pixel_mm: float | None) -> str:
    """How large a change must be to count."""
    return (
        f"A change counts from {change.threshold:.1f} ΔE over {area_text(change.smallest, pixel_mm)}, and needs more "
        "on edges and dark paint. An even change of the whole object is taken for light."
    )


def cautions(change: Change, pixel_mm: float | None) -> list[str]:
    found, share = [], change.not_compared / change.states.size
    earlier = change.overlay.earlier
    if share >= 0.05:
        found.append(f"{share:.0%} of the picture is not in both captures, and is white on the map.")
    if change.gone_unmarked:
        found.append(
            f"{area_text(change.gone_unmarked, pixel_mm)} of what is gone was never marked as damage. "
            "Check that it was not part of the object."
            + " Unmarked damage that went can also pass for new."
            * bool(change.new_pixels)
        )
    if any(LOSSY in cube.notes for cube in (earlier, change.overlay.later)):
        found.append("JPEG smears colour, so small changes on bright edges may be false.")
    if change.overlay.later_is_predicted:
        found.append("The later capture is a virtual restoration, so this is no change of the object.")
    elif earlier.source and RESTORED in earlier.source.header:
        found.append(
            "The earlier capture is a virtual restoration, so the damage that was removed from it counts as new."
        )
    return found
