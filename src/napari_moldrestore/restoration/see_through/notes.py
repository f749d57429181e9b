"""What was learned, in plain sentences. Where the damage clears is measured by `spectra`, and is not said here."""

import numpy as np

from ...model.damage import Damage
from ...model.grids import near
from ...model.hypotheses import AMOUNTS, levels
from ...model.layer import Covered

OPAQUE = 0.03
MISSED_RIM = 0.3
"""The share of the mask's outline along which the damage must go on, before that is worth saying."""


def describe(damage: Damage, mask: np.ndarray) -> tuple[str, ...]:
    """The mask is the working copy's."""
    count, by_level = damage.layer.substances, damage.shares[1:].reshape(-1, len(AMOUNTS))
    notes = [f"{count} kinds of damage were told apart by their spectra."] if count > 1 else []
    for kind, shares in enumerate(by_level):
        level = 1 + kind * len(AMOUNTS) + np.searchsorted(np.cumsum(shares * AMOUNTS), shares @ AMOUNTS / 2)
        shown = Covered(damage.layer, damage.palette.centre, levels(damage.layer)[0][:, [level]]).transmittance.min()
        name = f"Kind {kind + 1} makes up {shares.sum() / by_level.sum():.0%} of it, and" if count > 1 else "The damage"
        if shown < OPAQUE:
            notes.append(f"{name} is often opaque. There, the paint was judged from other bands and the surroundings.")
        else:
            notes.append(f"{name} lets {shown:.0%} of the paint show, at its usual thickness and darkest wavelength.")
    if damage.spared.any():
        spared = np.count_nonzero(damage.spared) / np.count_nonzero(mask)
        notes.append(f"{spared:.0%} of the mask holds no damage, and was left as it was measured.")
    if damage.palette.scan.registration is not None:
        shift = np.abs(damage.palette.scan.registration[:, :2]).max() * damage.palette.scan.step
        notes.append(f"The bands are up to {shift:.1f} px out of register. That was allowed for, and is left as it is.")
    outline = near(mask, 1) & ~mask
    if np.count_nonzero(damage.missed & outline) > MISSED_RIM * np.count_nonzero(outline):
        notes.append("Faint damage goes on beyond the mask. Grow the mask to leave no halo.")
    return tuple(notes)
