"""Arrays that may not fit in memory."""

import math
import shutil
import tempfile

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError

IN_MEMORY_BYTES = 2**28


def scratch_array(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An empty array, in a temporary file if it is large."""
    needed = math.prod(shape) * dtype.itemsize
    if needed <= IN_MEMORY_BYTES:
        return np.empty(shape, dtype)
    folder = tempfile.gettempdir()
    if needed > (free := shutil.disk_usage(folder).free):  # A mapped file that runs out of disk kills the process.
        raise MoldRestoreError(
            f"This needs {needed / 1e6:,.0f} MB for temporary files, but {folder} has {free / 1e6:,.0f} MB free. "
            "Make room, set TMPDIR to a folder on another disk, or work on a detail."
        )
    with tempfile.TemporaryFile() as file:  # The map outlives the handle, and the file goes with the map.
        return np.memmap(file, dtype, "w+", shape=shape)


def blank_changes(mask: np.ndarray, cube: Cube) -> tuple[np.ndarray, np.ndarray]:
    """The `index` and the still empty `values` for `cube.changed`: a row for each masked pixel, in row-major order."""
    index, count = np.full(cube.size, -1, np.int32), int(np.count_nonzero(mask))
    index[mask] = np.arange(count, dtype=np.int32)
    return index, scratch_array((count, cube.shape[2]), cube.stored.dtype)
