"""The kinds of damage in the record of a restoration."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import ImageColor

from ...detection.kinds import Kinds
from ...progress import Progress
from ...restoration.result import Restoration
from ...spectra.curves import Curve, mean_curve
from ...survey.carrying import carried_over
from ...survey.fit import Fit, fit_of
from ...survey.measuring import CURVE_PIXELS, DamageSurvey, Kind, measure
from ...tiling import scattered
from ..kinds import surveyed
from ..storage.documents import from_text, to_text
from ..work import Work
from .recipe import Context


@dataclass(frozen=True, eq=False)
class KindMap:
    kinds: tuple[Kind, ...]
    counted: np.ndarray
    """1 on the pixels that count towards the area of the first kind, and so on."""

    def painted(self, ground: np.ndarray) -> np.ndarray:
        """On an RGB uint8 picture, which is changed."""
        for place, kind in enumerate(self.kinds, 1):
            ground[self.counted == place] = ImageColor.getrgb(kind.colour)
        return ground

    def curves(self, result: Restoration) -> tuple[Curve, ...]:
        """Each kind as measured. One kind alone would repeat the curve of all the damage."""
        cube, listed = result.before, [(place, kind) for place, kind in enumerate(self.kinds, 1) if kind.pixels]
        curves = (
            mean_curve(kind.name, kind.colour, cube, cube.pixels(*scattered(self.counted == place, CURVE_PIXELS)))
            for place, kind in (listed if len(listed) > 1 else ())
        )
        return tuple(replace(curve, spread=None) for curve in curves)  # So many shadings would hide the lines.


def survey_for(work: Work, result: Restoration, fit: Fit | None, progress: Progress) -> DamageSurvey | None:
    """That of the work with this result. Under a method that tells no kinds apart, unsorted work has none."""
    if result.kinds is None and not work.marking.kinds.numbers:
        return None
    still = work.snapshot()
    vars(still)["restoration"] = result  # Assigning would be announced to the work's own listeners.
    return surveyed(still, fit, progress)


def with_kinds(context: Context, found: DamageSurvey | None) -> Context:
    return replace(context, kinds=found.kinds, kinds_png=to_text(found.counted)) if found else context


def kind_map(result: Restoration, context: Context, progress: Progress) -> KindMap | None:
    """The kinds that were filed or else, if the method's own result is at hand, those that it shows."""
    if context.kinds_png:
        return KindMap(context.kinds, from_text(context.kinds_png, result.mask.shape, np.uint8))
    if result.kinds is None or (result.retouches and result.automatic is None):
        return None
    fit, nothing = fit_of(result, progress), np.zeros(result.mask.shape, np.uint8)
    found = measure(fit, carried_over(Kinds(nothing, nothing), fit.groups, fit.looks))
    return KindMap(found.kinds, found.counted)
