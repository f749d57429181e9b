"""A smooth fill for holes of any size and number of bands, which needs nothing learned."""

import numpy as np

SWEEPS = 12
"""Of Jacobi's iteration at each scale. More change nothing that shows."""


def membrane(image: np.ndarray) -> np.ndarray:
    """A (rows, columns, bands) picture with its NaNs filled by Laplace's equation, solved from coarse to fine.

    No filled value lies outside the range of the known ones. A band with none stays NaN.
    """
    holes = np.isnan(image)
    rows, columns, bands = image.shape
    if not holes.any() or max(rows, columns) == 1:
        return image
    blocks = np.pad(image, ((0, rows % 2), (0, columns % 2), (0, 0)), "edge")
    blocks = blocks.reshape(-(-rows // 2), 2, -(-columns // 2), 2, bands)
    with np.errstate(invalid="ignore"):
        coarse = np.nansum(blocks, axis=(1, 3)) / np.isfinite(blocks).sum(axis=(1, 3), dtype=np.float32)
    image = np.where(holes, membrane(coarse).repeat(2, 0).repeat(2, 1)[:rows, :columns], image)
    for _ in range(SWEEPS):
        wide = np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge")
        np.copyto(image, (wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:]) / 4, where=holes)
    return image
