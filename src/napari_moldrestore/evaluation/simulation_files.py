"""Simulated mold as files, on which any command can then be tried."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..formats.envi.pairs import output_pair
from ..formats.envi.reading import SIMULATED
from ..formats.envi.writing import write_envi
from ..formats.masks.files import write_mask
from ..formats.writing.atomic import atomic
from ..formats.writing.guard import is_older_output, refuse_foreign_scan, refuse_inputs, refuse_source
from ..formats.writing.seal import is_sealed, refuse_foreign
from ..progress import SILENT, Progress
from .simulate import Simulation


def save_simulation(
    simulation: Simulation, path: Path | str, *, inputs: Collection[Path] = (), progress: Progress = SILENT
) -> tuple[Path, Path]:
    """Write the moldy cube and, beside it, its mask. Neither may replace the clean scan or one of the `inputs`."""
    header, data = output_pair(path)
    mask = header.with_suffix(".mask.png")
    refuse_source(simulation.clean, header, data, mask)
    refuse_inputs(inputs, header, data, mask)
    refuse_foreign_scan(header, data)
    refuse_foreign(mask, lambda mask: is_sealed(mask) or is_older_output(header))
    moldy = replace(simulation.moldy, source=simulation.clean.source)  # For its interleave and header fields.
    with atomic(mask) as draft:  # It takes its name only once the cube is whole.
        write_mask(draft, simulation.mask)
        write_envi(path, moldy, fields={SIMULATED: "yes"}, progress=progress)
    return header, mask
