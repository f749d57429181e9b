"""Continuum (envelope) removal, after Clark and Roush, doi:10.1029/JB089iB07p06329."""

import numpy as np
from numpy.typing import ArrayLike


def continuum(spectrum: ArrayLike, nm: ArrayLike) -> np.ndarray:
    """The upper convex hull of one spectrum, whose wavelengths may come in any order. NaN stays out, and stays NaN."""
    from spectral import spectral_continuum  # Slow to import, and most plots need no continuum.

    spectrum, nm = np.asarray(spectrum, float), np.asarray(nm, float)
    known = np.isfinite(spectrum)
    # spectral needs finite floats at wavelengths that strictly ascend. Of a repeated one, the highest counts.
    distinct, which = np.unique(nm[known], return_inverse=True)
    highest = np.zeros(len(distinct))
    np.maximum.at(highest, which, spectrum[known])
    hull = np.full(len(nm), np.nan)
    hull[known] = (spectral_continuum(highest, distinct) if len(distinct) > 2 else highest)[which]
    return hull


def remove_continuum(spectrum: ArrayLike, nm: ArrayLike) -> np.ndarray:
    """The spectrum over its continuum, from 0 to 1. Negative noise counts as 0, and 0 on the continuum gives 1."""
    hull = continuum(spectrum, nm)
    return np.divide(np.clip(spectrum, 0, None), hull, out=np.ones_like(hull), where=hull != 0)
