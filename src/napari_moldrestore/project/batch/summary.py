"""The table that ends a batch, and the index of one that had an example."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import MoldRestoreError
from ...formats.stacks.names import naturally
from ...formats.writing.seal import refuse_foreign
from ...formats.writing.tables import refuse_table, write_csv
from ..album.index import APPROVED, FAILED, INDEX, NOT_APPROVED, Card, write_index
from ..album.leaf import area_words
from ..storage.link import places_of, references_in
from ..storage.privacy import without_folders
from ..storage.saved import is_saved_work, read_manifest
from .run import Outcome, Plan

NAME = "summary.csv"
HEADINGS = ("Scan", "Result", "Damage %", "Seconds", "Output or fault")


def row_of(outcome: Outcome) -> tuple[object, ...]:
    return outcome.item.name, outcome.status, outcome.mold_percent, outcome.seconds, outcome.message


def check_summary(plan: Plan) -> None:
    """Refuse now what would fail at the very end."""
    refuse_table(plan.folder / NAME, HEADINGS[0])
    if plan.like:
        refuse_foreign(plan.folder / INDEX)


def write_summary(outcomes: Sequence[Outcome], plan: Plan) -> None:
    """It goes out with the results, so it names no folder outside the collection."""
    rows, cards = [], []
    for outcome in outcomes:
        paths = list(_paths(outcome, plan))
        notes = " ".join([*outcome.assumed, *([outcome.history.sentence] if outcome.history else [])])
        message, assumed = (without_folders(text, paths) for text in (outcome.message, notes))
        cards.append(_card(outcome, message))
        rows.append((*row_of(outcome)[:-1], message, outcome.item.source, assumed))
    write_csv(plan.folder / NAME, (*HEADINGS, "Source", "Assumed"), rows)
    if plan.like:
        write_index(
            plan.folder, f"Leaves like {plan.like.teacher.name}", sorted(cards, key=lambda card: naturally(card.name))
        )


def _card(outcome: Outcome, message: str) -> Card:
    history, name = outcome.history, outcome.item.name
    if outcome.status == "failed":
        return Card(name, FAILED, remarks=message)
    area = area_words((outcome.mold_percent or 0) / 100, None)
    origin = history.sentence if history else "The mask was given."
    remarks, link = (f"{message} {origin}", "") if outcome.status == "clean" else (origin, message)
    status = APPROVED if history and history.approved else NOT_APPROVED
    return Card(name, status, area, remarks, link, outcome.before, outcome.after)


def _paths(outcome: Outcome, plan: Plan) -> Iterator[Path]:
    """Those that a message about this scan may name."""
    item = outcome.item
    yield from (item.path, item.mask or item.path, item.infrared or item.path, plan.folder / NAME)
    texts = [value for value in plan.opening.values() if isinstance(value, str)]
    if is_saved_work(item.path):
        with suppress(MoldRestoreError):
            link = read_manifest(item.path).scan
            texts += [link.absolute_path or "", *references_in(link.options).values()]
            yield from places_of(link, item.path)
    yield from (Path(text) for text in texts if text and "\0" not in text)
