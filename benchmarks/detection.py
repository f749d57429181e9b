"""The table of docs/marking.md: both detectors on simulated damage, and what is left after restoring their masks."""

import argparse
from pathlib import Path

import numpy as np

from napari_moldrestore import detect, grow_mold, open_cube, restore
from napari_moldrestore.detection.labels import MOLD
from napari_moldrestore.errors import NoDamage
from napari_moldrestore.evaluation.damage.kinds import KINDS
from napari_moldrestore.evaluation.detection import imitate_marks, mask_overlap
from napari_moldrestore.evaluation.measures import damage_left
from napari_moldrestore.evaluation.simulate import Simulation
from napari_moldrestore.sample import clean_sample

COVERAGES, TIDE_COVERAGES = (0.04, 0.1, 0.2), (0.15, 0.25, 0.33)
TITLES = ("IoU, `adaptive`", "IoU, `forest`", "Left, `adaptive`", "Left, `forest`", "Left, dabs alone")


def left(grown: Simulation, mask: np.ndarray) -> float:
    try:
        return damage_left(grown.moldy, restore(grown.moldy, mask).after, grown.clean) if mask.any() else 1.0
    except NoDamage:
        return 1.0


def measure(grown: Simulation, seed: int) -> list[float]:
    marks = imitate_marks(grown, seed=seed)
    masks = [detect(grown.moldy, marks, method) for method in ("adaptive", "forest")]
    masks.append(detect(grown.moldy, marks * (marks == MOLD)))
    return [*(mask_overlap(grown, mask) for mask in masks[:2]), *(left(grown, mask) for mask in masks)]


def print_row(name: str, results: list[list[float]]) -> None:
    overlaps, shares = np.split(np.transpose(results), [2])
    cells = [f"{row.mean():.2f} ({row.min():.2f})" for row in overlaps]
    cells += [f"{row.mean():.2f} ({row.max():.2f})" for row in shares]
    print("|", " | ".join([name, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", nargs="*", type=Path, help="Clean scans to use instead of the sample painting")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--bands", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cubes = [open_cube(path) for path in options.scans]
    cubes = cubes or [clean_sample(7 + options.seed, size=options.size, bands=options.bands)]
    print(f"| Damage | {' | '.join(TITLES)} |\n|---{'|---' * len(TITLES)}|")
    everything: list[list[float]] = []
    for kind in options.kinds:
        cases = [(cube, share) for cube in cubes for share in (TIDE_COVERAGES if kind == "tide" else COVERAGES)]
        results = [
            measure(grow_mold(cube, kind, coverage=coverage, seed=seed), seed)
            for seed, (cube, coverage) in enumerate(cases, 100 * (1 + options.seed + list(KINDS).index(kind)))
        ]
        print_row(kind, results)
        everything += results
    print_row("**all**", everything)


if __name__ == "__main__":
    main()
