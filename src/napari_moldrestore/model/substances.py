"""Finding a scan's substances, one after another, for as long as another explains the masked pixels better."""

from dataclasses import dataclass, replace

import numpy as np

from ..progress import Progress
from ..tiling import in_parallel, scattered
from .appearance import CLAIMED, appearance, thronged
from .bands import from_log
from .fitting import fitted, in_unit_amounts
from .fronts import Stain
from .grids import depths
from .hypotheses import TAIL
from .layer import HUES, Held, Layer
from .palette import Palette
from .sample import Explanation, Sample
from .steps import brown

MOST_SUBSTANCES, MOST_ATTEMPTS = 4, 5
POOL, SAMPLE = 4000, 900
"""Each attempt draws its sample from one pool of masked pixels."""
RIM_SHARE, RIM_DEPTH = 0.4, 6.0
"""This share of a sample comes from near the mask's edge, and the rest from what is worst explained so far."""
SURPRISES = (5.0, 1.0, 25.0)
"""A pixel's surprise counts from this far below clean paint's log likelihood, and between these bounds."""
SEEDS = 8
"""Starts that are taken from single pixels, beside the generic ones."""
STARTS = (3, 2)
"""How many of the best starts are tried, for the first substance and for each further one."""
TRIAL_ROUNDS, ROUNDS, LAST_ROUNDS, STAIN_ROUNDS = 2, 3, 2, 10
FIRST_MISFIT = 0.05**2
LEAST_GAINS = (0.12, 0.28)
"""In mean log likelihood, for the first substance and for each further one."""
GAIN_A_BAND = 0.04
"""Few bands tell less, so no more than this is asked of each."""
NEUTRAL, SHADING_SPAN_NM, SHADING_GAIN = 0.6, 350, 1.0
"""A further substance that keeps this share of its absorption over this span of wavelengths must gain this much."""
DEEP = 15
"""So must any in a mask that is mostly deeper than this, where no clean paint is near to say how dark it should be."""
KEPT_GAIN = 0.05
"""The least that a substance must still add once all are there, on a sample that was drawn for another."""
MOST_OF_THE_MASK = 0.4
"""A substance that claims this share of the mask is what the conservator meant, whatever its shape."""
MOST_STRAYS = 0.2
"""What a rejected substance claims outside its `thronged` pixels are *strays*: specks, or a pattern of dots. A later
one whose claim is more than this share strays must be strewn all over the mask, which a pattern is not."""
LEEWAY = 0.09
"""How far a stain's colour may differ from that of its front, as an angle."""


@dataclass(frozen=True, eq=False)
class Substances:
    layer: Layer
    shares: np.ndarray
    """How common each level is under the mask."""
    gain: float
    """How much better they explain the mask than no damage does, in mean log likelihood."""
    rival: Substances | None = None
    """The same with the likeliest further substance, which was not accepted, as its last."""


def find_substances(
    palette: Palette,
    mask: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
    unknown: np.ndarray | None = None,
    stain: Stain | None = None,
) -> Substances | None:
    """None if the mask holds no damage. `unknown` paint is not learned from. An even `stain` becomes the first."""
    scan = palette.scan
    usable = mask & scan.measured & ~scan.backdrop & (unknown is None or ~unknown)
    if not usable.any():
        return None
    pool = whole = Sample.at(palette, *scattered(usable, POOL, rng), depths(mask))
    layer, sample, usual = _no_damage(scan.bands.nm), pool, _usual_evidence(palette)
    bare = whole.explained(layer)
    if stain is not None:
        sample = _drawn(pool, np.zeros(len(pool)), rng)
        layer = _stained(layer, stain, sample)
    deep = layer.stained or np.median(whole.depth) > DEEP
    strays = np.zeros(len(pool), bool)
    rejected: list[tuple[float, Layer]] = []
    for _ in progress.over(range(MOST_ATTEMPTS), "Learning the damage"):
        in_pool = bare if pool is whole and not layer.substances else pool.explained(layer)
        drawn = _drawn(pool, usual - in_pool.evidence, rng)
        before = drawn.explained(layer)
        least = min(LEAST_GAINS[layer.substances > 0], GAIN_A_BAND * len(scan.bands.nm))
        trial, after = _best_start(layer, drawn, before, usual - before.evidence, rng)
        if _gain(before, after) >= least / 2:
            trial, after = fitted(trial, after, drawn, ROUNDS)
        maybe_shading = deep or _is_shading(trial, scan.bands.nm)
        if layer.substances and maybe_shading and _gain(before, after) < SHADING_GAIN:
            break
        if _gain(before, after) < least:
            rejected.append((_gain(before, after), trial))
            break
        claimed = pool.explained(trial).evidence - in_pool.evidence > CLAIMED
        fills = claimed.sum() >= MOST_OF_THE_MASK * len(whole)
        if fills and layer.substances and deep and _is_shading(trial, scan.bands.nm):
            break  # It is a dark paint that lies mostly under the mask.
        look = appearance(trial, drawn, before, after)
        of_strays = np.sum(claimed & strays) > MOST_STRAYS * claimed.sum()
        if (fills and not layer.stained) or (look.like_damage and (look.strewn or not of_strays)):
            layer, sample = trial, drawn
        else:
            rejected += [(_gain(before, after), trial)] * look.grainy
            if not claimed.any():
                break
            # Paint must not mislead the next attempt.
            kept = np.flatnonzero(~(thronged(pool, claimed) | (claimed & strays)))
            pool, strays = pool.only(kept), (claimed | strays)[kept]
        if layer.substances == MOST_SUBSTANCES or len(pool) < len(whole) / 4:
            break
    if not layer.substances:
        return None
    layer = _pruned(layer, sample)
    layer, _ = fitted(layer, sample.explained(layer), sample, LAST_ROUNDS)

    def judged(layer: Layer, rival: Substances | None = None) -> Substances:
        found = whole.explained(layer)
        return Substances(layer, found.shares, _gain(bare, found), rival)

    rival = None
    if rejected:
        _, best = max(rejected, key=lambda pair: pair[0])
        rival = judged(_with(layer, best.absorption[-1], best.scattering[-1]))
    return judged(layer, rival)


def _stained(layer: Layer, stain: Stain, sample: Sample) -> Layer:
    """With an even stain. A fit that strays far from the colour of its front, or from brown, took in the paint's."""
    start = replace(_with(layer, stain.absorption, 0 * stain.absorption), held=Held.SCATTERING)
    before = sample.explained(start)
    layer, _ = fitted(start, before, sample, STAIN_ROUNDS)
    first, last = (curve / np.linalg.norm(curve) for curve in (stain.absorption, layer.absorption[0]))
    if (stain.amount is not None or stain.assumed) and np.linalg.norm(last - first) > LEEWAY:
        layer, _ = fitted(replace(start, held=Held.COLOUR), before, sample, 1)
    return replace(layer, held=Held.COLOUR)


def _gain(before: Explanation, after: Explanation) -> float:
    return float(np.mean(after.evidence - before.evidence))


def _is_shading(layer: Layer, nm: np.ndarray) -> bool:
    """Whether the newest substance dims all bands alike, as a darker passage of the same paint does."""
    absorption = np.quantile(layer.absorption[-1], (0.1, 0.9))
    return bool(np.ptp(nm) > SHADING_SPAN_NM and absorption[0] > NEUTRAL * absorption[1] > layer.scattering[-1].max())


def _pruned(layer: Layer, sample: Sample) -> Layer:
    """Judge the middle substances again. One may have been part damage and part paint, until a later one came."""
    for doubted in range(layer.substances - 2, 0, -1):
        others = [number for number in range(layer.substances) if number != doubted]
        without, last = layer.only(others), layer.only([*others, doubted])
        before, after = sample.explained(without), sample.explained(last)
        if _gain(before, after) < KEPT_GAIN or not appearance(last, sample, before, after).grainy:
            layer = without
    return layer


def _no_damage(nm: np.ndarray) -> Layer:
    """The tints start as a faint tilt and a fainter bend."""
    along = np.pi * np.clip((nm - nm[0]) / min(nm[-1] - nm[0] + 1, 600), 0, 1.3)
    tints = np.array([0.12 * np.cos(0.8 * along + 0.4), 0.06 * np.cos(2.5 * along)][:HUES], np.float32)
    none = np.zeros((0, len(nm)), np.float32)
    return Layer(none, none, tints, np.zeros(len(nm), np.float32), none[:, :0])


def _usual_evidence(palette: Palette) -> float:
    """The log likelihood of a typical clean pixel."""
    bands, shares = len(palette.noise), palette.shares[:-1]
    peaks = np.log(shares) - np.linalg.slogdet(palette.covariances.T[:-1].astype(float))[1] / 2
    return float(shares @ peaks - (TAIL + bands) / 2 * np.log1p(bands / TAIL))


def _drawn(pool: Sample, surprise: np.ndarray, rng: np.random.Generator) -> Sample:
    rim = 1 / (1 + (pool.depth / RIM_DEPTH) ** 2)
    odd = np.clip(surprise - SURPRISES[0], *SURPRISES[1:]) ** 1.5 * np.sqrt(rim)
    chance = RIM_SHARE * rim / rim.sum() + (1 - RIM_SHARE) * odd / odd.sum()
    return pool.only(np.argsort(rng.exponential(size=len(pool)) / chance)[:SAMPLE])


def _best_start(
    layer: Layer, sample: Sample, before: Explanation, surprise: np.ndarray, rng: np.random.Generator
) -> tuple[Layer, Explanation]:
    """The layer with one more substance, roughly fitted."""
    first = not layer.substances
    starts = [_with(layer, *curves) for curves in _guesses(sample, np.clip(surprise, 0.1, 30) ** 2, first, rng)]
    scores = list(in_parallel(lambda start: sample.evidence_with_last(start, before).mean(), starts))
    best = [starts[number] for number in np.argsort(scores)[::-1][: STARTS[not first]]]
    trials = in_parallel(lambda start: fitted(start, sample.explained(start), sample, TRIAL_ROUNDS), best)
    return max(trials, key=lambda trial: trial[1].evidence.mean())


def _guesses(
    sample: Sample, oddness: np.ndarray, first: bool, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Absorption and scattering to start from. They need only be nearer the right curves than any wrong ones."""
    bands = sample.palette.scan.bands
    nm, none = bands.nm, np.zeros(len(bands.nm))
    rust, black = brown(nm, 120), brown(nm, 400)
    guesses = [(rust, none), (black, none), (black, none + 0.08), (none + 0.02, nm[0] / nm)]
    for pixel in rng.choice(len(sample), SEEDS, p=oddness / oddness.sum()):
        # What would turn the commonest paint nearby into this pixel.
        paint = np.average(sample.means[pixel, :-1], 0, sample.shares[:-1, pixel] ** 2)
        seen = sample.seen[:, pixel]
        veil = (from_log(seen) - from_log(paint)).clip(0) / np.maximum(1 - from_log(seen), 0.1) ** 2
        guesses.append(((paint - seen).clip(0) / 2 + 1e-3, veil))
    if first:  # An opaque crust of the odd pixels' own colour, which ends at the split, or fades before the infrared.
        colour = from_log(np.median(sample.seen[:, oddness >= np.median(oddness)], axis=1)).clip(0.003, 0.9)
        for extent in (bands.visible, np.clip((780 - nm) / 120, 0, 1) ** 2):
            guesses.append((extent * (1 - colour) / (1 + colour), extent * 2 * colour / (1 - colour**2)))
    return guesses


def _with(layer: Layer, absorption: np.ndarray, scattering: np.ndarray) -> Layer:
    companions = np.pad(layer.companions, (0, 1))
    companions[:, -1] = 0.1
    absorption, scattering = (
        np.vstack(curves, dtype=np.float32)
        for curves in ((layer.absorption, absorption), (layer.scattering, scattering))
    )
    misfit = np.maximum(layer.misfit, FIRST_MISFIT)
    return in_unit_amounts(
        replace(layer, absorption=absorption, scattering=scattering, misfit=misfit, companions=companions)
    )
