"""The outcome of a restoration."""

from dataclasses import dataclass

import numpy as np

from ..cube import Cube
from .by_hand.retouch import Retouch
from .method import CommonSettings, Filler


@dataclass(frozen=True, eq=False)
class Restoration:
    """A prediction of the paint under the mask, with all that it was made from. `restore` returns one.

    Attributes
    ----------
    before, after : Cube
        The scan as it was measured, and as it is predicted.
    mask : (rows, columns) ndarray of bool
        The pixels that were restored.
    method : str
        The method's name.
    settings : dataclass
        All of its settings, the defaults included.
    uncertainty : (rows, columns) ndarray or None
        The predicted RMSE in reflectance.
    unmatched : (rows, columns) ndarray of bool or None
        True where nothing clean resembles the pixel.
    notes : tuple of str
        What the method found or chose.
    protected : (rows, columns) ndarray of bool or None
        What was neither restored nor learned from.
    retouches : tuple of Retouch
        The spots on which the method was overruled by hand.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> result = mr.restore(sample.moldy, sample.mask, "telea", radius=5)
    >>> result.after.shape, result.settings.radius, result.uncertainty
    ((64, 64, 25), 5, None)
    """

    before: Cube
    after: Cube
    """The source plus the changed pixels."""
    mask: np.ndarray
    method: str
    settings: CommonSettings
    uncertainty: np.ndarray | None = None
    """(rows, columns) predicted RMSE in reflectance, zero outside the mask. Not every method predicts it."""
    unmatched: np.ndarray | None = None
    """(rows, columns), true where the paint is a guess: it is like nothing clean, or cannot be told from the damage."""
    notes: tuple[str, ...] = ()
    filler: Filler | None = None
    """The fitted method. A result read from disk has none."""
    protected: np.ndarray | None = None
    retouches: tuple[Retouch, ...] = ()
    automatic: Restoration | None = None
    """The method's own result, under the retouches."""
    draft: bool = False
    """True after `follow_mask`. A draft rests on an earlier mask's fit, so no recipe reproduces it."""
    kinds: np.ndarray | None = None
    """(rows, columns) uint8: each pixel's main kind of damage, numbered from 1, or 0 for none."""
    amounts: np.ndarray | None = None
    """(rows, columns) float32: the optical depth of the damage, in the band where that is greatest."""
