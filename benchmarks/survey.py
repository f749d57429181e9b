"""How well the survey tells kinds apart and measures areas, on the sample painting with simulated mixed damage."""

import numpy as np
from scipy.optimize import linear_sum_assignment

import napari_moldrestore as mr
from napari_moldrestore.colour import difference
from napari_moldrestore.detection.spots import grow
from napari_moldrestore.survey.fit import PLAIN

clean = mr.make_sample(size=256, bands=30).clean
for wider in (1, 5):
    agreements, errors = [], []
    for seed in range(10, 16):
        truth = mr.grow_mold(clean, kind="mixed", seed=seed)
        plain = difference(truth.moldy, clean) >= PLAIN
        work = mr.Work(truth.moldy)
        work.marking.load_mask(grow(truth.mask, wider))
        found = work.survey()
        shared = np.zeros((256, 256))
        np.add.at(shared, (truth.kinds[plain], found.labels[plain]), 1)
        agreements.append(shared[linear_sum_assignment(-shared)].sum() / plain.sum())
        errors.append(abs(found.pixels / plain.sum() - 1))
    print(
        f"Mask wider by {wider}: kinds agree on {np.mean(agreements):.0%} (worst {min(agreements):.0%}), "
        f"area off by {np.mean(errors):.0%} (worst {max(errors):.0%})"
    )
