"""The tables of docs/papers.md: the papers' methods and the autoencoder's ablations, on simulated stains."""

import argparse

import numpy as np

from napari_moldrestore import compare, grow_mold
from napari_moldrestore.evaluation.comparison.tables import Column, Table, summary
from napari_moldrestore.evaluation.pigments import PigmentSplit
from napari_moldrestore.evaluation.trials import ABLATED, TRIALS
from napari_moldrestore.sample import clean_sample
from napari_moldrestore.sample.picture import paint_picture

METHODS = [trial for name, trial in TRIALS.items() if name != "see-through"]


def measure(seed: int, size: int, bands: int) -> Table:
    clean = clean_sample(seed, size=size, bands=bands)
    grown = grow_mold(clean, "stain", seed=seed)
    # The painting's own recipe stands in for painted classes: the paint that makes up most of each pixel.
    shares = np.asarray(paint_picture(size, np.random.default_rng(seed)))
    labels = np.where(shares.max(axis=0) > 0.5, shares.argmax(axis=0) + 1, 0)
    labels[np.bincount(labels.ravel())[labels] < 20] = 0
    trials = [*METHODS, ABLATED]
    comparison = compare(grown.moldy, grown.mask, trials, truth=clean, pigments=PigmentSplit.of(grown.moldy, labels))
    if comparison.failures:
        raise SystemExit("\n".join(comparison.failures))
    return summary(comparison)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paintings", type=int, default=3)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--bands", type=int, default=370)
    options = parser.parse_args()
    tables = [measure(seed, options.size, options.bands) for seed in range(options.paintings)]
    columns, labels = tables[0].columns[:-2], [row[0] for row in tables[0].rows]
    values = np.array([[row[1:-2] for row in table.rows] for table in tables])
    rows = [[label, *means] for label, means in zip(labels, values.mean(axis=0), strict=True)]
    print(Table(columns, rows[: 1 + len(METHODS)]).markdown(), end="\n\n")

    full = labels.index("Autoencoder")
    ratios = values[:, :, 0] / values[:, [full], 0]
    ablations = [
        [*rows[at][:5], f"{ratios[:, at].min():.2f} to {ratios[:, at].max():.2f}"]
        for at in (full, *range(1 + len(METHODS), len(rows)))
    ]
    print(Table([*columns[:5], Column("RMSE over the full method's")], ablations).markdown())


if __name__ == "__main__":
    main()
