"""The 3D CNN paper's test by use: how well a support vector machine tells the pigments apart after a restoration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..cube import Cube, of_size
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..restoration.cnn3d import PAPER_NM
from ..tiling import Window, scattered, touched

TRAINING_SHARE = 0.6
FEWEST, MOST = 5, 500
"""Pixels of one class. Of more, a random sample is used."""
PENALTY = 100


@dataclass(frozen=True, eq=False)
class Classification:
    """Accuracies on the test pixels, in per cent."""

    names: tuple[str, ...]
    confusion: np.ndarray
    """Counts of (painted class, predicted class)."""
    map: np.ndarray
    """uint8: 1 for the first name and so on, and 0 for no-data."""

    @property
    def producers(self) -> np.ndarray:
        """How much of each class was found."""
        return self._share(self.confusion.sum(axis=1))

    @property
    def users(self) -> np.ndarray:
        """How much of what was taken for each class really is it."""
        return self._share(self.confusion.sum(axis=0))

    @property
    def overall(self) -> float:
        return float(100 * self.confusion.trace() / self.confusion.sum())

    @property
    def kappa(self) -> float:
        chance = self.confusion.sum(axis=0) @ self.confusion.sum(axis=1) / self.confusion.sum() ** 2
        return float((self.overall / 100 - chance) / (1 - chance))

    def _share(self, totals: np.ndarray) -> np.ndarray:
        return np.divide(100 * self.confusion.diagonal(), totals, out=np.full(len(totals), np.nan), where=totals > 0)


@dataclass(frozen=True, eq=False)
class PigmentSplit:
    """Painted pixels, split once into training and test, so that every restoration is judged on the same ones.

    Make one with `PigmentSplit.of`, and give it to `compare`.

    Attributes
    ----------
    names : tuple of str
        Of the classes 1, 2 and so on.
    bands : ndarray of int
        The cube's bands by which they are told apart.
    rows, columns, classes : (pixels,) ndarray of int
        Where each pixel lies, and its class.
    training : (pixels,) ndarray of bool
        True for the 60% of each class that is learned from.

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> labels = np.zeros(sample.moldy.size, np.uint8)
    >>> labels[:5, :10], labels[30:35, :10] = 1, 2
    >>> split = mr.PigmentSplit.of(sample.moldy, labels, ["Silk", "Bough"])
    >>> len(split.classes), int(split.training.sum())
    (100, 60)
    """

    names: tuple[str, ...]
    bands: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    classes: np.ndarray
    training: np.ndarray

    @classmethod
    def of(cls, cube: Cube, labels: np.ndarray, names: Sequence[str] = (), seed: int = 0) -> Self:
        """Split the painted pixels. A class that was never painted is left out.

        Parameters
        ----------
        cube : Cube
            The scan.
        labels : (rows, columns) ndarray of int
            0 for none, 1 for the first name, and so on. It needs two classes or more, each of 5 pixels or more.
        names : sequence of str
            Classes beyond these are numbered.
        seed : int
            The same seed gives the same split.

        Returns
        -------
        PigmentSplit
        """
        labels = of_size(labels, cube.size, "picture of the pigment classes")
        names = (*names, *(f"Class {number + 1}" for number in range(len(names), labels.max())))
        bands = np.unique([cube.band_at(nm) for nm in PAPER_NM])
        measured = np.isfinite(cube.read(bands=bands)).all(axis=2)
        parts = []
        for number in np.unique(labels[labels > 0]):
            rows, columns = scattered((labels == number) & measured, MOST, seed)
            if len(rows) < FEWEST:
                raise MoldRestoreError(
                    f"The pigment class '{names[number - 1]}' needs {FEWEST} pixels or more. Paint more of it."
                )
            training = np.random.default_rng([seed, number]).permutation(len(rows)) < round(TRAINING_SHARE * len(rows))
            parts.append((rows, columns, np.full(len(rows), number), training))
        if len(parts) < 2:
            raise MoldRestoreError("Telling pigments apart needs two classes or more. Paint another.")
        return cls(names, bands, *map(np.concatenate, zip(*parts, strict=True)))

    def classify(self, cube: Cube, window: Window, progress: Progress = SILENT) -> Classification:
        """Train and test on the paper's three bands of this cube, and map the window."""
        from sklearn.metrics import confusion_matrix
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        colours, testing = cube.pixels(self.rows, self.columns)[:, self.bands], ~self.training
        machine = make_pipeline(StandardScaler(), SVC(C=PENALTY))
        machine.fit(colours[self.training], self.classes[self.training])
        numbers = np.arange(len(self.names)) + 1
        confusion = confusion_matrix(self.classes[testing], machine.predict(colours[testing]), labels=numbers)
        picture = cube.read(window, self.bands)
        measured = np.isfinite(picture).all(axis=2)
        found = np.zeros(measured.shape, np.uint8)
        for tile in progress.over(touched(measured), "Classifying the pigments"):
            found[tile][measured[tile]] = machine.predict(picture[tile][measured[tile]])
        return Classification(self.names, confusion, found)
