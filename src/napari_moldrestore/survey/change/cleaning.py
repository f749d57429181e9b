"""A restoration against the object as it was really cleaned, which is the nearest thing to a truth."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ... import colour
from ...errors import MoldRestoreError
from ...progress import SILENT, Progress
from ...restoration.result import Restoration
from ...tiling import Window, grown, in_parallel
from .overlay import Overlay

WRONG = 5.0
"""A prediction this far from the cleaned object, in CIEDE2000, is plainly wrong."""
FEWEST_CLEANED, LEAST_CLEANED_SHARE = 30, 0.02


@dataclass(frozen=True)
class AgainstCleaning:
    """Mean CIEDE2000 from the later capture. Which pixels were cleaned is decided without the restoration."""

    ciede2000: float
    """Of the restoration, on the pixels of its mask that the cleaning plainly changed."""
    unrestored: float
    """Of the earlier capture itself, on those pixels."""
    wrong_share: float
    """The share of them on which the restoration is plainly wrong."""
    cleaned_pixels: int
    whole_mask: float
    """Of the restoration, on all of its mask that both captures show. Harm to sound paint counts here."""
    mask_pixels: int
    changed_outside: int
    """Pixels outside the mask that have plainly changed too."""
    noise: float
    """Of the earlier capture on undamaged paint, which no restoration can better."""
    blur_pixels: float
    """The sigma by which the restoration was softened to the later capture's focus."""

    @property
    def sentence(self) -> str:
        return (
            f"Where the cleaning changed the colour, the restoration is {self.ciede2000:.1f} ΔE from the cleaned "
            f"object, against {self.unrestored:.1f} with no restoration; {self.wrong_share:.0%} of those pixels are "
            f"off by {WRONG:g} or more. They are {self.cleaned_pixels / self.mask_pixels:.0%} of the mask. "
            f"Over all of it, the error is {self.whole_mask:.1f} ΔE."
        )

    @property
    def caveat(self) -> str:
        missed = f" {self.changed_outside:,} pixels outside the mask changed too, and are not in these figures."
        soft = " The later capture is less sharp, which hides fine errors."
        return (
            f"Undamaged paint differs by {self.noise:.1f} ΔE between the captures. The cleaned object is taken for the "
            "truth, so a stain that the cleaning left counts against a restoration that removed it, and for one that "
            f"did not.{missed * bool(self.changed_outside)}{soft * (self.blur_pixels >= 0.7)}"
        )


def against_cleaning(result: Restoration, overlay: Overlay, progress: Progress = SILENT) -> AgainstCleaning:
    """The overlay's earlier capture is the one that was restored."""
    later, windows = overlay.later, overlay.tiles
    if overlay.later_is_predicted:
        raise MoldRestoreError(f"{later.name} is itself a virtual restoration, and so no truth to measure against.")
    summed = zip(
        progress.over(windows, "Measuring the restoration"),
        in_parallel(partial(_sums, result, overlay), windows),
        strict=True,
    )
    totals = np.sum([sums for _, sums in summed], axis=0).tolist()
    cleaned, errors, unrestored, wrong, masked, all_errors, outside, sound, noise = totals
    if cleaned < max(FEWEST_CLEANED, LEAST_CLEANED_SHARE * masked):
        raise MoldRestoreError(f"{later.name} shows no cleaning: hardly anything under the mask has changed.")
    return AgainstCleaning(
        ciede2000=errors / cleaned,
        unrestored=unrestored / cleaned,
        wrong_share=wrong / cleaned,
        cleaned_pixels=int(cleaned),
        whole_mask=all_errors / masked,
        mask_pixels=int(masked),
        changed_outside=int(outside),
        noise=noise / max(sound, 1),
        blur_pixels=max(0.0, overlay.blur),
    )


def _sums(result: Restoration, overlay: Overlay, tile: Window) -> list[float]:
    window, inner = grown(tile, overlay.margin + 3, overlay.earlier.size)
    pair = overlay.pair(window)
    changed, known = overlay.differences(pair).sure[inner], pair.known[inner]
    mask, truth = result.mask[tile] & known, overlay.lab(pair.later, pair.known, later=True)[inner]
    unrestored = colour.ciede2000(overlay.lab(pair.earlier, pair.known)[inner], truth)
    errors = colour.ciede2000(overlay.lab(overlay.xyz(result.after, window), pair.known)[inner][mask], truth[mask])
    cleaned, sound = changed[mask], known & ~mask & ~changed
    where_cleaned = cleaned, errors[cleaned], unrestored[mask & changed], errors[cleaned] >= WRONG
    return [float(values.sum()) for values in (*where_cleaned, mask, errors, changed & ~mask, sound, unrestored[sound])]
