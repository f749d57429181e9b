"""The last table of docs/measurements.md: a folder of ten large 16-bit bands, beside OpenCV's Telea inpainting."""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import tifffile
from speed import watched

from napari_moldrestore import make_sample, write_mask
from napari_moldrestore.evaluation.detection import imitate_marks
from napari_moldrestore.formats.masks.files import write_scribbles
from napari_moldrestore.tiling import in_parallel

BANDS, NOISE = 10, 0.003
COMMANDS = ("detect bands --scribbles marks.png -o out/found.png", "restore bands --mask mask.png -o out/restored.hdr")


def lay_out(folder: Path, megapixels: float, enlargement: int) -> np.ndarray:
    """The sample, enlarged with fresh noise and mirrored to this size, with its marks. Returns its mask."""
    sample, side, rng = make_sample(bands=BANDS), round(1000 * megapixels**0.5), np.random.default_rng(0)

    def enlarged(image: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
        return cv2.resize(image, None, fx=enlargement, fy=enlargement, interpolation=interpolation)[:side, :side]

    def padded(image: np.ndarray, mode: str = "symmetric") -> np.ndarray:
        return np.pad(image, (0, side - len(image)), mode)

    (folder / "bands").mkdir()
    for band, nm in zip(np.moveaxis(sample.moldy.read(), 2, 0), sample.moldy.wavelengths, strict=True):
        band = enlarged(band, cv2.INTER_LINEAR)
        counts = np.rint(65535 * np.clip(band + rng.normal(0, NOISE, band.shape), 0, 1)).astype(np.uint16)
        tifffile.imwrite(folder / "bands" / f"leaf_{nm:.0f}nm.tif", padded(counts))
    write_scribbles(folder / "marks.png", padded(enlarged(imitate_marks(sample)), "constant"))
    write_mask(folder / "mask.png", (mask := padded(enlarged(sample.mask.view(np.uint8)))) > 0)
    return mask


def telea_seconds(folder: Path, mask: np.ndarray) -> float:
    """File to file, a band on each core."""

    def inpaint(path: Path) -> None:
        tifffile.imwrite(folder / "telea.d" / path.name, cv2.inpaint(tifffile.imread(path), mask, 3, cv2.INPAINT_TELEA))

    (folder / "telea.d").mkdir()
    start = time.perf_counter()
    list(in_parallel(inpaint, (folder / "bands").iterdir()))
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captures", nargs="*", default=["22x4", "22x1", "100x8"], metavar="MEGAPIXELSxENLARGEMENT")
    program = shutil.which("moldrestore", path=Path(sys.executable).parent)
    print("| Megapixels | Enlargement | Telea | `detect` | `restore` | Memory, GB |\n|---|---|---|---|---|---|")
    for capture in parser.parse_args().captures:
        megapixels, enlargement = map(int, capture.split("x"))
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            telea = telea_seconds(folder, lay_out(folder, megapixels, enlargement))
            seconds, memory, _ = zip(*(watched([program, *words.split()], folder) for words in COMMANDS), strict=True)
        cells = [f"{value:.1f}" for value in (telea, *seconds, max(memory))]
        print(f"| {megapixels} | {enlargement} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
