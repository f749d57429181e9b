"""How much better a spectrum is explained as moldy paint than as clean paint, on every paint of the scan.

Most of a painting is unmarked, and most of that is clean. So a model of clean paint is fitted to the unmarked pixels,
the learned film is laid over it to give a model of moldy paint, and what that explains better is left out next time.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..model.mixture import first_shares, fit_mixture, log_density, refine, shares_of
from ..progress import Progress
from .features import Features
from .film import Film, learn_film
from .labels import CLEAN, MOLD

PAINTS = (12, 24, 24)
"""Components of the clean model in each round. With many from the start, some would take mold for a paint."""
AMOUNTS = ((0.2, 0.55), (0.55, 1.3), (1.3, 2.5))
"""Thin, typical and thick mold."""
SURE = 6.0
"""No single pixel's log odds count for more than this."""
FOREIGN = 25.0
"""A spectrum that the moldy model misses by this much log density may be a rare paint, and cannot start a spot."""
CLEAN_PIXELS, DAB_PIXELS, NEIGHBOURS = 6000, 200, 64


@dataclass(frozen=True, eq=False)
class Evidence:
    features: Features
    clean: np.ndarray
    moldy: np.ndarray

    def log_odds(self, logs: np.ndarray) -> np.ndarray:
        parts = np.array_split(logs, 1 + len(logs) // 4096)  # Their terms stay in the processor's cache.
        terms = map(self.features.terms_of, parts)
        return np.concatenate([log_density(self.moldy, part) - log_density(self.clean, part) for part in terms])


@dataclass(frozen=True, eq=False)
class Examples:
    """What a classifier can learn from: (pixels, bands) logs, in random order."""

    dabbed: np.ndarray
    stroked: np.ndarray
    found: np.ndarray
    """Unmarked pixels that seem to be mold, and `passed` those that seem clean."""
    passed: np.ndarray
    made_up: np.ndarray


def weigh_evidence(features: Features, scribbles: np.ndarray, progress: Progress) -> tuple[Evidence, Examples]:
    return _Learner(features, scribbles).learn(progress)


class _Learner:
    """Its boolean arrays are images on the lattice."""

    def __init__(self, features: Features, scribbles: np.ndarray) -> None:
        self.features, self.lattice, self.rng = features, features.lattice, np.random.default_rng(0)
        self.is_dab = scribbles == MOLD
        self.depth = cv2.distanceTransform(self.is_dab.view(np.uint8), cv2.DIST_L2, 3)
        self.dabs = self._evenly(self.is_dab, 500)
        self.dabbed = features.logs[*self.dabs]
        self.stroked = features.logs[*self._evenly(scribbles == CLEAN, 1000)]

    def learn(self, progress: Progress) -> tuple[Evidence, Examples]:
        features, lattice = self.features, self.lattice
        marked = self.is_dab[lattice.rows, lattice.columns]
        evidence, like_dabs = self._from_marks_alone()
        film, core, found = None, np.zeros_like(marked), marked
        for paints in progress.over(PAINTS, "Learning the mold"):
            first = film is None
            film = self._learn_film(core, film, evidence)
            mottle = self._mottle(film)
            if first:
                clean = (mottle <= np.median(mottle[features.usable])) & ~lattice.grow(marked, 5)
            else:
                # Without this way back, a paint that was once taken for mold would never be learned as clean.
                sure = marked if marked.sum() > 20 else found
                plain = mottle < (0.35 * np.percentile(mottle[sure], 25) if sure.any() else 0)
                clean = (~lattice.grow(found, 2) | plain) & ~marked
            evidence, made_up = self._fit_models(clean & ~like_dabs, paints, film, evidence)
            moldy = log_density(evidence.moldy, features.terms)
            odds = np.clip(moldy - log_density(evidence.clean, features.terms), -SURE, SURE)
            odds = lattice.blur(
                np.where(moldy < features.commonness - FOREIGN, odds.clip(max=1), odds) * features.usable, 1.2
            )
            core = odds > SURE / 2
            found = marked | ((odds > 0.5) & lattice.grow(core, 6))
        unmarked = features.sample[self._some(found, 1000)], features.sample[self._some(~lattice.grow(found, 2), 2000)]
        return evidence, Examples(self.dabbed, self.stroked, *unmarked, self.rng.permutation(made_up)[:500])

    def _from_marks_alone(self) -> tuple[Evidence, np.ndarray]:
        """A first guess, and what is more typical of the dabs than of the strokes or of the scan as a whole.

        Opaque mold is as even as any paint, so only its likeness to the dabs keeps it from being learned as one.
        """
        features = self.features
        clean, moldy = features.mixture_of(self.stroked, 5, self.rng), features.mixture_of(self.dabbed, 3, self.rng)
        others = np.maximum(log_density(clean, features.terms), features.commonness - 1)
        likeness = np.clip(log_density(moldy, features.terms) - others, -2, 2)
        return Evidence(features, clean, moldy), self.lattice.grow(self.lattice.blur(likeness, 1.2) > 0, 1)

    def _learn_film(self, core: np.ndarray, earlier: Film | None, evidence: Evidence) -> Film:
        """Compare moldy pixels with neighbours at all distances, since nobody knows yet where each colony ends."""
        features, more = self.features, self._some(core, DAB_PIXELS // 2)  # A few small dabs show too few paints.
        rows, columns = np.hstack([self.dabs[:, :DAB_PIXELS], [self.lattice.rows[more], self.lattice.columns[more]]])
        nearest = 3 + np.minimum(self.depth[rows, columns, None], max(features.size))
        farthest = np.maximum(3 * nearest, max(features.size) / 6)
        reach = nearest * (farthest / nearest) ** self.rng.random((len(rows), NEIGHBOURS))
        steps = reach * np.exp(2j * np.pi * self.rng.random(reach.shape))
        down = (rows[:, None] + steps.real).round().astype(int).clip(0, features.size[0] - 1)
        across = (columns[:, None] + steps.imag).round().astype(int).clip(0, features.size[1] - 1)
        around, known = features.at(down, across)
        odds = evidence.log_odds(around.reshape(-1, around.shape[2])).reshape(reach.shape)
        # The first guess is trusted less: it knows only the paints that were stroked.
        plausible = 1 / (1 + np.exp(odds.clip(-SURE, 2 * SURE if earlier else SURE / 2) + 1))
        plausible = plausible * (known & ~self.is_dab[down, across]) * (1 if earlier else reach)
        return learn_film(features, features.logs[rows, columns], around, plausible.astype(float) + 1e-30, earlier)

    def _mottle(self, film: Film) -> np.ndarray:
        """The share of the change around each pixel that is a change in the amount of mold.

        Colonies thin out towards their rims. A paint that merely looks like mold on another paint does not.
        """
        features = self.features
        direction = film.slope(features.sample) @ features.to_texture_units
        along = (np.einsum("snd,nd->sn", features.slopes, direction) ** 2).sum(0)
        along /= np.einsum("nd,nd->n", direction, direction) + 1e-12
        return self.lattice.blur(along / features.change, 2.5)

    def _fit_models(self, clean: np.ndarray, paints: int, film: Film, earlier: Evidence) -> tuple[Evidence, np.ndarray]:
        """The new evidence, and the made-up moldy pixels that it was fitted to."""
        features = self.features
        paint = np.concatenate([features.sample[self._some(clean, CLEAN_PIXELS)], self.stroked[: CLEAN_PIXELS // 10]])
        terms = features.terms_of(paint)
        resumed = len(earlier.clean) == paints
        start = shares_of(earlier.clean, terms) if resumed else first_shares(paint, paints, self.rng)
        model, shares = refine(terms, start, features.floor)
        made_up = [film.grown_on(paint, *amounts, self.rng) for amounts in AMOUNTS]
        moldy = np.concatenate([fit_mixture(features.terms_of(logs), shares, features.floor) for logs in made_up])
        moldy[:, 0] -= np.log(len(AMOUNTS))

        # A "paint" that takes many of the dabs away from the mold, and that no stroke vouches for, is mold.
        dabs, strokes = features.terms_of(self.dabbed), features.terms_of(self.stroked)
        taken = (shares_of(model, dabs) * (log_density(model, dabs) > log_density(moldy, dabs) - 1.3)).mean(1)
        model[(taken > 0.08) & (taken > 2 * shares.mean(1)) & (taken > 10 * shares_of(model, strokes).mean(1)), 0] -= 30
        return Evidence(features, model, moldy), np.concatenate(made_up)

    def _some(self, chosen: np.ndarray, most: int) -> np.ndarray:
        return self.rng.permutation(np.flatnonzero(chosen & self.features.usable))[:most]

    def _evenly(self, marked: np.ndarray, most: int) -> np.ndarray:
        """Marked pixels' rows and columns, in random order. Small marks are favoured, so that each is heard."""
        marked = marked & self.features.known
        pixels = np.array(np.nonzero(marked))
        marks = cv2.connectedComponents(marked.view(np.uint8))[1][*pixels]
        return pixels[:, np.argsort(self.rng.exponential(size=len(marks)) * np.sqrt(np.bincount(marks)[marks]))[:most]]
