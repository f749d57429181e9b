"""The accuracy tables of docs/measurements.md: the default method beside published ones, on simulated damage."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.stats import gmean, spearmanr

from napari_moldrestore import Cube, MoldRestoreError, grow_mold, open_cube, restore
from napari_moldrestore.evaluation.damage.kinds import FILMS, KINDS
from napari_moldrestore.evaluation.measures import damage_left, measured_bands
from napari_moldrestore.evaluation.simulate import Simulation
from napari_moldrestore.restoration.method import CommonSettings
from napari_moldrestore.restoration.registry import DEFAULT_METHOD, METHODS
from napari_moldrestore.sample import clean_sample
from napari_moldrestore.tiling import in_parallel

FILM_COLOURS = ("brown", "olive", "black")
"""The films' curves do not vary with the seed, so their colour does."""
COVERAGE, TIDE_COVERAGE = (0.05, 0.2), (0.15, 1 / 3)
AT_ONCE = 2
"""Cases. Nearly all the time goes to the networks, each of which starts and trains in a process of its own."""

Case = tuple[str, Simulation, np.ndarray]
"""The name of its row, the damage, and the mask that the methods are given."""


class Score(NamedTuple):
    left: list[float]
    """For each method."""
    rmse: list[float]
    """For the untouched scan, and then each method."""
    claimed: float
    """The default method's predicted error over its real one."""
    rank: float


def grown_cases(cubes: list[Cube], kinds: list[str], repeats: int, seed: int) -> Iterator[Case]:
    """A case is the same whichever other kinds are chosen."""
    for kind in kinds:
        for number, cube in enumerate(cubes * repeats):
            rng = np.random.default_rng([seed, list(KINDS).index(kind), number])
            colour = {"colour": str(rng.choice(FILM_COLOURS))} if kind in FILMS else {}
            coverage = rng.uniform(*TIDE_COVERAGE if kind == "tide" else COVERAGE)
            grown = grow_mold(cube, kind, coverage=coverage, seed=int(rng.integers(2**31)), **colour)
            yield kind, grown, grown.mask


def awkward_cases(cubes: list[Cube], seed: int) -> Iterator[Case]:
    for cube in cubes:
        rows, columns = np.indices(cube.size)
        from_centre = np.hypot(rows - cube.size[0] / 2, columns - cube.size[1] / 2)
        for name, options in {
            "1% covered": {"coverage": 0.01},
            "40% covered": {"coverage": 0.4},
            "One spot, 10 px wide": {"shapes": from_centre < 5},
            "One blotch, 150 px wide": {"shapes": from_centre < min(75, min(cube.size) / 3)},
        }.items():
            grown = grow_mold(cube, seed=seed, **options)
            yield name, grown, grown.mask
        grown = grow_mold(cube, coverage=0.08, seed=seed)
        yield "Mask 4 px too wide", grown, ndimage.binary_dilation(grown.mask, iterations=4)
        yield "Mask misses the faint rim", grown, grown.density > 0.25


def pixel_errors(cube: Cube, grown: Simulation, mask: np.ndarray) -> np.ndarray:
    """Each masked pixel's RMSE below the split."""
    misses = cube.pixels(*np.nonzero(mask)) - grown.clean.pixels(*np.nonzero(mask))
    return np.sqrt(np.mean(misses[:, measured_bands(cube, CommonSettings.split_nm)] ** 2, axis=1))


def measure(case: Case, methods: list[str]) -> tuple[str, Score]:
    name, grown, mask = case
    cubes, claimed = [grown.moldy], np.full(np.count_nonzero(mask), np.nan)
    for method in methods:
        try:
            result = restore(grown.moldy, mask, method, trust_mask=True)
        except MoldRestoreError as error:
            print(f"{method} failed on {name}, which counts as doing nothing: {error}", file=sys.stderr)
            cubes.append(grown.moldy)
            continue
        cubes.append(result.after)
        if method == DEFAULT_METHOD:
            claimed = result.uncertainty[mask]
    errors = [pixel_errors(cube, grown, mask) for cube in cubes]
    rmse = [float(np.sqrt(np.nanmean(each**2))) for each in errors]
    left = [damage_left(grown.moldy, cube, grown.clean) for cube in cubes[1:]]
    rank = spearmanr(claimed, errors[1], nan_policy="omit").statistic
    print(f"{name}: {', '.join(f'{share:.2f}' for share in left)}", file=sys.stderr)
    return name, Score(left, rmse, np.sqrt(np.mean(claimed**2)) / rmse[1], rank)


def left_cells(scores: list[Score]) -> list[str]:
    shares = np.transpose([score.left for score in scores])
    return [f"{each.mean():.2f}" + f" ({each.max():.2f})" * (len(scores) > 1) for each in shares]


def error_cells(scores: list[Score]) -> list[str]:
    rmse = np.transpose([score.rmse for score in scores])
    gain = np.delete(rmse, 1, axis=0).min(axis=0) / rmse[1]
    return [
        *(f"{gmean(each):.4f}" for each in rmse),
        f"{gmean(gain):.1f}x" + f" ({gain.min():.1f}x)" * (len(scores) > 1),
        f"{gmean([score.claimed for score in scores]):.2f}",
        f"{np.mean([score.rank for score in scores]):.2f}",
    ]


def print_table(caption: str, titles: list[str], rows: dict[str, list[str]]) -> None:
    print(f"\n{caption}\n\n| Damage | {' | '.join(titles)} |\n|---{'|---' * len(titles)}|")
    for name, cells in rows.items():
        print("|", " | ".join([name, *cells]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="A folder of clean ENVI scans, instead of the sample")
    parser.add_argument(
        "--rivals", nargs="*", choices=METHODS, default=["telea", "autoencoder", "cnn3d"], help="The other methods"
    )
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--awkward", action="store_true", help="Odd sizes and masks of one layer, instead of the kinds")
    parser.add_argument("--repeats", type=int, default=1, help="Cases of each kind on each scan")
    parser.add_argument("--seed", type=int, default=0, help="Another seed gives another painting and other damage")
    parser.add_argument("--size", type=int, default=240)
    parser.add_argument("--bands", type=int, default=120)
    options = parser.parse_args()
    if options.folder:
        cubes = [open_cube(path) for path in sorted(options.folder.glob("*.hdr"))]
    else:
        cubes = [clean_sample(11 + options.seed, size=options.size, bands=options.bands)]
    if not cubes:
        parser.error(f"There is no .hdr file in {options.folder}.")

    methods = list(dict.fromkeys([DEFAULT_METHOD, *options.rivals]))
    if options.awkward:
        cases = awkward_cases(cubes, options.seed)
    else:
        cases = grown_cases(cubes, options.kinds, options.repeats, options.seed)
    rows: dict[str, list[Score]] = {}
    for name, score in in_parallel(lambda case: measure(case, methods), cases, AT_ONCE):
        rows.setdefault(name, []).append(score)
    rows["**all**"] = [score for scores in rows.values() for score in scores]
    print_table(
        "The share of the visible damage left: the mean, with the worst case in brackets. Doing nothing leaves 1.",
        methods,
        {name: left_cells(scores) for name, scores in rows.items()},
    )
    print_table(
        f"RMSE under the mask, the gain of {DEFAULT_METHOD} over the best other column, and its uncertainty map.",
        ["Untouched", *methods, "Gain (worst)", "Predicted / real", "Rank"],
        {name: error_cells(scores) for name, scores in rows.items()},
    )


if __name__ == "__main__":
    main()
