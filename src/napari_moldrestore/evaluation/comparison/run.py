"""Running several methods on one scan and measuring each in the same ways."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...colour import difference, render
from ...cube import Cube, of_size
from ...detection.spots import label_spots
from ...errors import Cancelled, MoldRestoreError
from ...progress import SILENT, Progress
from ...restoration.method import CommonSettings
from ...restoration.registry import METHODS
from ...restoration.result import Restoration
from ...restoration.run import checked_mask, restore
from ...settings import make_settings
from ...tiling import grown, thinned
from ..measures import Measures, against_truth, check_truth
from ..pigments import Classification, PigmentSplit
from ..surroundings import against_surroundings, surrounding_means
from ..trials import TRIALS, Trial, trials_named

UNTOUCHED = "Not restored"
PICTURE_WIDTH, MAP_WIDTH = 800, 400
MOST_PIXELS, MOST_SPOTS = 4_200_000, 5000
MOST_WHOLE_VALUES = 2**28
"""The whole-image form is held in memory."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One row of the comparison. If the method failed, it has only its label and the `error`."""

    label: str
    error: str = ""
    seconds: float = np.nan
    notes: tuple[str, ...] = ()
    picture: np.ndarray | None = None
    truth: Measures | None = None
    surroundings: Measures | None = None
    pigments: Classification | None = None
    restoration: Restoration | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    cube: Cube
    spots: np.ndarray
    """(spots, 3): the row and column of each spot's centre, and its pixels."""
    truth_picture: np.ndarray | None
    entries: tuple[Entry, ...] = ()
    """The first is the scan as it was."""

    @property
    def finished(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.error]

    @property
    def failures(self) -> list[str]:
        return [f"{entry.label}: {entry.error}" for entry in self.entries if entry.error]

    def close_up(self, picture: np.ndarray, spot: int | None) -> np.ndarray:
        """The part of one of its pictures around a spot, or the whole for None."""
        if spot is None:
            return picture
        scale = len(picture) / self.cube.size[0]
        row, column = (int(scale * at) for at in self.spots[spot, :2])
        margin = max(12, round(scale * 1.1 * self.spots[spot, 2] ** 0.5))
        return picture[grown(np.s_[row : row + 1, column : column + 1], margin, picture.shape)[0]]


def compare(
    cube: Cube,
    mask: ArrayLike,
    methods: Iterable[str | Trial] = tuple(TRIALS),
    *,
    truth: Cube | None = None,
    avoid: np.ndarray | None = None,
    pigments: PigmentSplit | None = None,
    split_nm: float = CommonSettings.split_nm,
    progress: Progress = SILENT,
) -> Comparison:
    """Run several methods on one scan, and measure each in the same ways.

    Parameters
    ----------
    cube : Cube
        The moldy scan, of at most 4.2 million pixels.
    mask : (rows, columns) array_like
        Non-zero on the mold to restore and measure.
    methods : iterable of str or Trial
        By default all, the slow networks included. "ablations" stands for those of the autoencoder.
    truth : Cube, optional
        The same scan without the mold. Without it, spots are measured only against their surroundings.
    avoid : (rows, columns) ndarray, optional
        Non-zero on real mold in a scan with simulated mold. It is restored too, but not measured.
    pigments : PigmentSplit, optional
        Also measures how well the pigments can be told apart after each method.
    split_nm : float
        The bands below this wavelength are restored and measured.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Comparison
        Its `entries` are the scan as it was, and then one for each method. One that failed has an `error`.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> comparison = mr.compare(sample.moldy, sample.mask, ["telea"], truth=sample.clean)
    >>> [entry.label for entry in comparison.entries]
    ['Not restored', 'Smooth fill (Telea)']
    >>> comparison.entries[1].truth.overall["RMSE"] > 0
    True
    """
    stages = comparing(
        cube, mask, methods, truth=truth, avoid=avoid, pigments=pigments, split_nm=split_nm, progress=progress
    )
    return deque(stages, maxlen=1)[0]


def comparing(
    cube: Cube,
    mask: ArrayLike,
    methods: Iterable[str | Trial],
    *,
    truth: Cube | None = None,
    avoid: np.ndarray | None = None,
    pigments: PigmentSplit | None = None,
    protected: np.ndarray | None = None,
    split_nm: float = CommonSettings.split_nm,
    progress: Progress = SILENT,
) -> Iterator[Comparison]:
    """The comparison so far, after each method. One that fails gets a row that says why.

    `avoid` is real mold on a scan with simulated mold: it is restored along with the mask, lest a method learn from
    it, but it is not measured. What is `protected` is neither restored nor learned from.
    """
    trials = trials_named(methods)
    mask = checked_mask(cube, mask, protected)
    avoid = None if avoid is None else of_size(avoid, cube.size) != 0
    hidden = mask if avoid is None else checked_mask(cube, mask | avoid)
    spots = _spots(cube, mask)
    if truth is not None:
        check_truth(cube, truth)
    means = surrounding_means(cube, mask, avoid=avoid, progress=progress.part(0, 0))

    def measured(entry: Entry, after: Cube, stage: Progress) -> Entry:
        if truth is not None:
            errors = against_truth(after, truth, mask, avoid=avoid, split_nm=split_nm, progress=stage.part(0, 0.7))
            entry = replace(entry, truth=errors)
        return replace(
            entry,
            surroundings=against_surroundings(after, means, mask, split_nm=split_nm, progress=stage.part(0.7, 0.9)),
            picture=small_picture(after),
            pigments=pigments.classify(after, thinned(cube.size, MAP_WIDTH), stage.part(0.9, 1)) if pigments else None,
        )

    share = 1 / (len(trials) + 0.2)
    untouched = measured(Entry(UNTOUCHED), cube, progress.part(0, 0.2 * share))
    comparison = Comparison(cube, spots, small_picture(truth) if truth else None, (untouched,))
    yield comparison
    for done, trial in enumerate(trials):
        stage = _labelled(progress.part((done + 0.2) * share, (done + 1.2) * share), trial.label)
        try:
            entry = measured(*_run(trial, cube, hidden, protected, split_nm, stage.part(0, 0.8)), stage.part(0.8, 1))
        except Cancelled:
            raise
        except MoldRestoreError as error:
            entry = Entry(trial.label, str(error))
        except Exception as error:
            entry = Entry(trial.label, f"It failed unexpectedly ({type(error).__name__}: {error}).")
        comparison = replace(comparison, entries=(*comparison.entries, entry))
        yield comparison


def small_picture(cube: Cube) -> np.ndarray:
    return render(cube, thinned(cube.size, PICTURE_WIDTH))


def _run(
    trial: Trial, cube: Cube, mask: np.ndarray, protected: np.ndarray | None, split_nm: float, progress: Progress
) -> tuple[Entry, Cube]:
    settings: dict[str, Any] = {"split_nm": split_nm, **trial.settings}
    started = time.perf_counter()
    if not trial.whole_image:
        result = restore(cube, mask, trial.method, protected=protected, trust_mask=True, progress=progress, **settings)
        return Entry(trial.label, "", time.perf_counter() - started, result.notes, restoration=result), result.after
    if np.prod(cube.shape) > MOST_WHOLE_VALUES:
        raise MoldRestoreError(f"{cube.name} is too large to be transformed as a whole. Work on a detail.")
    if protected is not None and protected.any():
        raise MoldRestoreError("It changes the whole image, and some of that is protected.")
    module = METHODS[trial.method].module
    checked = make_settings(module.Settings, settings)
    decomposition = module.decompose(cube, mask, progress.part(0, 0.4))
    after = decomposition.whole_image(checked.components, progress.part(0.4, 0.8))
    seconds = time.perf_counter() - started
    change = np.nanmean(difference(cube, after, progress=progress.part(0.8, 1))[~mask])
    note = f"It also changed the clean paint, by {change:.1f} CIEDE2000 on average."
    return Entry(trial.label, "", seconds, (*decomposition.filler(checked).notes, note)), after


def _spots(cube: Cube, mask: np.ndarray) -> np.ndarray:
    numbers, areas = label_spots(mask)
    if mask.size > MOST_PIXELS or len(areas) - 1 > MOST_SPOTS:
        raise MoldRestoreError(
            f"A comparison takes at most {MOST_PIXELS:,} pixels and {MOST_SPOTS:,} spots, but {cube.name} has "
            f"{mask.size:,} and {len(areas) - 1:,}. Work on a detail."
        )
    centres = [np.bincount(numbers[mask], at)[1:] / areas[1:] for at in np.nonzero(mask)]
    return np.rint(np.column_stack([*centres, areas[1:]])).astype(int)


def _labelled(progress: Progress, label: str) -> Progress:
    return replace(progress, on_step=lambda fraction, doing: progress.on_step(fraction, f"{label}: {doing}"))
