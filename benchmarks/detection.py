"""The table of docs/marking.md: both detectors on simulated mold, and what their masks cost the restoration."""

import argparse
from pathlib import Path

import numpy as np

from napari_moldrestore import detect, grow_mold, open_cube, restore
from napari_moldrestore.evaluation.damage.kinds import FILMS, KINDS
from napari_moldrestore.evaluation.damage.substances import TYPICAL
from napari_moldrestore.evaluation.detection import imitate_marks, mask_overlap
from napari_moldrestore.evaluation.simulate import Simulation
from napari_moldrestore.sample import clean_sample

MOLDS = (("brown", 0.12), ("olive", 0.03), ("black", 0.12), ("purple", 0.25), ("rust", 0.08))
"""The films' colours, and coverages. The other kinds draw their colour from the seed."""


def error_left(grown: Simulation, mask: np.ndarray) -> float:
    """Squared error over the whole picture, so that missed mold and harmed paint both count."""
    after = restore(grown.moldy, mask, trust_mask=True).after
    return sum(float(np.square(after.read(strip) - grown.clean.read(strip)).sum()) for strip in after.strips())


def measure(grown: Simulation, seed: int) -> list[float]:
    marks = imitate_marks(grown, seed=seed)
    masks = [detect(grown.moldy, marks, method) for method in ("adaptive", "forest")]
    least = error_left(grown, grown.mask)
    return [*(mask_overlap(grown, mask) for mask in masks), *((error_left(grown, m) / least) ** 0.5 for m in masks)]


def print_row(name: str, results: list[list[float]]) -> None:
    overlaps, ratios = np.split(np.transpose(results), 2)
    cells = [f"{row.mean():.2f} ({row.min():.2f})" for row in overlaps]
    cells += [f"{np.exp(np.log(row).mean()):.2f} ({row.max():.2f})" for row in ratios]
    print("|", " | ".join([name, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", nargs="*", type=Path, help="Clean scans to use instead of the sample painting")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(FILMS))
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--bands", type=int, default=60)
    options = parser.parse_args()
    cubes = [open_cube(path) for path in options.scans] or [clean_sample(7, size=options.size, bands=options.bands)]
    print("| Mold | IoU, `adaptive` | IoU, `forest` | Error, `adaptive` | Error, `forest` |\n|---|---|---|---|---|")
    everything: list[list[float]] = []
    for kind in options.kinds:
        cases = [(cube, hue if kind in FILMS else TYPICAL, share) for cube in cubes for hue, share in MOLDS]
        results = [
            measure(grow_mold(cube, kind, colour=colour, coverage=coverage, seed=seed), seed)
            for seed, (cube, colour, coverage) in enumerate(cases, 100 + len(everything))
        ]
        print_row(kind, results)
        everything += results
    print_row("all", everything)


if __name__ == "__main__":
    main()
