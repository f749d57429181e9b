"""Learning the `Evidence` for every paint of the scan, from a few marks.

Most of a painting is unmarked, and most of that is clean. So a model of clean paint is fitted to the unmarked pixels,
the learned film is laid over it to give a model of moldy paint, and what that explains better is left out next time.
"""

from collections.abc import Sequence

import numpy as np

from ..errors import MoldRestoreError
from ..model.mixture import first_shares, fit_mixture, log_density, refine, shares_of
from ..progress import Progress
from ..tiling import grown
from .evidence import SURE, Evidence, Examples
from .features import Features
from .film import Film, Pairs, learn_films
from .labels import CLEAN, MOLD
from .lesson import Lesson
from .marks import Marks
from .shapes import OUTLINED, blurred, dark_shapes, mostly, outlined, specks, stains
from .tide_line import enclosed_stain

PAINTS = (12, 24, 24)
"""Components of the clean model in each round. With many from the start, some would take mold for a paint."""
AMOUNTS = ((0.2, 0.55), (0.55, 1.3), (1.3, 2.5))
"""Thin, typical and thick mold."""
FOREIGN = 25.0
"""A spectrum that the moldy model misses by this much log density may be a rare paint, and cannot start a spot."""
AWAY = 20
"""This far from any dab, the drawing and the writing are taken to be clean."""
PLAIN, SMOOTH, EVEN = 0.35, 0.45, 0.6
"""What has less than this share of the dabs' mottle is paint. For an outlined shape the second is enough, and for a
wide patch in a photograph the third."""
NEAREST, OVERSHARE, CLAIM = 0.32, 1.3, 4.0
"""A paint is stained ground if it lies mostly in this share of the scan that is nearest the dabs, and takes this many
times its share of them. It takes a dab if it explains it no worse than the damage does, less this log density."""
CRISP = ((OUTLINED, 0.3), (0.3, 0.08))
"""Crisp spots have this share of a crisp outline, and logs that differ by less than this. The second kind is opaque."""
FRONT = (0.8, 0.6)
"""The same for dabs that may lie in one stain over several paints, though outlines cut it into pieces."""
BARE_LINES = 0.4
"""A dab's neighbour on a line, far from any dab, is at least this likely to be clean, however like the dabs it is."""
MOTTLED = (0.24, 2.8)
"""An even stain has less mottle than this, or less than this many times that of the rest of the scan."""
TOGETHER, PLAIN_STAIN = 0.93, 0.3
"""In a photograph, a stain must have this share of the dabs, or else change the log reflectance by this much."""
SPOT_REACH = 6
"""A dabbed spot on a painted shape is taken to end this far beyond the dab."""
DRIFT = 5.7
"""In a drift, this many specks lie within `AWAY` of a dab."""
FARTHEST = (1 / 6, 0.4)
"""A dab's neighbours lie within this share of the scan's length: as a rule, and if the dabs seem to lie in a stain."""
STAINED = 1e-3
"""How much less likely a neighbour is to be clean if it lies in the stain."""
TEACHERS, TAUGHT_PAINT = 3, 1500
"""How many other leaves lend their films, and how many clean pixels they lend."""
CLEAN_PIXELS, DAB_PIXELS, NEIGHBOURS = 6000, 200, 64


def weigh_evidence(
    features: Features, scribbles: np.ndarray, lessons: Sequence[Lesson], progress: Progress
) -> tuple[Evidence, Examples]:
    if not all(lesson.suits(features.nm) for lesson in lessons):
        raise MoldRestoreError(
            f"{features.name} has other bands than the leaf that was marked, so those marks do not apply. Mark it too."
        )
    if not (features.known[scribbles == MOLD].any() or any(lesson.films for lesson in lessons)):
        raise MoldRestoreError("The scan has no data under the Damage marks. Mark somewhere else too.")
    return _Learner(features, scribbles, lessons).learn(progress)


class _Learner:
    """Its boolean arrays are images on the lattice."""

    def __init__(self, features: Features, scribbles: np.ndarray, lessons: Sequence[Lesson]) -> None:
        self.features, self.lattice, self.rng = features, features.lattice, np.random.default_rng(0)
        self.is_dab = scribbles == MOLD
        self.dabs = Marks(self.is_dab, features, 500, self.rng)
        strokes = Marks(scribbles == CLEAN, features, 1000, self.rng)
        self.own = self.dabs.logs, strokes.logs
        self.enclosed = enclosed_stain(features, self.dabs, strokes) if self.dabs else None
        """A map of the working copy."""
        self.dabbed = self._pooled([self.own[0], *(lesson.dabbed for lesson in lessons)], 500)
        self.stroked = self._pooled([self.own[1], *(lesson.stroked for lesson in lessons)], 1000)
        self.known_paint = self._pooled([self.own[1][:0], *(lesson.paint for lesson in lessons)], TAUGHT_PAINT)
        teachers = sorted((lesson for lesson in lessons if lesson.films), key=lambda lesson: -len(lesson.dabbed))
        self.teachers = teachers[:TEACHERS]
        self.marked = self.is_dab[self.lattice.rows, self.lattice.columns]
        self.traced = np.zeros_like(self.marked)
        if self.enclosed is not None:
            self.traced = self.enclosed[self.lattice.rows, self.lattice.columns]
        self.away = self.dabs.distances(self.lattice)
        self.around_dabs = self.away < np.quantile(self.away, NEAREST)
        self.shapes = self.drawn = np.zeros_like(self.marked)
        """Large painted shapes on which some dabs lie, and the lines that lie far from all."""

    def learn(self, progress: Progress) -> tuple[Evidence, Examples]:
        features = self.features
        self._spare(dark_shapes(*self.lattice.images(features.level, self.marked & ~self.traced)).ravel())
        evidence, examples = self._learned(progress)
        doubtful = examples.stain & ~self.traced
        if features.few_bands and doubtful.any() and self._spots_were_meant(doubtful):
            self._spare(doubtful)
            evidence, examples = self._learned(progress.part(1, 1))
        return evidence, examples

    def _spare(self, shapes: np.ndarray) -> None:
        """They count as stroked, except around the dabs."""
        if shapes.any():
            self.shapes = self.shapes | shapes
            paint = self.features.sample[self._some(shapes & (self.away > SPOT_REACH), 500)]
            self.stroked = self._pooled([self.stroked, paint], 1000)

    def _learned(self, progress: Progress) -> tuple[Evidence, Examples]:
        features, lattice, marked, on_line = self.features, self.lattice, self.marked, self.features.on_line
        evidence, like_dabs = self._from_marks_alone()
        beside_dabs = lattice.grow(marked, 2)
        beyond = ~self.shapes & ~lattice.grow(self.traced, SPOT_REACH)
        stain = self.traced | stains(*lattice.images(like_dabs & beyond, beside_dabs)).ravel()
        like_dabs |= self.traced
        outline = outlined(*lattice.images(like_dabs, beside_dabs, on_line))[1]
        crisp = self._is_crisp(outline, *CRISP) if self.dabs else self.teachers[0].crisp
        # The edges of crisp spots, and a stain's front, are no lines of the object's.
        has_edges = crisp or bool(outline > OUTLINED and (stain.any() or self._is_crisp(outline, FRONT)))
        self.drawn = drawn = on_line & (self.away > AWAY) & (not has_edges)
        own: list[Film] = []
        core, found = np.zeros_like(marked), marked
        for paints in progress.over(PAINTS, "Learning the damage"):
            first = paints == PAINTS[0]
            own = self._learn_films(core, stain, own, evidence) if self.dabs else []
            films = own + [film for lesson in self.teachers for film in lesson.films]
            mottle = np.max([self._mottle(film) for film in films], axis=0)
            sure = marked if marked.sum() > 20 else found
            usual = float(np.percentile(mottle[sure], 25)) if sure.any() else 0.0
            relative = mottle / ((usual if own else self.teachers[0].mottle) + 1e-6)
            if first:
                clean = ((mottle <= np.median(mottle[features.usable])) | drawn) & ~lattice.grow(marked, 5)
            else:
                # Without this way back, a paint that was once taken for mold would never be learned as clean.
                clean = (~lattice.grow(found, 2) | (relative < PLAIN)) & ~marked
            evidence, made_up = self._fit_models(clean & ~like_dabs, paints, films, evidence)
            moldy = log_density(evidence.moldy, features.terms)
            raw_odds = moldy - log_density(evidence.clean, features.terms)
            odds = raw_odds.clip(-SURE, np.where(moldy < features.commonness - FOREIGN, 1, SURE))
            odds = lattice.blur(odds * features.usable, 1.2)
            core = (odds > SURE / 2) & ~drawn
            found = marked | ((odds > 0.5) & lattice.grow(core, 6))
            stain = stains(*lattice.images(found & beyond, beside_dabs)).ravel()
            if stain.any() and _is_mottled(mottle[stain & found], mottle[~found]):
                stain = np.zeros_like(stain)  # Colonies that have run together.
            stain |= self.traced
            painted = outlined(*lattice.images(found, beside_dabs, on_line))[0].ravel() & (not has_edges)
            painted = mostly(*lattice.images(painted, relative < SMOOTH)).ravel()
            if features.few_bands and not stain.any():
                painted |= self._even_patches(found, relative)
            found, like_dabs = found & ~painted | stain, like_dabs & ~painted | stain
            core &= ~painted
        unmarked = features.sample[self._some(found, 1000)], features.sample[self._some(~lattice.grow(found, 2), 2000)]
        made_up = self.rng.permutation(made_up)[:500]
        only_stains = bool(marked.any() and lattice.grow(stain, AWAY)[marked].mean() > 0.75)
        in_drifts = not only_stains and self._in_drifts(evidence)
        lesson = Lesson(
            features.nm, own, usual, crisp or (has_edges and only_stains), in_drifts, *self.own, unmarked[1]
        )
        return evidence, Examples(
            self.dabbed,
            self.stroked,
            *unmarked,
            made_up,
            raw_odds,
            painted & ~stain,
            stain,
            self.enclosed,
            only_stains,
            lesson,
        )

    def _even_patches(self, found: np.ndarray, mottle: np.ndarray) -> np.ndarray:
        """What was found, but is wide and much less mottled than the dabs. With few bands, only that tells a paint."""
        even = ~self.lattice.grow(~(found & (mottle < EVEN)), 2)
        return self.lattice.grow(even, SPOT_REACH) & found & (self.away > SPOT_REACH)

    def _is_crisp(self, outline: float, *kinds: tuple[float, float]) -> bool:
        """Whether the dabbed spots have crisp edges of their own. Dabs on a busy drawing only seem to."""
        spread = np.subtract(*np.percentile(self.features.level_of(self.dabs.logs), (80, 20)))
        return any(outline > share and spread < widest for share, widest in kinds)

    def _spots_were_meant(self, stain: np.ndarray) -> bool:
        """Whether the stain is faint, and some dabs lie far from it. It is then a paint that the other spots lie on."""
        lattice, level = self.lattice, self.features.level
        nearby = lattice.grow(stain, AWAY) | self.shapes
        beside = nearby & ~stain & ~self.shapes
        if lattice.at(nearby, *self.dabs.pixels).mean() > TOGETHER or not beside.any():
            return False
        return bool(abs(np.median(level[stain]) - np.median(level[beside])) < PLAIN_STAIN)

    def _in_drifts(self, evidence: Evidence) -> bool:
        """Whether the damage that was dabbed is mostly drifts of specks."""
        if not self.dabs:
            return self.teachers[0].in_drifts
        counts = []
        for row, column in self.dabs.pixels[:, np.unique(self.dabs.numbers, return_index=True)[1][:12]].T:
            logs = self.features.logs[grown(np.s_[row : row + 1, column : column + 1], AWAY, self.features.size)[0]]
            odds = evidence.log_odds(logs.reshape(-1, logs.shape[2])).reshape(logs.shape[:2])
            counts.append(specks(blurred(odds.clip(-2 * SURE, 2 * SURE), 0.7) > SURE / 2).sum())
        return bool(np.median(counts) > DRIFT)

    def _from_marks_alone(self) -> tuple[Evidence, np.ndarray]:
        """A first guess, and what is more typical of the dabs than of the strokes or of the scan as a whole.

        Opaque mold is as even as any paint, so only its likeness to the dabs keeps it from being learned as one.
        """
        features = self.features
        clean = features.mixture_of(self.stroked, 5, self.rng) if len(self.stroked) else features.common
        moldy = features.mixture_of(self.dabbed, 3, self.rng)
        others = np.maximum(log_density(clean, features.terms) - (not len(self.stroked)), features.commonness - 1)
        likeness = np.clip(log_density(moldy, features.terms) - others, -2, 2)
        return Evidence(features, clean, moldy), self.lattice.grow(self.lattice.blur(likeness, 1.2) > 0, 1)

    def _learn_films(self, core: np.ndarray, stain: np.ndarray, earlier: list[Film], evidence: Evidence) -> list[Film]:
        """One for each kind of damage among the dabs."""
        more = self._some(core, DAB_PIXELS // 2)  # A few small dabs show too few paints.
        rows, columns = np.hstack(
            [self.dabs.pixels[:, :DAB_PIXELS], [self.lattice.rows[more], self.lattice.columns[more]]]
        )
        spots, depths = (np.append(part[:DAB_PIXELS], 0 * more) for part in (self.dabs.numbers, self.dabs.depths))
        around, plausible = self._surroundings(rows, columns, depths, stain, evidence, bool(earlier))
        return learn_films(self.features, Pairs(self.features.logs[rows, columns], around, plausible), spots, earlier)

    def _surroundings(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        depths: np.ndarray,
        stain: np.ndarray,
        evidence: Evidence,
        earlier: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Neighbours at all distances, since nobody knows yet where each colony ends, and how likely each is clean."""
        features = self.features
        nearest = 3 + depths[:, None]
        farthest = np.maximum(3 * nearest, FARTHEST[bool(stain.any())] * max(features.size))
        reach = nearest * (farthest / nearest) ** self.rng.random((len(rows), NEIGHBOURS))
        steps = reach * np.exp(2j * np.pi * self.rng.random(reach.shape))
        down = (rows[:, None] + steps.real).round().astype(int).clip(0, features.size[0] - 1)
        across = (columns[:, None] + steps.imag).round().astype(int).clip(0, features.size[1] - 1)
        around, known = features.at(down, across)
        odds = evidence.log_odds(around.reshape(-1, around.shape[2])).reshape(reach.shape)
        # The first guess is trusted less: it knows only the paints that were stroked.
        plausible = 1 / (1 + np.exp(odds.clip(-SURE, 2 * SURE if earlier else SURE / 2) + 1))
        plausible = np.maximum(plausible, BARE_LINES * self.lattice.at(self.drawn, down, across))
        plausible = plausible * (known & ~self.is_dab[down, across]) * (1 if earlier else reach)
        plausible *= np.where(self.lattice.at(stain, down, across), STAINED, 1)
        return around, plausible.astype(float) + 1e-30

    def _mottle(self, film: Film) -> np.ndarray:
        """The share of the change around each pixel that is a change in the amount of mold.

        Colonies thin out towards their rims. A paint that merely looks like mold on another paint does not.
        """
        features = self.features
        direction = film.slope(features.sample) @ features.to_texture_units
        along = (np.einsum("snd,nd->sn", features.slopes, direction) ** 2).sum(0)
        along /= np.einsum("nd,nd->n", direction, direction) + 1e-12
        return self.lattice.blur(along / features.change, 2.5)

    def _fit_models(
        self, clean: np.ndarray, paints: int, films: list[Film], earlier: Evidence
    ) -> tuple[Evidence, np.ndarray]:
        """The new evidence, and the made-up moldy pixels that it was fitted to."""
        features = self.features
        chosen = self._some(clean, CLEAN_PIXELS)
        paint = np.concatenate([features.sample[chosen], self.stroked[: CLEAN_PIXELS // 10], self.known_paint])
        terms = features.terms_of(paint)
        resumed = len(earlier.clean) == paints and earlier.clean is not features.common
        start = shares_of(earlier.clean, terms) if resumed else first_shares(paint, paints, self.rng)
        model, shares = refine(terms, start, features.floor)
        made_up = [film.grown_on(paint, *amounts, self.rng) for film in films for amounts in AMOUNTS]
        moldy = np.concatenate([fit_mixture(features.terms_of(logs), shares, features.floor) for logs in made_up])
        moldy[:, 0] -= np.log(len(made_up))

        # A "paint" that takes many of the dabs away from the mold, and that no stroke vouches for, is mold.
        dabs = features.terms_of(self.dabbed)
        vouched = shares_of(model, features.terms_of(self.stroked)).sum(1) / max(len(self.stroked), 1)
        lead = log_density(model, dabs) - log_density(moldy, dabs)
        taken, claimed = (shares_of(model, dabs) @ (lead > -margin) / len(lead) for margin in (1.3, CLAIM))
        members = shares[:, : len(chosen)]
        around, drawn = (
            members @ values[chosen] / (members.sum(1) + 1) for values in (self.around_dabs, features.on_line)
        )
        model[(taken > 0.08) & (taken > 2 * shares.mean(1)) & (taken > 10 * vouched), 0] -= 30
        # So is one that holds more than its share of the dabs, and occurs only around them: ground under an even stain.
        model[(around > 0.5) & (claimed > OVERSHARE * shares.mean(1)) & (drawn < 0.6), 0] -= 30
        return Evidence(features, model, moldy), np.concatenate(made_up)

    def _pooled(self, parts: list[np.ndarray], most: int) -> np.ndarray:
        """Some pixels of each part, in random order."""
        share = most // max(1, sum(len(part) > 0 for part in parts))
        return self.rng.permutation(np.concatenate([part[: share + 1] for part in parts]))

    def _some(self, chosen: np.ndarray, most: int) -> np.ndarray:
        return self.rng.permutation(np.flatnonzero(chosen & self.features.usable))[:most]


def _is_mottled(inside: np.ndarray, outside: np.ndarray) -> bool:
    return bool(inside.size and outside.size and np.median(inside) > max(MOTTLED[0], MOTTLED[1] * np.median(outside)))
