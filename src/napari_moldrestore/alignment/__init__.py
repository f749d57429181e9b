"""Laying one picture of an object over another: infrared over colour, a later date over an earlier, band over band.

Pictures are compared by the direction of their edges, which outlasts a change of lamp or wavelength, even where dark
and light change places. A rough start comes from the framing, from SIFT (doi:10.1023/B:VISI.0000029664.99615.94), from
a search over turns and scales, or from the user's points. Small patches are then matched one by one, from coarse to
fine, and the simplest transform that explains them is fitted with RANSAC. The share of patches that agree is the fit.
What a lens or a cockled sheet adds to that is a smooth bend, from the same patches.
"""

from .bending import bent
from .finding import align, align_nearby
from .middle import ON_ONE_MOUNT, middles_differ
from .transform import Alignment

__all__ = ["ON_ONE_MOUNT", "Alignment", "align", "align_nearby", "bent", "middles_differ"]
