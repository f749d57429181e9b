"""The default detector: a random forest that weighs each spectrum's shape together with its `Evidence`."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ..cube import Cube
from ..model.grids import enlarged
from ..progress import Progress
from ..tiling import Window, coarser, grown
from . import shapes
from .evidence import SURE
from .features import ON_LINE, Features
from .forest import share_of_votes
from .labels import CLEAN, MOLD
from .learning import weigh_evidence
from .lesson import Lesson
from .registry import Classifier
from .spots import grow
from .tide_line import SPILL

MARGIN = 64
"""All that a pixel's answer depends on lies this near, so tiles have no seams."""
SMOOTHING, SPECK_SMOOTHING = 1.2, 0.45
"""Of the votes, in pixels. Smoothing would wipe out specks, so overwhelming evidence gets the second."""
SPECK_ODDS = (2 * SURE, SURE)
"""What is overwhelming: as a rule, and where the user dabbed drifts of specks."""
LIKE_DAMAGE, HAZY = -5.0, -5.0
"""A line with higher log odds than the first could pass for damage. A drift's haze has at least the second."""
UNMARKED = 1.0
"""The least log odds of damage on a leaf that has no dabs of its own."""
STRAY = 0.0
"""The forest does not learn from dabbed pixels with lower log odds, unless they are most of them."""
INKED, INK_LIKE_DAMAGE = 0.03, -3.4
"""Ink is this much darker, in log reflectance, than what is around it. With these log odds it is like the damage."""
LINES_AROUND, CONFUSABLE = 16, (0.6, 0.8)
"""As the share of such ink within this many pixels rises through this range, a spot on one is no longer believed."""
FAINT, BLEED = 80, 2.0
"""A rim goes on where its odds lie above this percentile of clean paint's. A neighbour lends at most this much more."""
FRINGE = 12
"""In a photograph, a dark shape's soft edge looks like a thin layer. No spot starts this near to it."""
INDISTINCT, DAB_REACH, UNSURE = (1.3, 3.2), 8, 0.4
"""If a quarter and a half of the dabbed pixels have lower log odds than these, much paint looks as damaged as they do.
Beyond this many pixels from a dab or from overwhelming evidence, no belief then exceeds the last figure."""
IN_A_STAIN = 0.75
"""The least belief in what a large stain encloses."""
TIDE_LINE = 8
"""Within this many pixels of one, all that looks damaged is part of it, since its front would pass for a line."""


def learn(
    cube: Cube,
    features: Callable[[Progress], Features],
    scribbles: np.ndarray,
    lessons: Sequence[Lesson],
    progress: Progress,
) -> Classifier:
    return AdaptiveForest(features(progress.part(0, 0.7)), scribbles, lessons, progress.part(0.7, 1))


class AdaptiveForest:
    def __init__(
        self, features: Features, scribbles: np.ndarray, lessons: Sequence[Lesson], progress: Progress
    ) -> None:
        self._features, self.step, self._scribbles = features, features.step, features.shrunk(scribbles)
        self._evidence, examples = weigh_evidence(features, self._scribbles, lessons, progress)
        # A dab may cover much clean paint, as it must in a drift of specks.
        dab_odds = self._evidence.log_odds(examples.dabbed)
        dabbed = examples.dabbed[dab_odds >= min(STRAY, np.median(dab_odds))]
        groups = [
            (dabbed, True, 1.0),
            (examples.found, True, 1.0),
            (examples.made_up, True, 0.5),
            (examples.stroked, False, 2.0),
            (examples.passed, False, 4.0),
        ]
        groups = [group for group in groups if len(group[0])]
        logs = np.concatenate([group for group, _, _ in groups])
        moldy = np.concatenate([np.full(len(group), label) for group, label, _ in groups])
        weights = np.concatenate([np.full(len(group), share) / len(group) for group, _, share in groups])
        odds = self._evidence.log_odds(logs)
        self._hopeless = min(-2 * SURE, np.percentile(odds[: len(dabbed)], 2) - SURE)
        """Most pixels have lower odds than this, and than nearly every dab. The forest is spared those."""
        if not examples.lesson.films:  # Another leaf's dabs cannot overrule this leaf's own evidence.
            self._hopeless = UNMARKED
        self._faint = max(-SURE / 2, np.percentile(odds[~moldy], FAINT))
        self._forest = RandomForestClassifier(16, min_samples_leaf=8, max_features=6, max_samples=2500, random_state=0)
        self._forest.fit(_described(logs, odds), moldy, weights)
        self._crisp, self._in_drifts = examples.lesson.crisp, examples.lesson.in_drifts
        self._indistinct = all(np.quantile(dab_odds, (0.25, 0.5)) < INDISTINCT)
        lattice = features.lattice
        on_line = features.on_line & (features.level < lattice.blur(features.level, 3.0) - INKED)
        alike, every = (
            lattice.blur(part, LINES_AROUND) for part in (on_line & (examples.odds > INK_LIKE_DAMAGE), on_line)
        )
        self._confusable = np.interp(alike / (every + 1e-3), CONFUSABLE, (0, 1)).astype(np.float32)
        stain = examples.stain.reshape(lattice.shape)
        self._stain, self._front = grow(stain, -2), lattice.grow(examples.stain, TIDE_LINE)
        self._enclosed = examples.enclosed
        self._settled = self._enclosed is not None and grow(self._enclosed, SPILL)[self._scribbles == MOLD].all()
        """Whether a tide line runs around all the dabs. It then says more than any spectrum does."""
        # Whoever dabs nothing but a large stain does not mean the spots elsewhere.
        self._sought = (grow(stain, 6).ravel() | (not examples.only_stains)) & ~lattice.grow(examples.painted, 2)
        if features.few_bands:
            dark = shapes.dark_shapes(*lattice.images(features.level)).ravel()
            self._sought &= ~(lattice.grow(dark, FRINGE) & lattice.grow(~dark, FRINGE))

    def predict(self, window: Window) -> np.ndarray:
        """Belief in damage, from 0 to 1."""
        around, _ = grown(coarser(window, self.step), MARGIN, self._features.size)
        belief = np.zeros_like(self._scribbles[around], np.float32) if self._settled else self._belief(around)
        if self._enclosed is not None:
            belief[self._enclosed[around]] = 1
        belief[(self._scribbles[around] == CLEAN) | self._features.blank[around]] = 0
        if self.step > 1:
            belief = enlarged(belief, self.step, np.multiply(belief.shape, self.step).tolist())
        inner = [
            slice(part.start - self.step * at.start, part.stop - self.step * at.start)
            for part, at in zip(window, around, strict=True)
        ]
        return belief[*inner]

    def _belief(self, around: Window) -> np.ndarray:
        features = self._features
        logs, known, scribbles = features.logs[around], features.known[around], self._scribbles[around]
        odds, votes = np.full(known.shape, -np.inf, np.float32), np.zeros(known.shape, np.float32)
        odds[known] = self._evidence.log_odds(logs[known])
        if (asked := odds > self._hopeless).any():
            votes[asked] = share_of_votes(self._forest, _described(logs[asked], odds[asked]))
        # Pixels that lack a band take their neighbours' vote.
        belief = shapes.blurred(votes, SMOOTHING) / np.maximum(
            shapes.blurred(known.astype(np.float32), SMOOTHING), 0.05
        )
        belief = np.maximum(belief, shapes.blurred(votes * (odds > SPECK_ODDS[self._in_drifts]), SPECK_SMOOTHING))
        dabbed, stroked = scribbles == MOLD, scribbles == CLEAN
        belief[dabbed], belief[stroked] = 1, 0
        lines = features.lines[around] * np.float32(0 if self._crisp else 1 / 255)
        faint = (
            (shapes.blurred(odds.clip(-2 * SURE, self._faint + BLEED), 1.0) > self._faint)
            & (lines < ON_LINE)
            & (not self._crisp)
        )
        confusable = grow(odds > LIKE_DAMAGE, 2) * features.lattice.within(self._confusable, around)
        cores = shapes.cores(belief, lines * confusable, dabbed)
        cores *= features.lattice.within(self._sought, around) | dabbed
        belief = shapes.with_halos(shapes.spread(cores, belief, lines, faint), features.level_of(logs), lines)
        if self._in_drifts:
            belief = np.maximum(belief, shapes.haze(cores) * (shapes.blurred(odds.clip(-40, 0), 1.0) > HAZY))
        if self._indistinct:
            plain = shapes.blurred(odds.clip(-SURE, 3 * SURE), SMOOTHING) > SPECK_ODDS[0]
            belief = np.where(grow(dabbed | plain, DAB_REACH), belief, np.minimum(belief, UNSURE))
        stained = features.lattice.within(self._stain, around)
        stained |= features.lattice.within(self._front, around) & grow(grow(odds > 0, -1), 2)
        return np.maximum(belief, IN_A_STAIN * stained)


def _described(logs: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The forest's features. The odds are repeated, so that most splits are offered them."""
    return np.column_stack([np.diff(logs), logs.mean(1), *[odds] * (1 + logs.shape[1] // 3)]).astype(np.float32)
