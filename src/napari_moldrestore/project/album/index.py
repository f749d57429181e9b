"""The index page of an album: one HTML file with a card for each leaf."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...formats.writing.atomic import atomic
from ...formats.writing.seal import refuse_foreign
from ..storage.documents import now

INDEX = "index.html"
APPROVED, NOT_APPROVED, NOT_SEARCHED, FAILED = "Approved", "Not approved", "Not searched", "Failed"


@dataclass(frozen=True, eq=False)
class Card:
    """None of its words may name a folder."""

    name: str
    status: str
    area: str = ""
    remarks: str = ""
    link: str = ""
    """From the index to the leaf's report or picture, with forward slashes."""
    before: np.ndarray | None = None
    """Small, with the mask tinted."""
    after: np.ndarray | None = None


def write_index(folder: Path, title: str, cards: Sequence[Card], operator: str = "") -> None:
    from ..export.pages import embedded, filled  # Slow to import, and most batches write no index.

    refuse_foreign(folder / INDEX)
    counts = Counter(card.status for card in cards)
    page = filled(
        "album.html",
        title=title,
        operator=operator,
        date=now()[:10],
        cards=cards,
        counts=[(status, counts[status]) for status in (APPROVED, NOT_APPROVED, NOT_SEARCHED, FAILED)],
        approved=APPROVED,
        embedded=lambda picture: embedded(picture, max(picture.shape)),
    )
    with atomic(folder / INDEX) as draft:
        draft.write_bytes(page)
