"""The table of docs/photographs.md: the damage that is left with a photograph, with a pair, and with a scan."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from napari_moldrestore import Cube, grow_mold, open_cube, render, restore
from napari_moldrestore.colour import ciede2000, lab
from napari_moldrestore.errors import NoDamage
from napari_moldrestore.evaluation.damage.kinds import KINDS
from napari_moldrestore.formats.photographs.reading import from_pixels
from napari_moldrestore.sample import clean_sample

CAPTURES = ("Photograph", "With an infrared photograph", "Scan, 400-700 nm", "Scan, whole")


def captures(scan: Cube, folder: Path) -> list[Cube]:
    """The infrared photograph is a little softer than the colour one, turned and shifted."""
    Image.fromarray(render(scan)).save(folder / "colour.png")
    infrared = ndimage.gaussian_filter(scan.read(bands=np.flatnonzero(scan.wavelengths > 830)).mean(axis=2), 0.7)
    infrared = ndimage.shift(ndimage.rotate(infrared, 1, reshape=False, mode="nearest"), (3, -4), mode="nearest")
    Image.fromarray(np.rint(255 * infrared.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)).save(folder / "infrared.png")
    visible = np.flatnonzero(scan.wavelengths <= 700)
    return [
        open_cube(folder / "colour.png"),
        open_cube(folder / "colour.png", infrared="infrared.png"),
        Cube.from_array(scan.read(bands=visible), scan.wavelengths[visible]),
        scan,
    ]


def visible_damage(cube: Cube, clean: Cube) -> float:
    """CIEDE2000 above 1 between their 8-bit pictures, summed over all pixels."""
    pictures = (from_pixels(render(one), one.name) for one in (cube, clean))
    return float(np.maximum(ciede2000(*(lab(one.read(), one) for one in pictures)) - 1, 0).sum())


def left(cube: Cube, mask: np.ndarray, clean: Cube) -> float:
    try:
        return visible_damage(restore(cube, mask, trust_mask=True).after, clean) / visible_damage(cube, clean)
    except NoDamage:
        return 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--kinds", nargs="+", choices=KINDS, default=["stain", "layer", "black", "foxing", "tide", "mixed"]
    )
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    clean, means = clean_sample(7, size=300, bands=60), []
    visible = np.flatnonzero(clean.wavelengths <= 700)
    truths = [clean, clean, Cube.from_array(clean.read(bands=visible), clean.wavelengths[visible]), clean]
    print("| Damage |", " | ".join(CAPTURES), "|\n|---|---|---|---|---|")
    for kind in options.kinds:
        shares = []
        for seed in range(options.seeds):
            grown = grow_mold(clean, kind, seed=seed)
            with tempfile.TemporaryDirectory() as folder:
                cubes = captures(grown.moldy, Path(folder))
            shares.append([left(cube, grown.mask, truth) for cube, truth in zip(cubes, truths, strict=True)])
        means.append(np.mean(shares, axis=0))
        print(f"| {kind} |", " | ".join(f"{share:.2f}" for share in means[-1]), "|", flush=True)
    print("| all |", " | ".join(f"{share:.2f}" for share in np.mean(means, axis=0)), "|")


if __name__ == "__main__":
    main()
