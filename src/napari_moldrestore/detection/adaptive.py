"""The default detector: a random forest that weighs each spectrum's shape together with its `Evidence`."""

from collections.abc import Callable

import cv2
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ..cube import Cube
from ..errors import MoldRestoreError
from ..progress import Progress
from ..tiling import Window, grown
from .evidence import SURE, weigh_evidence
from .features import Features
from .labels import CLEAN, MOLD
from .registry import Classifier
from .spots import SQUARE

CORE = 0.8
"""A spot is as certain as its core, where this belief counts as even odds."""
RIM_REACH = 8
"""How many pixels a core vouches for."""
MARGIN = RIM_REACH + 6
"""All that a pixel's answer depends on lies this near, so tiles have no seams."""


def learn(
    cube: Cube, features: Callable[[Progress], Features], scribbles: np.ndarray, progress: Progress
) -> Classifier:
    return AdaptiveForest(features(progress.part(0, 0.7)), scribbles, progress.part(0.7, 1))


class AdaptiveForest:
    def __init__(self, features: Features, scribbles: np.ndarray, progress: Progress) -> None:
        for label, name in ((MOLD, "Mold"), (CLEAN, "Clean")):
            if not features.known[scribbles == label].any():
                raise MoldRestoreError(f"The scan has no data under the {name} marks. Mark somewhere else too.")
        self._features, self._scribbles = features, scribbles
        self._evidence, examples = weigh_evidence(features, scribbles, progress)
        groups = [
            (examples.dabbed, True, 1.0),
            (examples.found, True, 1.0),
            (examples.made_up, True, 0.5),
            (examples.stroked, False, 2.0),
            (examples.passed, False, 4.0),
        ]
        logs = np.concatenate([group for group, _, _ in groups])
        moldy = np.concatenate([np.full(len(group), label) for group, label, _ in groups])
        weights = np.concatenate([np.full(len(group), share) / len(group) for group, _, share in groups])
        odds = self._evidence.log_odds(logs)
        self._hopeless = min(-2 * SURE, np.percentile(odds[: len(examples.dabbed)], 2) - SURE)
        """Most pixels have lower odds than this, and than nearly every dab. The forest is spared those."""
        self._forest = RandomForestClassifier(16, min_samples_leaf=8, max_features=6, max_samples=2500, random_state=0)
        self._forest.fit(_described(logs, odds), moldy, weights)

    def predict(self, window: Window) -> np.ndarray:
        """Belief in mold, from 0 to 1."""
        around, inner = grown(window, MARGIN, self._features.size)
        logs, known, scribbles = self._features.logs[around], self._features.known[around], self._scribbles[around]
        odds, votes = np.full(known.shape, -np.inf, np.float32), np.zeros(known.shape, np.float32)
        odds[known] = self._evidence.log_odds(logs[known])
        if (asked := odds > self._hopeless).any():
            votes[asked] = self._forest.predict_proba(_described(logs[asked], odds[asked]))[:, 1]
        # Pixels that lack a band take their neighbours' vote.
        belief = _blurred(votes) / np.maximum(_blurred(known.astype(np.float32)), 0.05)
        # Smoothing would wipe out specks, so overwhelming evidence is smoothed less.
        belief = np.maximum(belief, _blurred(votes * (odds > 2 * SURE), 0.45))
        belief[scribbles == MOLD], belief[scribbles == CLEAN] = 1, 0
        # Hysteresis at every threshold at once, so that the sensitivity slider is a plain comparison.
        vouched = np.interp(belief, (0, CORE, 1), (0, 0.5, 1)).astype(np.float32)
        for _ in range(RIM_REACH):
            vouched = np.minimum(cv2.dilate(vouched, SQUARE), belief)
        # A colony's outermost pixel is too faint to tell, but would be left as a halo.
        vouched = cv2.dilate(vouched, SQUARE)
        vouched[(scribbles == CLEAN) | self._features.blank[around]] = 0
        return vouched[inner]


def _described(logs: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The forest's features. The odds are repeated, so that most splits are offered them."""
    return np.column_stack([np.diff(logs), logs.mean(1), *[odds] * (1 + logs.shape[1] // 3)]).astype(np.float32)


def _blurred(image: np.ndarray, sigma: float = 1.2) -> np.ndarray:
    return cv2.GaussianBlur(image, (9, 9), sigma)
