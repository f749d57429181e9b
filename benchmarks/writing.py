"""The table of docs/measurements.md: how much is lost of a word whose ink occurs only under simulated damage."""

import argparse

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from napari_moldrestore import Cube, grow_mold, render, restore
from napari_moldrestore.sample import clean_sample

KINDS = ("tide", "specks", "foxing", "stain", "black", "mixed")
INKS = {
    "Red": ((560, 610), (0.25, 0.95)),
    "Brown": ((400, 700, 1000), (0.25, 0.6, 0.9)),
    "Iron gall": ((650, 900), (0.22, 0.75)),
    "Carbon": ((400, 1000), (0.12, 0.2)),
}
"""What each passes of the paint, at a few wavelengths."""
HEIGHTS = (24, 44)
"""Of the type, in pixels. The strokes are about a tenth as wide."""


def word(mask: np.ndarray, height: int) -> np.ndarray:
    """From 0 to 1, where the mask can hide most of it, and cut to the mask."""
    room = ndimage.uniform_filter(mask * 1.0, (height, 2 * height), mode="constant")
    row, column = np.unravel_index(room.argmax(), mask.shape)
    page = Image.new("L", mask.shape[::-1])
    ImageDraw.Draw(page).text((column, row), "fecit", 255, ImageFont.load_default(height), "mm", stroke_width=0.5)
    return ndimage.gaussian_filter(np.asarray(page) / 255, 0.6) * mask


def lost(clean: Cube, kind: str, ink: str, height: int, seed: int) -> float:
    """The share of the word's contrast, in the true-colour picture. It is negative if damage stays on the word."""
    strokes = word(grow_mold(clean, kind, coverage=0.2, seed=seed).mask, height)
    passed = np.interp(clean.wavelengths, *INKS[ink]) ** strokes[..., None]
    signed = Cube.from_array(clean.read() * passed.astype(np.float32), clean.wavelengths)
    grown = grow_mold(signed, kind, coverage=0.2, seed=seed)
    after = restore(grown.moldy, grown.mask, trust_mask=True).after
    wanted, left = ((render(cube) - render(clean).astype(float))[strokes > 0.5] for cube in (signed, after))
    return float(1 - np.sum(wanted * left) / np.sum(wanted**2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="Another seed gives another painting and other damage")
    options = parser.parse_args()
    clean = clean_sample(11 + options.seed, size=240, bands=60)
    print("| Damage |", " | ".join(INKS), "|\n|---" + "|---" * len(INKS) + "|")
    for kind in KINDS:
        shares = [[lost(clean, kind, ink, height, options.seed + height) for height in HEIGHTS] for ink in INKS]
        print(
            f"| {kind} |", " | ".join(", ".join(f"{share:.0%}" for share in pair) for pair in shares), "|", flush=True
        )


if __name__ == "__main__":
    main()
