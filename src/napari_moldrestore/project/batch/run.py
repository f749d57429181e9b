"""Restoring a collection of scans with dask, on this computer or on a cluster."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...cube import Cube
from ...detection.marking import why_too_few
from ...errors import Cancelled, MoldRestoreError, NoDamage, fault_of
from ...formats.masks.files import read_mask
from ...formats.opening import open_cube
from ...formats.paths import full_path, resolved
from ...progress import SILENT, Progress
from ...restoration.registry import DEFAULT_METHOD, method_named
from ...settings import make_settings
from ..album.leaf import small_picture, tinted
from ..album.teaching import find_damage
from ..export.mask_origin import mask_origin
from ..export.outputs import Outputs, usual_suffix
from ..export.recipe import WHAT, Context, Recipe, read_recipe, restore_to_file
from ..export.replay import is_output_of
from ..provenance import MaskHistory
from ..storage.checksums import Checksums, checksums, has_files, scan_key
from ..storage.documents import from_text, reading, to_text
from ..storage.link import link_to
from ..storage.privacy import unveiled
from ..storage.saved import is_saved_work, load_handwork, read_manifest
from .collection import RESTORED, Item
from .example import Example

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Plan:
    """What is the same for every scan. Saved work brings its own method and settings, which these overrule."""

    folder: Path
    method: str | None
    settings: Mapping[str, Any]
    opening: Mapping[str, Any]
    again: bool = False
    """Restore even those that are done."""
    mold_is: str | None = None
    """As for `read_mask`."""
    like: Example | None = None
    """The masks that are lacking are found from it."""


@dataclass(frozen=True)
class Outcome:
    item: Item
    status: Literal["restored", "skipped", "clean", "failed"]
    message: str
    """The output's name, or what went wrong."""
    mold_percent: float | None = None
    seconds: float | None = None
    assumed: tuple[str, ...] = ()
    """About the scan, and about settings in its saved work that could not be used."""
    history: MaskHistory | None = None
    before: np.ndarray | None = field(default=None, compare=False)
    after: np.ndarray | None = field(default=None, compare=False)
    """Small pictures for the index, which a batch with an example has."""


def restore_all(
    items: Sequence[Item], plan: Plan, *, jobs: int = 1, cluster: str | None = None, progress: Progress = SILENT
) -> list[Outcome]:
    """One outcome for each item, in their order. `cluster` is a dask scheduler's address."""
    if plan.method or not any(is_saved_work(item.path) for item in items):
        make_settings(method_named(plan.method or DEFAULT_METHOD).module.Settings, plan.settings)  # Fail once, now.
    plan = replace(plan, folder=plan.folder.absolute())
    plan.folder.mkdir(parents=True, exist_ok=True)
    if cluster:
        return list(_on_cluster(items, plan, cluster, progress))

    from dask.threaded import get

    fractions = dict.fromkeys(items, 0.0)

    def one(number: int) -> Outcome:
        item = items[number]

        def on_step(fraction: float, doing: str) -> None:
            fractions[item] = fraction
            progress.update(sum(fractions.values()) / len(items), item.name)

        outcome = restore_one(item, plan, Progress(on_step, cancelled=stop.cancelled))
        on_step(1, "")
        return outcome

    stop, graph = Progress(), {("restore", number): (one, number) for number in range(len(items))}
    try:
        return list(get(graph, list(graph), num_workers=jobs))
    finally:
        stop.cancel()  # After Ctrl+C, the threads give up and remove their drafts.


def restore_one(item: Item, plan: Plan, progress: Progress = SILENT) -> Outcome:
    """Whatever goes wrong with one scan is its outcome, and stops no other."""
    started = time.monotonic()
    assumed: list[str] = []
    try:
        cube, mask, method, settings, by_hand, context = _prepared(item, plan, assumed.append, progress.part(0, 0.1))
        assumed += cube.notes
        out = Outputs(
            plan.folder / f"{item.name}{RESTORED}{usual_suffix(cube)}", inputs=[item.mask] if item.mask else []
        )
        percent = max(round(100 * float(mask.mean()), 2), 0.01 * bool(mask.any()))  # Only an empty mask gives 0.
        outcome = Outcome(item, "skipped", out.header.name, percent, None, tuple(assumed), context.mask_history)
        if plan.like:
            outcome = replace(outcome, before=tinted(small_picture(cube), mask))
        searched = context.mask_history is not None and bool(context.mask_history.learned_from)
        if searched and not mask.any():
            return _clean(outcome, out, "No damage was found.")
        if plan.again or not _is_done(out, cube, mask, method, settings, by_hand):
            try:
                part = progress.part(0.1, 1)
                restore_to_file(
                    cube, mask, out, method, settings, **by_hand, trust_mask=True, context=context, progress=part
                )
            except NoDamage:
                if not searched:
                    raise
                return _clean(outcome, out, "What was found holds no damage that could be removed.")
            outcome = replace(outcome, status="restored", seconds=round(time.monotonic() - started, 1))
        return replace(outcome, after=small_picture(open_cube(out.header))) if plan.like else outcome
    except Cancelled:
        raise
    except Exception as error:
        return Outcome(item, "failed", fault_of(error), assumed=tuple(assumed))


def _clean(outcome: Outcome, out: Outputs, why: str) -> Outcome:
    left = f" {out.header.name} is from an earlier run." if out.header.exists() else ""
    return replace(outcome, status="clean", message=why + left)


def _prepared(
    item: Item, plan: Plan, warn: Callable[[str], object], progress: Progress
) -> tuple[Cube, np.ndarray, str, dict[str, Any], dict[str, Any], Context]:
    if saved := item.path if is_saved_work(item.path) else plan.like and plan.like.saved_for(item.path):
        work = load_handwork(saved, warn=warn, progress=progress)
        _refuse_raw(saved, work.cube)
        if plan.like and work.marking.outdated and not why_too_few(work.marking.scribbles):
            find_damage(work, "", (), progress.part(1, 1))
        work.method = plan.method or work.method
        context = Context(work.record, work.regions, to_text(mask_origin(work.marking)), mask_history=work.mask_history)
        if work.kinds_pending or work.marking.kinds.decisions:  # They belong in the record.
            found = work.survey(progress=progress.part(1, 1))
            context = replace(context, kinds=found.kinds, kinds_png=to_text(found.counted))
        by_hand = {"protected": work.marking.protected, "retouches": work.all_retouches}
        return work.cube, work.marking.mask, work.method, {**work.chosen_settings, **plan.settings}, by_hand, context
    opening = {"infrared": item.infrared, **plan.opening}
    cube = open_cube(item.path, progress=progress, **opening)
    if item.mask is None and plan.like:
        work = plan.like.work_on(cube, progress)
        context = Context(mask_origin_png=to_text(mask_origin(work.marking)), mask_history=work.mask_history)
        return cube, work.marking.mask, plan.method or DEFAULT_METHOD, dict(plan.settings), {}, context
    if item.mask is None:
        raise MoldRestoreError(
            f"No mask or saved work was found. Put {item.name}.mask.png beside it, or use --masks or --like."
        )
    mask = read_mask(item.mask, cube, mold_is=plan.mold_is)
    return cube, mask, plan.method or DEFAULT_METHOD, dict(plan.settings), {}, Context()


def _refuse_raw(work: Path, cube: Cube) -> None:
    """Saved work opens without references that are broken. Nobody watches a batch, so its note would not be seen."""
    if cube.source and "references" in cube.source.options.keys() - read_manifest(work).scan.options.keys():
        raise MoldRestoreError(f"{cube.notes[-1]} Mend the reference, or open the work and save it as it is.")


def _is_done(
    out: Outputs, cube: Cube, mask: np.ndarray, method: str, settings: Mapping[str, Any], by_hand: Mapping[str, Any]
) -> bool:
    """Whether a whole output is there, made from this very scan, mask, settings and handwork."""
    try:
        recipe = read_recipe(out.recipe)
    except MoldRestoreError:
        return False
    in_place = _lies_where_it_did(recipe, cube, resolved(out.recipe.parent))
    untouched = in_place and _is_untouched(recipe, cube, out.recipe.stat().st_mtime)
    if not untouched and checksums(cube) != recipe.source.checksums:
        if cube.source and not in_place:
            raise MoldRestoreError(f"{out.header} was made from another scan. Use another folder, or --again.")
        return False
    kind, sent = method_named(method).module.Settings, link_to(cube, out.recipe.parent, Checksums(()), to_send=True)
    try:
        with reading(out.recipe, WHAT):
            protected = from_text(recipe.protected_png, cube.size, bool) if recipe.protected_png else False
            return (
                recipe.method == method
                and asdict(make_settings(kind, recipe.settings)) == asdict(make_settings(kind, settings))
                and (cube.source is None or recipe.source.options in (cube.source.options, sent.options))
                and np.array_equal(from_text(recipe.mask_png, cube.size, bool), mask)
                and bool(np.all(protected == by_hand.get("protected", False)))
                and recipe.retouches == by_hand.get("retouches", ())
                and is_output_of(open_cube(out.header), cube)
            )
    except MoldRestoreError:
        return False


def _lies_where_it_did(recipe: Recipe, cube: Cube, folder: Path) -> bool:
    link = recipe.source
    if not (cube.source and has_files(cube) and link.path):
        return False
    return unveiled(link.absolute_path or link.path, folder) == [full_path(cube.source.path)]


def _is_untouched(recipe: Recipe, cube: Cube, made: float) -> bool:
    """Files that have not been touched since are not hashed again."""
    assert cube.source is not None
    saved, states = (
        recipe.source.checksums,
        [path.stat() for path in (*cube.source.data_files, *cube.source.other_files)],
    )
    none_gone = len(states) == len(saved.data_files) + len(saved.other_files)
    older = all(max(state.st_mtime, state.st_ctime) < made for state in states)
    return none_gone and older and recipe.source.key in (None, scan_key(cube))


def _on_cluster(items: Sequence[Item], plan: Plan, address: str, progress: Progress) -> Iterator[Outcome]:
    """The workers must see the scans and the output folder under the same paths."""
    try:
        from distributed import Client
    except ImportError:
        raise MoldRestoreError('A cluster needs an extra. In the clone, run: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MoldRestoreError(f"The cluster at {address} does not answer ({error}). Check its address.") from error
    with client:
        futures = [client.submit(restore_one, item, plan, pure=False) for item in items]
        for item, future in zip(progress.over(items, "Restoring on the cluster"), futures, strict=True):
            try:
                yield future.result()
            except Exception as error:  # Its worker died, perhaps for lack of memory.
                yield Outcome(item, "failed", f"The cluster could not finish it: {error}")
