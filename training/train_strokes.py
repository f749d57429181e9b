"""Train the perceptron of `model/strokes.py` on made-up scenes, and write its weights. It takes a few minutes.

python training/train_strokes.py
"""

from multiprocessing import Pool

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from stroke_scenes import Draughtsman

from napari_moldrestore.model.shapes import FEATURES, SCALES, Shapes
from napari_moldrestore.model.strokes import WEIGHTS

SCENES, HELD_OUT = 12_000, 0.05
HIDDEN, PENALTY, RATE = (64, 32), 5e-5, 2e-3
BATCHES = (512,) * 4 + (2048,) * 3 + (8192,) * 3
"""One for each epoch. They grow, so that the weights settle."""
SAMPLED, ON_STROKES, ON_THIN = 0.02, 3, 0.25
"""The share of the pixels that is learned from, and its factors on strokes and where there is little damage."""


def examples(seed: int) -> tuple[np.ndarray, np.ndarray]:
    draughtsman = Draughtsman(seed)
    scene = draughtsman.scene()
    factor = np.where(scene.strokes == 1, ON_STROKES, (scene.strokes == 0) * (ON_THIN + scene.amounts.clip(0, 1)))
    places = np.argwhere(draughtsman.rng.random(factor.shape) < SAMPLED * factor)
    if not len(places):
        return np.zeros((0, SCALES * FEATURES), np.float32), np.zeros(0, np.int8)
    (features,) = Shapes([scene.amounts], scene.level, scene.mask).at(places)
    return features.T, scene.strokes[*places.T]


def main() -> None:
    with Pool(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        features, labels = map(np.concatenate, zip(*pool.map(examples, range(SCENES), 50), strict=True))
    centre, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float) + 1e-3
    features -= centre
    features /= spread
    held = int(HELD_OUT * len(labels))
    perceptron = MLPClassifier(HIDDEN, random_state=np.random.RandomState(0), learning_rate_init=RATE)
    for batch in BATCHES:
        perceptron.set_params(batch_size=batch, alpha=PENALTY * batch).partial_fit(
            features[held:], labels[held:], classes=(0, 1)
        )
    area = roc_auc_score(labels[:held], perceptron.predict_proba(features[:held])[:, 1])
    print(f"Area under the ROC curve, on held-out scenes: {area:.3f}")
    weights, biases = perceptron.coefs_, perceptron.intercepts_
    weights[0] = weights[0] / spread[:, None]
    biases[0] = biases[0] - centre @ weights[0]
    np.savez(WEIGHTS, *(part.astype(np.float32) for layer in zip(weights, biases, strict=True) for part in layer))


if __name__ == "__main__":
    main()
