"""Reading a recipe: making its restoration again, or fetching the one that lies beside it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...cube import Cube
from ...errors import MoldRestoreError
from ...formats.images import IMAGE_SUFFIXES
from ...formats.opening import open_cube
from ...formats.photographs.writing import KIND
from ...formats.scratch import blank_changes
from ...formats.writing.seal import is_sealed
from ...progress import SILENT, Progress
from ...restoration.by_hand.applying import checked_retouches
from ...restoration.method import CommonSettings
from ...restoration.registry import method_named
from ...restoration.result import Restoration
from ...restoration.run import restore
from ...settings import make_settings
from ..storage.documents import from_image, from_text, reading
from ..storage.link import find_scan
from .outputs import Outputs
from .recipe import WHAT, Recipe, pixels_sha256, read_recipe, restore_to_file


@dataclass(frozen=True, eq=False)
class OpenRecipe:
    """A recipe with its scan, which has been found to be unchanged."""

    path: Path
    recipe: Recipe
    cube: Cube
    mask: np.ndarray
    settings: CommonSettings

    def image(self, text: str | None, dtype: type) -> np.ndarray | None:
        with reading(self.path, WHAT):
            return None if text is None else from_text(text, self.cube.size, dtype)

    @property
    def by_hand(self) -> dict[str, Any]:
        """The conservator's decisions, as keywords for `restore`."""
        return {"protected": self.image(self.recipe.protected_png, bool), "retouches": self.recipe.retouches}

    @property
    def outputs(self) -> Outputs:
        """The files that were written with it, if it still has its name."""
        header = self.path.with_name(f"{self.path.stem.removesuffix('.recipe')}.hdr")
        if not self.cube.photograph:
            return Outputs(header)
        pictures = (header.with_suffix(suffix) for suffix in IMAGE_SUFFIXES)
        return Outputs(next((path for path in pictures if is_sealed(path, KIND)), header.with_suffix(".tif")))


def open_recipe(path: Path | str, scan: Path | None = None, *, progress: Progress = SILENT) -> OpenRecipe:
    """`scan` points to a source that has moved."""
    path = Path(path)
    recipe = read_recipe(path)
    with reading(path, WHAT):
        settings = make_settings(method_named(recipe.method).module.Settings, recipe.settings)
    cube, _ = find_scan(recipe.source, path, scan, progress=progress)
    with reading(path, WHAT):
        checked_retouches(recipe.retouches, cube.size)
        return OpenRecipe(path, recipe, cube, from_text(recipe.mask_png, cube.size, bool), settings)


def replay(path: Path | str, out: Path | str, scan: Path | None = None, *, progress: Progress = SILENT) -> bool:
    """Write a restoration again from its recipe, with a recipe of its own.

    Parameters
    ----------
    path : path
        The recipe.
    out : path
        OUT.hdr or, for a photograph, OUT.tif or OUT.png. Only this program's own earlier output is replaced.
    scan : Path, optional
        Where the scan is now, if it has moved.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    bool
        True if it came out the same, bit for bit.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> recipe = mr.restore_to_file(sample.moldy, sample.mask, "out.hdr", "telea", {"radius": 5})
    >>> mr.replay("out.recipe.json", "again.hdr")
    True
    """
    opened = open_recipe(path, scan, progress=progress.part(0, 0.15))
    recipe = opened.recipe
    again = restore_to_file(
        opened.cube,
        opened.mask,
        Outputs(Path(out), inputs=[opened.path]),
        recipe.method,
        asdict(opened.settings),
        **opened.by_hand,
        trust_mask=True,
        context=recipe.context,
        progress=progress.part(0.15, 1),
    )
    return again.restored_pixels_sha256 == recipe.restored_pixels_sha256


def restoration_of(opened: OpenRecipe, *, progress: Progress = SILENT) -> Restoration:
    """The very result that the recipe describes: from the files beside it or, failing that, made again."""
    recipe, cube, mask = opened.recipe, opened.cube, opened.mask
    if result := _from_files(opened):
        return result
    result = restore(
        cube, mask, recipe.method, trust_mask=True, progress=progress, **opened.by_hand, **asdict(opened.settings)
    )
    if pixels_sha256(result.after, mask) != recipe.restored_pixels_sha256:
        raise MoldRestoreError(
            f"The restored scan {opened.outputs.header} is missing or altered, and restoring again here does not give "
            "the same numbers. Put it back, or replay the recipe and report on the new one."
        )
    return result


def is_output_of(filed: Cube, cube: Cube) -> bool:
    """Whether a file has the shape that this cube's restoration has."""
    return filed.shape == ((*cube.size, cube.photograph.colours) if cube.photograph else cube.shape)


def _from_files(opened: OpenRecipe) -> Restoration | None:
    recipe, cube, out = opened.recipe, opened.cube, opened.outputs
    try:
        filed = open_cube(out.header)
        uncertainty = None
        if method_named(recipe.method).predicts_error:
            with reading(out.uncertainty, "a map"), out.uncertainty.open("rb") as file:
                uncertainty = from_image(file, cube.size, np.float32)
    except MoldRestoreError:
        return None
    if not is_output_of(filed, cube):
        return None
    after = _with_pixels_of(filed, cube, opened.mask)
    if pixels_sha256(after, opened.mask) != recipe.restored_pixels_sha256:
        return None
    unmatched, kinds = opened.image(recipe.unmatched_png, bool), opened.image(recipe.kinds_png, np.uint8)
    return Restoration(
        cube,
        after,
        opened.mask,
        recipe.method,
        opened.settings,
        uncertainty,
        unmatched,
        recipe.notes,
        kinds=kinds,
        **opened.by_hand,
    )


def _with_pixels_of(filed: Cube, cube: Cube, mask: np.ndarray) -> Cube:
    """The source with the filed pixels under the mask, which are the only ones that a recipe's checksum covers."""
    index, values = blank_changes(mask, cube)
    for strip in cube.strips():
        rows, columns = np.nonzero(mask[strip])
        rows += strip[0].start
        if cube.calibrated_by_element:  # It was filed as reflectance. The checksum is of counts.
            values[index[rows, columns]] = cube.encode(filed.pixels(rows, columns), rows, columns)
        elif cube.photograph:  # An infrared band is not filed.
            values[index[rows, columns]] = cube.stored_pixels(rows, columns)
            values[index[rows, columns], : cube.photograph.colours] = filed.stored_pixels(rows, columns)
        else:
            values[index[rows, columns]] = filed.stored_pixels(rows, columns)
    return cube.changed(index, values)
