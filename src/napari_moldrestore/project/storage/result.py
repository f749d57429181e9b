"""A restoration inside saved work: its mask, its maps and the restored pixels alone, never a second cube."""

import zipfile
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ...cube import BLOCK_VALUES
from ...evaluation.self_check import SelfCheck
from ...formats.envi.header import format_header
from ...formats.envi.layout import DATA_TYPES
from ...formats.scratch import blank_changes
from ...progress import Progress
from ...restoration.by_hand.applying import retouched
from ...restoration.registry import method_named
from ...restoration.result import Restoration
from ...settings import make_settings
from ..work import Work
from .checksums import Checksums, checksums
from .documents import from_image, from_json, to_image, to_json, validated

MANIFEST, PIXELS = "result/result.json", "result/pixels.raw"
MAPS = {
    "mask": ("png", bool),
    "unmatched": ("png", bool),
    "protected": ("png", bool),
    "uncertainty": ("tif", np.float32),
    "kinds": ("png", np.uint8),
    "amounts": ("tif", np.float32),
}


@dataclass(frozen=True)
class ResultManifest:
    scan: Checksums
    recalibrated: bool
    """The scan's calibration has changed since."""
    method: str
    settings: dict[str, Any]
    notes: tuple[str, ...]
    draft: bool
    self_check: dict[str, Any] | None
    data_type: int
    """ENVI's code for the numbers in pixels.raw, which are little-endian."""


def write_result(archive: zipfile.ZipFile, work: Work, scan: Checksums, progress: Progress) -> None:
    """The method's own result is kept. The retouches are handwork, and are laid over it again on reading."""
    assert work.restoration is not None
    result = work.restoration.automatic or work.restoration
    assert result.after.changes is not None
    changes = result.after.changes
    order = changes.index[result.mask]
    code = _data_type(changes.values.dtype)
    manifest = ResultManifest(
        scan=scan,
        recalibrated=result.before is not work.cube,
        method=result.method,
        settings=asdict(result.settings),
        notes=result.notes,
        draft=result.draft,
        self_check=asdict(work.self_check) if work.self_check else None,
        data_type=code,
    )
    archive.writestr(MANIFEST, to_json("result", manifest))
    for name, (suffix, dtype) in MAPS.items():
        if (image := getattr(result, name)) is not None:
            archive.writestr(f"result/{name}.{suffix}", to_image(image.astype(dtype, copy=False)))
    layout = {"samples": 1, "lines": len(order), "bands": result.after.shape[2], "header offset": 0}
    header = format_header(layout | {"data type": code, "interleave": "bip", "byte order": 0})
    archive.writestr("result/pixels.hdr", header)
    with archive.open(PIXELS, "w", force_zip64=True) as file:
        for block in progress.over(_blocks(len(order), result.after.shape[2]), "Saving the result"):
            file.write(np.ascontiguousarray(changes.values[order[block]], f"<{DATA_TYPES[code]}").data.cast("B"))


def has_result(archive: zipfile.ZipFile) -> bool:
    return MANIFEST in archive.namelist()


def read_result(archive: zipfile.ZipFile, work: Work, progress: Progress) -> bool:
    """Give the work its result, unless that was made from another scan. Call it inside `reading`."""
    with archive.open(MANIFEST) as file:
        manifest = from_json("result", ResultManifest, file)
    if manifest.scan != checksums(work.cube, progress.part(0, 0.5)):
        return False
    maps: dict[str, Any] = {}
    for name, (suffix, dtype) in MAPS.items():
        if f"result/{name}.{suffix}" in archive.namelist():
            with archive.open(f"result/{name}.{suffix}") as file:
                maps[name] = from_image(file, work.cube.size, dtype)
    # The same numbers either way, but being another object is what marks a result as out of date.
    cube = replace(work.cube) if manifest.recalibrated else work.cube
    saved_type = np.dtype(f"<{DATA_TYPES[manifest.data_type]}")
    index, values = blank_changes(maps["mask"], cube)
    if archive.getinfo(PIXELS).file_size != values.size * saved_type.itemsize:
        raise ValueError("its restored pixels do not match its mask")
    with archive.open(PIXELS) as file:
        for block in progress.part(0.5, 1).over(_blocks(*values.shape), "Reading the result"):
            part = values[block]
            part[:] = np.frombuffer(file.read(part.size * saved_type.itemsize), saved_type).reshape(part.shape)
    settings = make_settings(method_named(manifest.method).module.Settings, manifest.settings)
    check = validated(SelfCheck, manifest.self_check) if manifest.self_check else None
    after = cube.changed(index, values)
    result = Restoration(
        cube, after, method=manifest.method, settings=settings, notes=manifest.notes, draft=manifest.draft, **maps
    )
    work.restoration = retouched(result, work.all_retouches)
    work.self_check = check
    return True


def _data_type(dtype: np.dtype) -> int:
    """ENVI's narrowest type that holds these numbers."""
    fitting = [code for code, name in DATA_TYPES.items() if np.can_cast(dtype, name)]
    return min(fitting, key=lambda code: (np.dtype(DATA_TYPES[code]).itemsize, DATA_TYPES[code][0] != dtype.kind))


def _blocks(pixels: int, bands: int) -> list[slice]:
    step = max(1, BLOCK_VALUES // bands)
    return [slice(start, start + step) for start in range(0, pixels, step)]
