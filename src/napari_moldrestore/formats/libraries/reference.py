"""One spectrum of a library."""

from dataclasses import dataclass
from typing import Self

import numpy as np

LOWEST, HIGHEST = -100, 1e9
"""Beyond these lie only the numbers that stand for a gap, such as -999 and the USGS's -1.23e34."""


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    nm: np.ndarray
    """Ascending."""
    values: np.ndarray
    """Reflectance on any scale. NaN is a gap."""

    @classmethod
    def of(cls, name: str, nm: np.ndarray, values: np.ndarray) -> Self:
        """From a file's numbers, in the file's order."""
        order = np.argsort(nm, kind="stable")
        known = np.where((values > LOWEST) & (values < HIGHEST), values, np.nan)
        return cls(" ".join(name.split()), nm[order], known[order])
