"""Running any method over a scan, tile by tile."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..cube import Cube, of_size, refuse_plain_array
from ..detection.spots import label_spots
from ..errors import MoldRestoreError
from ..formats.masks.placement import refuse_inside_out
from ..formats.scratch import blank_changes
from ..progress import SILENT, Progress
from ..settings import make_settings
from ..tiling import Window, grown, in_parallel, outwards, tiles
from .by_hand.applying import checked_retouches, retouched
from .method import CommonSettings, Patch
from .neural.network import why_no_networks
from .registry import DEFAULT_METHOD, Method, method_named
from .result import Restoration

LAST = 16
MAPS = ("uncertainty", "unmatched", "kinds", "amounts")
"""What a method may give for each pixel, beside its spectrum."""
OnFilled = Callable[[Window, Callable[[], Cube]], object]
"""Is told of each finished window, and given a way to the restored cube, whose other windows may not be read yet."""


def restore(
    cube: Cube,
    mask: ArrayLike,
    method: str = DEFAULT_METHOD,
    *,
    protected: ArrayLike | None = None,
    retouches: Any = (),
    trust_mask: bool = False,
    progress: Progress = SILENT,
    **settings: Any,
) -> Restoration:
    """Predict the paint under a mask. Pixels outside it stay bit-identical.

    Parameters
    ----------
    cube : Cube
        The scan. It is not changed.
    mask : (rows, columns) array_like
        Non-zero on mold. It must be neither empty nor full.
    method : str
        "see-through", "autoencoder", "cnn3d", "unet", "telea", "criminisi", "inverse-pca" or "inverse-mnf".
    protected : (rows, columns) array_like, optional
        Non-zero on what must stay as measured, and must not be learned from. It is taken out of the mask.
    retouches : iterable of Retouch
        Spots on which the method is overruled, from `retouch_spot`.
    trust_mask : bool
        Takes the mask as it lies. Otherwise one that seems inside out, covering most of the scan, is refused.
    progress : Progress
        Follows the job, and can cancel it.
    **settings
        The method's settings, which `moldrestore methods` lists. All have `seed`, and `split_nm`: the wavelength in
        nm above which the bands are trusted to show the paint.

    Returns
    -------
    Restoration

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> result = mr.restore(sample.moldy, sample.mask, split_nm=800)
    >>> before, after = np.asarray(result.before), np.asarray(result.after)
    >>> np.array_equal(before[~sample.mask], after[~sample.mask])
    True
    """
    refuse_plain_array(cube)
    if not trust_mask:
        refuse_inside_out(of_size(mask, cube.size) != 0, cube)
    retouches = checked_retouches(retouches, cube.size)
    blank = learn(cube, mask, method, protected=protected, progress=progress.part(0, 0.6), **settings)
    return retouched(fill(blank, mask, progress.part(0.6, 0.98)), retouches, progress=progress.part(0.98, 1))


def learn(
    cube: Cube,
    mask: ArrayLike,
    method: str,
    *,
    protected: ArrayLike | None = None,
    progress: Progress = SILENT,
    **settings: Any,
) -> Restoration:
    """The first half of `restore`: the fitted method, in a result that has no pixel restored yet."""
    chosen = method_named(method)
    checked = make_settings(chosen.module.Settings, settings)
    mask = checked_mask(cube, mask, protected)
    if reason := why_unusable(chosen, cube, checked.split_nm):
        raise MoldRestoreError(reason)
    evidence = cube.without(protected)
    filler = chosen.module.fit(evidence, mask, checked, progress)
    return Restoration(
        cube, cube, np.zeros_like(mask), method, checked, notes=filler.notes, filler=filler, protected=evidence.withheld
    )


def fill(
    blank: Restoration,
    mask: ArrayLike,
    progress: Progress = SILENT,
    *,
    first: tuple[int, int] | None = None,
    on_filled: OnFilled | None = None,
) -> Restoration:
    """The second half, for the mask that was learned from. It works outwards from the pixel `first`, if given one."""
    assert blank.filler is not None
    windows = tiles(blank.mask.shape, blank.filler.tile, blank.filler.tile)
    windows = windows if first is None else outwards(windows, first)
    return _filled(blank, checked_mask(blank.before, mask, blank.protected), windows, progress, on_filled)


def follow_mask(result: Restoration, mask: ArrayLike, *, progress: Progress = SILENT) -> Restoration:
    """A quick draft for a corrected mask: only what the correction touches is restored again."""
    if result.filler is None or result.filler.reach is None:
        raise MoldRestoreError("This result cannot follow the mask. Restore again.")
    if result.automatic is not None:
        draft = follow_mask(result.automatic, mask, progress=progress.part(0, 0.9))
        return retouched(draft, result.retouches, progress=progress.part(0.9, 1))
    mask = checked_mask(result.before, mask)
    changed, reach = mask != result.mask, result.filler.reach
    windows = []
    for tile in tiles(mask.shape, result.filler.tile, result.filler.tile):
        around, _ = grown(tile, reach, mask.shape)
        rows, columns = np.nonzero(changed[around])
        if len(rows):
            down, across = (
                slice(
                    max(part.start, outer.start + at.min() - reach), min(part.stop, outer.start + at.max() + 1 + reach)
                )
                for part, outer, at in zip(tile, around, (rows, columns), strict=True)
            )
            windows.append((down, across))
    return _filled(result, mask, windows, progress) if windows else result


def checked_mask(cube: Cube, mask: ArrayLike, protected: ArrayLike | None = None) -> np.ndarray:
    """A boolean copy of a mask that can be restored."""
    mask = of_size(mask, cube.size) != 0
    if not mask.any():
        raise MoldRestoreError("The mask is empty, so there is nothing to restore. Mark some damage first.")
    if protected is not None and (kept := of_size(protected, cube.size, "protected area") != 0).any():
        mask &= ~kept
        if not mask.any():
            raise MoldRestoreError("All of the mask is protected, so there is nothing to restore.")
        if (mask | kept).all():
            raise MoldRestoreError("All that is not in the mask is protected. Leave some clean paint to learn from.")
    if mask.all():
        raise MoldRestoreError("The mask covers the whole scan. Leave some clean paint to learn from.")
    return mask


def why_unusable(method: Method, cube: Cube, split_nm: float = CommonSettings.split_nm) -> str | None:
    """Why a method cannot work on this scan's bands or on this computer, if it cannot."""
    nm = cube.wavelengths[cube.good]
    if method.needs_infrared and cube.photograph:
        return f"{method.title} needs a scan with many near-infrared bands, and {cube.name} is a photograph."
    if method.decomposes and np.count_nonzero(nm < split_nm) == 1:
        return f"{method.title} needs several bands to tell apart, and {cube.name} has one to restore."
    if not (nm < split_nm).any():
        return f"{cube.name} has no usable bands below {split_nm:g} nm to restore. Raise “Clear above” (split_nm)."
    if method.needs_infrared and not (nm >= split_nm).any():
        return (
            f"{method.title} needs near-infrared bands above {split_nm:g} nm, but {cube.name} ends at {nm[-1]:g} nm. "
            "Lower “Clear above” (split_nm), or choose a method that works from the surroundings alone."
        )
    return why_no_networks() if method.is_network else None


def _filled(
    earlier: Restoration, mask: np.ndarray, windows: list[Window], progress: Progress, on_filled: OnFilled | None = None
) -> Restoration:
    """Restore the windows. An earlier result is kept elsewhere, which makes this one a draft."""
    cube, filler = earlier.before, earlier.filler
    assert filler is not None
    index, values = blank_changes(mask, cube)
    draft = bool(earlier.mask.any())
    maps = _carried_over(earlier, mask, values) if draft else {}

    def fill_in(window: Window) -> Patch:
        patch = filler.fill(window, mask)
        rows, columns = np.nonzero(mask[window])
        patch.spectra[:, ~cube.good] = np.nan
        values[index[window][rows, columns]] = cube.encode(
            patch.spectra, rows + window[0].start, columns + window[1].start
        )
        return patch

    windows = [window for window in windows if mask[window].any()]
    # The lightest come last, so that no thread is left working alone. The rest keep their order.
    windows[-LAST:] = sorted(windows[-LAST:], key=lambda window: -np.count_nonzero(mask[window]))
    for window, patch in zip(
        progress.over(windows, "Restoring"), in_parallel(fill_in, windows, filler.threads), strict=True
    ):
        for name in MAPS:
            if (found := getattr(patch, name)) is not None:
                if name not in maps:
                    maps[name] = np.zeros(mask.shape, found.dtype)
                maps[name][window][mask[window]] = found
        if on_filled:
            on_filled(window, lambda: cube.changed(index, values))
    notes = filler.notes + _guessed(maps.get("unmatched"), mask, draft=draft)
    return replace(earlier, after=cube.changed(index, values), mask=mask, notes=notes, draft=draft, **maps)


def _carried_over(earlier: Restoration, mask: np.ndarray, values: np.ndarray) -> dict[str, Any]:
    """Its maps for another mask, with its spectra copied into `values`. Pixels that are new get any spectrum."""
    old = earlier.after.changes
    assert old is not None
    maps = {name: np.zeros(mask.shape, found.dtype) for name in MAPS if (found := getattr(earlier, name)) is not None}
    strips = tiles(mask.shape, 64)
    starts = np.cumsum([0, *(np.count_nonzero(mask[strip]) for strip in strips)])

    def carry(number: int) -> None:
        strip = strips[number]
        old.values.take(old.index[strip][mask[strip]], 0, values[starts[number] : starts[number + 1]], "clip")
        for name, found in maps.items():
            np.copyto(found[strip], getattr(earlier, name)[strip], where=mask[strip])

    list(in_parallel(carry, range(len(strips))))
    return maps


def _guessed(unmatched: np.ndarray | None, mask: np.ndarray, *, draft: bool) -> tuple[str, ...]:
    if unmatched is None or not unmatched.any():
        return ()
    place = f"{np.count_nonzero(unmatched):,} pixels"
    if not draft:  # Counting the spots of a large scan would take as long as all the rest of a draft.
        numbers, areas = label_spots(mask)
        place = f"{np.count_nonzero(np.bincount(numbers[unmatched])):,} of the {len(areas) - 1:,} spots, {place} in all"
    return (
        f"In {place}, the paint is like nothing clean, or cannot be told from the damage. "
        "It was guessed there, and some damage may stay. The map of uncertainty marks these places.",
    )
