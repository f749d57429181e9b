"""Where the mask of an album's leaf came from, and whether anybody has approved it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..cube import Cube
from .storage.checksums import scan_key


@dataclass(frozen=True)
class MaskHistory:
    """What a record says about a mask that was made in an album."""

    learned_from: tuple[str, ...] = ()
    """The other leaves whose marks the detector learned from."""
    approved: str = ""
    """When, in ISO 8601. Empty if nobody has approved this very mask."""

    @property
    def origin(self) -> str:
        """Empty if no other leaf had a part in it."""
        names = ", ".join(f"“{name}”" for name in self.learned_from)
        return names and f"The detector learned from the marks on {names}."

    @property
    def sentence(self) -> str:
        review = f"The mask was approved on {self.approved[:10]}." if self.approved else "The mask is not approved."
        return f"{self.origin} {review}".strip()


@dataclass(frozen=True)
class Provenance:
    """What a leaf's work owes to its album."""

    learned_from: tuple[str, ...] = ()
    lessons_key: str = ""
    """Stands for all that the other leaves had to teach when the prediction was made."""
    inherited: dict[str, Any] = field(default_factory=dict)
    """The settings as they were last taken from the album's first marked leaf. Others were chosen by hand."""
    approved: str = ""
    approved_key: str = ""
    """The `mask_key` of what was approved. Any other mask is not, so no edit can forget to lift an approval."""


def mask_key(cube: Cube, mask: np.ndarray) -> str:
    return key_of(scan_key(cube), mask.shape, np.packbits(mask))


def key_of(*parts: object) -> str:
    """A fingerprint of arrays and plain values."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else ascii(part).encode())
    return digest.hexdigest()[:20]
