"""The tone curve that a picture declares, as a table from its values to light."""

from functools import lru_cache

import numpy as np

SRGB = "sRGB"
Curve = bytes | float | str
"""An ICC profile, a gamma, or `SRGB`."""
STEPS = 2**16


@lru_cache(8)
def light_of(curve: Curve) -> np.ndarray | None:
    """The light, from 0 to 1, at `STEPS` even steps from black to white. None if the curve is a straight line.

    Raises ValueError for a profile that cannot be read.
    """
    import imagecodecs

    ramp = np.linspace(0, 1, STEPS, dtype=np.float32)
    if isinstance(curve, float):
        light = ramp**curve
    else:
        profile = curve if isinstance(curve, bytes) else imagecodecs.cms_profile("srgb")
        space = "gray" if profile[16:20] == b"GRAY" else "rgb"
        greys = ramp[None] if space == "gray" else np.dstack([ramp] * 3)
        try:
            xyz = imagecodecs.cms_transform(
                greys,
                profile,
                imagecodecs.cms_profile("xyz"),
                colorspace=space,
                outcolorspace="xyz",
                outdtype="f4",
                intent=1,
            )
        except imagecodecs.CmsError as error:
            raise ValueError(str(error)) from None
        light = xyz[0, :, 1].clip(0, 1)
    return None if np.abs(light - ramp).max() < 2e-3 else light
