"""The table that ends a batch."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import MoldRestoreError
from ...formats.writing.tables import refuse_table, write_csv
from ..storage.link import references_in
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


def write_summary(outcomes: Sequence[Outcome], plan: Plan) -> None:
    """It goes out with the results, so it names no folder outside the collection."""
    rows = []
    for outcome in outcomes:
        paths = list(_paths(outcome, plan))
        message, assumed = (without_folders(text, paths) for text in (outcome.message, " ".join(outcome.assumed)))
        rows.append((*row_of(outcome)[:-1], message, outcome.item.source, assumed))
    write_csv(plan.folder / NAME, (*HEADINGS, "Source", "Assumed"), rows)


def _paths(outcome: Outcome, plan: Plan) -> Iterator[Path]:
    """Those that a message about this scan may name."""
    item = outcome.item
    yield from (item.path, item.mask or item.path, item.infrared or item.path, plan.folder / NAME)
    texts = [value for value in plan.opening.values() if isinstance(value, str)]
    if is_saved_work(item.path):
        with suppress(MoldRestoreError):
            link = read_manifest(item.path).scan
            texts += [link.absolute_path or "", *references_in(link.options).values()]
    yield from (Path(text) for text in texts if text and "\0" not in text)
