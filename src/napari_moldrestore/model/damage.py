"""What is learned from a scan and its mask: the paint, the substances, and where the mask is too wide or tight."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import NoDamage
from ..progress import Progress
from ..tiling import in_parallel, scattered, tiles
from .algebra import stacked, transposed_times
from .fronts import Stain, measure_stain
from .grids import box_mean, depths, filled, grain, near, opened, without_lines
from .hypotheses import AMOUNTS, Hypotheses, levels
from .layer import Covered, Layer
from .palette import NO_DONOR, RIM, RULED_OUT, Palette, learn_palette, pixels_at
from .stains import (
    COLONY_GRAINS,
    DEEPEST,
    ceiling,
    enclosed_paints,
    is_drift,
    is_level,
    relative_grain,
    smooth_spots,
    wide_spots,
)
from .strokes import find_strokes
from .substances import Substances, find_substances
from .working_copy import WorkingCopy

BLOCK = 3
"""The pixels of a square of this size share their donors."""
BATCH = 512
"""Pixels at a time, so that their table of hypotheses stays in the processor's cache."""
LOOSE = 0.4
"""If this share of a mask is undamaged, the rest is learned from afresh, with the undamaged part as clean paint."""
FAINTEST, FAINT_RIM = 0.05, 1
"""The least mean amount around a pixel that counts as damage, and how many pixels beyond it may carry less."""
PLATEAU, GRAIN_SIDE = 0.5, 5
"""A square of this side is taken for a paint if it has less than this share of the damage's usual grain."""
STAIN_GAIN = 0.3
"""An even stain must explain this share of what the first fit did. Otherwise its front was some other edge."""
BROWN_MISFIT = 0.1**2
"""One that was only assumed to be brown must fit better than this. Otherwise it is a wash after all."""
UNDER_LINES, SPOT_WIDTH = 0.5, 7
"""A line of the object's is spared unless a spot this wide, with this share of the usual amount, lies over it."""
FRINGE = 10
"""How far outside the mask damage is looked for, pixel by pixel."""
CLEAN_ODDS, SUSPECT_ODDS, PLAIN_ODDS = 2.0, 1.0, 6.0
"""Log odds: that an unmasked pixel is clean, before looking; and of damage, around a pixel or in it alone."""
OVERSHARE, MIMIC_GAP = 4.0, 4.0
"""A class is unmasked damage if it is this many times as common inside the mask as along its edge, and if the
other classes under the layer explain it to within this much log likelihood."""
CLASS_SAMPLE = 3000
WIDEST_HOLE = 11
"""Gaps in the mask that are narrower than this may hold damage that it missed."""
OWN_PAINT = 0.8
"""If this share of what seemed damaged is writing or drawing, the rest is only its edge."""
NO_DAMAGE = (
    "There is no damage to be found under the mask: all of it looks like the object's own paint or writing, "
    "so nothing was changed. If there is a stain, draw the mask closer around it."
)


@dataclass(frozen=True, eq=False)
class Belief:
    """What each pixel's own spectrum and its donors say, before its neighbours are heard."""

    classes: np.ndarray
    levels: np.ndarray
    """(classes, pixels) and (levels, pixels) probabilities."""
    paint: np.ndarray
    """(bands, pixels): the classes' local means, weighted by those."""


@dataclass(frozen=True, eq=False)
class Damage:
    palette: Palette
    layer: Layer
    shares: np.ndarray
    """How common each level is."""
    spared: np.ndarray
    """(rows, columns): masked, but found to be clean paint."""
    missed: np.ndarray
    """(rows, columns): near the mask and outside it, but found to be damaged."""
    enclosed: np.ndarray
    """(rows, columns): under the damage, a painted shape whose colour occurs nowhere else."""
    strokes: np.ndarray
    """(rows, columns): writing or drawing that would pass for damage."""
    ceiling: np.ndarray
    """(rows, columns): deep inside an even stain, the largest amount that it can have. Elsewhere 0."""
    shaded: np.ndarray
    """(rows, columns): how much a shadow that was spared darkens the visible logs. Elsewhere 0."""
    further: Substances | None = None
    """These substances, and last the likeliest one that was not accepted."""

    def of(self, found: Substances) -> Damage:
        """The same, with these substances."""
        return replace(self, layer=found.layer, shares=found.shares, further=found.rival)

    @cached_property
    def rival(self) -> Damage | None:
        """The damage as it would be with that one."""
        return None if self.further is None else self.of(self.further)

    @cached_property
    def hypotheses(self) -> Hypotheses:
        return Hypotheses(self.palette, self.layer)

    def believe(self, rows: np.ndarray, columns: np.ndarray, palette: Palette | None = None) -> Belief:
        """`palette` may be this one with other donors."""
        palette, width = palette or self.palette, self.spared.shape[1]
        blocks, block = np.unique(rows // BLOCK * width + columns // BLOCK, return_inverse=True)
        shares, means = palette.around(*(BLOCK * part + BLOCK // 2 for part in np.divmod(blocks, width)))
        seen = pixels_at(palette.scan.image, rows, columns)
        classes, by_level = (np.empty((len(part), len(rows)), np.float32) for part in (palette.shares, self.shares))
        paint = np.empty_like(seen)
        for part, _ in tiles((len(rows), 1), BATCH):
            joint, _ = self.hypotheses.densities(palette.terms(seen[:, part]), shares[:, block[part]])
            by_level[:, part] = joint.sum(axis=1) * self.shares[:, None]
            classes[:, part] = np.tensordot(self.shares, joint, 1) / by_level[:, part].sum(axis=0)
            paint[:, part] = stacked((classes[:, part].T[:, None] @ means[block[part]])[:, 0])
        return Belief(classes, by_level / by_level.sum(axis=0), paint)


def learn_damage(scan: WorkingCopy, mask: np.ndarray, rng: np.random.Generator, progress: Progress) -> Damage:
    """The mask is the working copy's."""
    given, damage = mask, _learned(scan, mask, rng, progress.part(0, 0.6))
    if damage is not None and damage.shares[0] > LOOSE:
        # What may be damage is not learned from as paint.
        found = _damaged_part(damage.rival or damage, mask & ~damage.spared)
        if 0 < np.count_nonzero(found) < (1 - LOOSE / 2) * np.count_nonzero(mask):
            shaded, damage = damage.shaded, _learned(scan, found, rng, progress.part(0.6, 0.8))
            if damage is not None:
                damage = replace(
                    damage, spared=damage.spared | (mask & ~found), shaded=np.maximum(damage.shaded, shaded)
                )
            mask = found
    if damage is None:
        raise NoDamage(NO_DAMAGE)
    palette, missed = damage.palette, _missed(damage, mask)
    donors = np.where(
        missed | (palette.shares.take(palette.classes, mode="clip") <= RULED_OUT), NO_DONOR, palette.classes
    )
    damage = replace(damage, palette=replace(palette, donors=donors), missed=missed, spared=damage.spared & ~missed)
    # Shapes are judged on all of the damage. Cut by a tight or a holed mask, a spot would pass for a stroke.
    whole = (given | missed | ~opened((~given).view(np.uint8), WIDEST_HOLE).view(bool)) & ~scan.backdrop
    strokes = find_strokes(
        _amounts(damage, whole), scan.level, whole, stained=damage.layer.stained, progress=progress.part(0.8, 1)
    )
    if np.count_nonzero(strokes & mask & ~damage.spared) > OWN_PAINT * np.count_nonzero(mask & ~damage.spared):
        raise NoDamage(NO_DAMAGE)
    return replace(damage, strokes=strokes)


def _learned(scan: WorkingCopy, mask: np.ndarray, rng: np.random.Generator, progress: Progress) -> Damage | None:
    palette = learn_palette(scan, mask, rng)
    found = find_substances(palette, mask, rng, progress)
    if found is not None and (mimics := _mimics(palette, found, mask, rng)).any():
        donors = np.where(mimics.take(palette.donors, mode="clip"), NO_DONOR, palette.donors)
        palette = replace(palette, donors=donors, shares=np.where(mimics, RULED_OUT, palette.shares))
        found = find_substances(palette, mask, rng, progress.part(1, 1)) or found
    if found is None:
        return None
    nowhere, depth = np.zeros_like(mask), depths(mask)
    damage = Damage(palette, found.layer, found.shares, nowhere, nowhere, nowhere, nowhere, nowhere, nowhere).of(found)
    if not (wide := wide_spots(depth, found.layer.substances)).any():
        return damage
    amounts = _amounts(damage, wide).sum(axis=0)
    damage = replace(damage, enclosed=mask & enclosed_paints(amounts, wide, palette.on_line))
    stains = _even_stains(damage, amounts, depth, rng)
    shadows = [stain for stain in stains if stain.shadow]
    if stains and not shadows and (even := _as_even_stain(damage, found.gain, stains, depth, rng, progress.part(1, 1))):
        if not stains[0].assumed or even.layer.misfit.max() < BROWN_MISFIT:
            return even
        shadows = stains[:1]
    if shadows:
        shaded = np.max([shadow.where * np.float32(shadow.darkness) for shadow in shadows], axis=0)
        rest = mask & ~np.any([shadow.where for shadow in shadows], axis=0)
        again = _learned(scan, rest, rng, progress.part(1, 1))
        return again and replace(again, spared=again.spared | (mask & ~rest), shaded=np.maximum(again.shaded, shaded))
    if damage.enclosed.any():
        found = find_substances(palette, mask, rng, progress.part(1, 1), damage.enclosed) or found
    return damage.of(found)


def _even_stains(damage: Damage, amounts: np.ndarray, depth: np.ndarray, rng: np.random.Generator) -> list[Stain]:
    """The largest first."""
    scan = damage.palette.scan
    rough = relative_grain(scan.level, depth)
    stains: list[Stain] = []
    for where, roughness in sorted(smooth_spots(amounts, depth, rough), key=lambda spot: -np.count_nonzero(spot[0])):
        places = scattered(where, BATCH, rng)
        darkening = np.median(damage.believe(*places).paint - pixels_at(scan.image, *places), axis=1)
        deep = depth[where].max() >= DEEPEST  # A narrower spot has no middle to compare with its rim.
        level = deep and is_level(amounts, depth, where)
        stain = measure_stain(damage.palette, where, darkening, rng, level=level, smooth=roughness < COLONY_GRAINS[0])
        if stain is None or not (deep or stain.even):
            continue
        colony = roughness > COLONY_GRAINS[1 if level else 0] and not stain.lined
        if stain.shadow or not (colony or is_drift(stain, amounts, depth, roughness)):
            stains.append(replace(stain, darkness=abs(darkening[scan.bands.visible].mean())))
    return stains


def _as_even_stain(
    damage: Damage, gain: float, stains: list[Stain], depth: np.ndarray, rng: np.random.Generator, progress: Progress
) -> Damage | None:
    """Learned again with a clear stain as its first substance, since a veil would explain any paint beneath it."""
    stained = np.any([stain.where for stain in stains], axis=0)
    damage = replace(damage, palette=damage.palette.seen_through(stained))
    found = find_substances(damage.palette, depth > 0, rng, progress, damage.enclosed, stains[0])
    if found is None or (found.gain < STAIN_GAIN * gain and not stains[0].assumed):
        return None
    amounts = _amounts(damage.of(found), stained)
    if not all(stain.even or is_level(amounts[0], depth, stain.where) for stain in stains):
        return None
    most = np.array([ceiling(stain, amounts[0], depth) for stain in stains]).max(axis=0)
    return replace(damage.of(found), ceiling=most)


def _amounts(damage: Damage, where: np.ndarray) -> np.ndarray:
    """(substances, rows, columns)."""
    by_level = levels(damage.layer)[0][: damage.layer.substances]
    amounts = np.zeros((len(by_level), *where.shape), np.float32)
    for rows, columns, belief in _beliefs(damage, where):
        amounts[:, rows, columns] = by_level @ belief.levels
    return amounts


def _mimics(palette: Palette, found: Substances, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The classes that are really spots which the mask left out."""
    count, hypotheses = len(palette.shares), Hypotheses(palette, found.layer)
    edge = palette.donors[near(mask, 2 * RIM) & (palette.donors != NO_DONOR)]
    along = (np.bincount(edge, minlength=count) + 1) / (len(edge) + count)
    seen = pixels_at(palette.scan.image, *scattered(mask & palette.scan.measured, CLASS_SAMPLE, rng))
    joint, _ = hypotheses.densities(palette.terms(seen), palette.shares[:, None])
    inside = np.mean(joint[0] / (joint[0].sum(axis=0) + joint[1:].sum(axis=1).mean(axis=0)), axis=1)
    suspects = inside > OVERSHARE * along
    suspects[-1] = False
    for suspect in np.flatnonzero(suspects):
        members = pixels_at(palette.scan.image, *scattered(palette.donors == suspect, 100, rng))
        if members.size:
            joint, _ = hypotheses.densities(palette.terms(members), np.ones((count, 1), np.float32))
            others = np.tensordot(along * (inside <= OVERSHARE * along), joint[1:], (0, 1)).max(axis=0)
            gap = np.median(np.log(joint[0, suspect] / others))
            suspects[suspect] = gap < MIMIC_GAP
    return suspects


def _beliefs(damage: Damage, where: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Belief]]:
    """Yield rows, columns and their belief, a part at a time."""
    rows, columns = np.nonzero(where)
    parts = [(rows[part], columns[part]) for part, _ in tiles((len(rows), 1), 16 * BATCH)] if len(rows) else []
    return in_parallel(lambda part: (*part, damage.believe(*part)), parts)


def _damaged_part(damage: Damage, mask: np.ndarray) -> np.ndarray:
    """A paint may look like another under an even layer. But damage that has a grain is never even."""
    scan, layer = damage.palette.scan, damage.layer
    amounts, effect = np.zeros((2, *mask.shape), np.float32)
    confidence, kinds = scan.measured.astype(np.float32), np.zeros(mask.shape, np.uint8)
    for rows, columns, belief in _beliefs(damage, mask & scan.measured & ~scan.backdrop):
        state = levels(layer)[0] @ belief.levels
        change = transposed_times(Covered(layer, belief.paint, state).jacobian, state)
        amounts[rows, columns], confidence[rows, columns] = state.sum(axis=0), 1 - belief.classes[-1]
        kinds[rows, columns] = state[: layer.substances].argmax(axis=0)
        effect[rows, columns] = np.abs(change[scan.bands.visible].mean(axis=0))
    roughness = grain(scan.level, GRAIN_SIDE) / (box_mean(effect, GRAIN_SIDE) + 1e-3)
    amounts = filled(amounts[..., None], confidence[..., None])[..., 0]
    if (plain := amounts > AMOUNTS[1] / 2).any():
        usual = np.median(amounts[plain])
        for kind in np.unique(kinds[plain]):
            own = plain & (kinds == kind)
            # The paint's own grain adds to that of thin damage, so the thick has more say.
            grainy = np.quantile(roughness[own], 0.5, weights=effect[own] ** 2 + 1e-9, method="inverted_cdf")
            amounts[(kinds == kind) & (roughness < PLATEAU * grainy)] = 0
        amounts = without_lines(amounts)
        amounts[damage.palette.on_line & (opened(amounts, SPOT_WIDTH) < UNDER_LINES * usual)] = 0
    return mask & near((box_mean(amounts.clip(0, AMOUNTS[1]), 3) > FAINTEST) | (amounts > AMOUNTS[1] / 2), FAINT_RIM)


def _missed(damage: Damage, mask: np.ndarray) -> np.ndarray:
    odds = np.zeros(mask.shape, np.float32)
    before = np.log((1 - damage.shares[0]) / damage.shares[0]) + CLEAN_ODDS
    for rows, columns, belief in _beliefs(damage, damage.palette.rare & (depths(~mask) <= FRINGE)):
        after = np.log(belief.levels[1:].sum(axis=0) / belief.levels[0])
        odds[rows, columns] = np.clip(after - before, -CLEAN_ODDS, PLAIN_ODDS + CLEAN_ODDS) * (1 - belief.classes[-1])
    return ~mask & ((box_mean(odds, 3) > SUSPECT_ODDS) | (odds > PLAIN_ODDS))
