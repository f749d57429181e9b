"""napari's writers: File > Save Selected Layers, as ENVI."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import napari
import numpy as np

from ..errors import Cancelled, MoldRestoreError
from ..formats.envi.pairs import output_pair
from ..formats.envi.writing import write_envi, write_plane
from ..formats.origin import adopt_array
from ..formats.writing.guard import refuse_source
from ..progress import SILENT, Progress
from ..project.export.recipe import save_restoration
from .canvas.layers import ROLE
from .jobs.names import Job
from .jobs.runner import Runner
from .recognising import band_axes, wavelengths_in
from .session import Session, existing_session


def write_scan(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    """Our pictures are saved as the cube behind them. Any other 3-D image needs wavelengths in its metadata."""
    header, role, session = output_pair(path)[0], meta.get("metadata", {}).get(ROLE), _session()
    work = session and session.work
    if work and role == "restored":
        result = work.restoration
        if result is None or work.stale:
            raise MoldRestoreError(f"{work.stale or 'There is no result.'} Restore again before saving.")
        if work.cube.photograph:
            raise MoldRestoreError("A restored photograph is saved as TIFF, with its mask and recipe, by Export.")
        return _written(header, lambda progress: save_restoration(result, header, progress=progress))
    values = data[0] if meta.get("multiscale") else data
    if work and role in ("colour", "band"):
        cube = work.cube
    elif values.ndim == 2:
        return write_map(path, values, meta)
    elif values.ndim == 3 and not meta.get("rgb") and (known := wavelengths_in(meta.get("metadata", {}))) is not None:
        cube = adopt_array(values, band_axes(values.shape, known)[0], known, meta["name"]).open()
    else:
        raise MoldRestoreError("This layer is no scan with wavelengths. Take it in with Use layer in the Open step.")
    return _written(header, lambda progress: write_envi(header, cube, progress=progress))


def write_map(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    """A mask, scribbles or any other 2-D layer as one ENVI band."""
    if getattr(data, "ndim", 0) != 2:
        raise MoldRestoreError("Only a 2-D layer can be saved as an ENVI mask.")
    header, values = output_pair(path)[0], np.array(data)
    return _written(header, lambda progress: write_plane(header, values))


def _session() -> Session | None:
    viewer = napari.current_viewer()
    return None if viewer is None else existing_session(viewer)


def _written(header: Path, write: Callable[[Progress], object]) -> list[str]:
    """napari expects the files on return, so this waits for the job while the window goes on working."""
    files, session = output_pair(header), _session()
    if napari.current_viewer() is None:
        write(SILENT)
        return list(map(str, files))
    if session and session.work:
        refuse_source(session.work.cube, *files)
    outcome: list[object] = []
    jobs = session.jobs if session else Runner()
    jobs.run(Job.SAVING_LAYER, write, outcome.append, on_error=outcome.append)
    jobs.wait_for(Job.SAVING_LAYER)
    if not outcome:
        raise Cancelled("Saving was cancelled.")
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return list(map(str, files))
