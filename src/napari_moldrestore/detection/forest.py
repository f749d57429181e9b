"""Asking a random forest from several threads."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier


def share_of_votes(forest: RandomForestClassifier, described: np.ndarray) -> np.ndarray:
    """For True. The forest's own `predict_proba` swaps the process's warning filters, which is not safe on threads."""
    described = np.ascontiguousarray(described, np.float32)
    votes = np.zeros(len(described))
    for tree in forest:
        votes += tree.predict_proba(described, check_input=False)[:, 1]
    return votes / len(forest)
