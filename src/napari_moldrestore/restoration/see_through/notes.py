"""What was learned, in plain sentences. Where the damage clears is for `spectra` to say, and its kinds for `survey`."""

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
    notes = _how_much_shows(damage)
    if (clean := damage.spared & (damage.shaded == 0)).any():
        spared = np.count_nonzero(clean) / np.count_nonzero(mask)
        notes.append(f"{spared:.0%} of the mask holds no damage, and was left as it was measured.")
    if damage.palette.scan.registration is not None:
        shift = np.abs(damage.palette.scan.registration[:, :2]).max() * damage.palette.scan.step
        notes.append(f"The bands are up to {shift:.1f} px out of register. That was allowed for, and is left as it is.")
    outline = near(mask, 1) & ~mask
    if np.count_nonzero(damage.missed & outline) > MISSED_RIM * np.count_nonzero(outline):
        notes.append("Faint damage goes on beyond the mask. Grow the mask to leave no halo.")
    return tuple(notes)


def _how_much_shows(damage: Damage) -> list[str]:
    """The substances are neither counted nor named, since several may make one kind, and one may make two."""
    shown = []
    for substance, shares in enumerate(damage.shares[1:].reshape(-1, len(AMOUNTS))):
        level = 1 + substance * len(AMOUNTS) + np.searchsorted(np.cumsum(shares * AMOUNTS), shares @ AMOUNTS / 2)
        covered = Covered(damage.layer, damage.palette.centre, levels(damage.layer)[0][:, [level]])
        shown.append(float(covered.transmittance.min()))
    notes, clear = [], sorted(share for share in shown if share >= OPAQUE)
    if len(clear) < len(shown):
        some = "Some of the damage" if clear else "The damage"
        notes.append(f"{some} is often opaque. There, the paint was judged from other bands and the surroundings.")
    if clear:
        span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (clear[0], clear[-1])))
        rest = "The rest" if notes else "The damage"
        notes.append(f"{rest} lets {span} of the paint show, at its usual thickness and in its darkest band.")
    return notes
