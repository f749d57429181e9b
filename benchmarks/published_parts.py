"""What each part of the autoencoder gains as it was published: without our own adapting to each pixel (`local`)."""

import argparse

import numpy as np
from scipy import stats

from napari_moldrestore import Trial, compare, grow_mold
from napari_moldrestore.evaluation.comparison.tables import Column, Table, summary
from napari_moldrestore.evaluation.trials import ABLATIONS
from napari_moldrestore.sample import clean_sample

PARTS = {
    "Spectral similarity": ABLATIONS["Without any of the five"],
    "Spatial selection": ABLATIONS["Without spatial selection"],
    "MSE loss": ABLATIONS["MAE loss"],
    "Depth": ABLATIONS["Both short"],
    "Asymmetry": ABLATIONS["Symmetric"],
    "Nothing: another random seed": {"seed": 1},
}
"""Each part, and the settings that take it away."""


def measure(seed: int, size: int, bands: int) -> np.ndarray:
    """(1 + parts, 2): the RMSE and the PSNR of the whole method, and then without each part."""
    clean = clean_sample(seed, size=size, bands=bands)
    grown = grow_mold(clean, "stain", seed=seed)
    trials = [Trial(part, "autoencoder", {"local": False, **without}) for part, without in {"": {}, **PARTS}.items()]
    comparison = compare(grown.moldy, grown.mask, trials, truth=clean)
    if comparison.failures:
        raise SystemExit("\n".join(comparison.failures))
    table = summary(comparison)
    titles = [column.title for column in table.columns]
    return np.array([[row[titles.index(title)] for title in ("RMSE", "PSNR (dB)")] for row in table.rows[1:]])


def interval(percents: np.ndarray) -> str:
    low, high = stats.ttest_1samp(percents, 0).confidence_interval()
    return f"{percents.mean():.1f}% ({low:.1f} to {high:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paintings", type=int, default=5)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--bands", type=int, default=370)
    options = parser.parse_args()
    rmse, psnr = np.array([measure(seed, options.size, options.bands) for seed in range(options.paintings)]).T
    print(f"The whole method: RMSE {rmse[0].mean():.4f}, PSNR {psnr[0].mean():.1f} dB. Means with 95% intervals:\n")
    rows = [
        [part, interval(100 * (psnr[0] / psnr[at] - 1)), interval(100 * (1 - rmse[0] / rmse[at]))]
        for at, part in enumerate(PARTS, 1)
    ]
    print(Table([Column("Part"), Column("Gain in PSNR"), Column("Fall in RMSE")], rows).markdown())


if __name__ == "__main__":
    main()
