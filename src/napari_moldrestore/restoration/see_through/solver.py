"""The paint and the layer's state in every damaged pixel of a window.

Each pixel has a Gaussian prior for its paint and for its state, and an extended Kalman update makes both agree with
what was measured. The first prior comes from the pixel's `Belief` alone. Later ones also come from its neighbours:
amounts and hues go on from pixel to pixel, and so does the paint wherever two pixels look alike.
"""

import numpy as np

from ...model.algebra import diagonal, dot, fast, predictive_precision, stacked, times, transposed_times
from ...model.damage import Damage
from ...model.grids import CLOSENESS, STEPS, box_mean, filled, grey_grown, median, near, opened
from ...model.hypotheses import levels
from ...model.layer import HUES, Covered
from ...model.palette import NO_DONOR, Palette, likeness, pixels_at
from ...model.stains import soft_spots
from ...tiling import Window

PASSES, SWEEPS = 3, 4
"""How often the layer is linearised with the neighbours heard, and how often they are heard each time."""
FREEDOM = 4.0
"""How much wider than its belief a pixel's amounts may range at first, in variance."""
GRAIN, LEAST_GRAIN = 0.15, 0.01
"""An amount differs from its neighbours' by this share of theirs, plus this much."""
SPREAD_SAY, JUMP_SAY = 0.3, 0.5
"""It may also differ as the neighbours do among themselves, and as it did before, which lets specks stand."""
UNKNOWN = 3.0
"""A patch that misfits by this many times the expected chi-square is as likely as not an unknown paint."""
HUE_JUMP, HUE_SIDE, HUE_SHOWN = 0.5, 15, (0.35, 0.55)
"""So is one whose hue jumps from that of a square of this side: this share of the squared jump adds to its misfit,
as the paint's share of the light rises through this range."""
HOLE_WIDTH, HOLE_DOUBT, HOLE_MISFIT = 11, 8.0, 0.8
"""In a hole in the damage that is narrower than this, the misfit counts up to this many times more. The clean
gaps between spots fit better than the last figure, and are spared."""
SAME_PAINT, HOLE_SAY = 0.06, 8.0
"""In a hole, a neighbour within this step of log reflectance is the same paint: surely, once the hole's squared
depth is one over the second figure."""
UNKNOWN_SPREAD, UNKNOWN_GRAIN = 0.01, 0.02
"""The share of a strange paint's covariance by which it may differ from that guess, and its amounts from theirs."""
SPECK_WIDTH, SPECK_HEIGHT, THIN = 7, 2.0, 0.1
"""A speck is a peak of damage that is narrower than this, and this many times its ground plus this amount."""
CAUTION = 0.9
"""The share of its surroundings' correction that an unknown paint is given."""
HUE_STEP, HUE_SAY = 0.25, 0.97
"""How far a hue differs from its neighbours', and how much of theirs it keeps."""
LONELY = 0.7
"""The total likeness of its neighbours at which a pixel's paint is half linked to theirs."""
UNMEASURED = 0.1**2
"""The variance of a pixel that was filled in, for lack of data."""
EVEN_SIDE, LEAST_SHOWN = 11, 0.3
"""An even stain's hue is smoothed over a square of this side, and its amount over twice that. At least this share
of its paint is taken to show."""
TAKEN = 0.4
"""A paint with less than this share of an even stain's largest amount has not taken it, or only in part."""
FAINTEST_SPOT = 0.3
"""A spot inside an even stain adds as much again as the stain may hold, and at least this amount."""
STANDS_OUT, UNREST_SIDE = 8.0, 41
"""It also adds this many times what the paint's own shading seems to, by the median over a square of this side."""
PYRAMID = 64
"""The side of the coarsest blocks by which tiles must agree when a gap is filled."""
WIDEST_MOVE, PAINTS = 2.0, (-5.0, 0.5)
"""The trust region of one update, and the range of the paint, in log reflectance."""


class Solution:
    """Its arrays hold the pixels of `where`, a map of the window, in row-major order."""

    def __init__(self, damage: Damage, palette: Palette, window: Window, where: np.ndarray) -> None:
        self.window, self.where, self._layer, self._palette = window, where, damage.layer, palette
        rows, columns = np.nonzero(where)
        self.rows, self.columns = rows + window[0].start, columns + window[1].start
        self.seen = pixels_at(palette.scan.image, self.rows, self.columns)
        self.unmeasured = ~palette.scan.measured[self.rows, self.columns]
        self._number_neighbours(window, rows, columns)

        self.belief = belief = damage.believe(self.rows, self.columns, palette)
        offsets = palette.means - palette.centre
        spread, mean = (
            _blend(palette.covariances + offsets[:, None] * offsets, belief.classes),
            offsets @ belief.classes,
        )
        spread -= mean[:, None] * mean
        means, variances = levels(self._layer)
        state = means @ belief.levels
        variance = FREEDOM * np.abs((means**2 + variances) @ belief.levels - state**2) + LEAST_GRAIN**2
        variance[self._layer.substances :] = 1
        self.paint, self.state = belief.paint, state
        for _ in range(2):
            self._linearise(spread, variance, 1.0)
            self._update(belief.paint, state)
        self.alone, self.variance_alone = self.paint, self._paint_variance()
        """The paint and its variance by the pixel's own spectrum."""
        self.chi_square = self._mahalanobis / len(self.seen)
        """For each band. About 1 where the model fits."""

        # An unknown paint could lie under any amount of damage. So it takes the state of its surroundings, and
        # their correction as a guess, which keeps its own colour. It covers a patch: single pixels that misfit
        # are the damage's own grain.
        odd = self.chi_square + HUE_JUMP * self._hue_jumps()
        misfit = np.minimum(np.exp(self.smoothed(np.log(odd + 0.1), 3)), opened(self.image(odd), 3)[where])
        holes = self._holes() ** 2 * (not self.stained)  # Ink often takes no stain, and is then really bare.
        misfit *= 1 + HOLE_DOUBT * holes * np.clip(misfit - HOLE_MISFIT, 0, 1)
        self.strokes = damage.strokes[self.rows, self.columns]
        strange = np.maximum(belief.classes[-1], damage.enclosed[self.rows, self.columns] | self.strokes)
        self.unknown = np.maximum(strange, 1 - 1 / (1 + (misfit / UNKNOWN) ** 4))
        """From 0 to 1: how likely the paint is like nothing clean."""
        self._spread_unknown(holes)
        carried = self._from_surroundings(np.vstack([self.state, self.paint - self.seen]))
        self.state = self._anchor = carried[: len(state)]
        self._guess = self.seen + CAUTION * carried[len(state) :]
        self.paint = self.paint + self.unknown * (self._guess - self.paint)
        freedom = palette.covariances[..., -1:] * (UNKNOWN_SPREAD * self.unknown**2)
        spread *= 1 - self.unknown

        # The neighbours' mean is a second measurement of the paint, whose error is the class's roughness.
        covariances, roughness = palette.covariances.T.astype(float), palette.roughness.T
        gains = covariances @ np.linalg.inv(covariances + roughness)
        gain, linked = (_blend(stacked(part), belief.classes) for part in (gains, gains @ roughness))
        distrust = np.maximum(self.chi_square * (1 - self.unknown), 1)
        for _ in range(PASSES):
            self._hear_neighbours(spread + freedom, linked + freedom, gain, distrust)
        # Undoing a veil of uncertain depth would make a vivid colour of a dull one.
        self.paint += self.unknown**2 * (self._guess - self.paint)
        self.variance = self._paint_variance()
        """The paint's variance if its neighbours were known."""
        ceiling = damage.ceiling[self.rows, self.columns]
        self.even = ceiling > 0
        if self.even.any():
            self._even_out(ceiling)

    @property
    def stained(self) -> bool:
        return self._layer.stained

    @property
    def amounts(self) -> np.ndarray:
        return self.state[: self._layer.substances]

    def image(self, values: np.ndarray) -> np.ndarray:
        """(..., pixels) as a (rows, columns, ...) map of the window, with zeros elsewhere."""
        image = np.zeros(self.where.shape + values.shape[:-1], np.float32)
        image[self.where] = values.T
        return image

    def _number_neighbours(self, window: Window, rows: np.ndarray, columns: np.ndarray) -> None:
        """The clean pixels along the edge are numbered after the damaged ones."""
        edge = near(self.where, 1) & ~self.where & (self._palette.donors[window] != NO_DONOR)
        numbers = np.full(np.add(edge.shape, 2), -1)
        numbers[rows + 1, columns + 1] = np.arange(len(rows))
        numbers[1:-1, 1:-1][edge] = len(rows) + np.arange(np.count_nonzero(edge))
        neighbours = numbers[rows + 1 + STEPS[:, :1], columns + 1 + STEPS[:, 1:]]
        self._closeness, self._neighbours = CLOSENESS * (neighbours >= 0), neighbours.clip(0).astype(np.uint32)
        self._edge = stacked(self._palette.scan.image[window][edge])

    def _around(self, values: np.ndarray, weights: np.ndarray, clean: np.ndarray | None = None) -> np.ndarray:
        """The weighted sum of each pixel's neighbours. Clean ones have these values, or zeros."""
        clean = np.zeros((len(values), self._edge.shape[1]), np.float32) if clean is None else clean
        return _weighted_sums(np.hstack([values, clean]), self._neighbours, weights)

    def smoothed(self, values: np.ndarray, side: int) -> np.ndarray:
        return box_mean(self.image(values), side)[self.where] / box_mean(self.where, side)[self.where]

    def _filled(self, image: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """`filled` on a pyramid that lies the same way over the scan in every window."""
        down, across = (part.start % PYRAMID for part in self.window)
        padded = (np.pad(part, ((down, 0), (across, 0), (0, 0))) for part in (image, confidence))
        return filled(*padded)[down:, across:]

    def _hue_jumps(self) -> np.ndarray:
        """Squared, from the usual hue around. The damage's drifts slowly, so a jump is the paint's, if that shows."""
        hues = self.state[-HUES:]
        weights = self.amounts.sum(axis=0).clip(0, 1) / (1 + dot(hues, hues)) + 1e-3
        sums = box_mean(self.image(np.vstack([hues * weights, weights])), HUE_SIDE)[self.where].T
        jumps = hues - sums[:-1] / sums[-1]
        shown = np.median(self.covered.by_paint[self._palette.scan.bands.visible], axis=0)
        say = np.interp(shown, HUE_SHOWN, (0, 1)).astype(np.float32)
        return say * np.minimum(dot(jumps, jumps), dot(hues, hues))

    def _holes(self) -> np.ndarray:
        """From 0 to 1: how far a small patch seems bare amid damage. A covered paint may pass for a bare one."""
        total = self.image(self.amounts.sum(axis=0))
        bare = 1 - np.minimum(box_mean(total, 3), 1)
        around = -opened(-total, HOLE_WIDTH)
        return opened(np.minimum((around - total) / (around + 2 * THIN), 2 * bare), 3)[self.where]

    def _spread_unknown(self, holes: np.ndarray) -> None:
        """Where part of an unknown paint passes for a bare one, it still looks like the rest of that paint."""
        steps = _squared_steps(np.hstack([self.seen, self._edge]), self._neighbours)
        joined = (steps < SAME_PAINT**2) * (self._closeness > 0) * np.minimum(HOLE_SAY * holes, 1)
        for _ in range(HOLE_WIDTH // 2):
            around = np.append(self.unknown, 0 * self._edge[0]).take(self._neighbours)
            self.unknown = np.maximum(self.unknown, (around * joined).max(axis=0))

    def _from_surroundings(self, values: np.ndarray) -> np.ndarray:
        """These values where the paint is known, and elsewhere those of the wide, known areas around.

        Specks are no guide to the damage between them. On an unknown paint they may be all that is known.
        """
        known = 1 - grey_grown(self.image(self.unknown))[self.where]
        wide = opened(1 - self.image(1 - known), SPECK_WIDTH)[self.where]
        total = self.amounts.sum(axis=0).clip(0)
        between_specks = (opened(self.image(total), SPECK_WIDTH)[self.where] + THIN) / (total + THIN)
        weights = (wide * np.minimum(SPECK_HEIGHT * between_specks, 1))[None] ** 2
        image, confidence = self.image(values), self.image(weights)
        around = stacked(self._filled(image, confidence)[self.where])
        if self.strokes.any():  # A mask may hug a stroke that lies on clean ground.
            confidence[~self.where] = 1
            around = np.where(self.strokes, self._filled(image, confidence)[self.where].T, around)
        return around + known**2 * (values - around)

    def _hear_neighbours(self, spread: np.ndarray, linked: np.ndarray, gain: np.ndarray, distrust: np.ndarray) -> None:
        count, mean = self._layer.substances, self.belief.paint
        steps = _squared_steps(np.hstack([self.paint, self._edge]), self._neighbours)
        alike = likeness(steps, self._palette.usual_step) * (self._closeness > 0)
        total = alike.sum(axis=0)
        link = np.minimum(total / (total + LONELY) * (1 + LONELY / 5), 1)
        alike /= total + 1e-9
        close = self._closeness / (self._closeness.sum(axis=0) + 1e-9)
        thickness = np.append(self.amounts.sum(axis=0).clip(0, 1), 0 * self._edge[0])
        telling = close * (thickness.take(self._neighbours) + 1e-3)  # Thin damage says little of its hue.
        telling *= HUE_SAY / (telling.sum(axis=0) + 1e-9)

        around = self._around(self.amounts, close)
        jumps = SPREAD_SAY * np.abs(self._around(self.amounts**2, close) - around**2)
        jumps += JUMP_SAY * (self.amounts - around) ** 2
        variance = np.full_like(self.state, HUE_STEP**2)
        variance[:count] = ((GRAIN * around + LEAST_GRAIN) ** 2 + jumps) * (1.01 - self.unknown) ** 2 + (
            UNKNOWN_GRAIN * around * self.unknown
        ) ** 2
        trust = np.sqrt(distrust)
        self._linearise(linked * (link * trust) + spread * ((1 - link) * trust), variance, distrust)
        for _ in range(SWEEPS):
            paint = mean + link * times(gain, self._around(self.paint, alike, self._edge) - mean)
            paint += self.unknown * (self._guess - paint)
            state = np.vstack([self._around(self.amounts, close), self._around(self.state[count:], telling)])
            self._update(paint, state + self.unknown * (self._anchor - state))

    def _even_out(self, ceiling: np.ndarray) -> None:
        """Within an even stain, give back to the paint all that was taken for the stain's own detail or excess."""
        even, most, state = self.image(self.even[None]), self.image(ceiling[None]), self.state.copy()
        weight = box_mean(even, EVEN_SIDE)[self.where].T
        state[-HUES:] = stacked(box_mean(self.image(state[-HUES:]) * even, EVEN_SIDE)[self.where]) / (weight + 1e-6)
        # Ink takes no stain. If it had a say, a shade of the stain would be left all around the writing.
        amounts = self.image(np.minimum(state[:1], ceiling))
        taken = np.minimum(box_mean(amounts, 3) / (TAKEN * most + 1e-6), 1)
        smooth = median(self._filled(amounts, even * taken**2)[..., 0], 2 * EVEN_SIDE - 1, ceiling.max())
        state[0] = (smooth * taken[..., 0])[self.where]
        excess = self.image((self.state[0] - state[0]) * (1 - self.unknown))
        unrest = median(np.abs(self.image(self.state[0] - state[0])), UNREST_SIDE, ceiling.max())
        thick = opened(excess, 3) > np.maximum(most[..., 0].clip(FAINTEST_SPOT), STANDS_OUT * unrest)
        spots = near(soft_spots(thick, self._palette.on_line[self.window]), 3) & (even[..., 0] > 0)
        evened = self.even * np.clip(2 * weight - 1, 0, 1) * (1 - 2 * box_mean(spots, 5)[self.where]).clip(0)
        state = self.state + evened * (state - self.state)
        before, self.covered = (Covered(self._layer, self.paint, part) for part in (self.state, state))
        self.paint = self.paint + (before.look - self.covered.look) / np.maximum(self.covered.by_paint, LEAST_SHOWN)
        self.state = state

    def _linearise(self, covariance: np.ndarray, variance: np.ndarray, distrust: np.ndarray | float) -> None:
        """About the present paint and state, for priors of this covariance and variance."""
        self.covered = covered = Covered(self._layer, self.paint, self.state)
        self._covariance, self._variance = covariance, variance
        noise = covered.variance(self._palette.noise, distrust) + np.float32(UNMEASURED) * self.unmeasured
        self._precision, _ = predictive_precision(covariance, covered.by_paint, covered.jacobian, variance, noise)
        self._target = self.seen - covered.look + covered.by_paint * self.paint
        self._target += transposed_times(covered.jacobian, self.state)

    def _update(self, paint: np.ndarray, state: np.ndarray) -> None:
        """From the priors' means to what also explains the measurement."""
        covered = self.covered
        residual = self._target - covered.by_paint * paint - transposed_times(covered.jacobian, state)
        pull = times(self._precision, residual)
        self._mahalanobis: np.ndarray = np.abs(dot(pull, residual))
        self.paint = paint + times(self._covariance, covered.by_paint * pull).clip(-WIDEST_MOVE, WIDEST_MOVE)
        self.paint = np.clip(self.paint, *PAINTS, out=self.paint)
        self.state = self._layer.bounded(state + self._variance * times(covered.jacobian, pull))

    def _paint_variance(self) -> np.ndarray:
        rows = (row * self.covered.by_paint for row in self._covariance)
        return np.abs(diagonal(self._covariance) - np.array([dot(row, times(self._precision, row)) for row in rows]))


def _blend(matrices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A matrix for each pixel, from one for each class and (classes, pixels) weights."""
    return (matrices.reshape(-1, len(weights)) @ weights).reshape(*matrices.shape[:2], -1)


@fast
def _weighted_sums(values: np.ndarray, neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(values), neighbours.shape[1]), np.float32)
    for row in range(len(values)):
        for step in range(len(neighbours)):
            for pixel in range(neighbours.shape[1]):
                sums[row, pixel] += weights[step, pixel] * values[row, neighbours[step, pixel]]
    return sums


@fast
def _squared_steps(values: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """(8, pixels): the mean over the rows of the squared step to each neighbour."""
    sums = np.zeros(neighbours.shape, np.float32)
    for row in range(len(values)):
        for step in range(len(neighbours)):
            for pixel in range(neighbours.shape[1]):
                sums[step, pixel] += (values[row, neighbours[step, pixel]] - values[row, pixel]) ** 2
    return sums / np.float32(len(values))
