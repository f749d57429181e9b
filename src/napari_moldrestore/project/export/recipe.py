"""Writing a restoration with the recipe that makes it again."""

import base64
import hashlib
import platform
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from ...cube import Cube, refuse_plain_array
from ...errors import MoldRestoreError
from ...formats.envi.reading import RESTORED
from ...formats.envi.writing import head_start, write_envi
from ...formats.photographs.writing import write_photograph
from ...formats.writing.atomic import together
from ...formats.writing.guard import is_input
from ...progress import SILENT, Progress
from ...restoration.by_hand.retouch import Retouch
from ...restoration.registry import DEFAULT_METHOD, method_named
from ...restoration.result import Restoration
from ...restoration.run import restore
from ...settings import make_settings
from ...spectra.regions import Region
from ...survey.measuring import Kind
from ...tiling import THREADS
from ..passes import PIXELS, Pass, passes_behind, starting_record
from ..provenance import MaskHistory
from ..record import Record
from ..storage.checksums import checksums, checksums_alongside
from ..storage.documents import from_json, now, reading, to_image, to_json, to_text
from ..storage.link import Link, findable, link_to
from ..storage.privacy import without_folders
from .dates.cleaning import Cleaning
from .outputs import Outputs

LABEL = "Virtual restoration: the pixels under the mask are predicted and not measured"
WHAT = "a recipe"
LIBRARIES = ("numpy", "numba", "scipy", "cv2", "spectral")
NETWORK_LIBRARIES = ("keras", "tensorflow")
"""These run in a child process, so they are never among this one's modules."""


@dataclass(frozen=True)
class Context:
    """What a person added to a restoration. It goes into the report, and has no effect on the pixels."""

    record: Record = field(default_factory=Record)
    regions: tuple[Region, ...] = ()
    mask_origin_png: str | None = None
    self_check: dict[str, Any] | None = None
    cleaning: Cleaning | None = None
    earlier_passes: tuple[Pass, ...] = ()
    kinds: tuple[Kind, ...] = ()
    kinds_png: str | None = None
    """1 on the pixels that count towards the area of the first kind, and so on."""
    mask_history: MaskHistory | None = None


@dataclass(frozen=True)
class Recipe:
    """The fields that end in `_png` hold an image in base 64, so that a recipe needs no file but its scan."""

    created: str
    source: Link
    method: str
    settings: dict[str, Any]
    """Every setting, the seed and the defaults included."""
    versions: dict[str, str]
    restored_pixels_sha256: str
    notes: tuple[str, ...]
    context: Context
    mask_png: str
    unmatched_png: str | None
    assumed: tuple[str, ...] = ()
    """What was assumed about the scan when it was opened."""
    kinds_png: str | None = None
    protected_png: str | None = None
    retouches: tuple[Retouch, ...] = ()


def read_recipe(path: Path) -> Recipe:
    with reading(path, WHAT), path.open("rb") as file:
        recipe = from_json("recipe", Recipe, file)
        if not recipe.source.checksums.data_files:
            raise ValueError("it has no checksum of its scan")
        return recipe


def assumed_about(cube: Cube) -> tuple[str, ...]:
    """The scan's notes, fit to be sent."""
    files = [cube.source.path, *cube.source.stamps] if cube.source and cube.source.data_files else []
    return tuple(without_folders(note, files) for note in cube.notes)


def restore_to_file(
    cube: Cube,
    mask: np.ndarray,
    out: Path | str | Outputs,
    method: str = DEFAULT_METHOD,
    settings: Mapping[str, Any] | None = None,
    *,
    protected: np.ndarray | None = None,
    retouches: Iterable[Retouch] = (),
    trust_mask: bool = False,
    context: Context | None = None,
    progress: Progress = SILENT,
) -> Recipe:
    """`restore`, then `save_restoration`. The outputs are checked first, and the scan is hashed meanwhile.

    Parameters
    ----------
    cube : Cube
        The scan.
    mask : (rows, columns) ndarray
        Non-zero on mold.
    out : path
        OUT.hdr or, for a photograph, OUT.tif or OUT.png. Only this program's own earlier output is replaced.
    method : str
        As for `restore`.
    settings : mapping, optional
        The method's settings, as `restore` takes them.
    protected, retouches, trust_mask : optional
        As for `restore`.
    context : Context, optional
        The record and the regions for the report, such as an earlier recipe's `context`.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Recipe
        What OUT.recipe.json holds.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> recipe = mr.restore_to_file(sample.moldy, sample.mask, "out.hdr", "telea", {"radius": 5})
    >>> recipe.settings["radius"], mr.open_cube("out.hdr").shape
    (5, (64, 64, 25))
    """
    refuse_plain_array(cube)
    out = out if isinstance(out, Outputs) else Outputs(Path(out))
    out.check(cube)
    chosen = method_named(method)
    if out.uncertainty_copy and not chosen.predicts_error:
        raise MoldRestoreError(f"{chosen.title} does not predict its own error. Use the method {DEFAULT_METHOD}.")
    make_settings(chosen.module.Settings, settings or {})  # So that no setting can pass for another argument.
    with checksums_alongside(cube) as hashing, head_start(out.cube, cube) as write_scan:
        result = restore(
            cube,
            mask,
            method,
            protected=protected,
            retouches=retouches,
            trust_mask=trust_mask,
            progress=progress.part(0, 0.8),
            **(settings or {}),
        )
        hashing.result()
        return _saved(result, out, context, write_scan, progress.part(0.8, 1))


def save_restoration(
    result: Restoration, out: Path | str | Outputs, *, context: Context | None = None, progress: Progress = SILENT
) -> Recipe:
    """Write the restored scan or photograph, OUT.mask.png, any OUT.uncertainty.tif and, last of all, OUT.recipe.json.

    Parameters
    ----------
    result : Restoration
        A draft is first restored again in full.
    out : path
        OUT.hdr or, for a photograph, OUT.tif or OUT.png. Only this program's own earlier output is replaced.
    context : Context, optional
        The record and the regions for the report, such as an earlier recipe's `context`.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Recipe
        What OUT.recipe.json holds.

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> recipe = mr.save_restoration(mr.restore(sample.moldy, sample.mask, "telea"), "out.hdr")
    >>> sorted(path.name for path in Path().glob("out.*"))
    ['out.hdr', 'out.img', 'out.mask.png', 'out.recipe.json']
    """
    return _saved(result, out if isinstance(out, Outputs) else Outputs(Path(out)), context, write_envi, progress)


def _saved(
    result: Restoration, out: Outputs, context: Context | None, write_scan: Callable[..., Path], progress: Progress
) -> Recipe:
    out.check(result.before)
    if result.draft:
        result, progress = in_full(result, progress.part(0, 0.6)), progress.part(0.6, 1)
    source = findable(result.before, out.header, progress.part(0, 0.2))
    with ThreadPoolExecutor(THREADS) as pool:
        tiff = None if result.uncertainty is None else pool.submit(to_image, np.asarray(result.uncertainty, np.float32))
        mask_png = pool.submit(to_text, result.mask)
        maps = result.unmatched, result.kinds, result.protected
        texts = pool.map(lambda image: None if image is None else to_text(image), maps)
        sha256 = pixels_sha256(result.after, result.mask)
    unmatched_png, kinds_png, protected_png = texts
    recipe = Recipe(
        created=now(),
        source=link_to(source, out.header.parent, checksums(source, progress.part(0.2, 0.3)), to_send=True),
        method=result.method,
        settings=asdict(result.settings),
        versions=versions(result.method),
        restored_pixels_sha256=sha256,
        notes=result.notes,
        context=_completed(context or Context(), result.before, sha256),
        mask_png=mask_png.result(),
        unmatched_png=unmatched_png,
        assumed=assumed_about(result.before),
        kinds_png=kinds_png,
        protected_png=protected_png,
        retouches=result.retouches,
    )
    small = {out.recipe: to_json("recipe", recipe)}
    if not is_input(out.mask, out.inputs):
        small[out.mask] = base64.b64decode(recipe.mask_png)
    if tiff:
        small |= {path.resolve(): tiff.result() for path in (out.uncertainty, out.uncertainty_copy) if path}
    fields = {RESTORED: LABEL, "restoration method": result.method, PIXELS: recipe.restored_pixels_sha256}
    with together(*small) as drafts:  # They take their names only once the cube is whole.
        for draft, content in zip(drafts, small.values(), strict=True):
            draft.write_bytes(content)
        if result.after.photograph:
            description = f"{LABEL}. Method: {result.method}; {PIXELS}: {recipe.restored_pixels_sha256}."
            write_photograph(out.cube, result.after, description, progress=progress.part(0.3, 1))
        else:
            write_scan(out.cube, result.after, fields=fields, progress=progress.part(0.3, 1))
        if result.uncertainty is None:
            out.uncertainty.unlink(missing_ok=True)  # An earlier result's map would be taken for this one's.
    return recipe


def _completed(context: Context, cube: Cube, sha256: str) -> Context:
    """With what the scan's own files say, and the way back from a second pass."""
    return replace(
        context,
        record=starting_record(cube) if context == Context() else context.record,
        cleaning=context.cleaning and context.cleaning.filed_with(sha256),
        earlier_passes=context.earlier_passes or passes_behind(cube),
    )


def in_full(result: Restoration, progress: Progress = SILENT) -> Restoration:
    """Restore again from the start, as a recipe would. A draft rests on the fit to an earlier mask."""
    return restore(
        result.before,
        result.mask,
        result.method,
        protected=result.protected,
        retouches=result.retouches,
        trust_mask=True,
        progress=progress,
        **asdict(result.settings),
    )


def pixels_sha256(cube: Cube, mask: np.ndarray) -> str:
    """Of the stored numbers under the mask, pixel after pixel, little-endian. Of a pair, only the colours are filed."""
    digest = hashlib.sha256()
    for strip in cube.strips():
        rows, columns = np.nonzero(mask[strip])
        if cube.changes is not None:  # Spares reading the measured pixels that these replace.
            values = cube.changes.values[cube.changes.index[strip][rows, columns]]
        else:
            values = cube.read_stored(strip)[rows, columns]
        values = values[:, : cube.photograph.colours] if cube.photograph else values
        digest.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def versions(method: str = DEFAULT_METHOD) -> dict[str, str]:
    used = {name: getattr(sys.modules.get(name), "__version__", None) for name in LIBRARIES}
    if method_named(method).is_network:
        with suppress(PackageNotFoundError):  # Saved work may bring a network's result to a computer without them.
            used |= {name: version(name) for name in NETWORK_LIBRARIES}
    return {
        "napari-moldrestore": version("napari-moldrestore"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        **{name: found for name, found in used.items() if found},
    }
