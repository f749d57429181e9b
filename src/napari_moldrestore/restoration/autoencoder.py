"""The spectral-guided asymmetric autoencoder (doi:10.1038/s40494-025-02103-0), with its ablations as settings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..cube import Cube
from ..progress import Progress
from ..settings import setting
from ..tiling import Window, scattered
from .method import Filler
from .neural.network import Lesson, Network, new_network
from .neural.task import NetworkSettings, Task, split, steps_setting

if TYPE_CHECKING:
    from .similar_samples import Sampler, Samples

BINS = 16
MOST_SERVED = 30_000
"""The network learns from the samples of at most this many masked pixels."""
TRUST = 0.002
"""The weight of the network's own answer against its samples' errors: that of a like sample 20 pixels away."""
LAYERS = {
    "published": (256, 256, 128, 64, 64, 128, 256),
    "short encoder": (256, 256, 128, 64, 128, 256),
    "short decoder": (256, 256, 128, 64, 64, 128),
    "both short": (256, 256, 128, 64, 128),
    "symmetric": (256, 128, 64, 128, 256),
    "deep symmetric": (512, 256, 128, 64, 128, 256, 512),
}


@dataclass(frozen=True)
class Settings(NetworkSettings):
    steps: int = steps_setting(800)
    samples: int = setting(30, "Similar pixels", "The window grows until it holds this many", low=1, high=200)
    largest_window: int = setting(81, "Largest window", "Its greatest width, in pixels", low=5, high=301)
    spatial: bool = setting(True, "Nearby pixels", "Look for samples in the growing window, rather than anywhere")
    local: bool = setting(True, "Adapt to each pixel", "Correct each prediction by the error on its own samples")
    sam: bool = setting(True, "Spectral angle", "Samples must have a similar spectral angle (SAM)")
    sid: bool = setting(True, "Divergence", "Samples must have a low spectral information divergence (SID)")
    sid_sam: bool = setting(True, "Angle with divergence", "Samples must have a low SID-SAM")
    variance: bool = setting(True, "Even difference", "The difference from a sample must vary little between bands")
    best_band: bool = setting(True, "Best band", "Samples must be as bright in the band that best tells paints apart")
    loss: Literal["mse", "mae", "huber"] = setting("mse", "Loss", "The error that training makes small")
    layers: Literal["published", "short encoder", "short decoder", "both short", "symmetric", "deep symmetric"] = (
        setting("published", "Network", "The published layers, or one of the shapes that the paper compares")
    )


def build(shape: tuple[int, ...], outputs: int, settings: Settings) -> Any:
    import keras

    hidden = [keras.layers.Dense(units, "relu") for units in LAYERS[settings.layers]]
    return keras.Sequential([keras.Input(shape), *hidden, keras.layers.Dense(outputs, kernel_initializer="zeros")])


def fit(cube: Cube, mask: np.ndarray, settings: Settings, progress: Progress) -> Filler:
    with new_network(progress) as network:
        task = Task.of(cube, mask, settings, BINS)
        sampler = sampler_for(task, settings)
        served = np.zeros_like(mask)
        served[scattered(mask, MOST_SERVED, settings.seed)] = True
        windows = progress.part(0, 0.2).over(task.tiles_of(served), "Finding similar clean pixels")
        found = {str(window): sampler.around(window, served, progress) for window in windows}
        training, validation = split(task.examples(part.examples for part in found.values()), 0.95, settings.seed)
        lesson = Lesson("autoencoder", settings, task.visible.back, batch=256, rate=3e-3, loss=settings.loss)
        network.train(lesson, training, validation[:1000], progress.part(0.2, 0.9))
        all_served = np.array_equal(served, mask)

        def predict(window: Window) -> np.ndarray:
            samples = found[str(window)] if all_served else sampler.around(window, mask, progress)
            return network.predict(samples.inputs) + (_correction(network, samples) if settings.local else 0)

        prediction = task.predicted(predict, progress.part(0.9, 1))
    nm = cube.wavelengths @ task.binning[:, sampler.band]
    prediction.notes = (
        f"The network learned from {len(training):,} clean pixels.",
        f"In the near infrared, the paints differ most at {nm:.0f} nm.",
    )
    return prediction


def sampler_for(task: Task, settings: Settings) -> Sampler:
    from .similar_samples import Sampler  # numba is slow to import, and the dock needs only the settings.

    return Sampler(
        task,
        count=settings.samples,
        largest_window=settings.largest_window,
        spatial=settings.spatial,
        terms=(settings.sam, settings.sid, settings.sid_sam, settings.variance, settings.best_band),
        seed=settings.seed,
    )


def _correction(network: Network, samples: Samples) -> np.ndarray | float:
    """One network serves all pixels, so each refits the last layer's bias to its own samples."""
    if not len(samples.examples):
        return 0.0
    errors = samples.examples.targets - network.predict(samples.examples.inputs)
    weights = 1 / ((1 + 4 * samples.unlike**2) * samples.distances**2)
    weights /= weights.sum(axis=1, keepdims=True) + TRUST
    return sum(weight[:, None] * errors[chosen] for weight, chosen in zip(weights.T, samples.chosen.T, strict=True))
