"""The U-Net-shaped 3D CNN on near-infrared blocks (doi:10.3390/rs16162882)."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..cube import Cube
from ..progress import Progress
from ..settings import setting
from ..tiling import Window, scattered
from .method import Filler
from .neural.network import Examples, Lesson, new_network
from .neural.task import NetworkSettings, Task, split, steps_setting

PAPER_NM = (650.02, 539.59, 477.88)
BINS = 6
MOST_BLOCKS = 160_000
"""Every clean pixel of the paper's 400 x 400. A larger scan is sampled."""


@dataclass(frozen=True)
class Settings(NetworkSettings):
    steps: int = steps_setting(1500)
    block: int = setting(5, "Block width", "The width in pixels of the block around each pixel; odd", low=3, high=11)
    bands: Literal["visible", "three"] = setting(
        "visible", "Bands to restore", "Every band below the split, or only the paper's 650, 540 and 478 nm"
    )


def build(shape: tuple[int, ...], outputs: int, settings: Settings) -> Any:
    import keras
    from keras import layers

    def activated(features: Any) -> Any:
        return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(features))

    # Dense stands for the 1 x 1 x 1 convolutions: it is the same sum, and four times as fast on a CPU.
    block = keras.Input(shape)
    fine = activated(layers.Conv3D(8, 3, padding="same")(layers.Reshape((*shape, 1))(block)))
    coarse = activated(layers.Conv3D(16, 3, padding="same")(layers.AveragePooling3D(2, padding="same")(fine)))
    raised = layers.UpSampling3D(2)(activated(layers.Dense(8)(coarse)))
    raised = layers.Cropping3D([(0, size % 2) for size in shape])(raised)
    features = layers.Flatten()(activated(layers.Dense(8)(layers.Concatenate()([fine, raised]))))
    # The block's centre goes straight to the head too, as the outermost of the U-Net's skip connections.
    features = layers.Concatenate()([layers.Dense(64, "relu")(features), block[:, shape[0] // 2, shape[1] // 2]])
    for units in (128, 128):
        features = layers.Dense(units, "relu")(features)
    return keras.Model(block, layers.Dense(outputs, kernel_initializer="zeros")(features))


def fit(cube: Cube, mask: np.ndarray, settings: Settings, progress: Progress) -> Filler:
    wanted = None
    if settings.bands == "three":
        wanted = np.isin(np.arange(cube.shape[2]), [cube.band_at(nm) for nm in PAPER_NM])
    with new_network(progress) as network:
        task = Task.of(cube, mask, settings, BINS, wanted)
        half = settings.block // 2
        drawn = np.zeros_like(mask)
        drawn[scattered(~mask, MOST_BLOCKS * 25 // max(25, settings.block**2), settings.seed)] = True

        def blocks(window: Window) -> tuple[np.ndarray, np.ndarray]:
            image, measured = task.padded(window, half)
            return sliding_window_view(image, (2 * half + 1, 2 * half + 1, image.shape[2]))[:, :, 0], measured

        def examples(window: Window) -> Examples:
            inputs, measured = blocks(window)
            chosen = drawn[window] & measured
            return Examples(inputs[chosen], task.visible.image(window)[chosen])

        found = task.examples(
            map(examples, progress.part(0, 0.1).over(task.tiles_of(drawn), "Reading the clean paint"))
        )
        training, validation = split(found, 0.5, settings.seed)
        lesson = Lesson("cnn3d", settings, task.visible.back, batch=64, rate=5e-3)
        network.train(lesson, training, validation[:500], progress.part(0.1, 0.8))
        progress.update(0.8, "Validating the network")
        missed = network.predict(validation.inputs, 256) - validation.targets
        prediction = task.predicted(lambda at: network.predict(blocks(at)[0][mask[at]], 256), progress.part(0.9, 1))
    rmse = np.sqrt(np.sum(missed**2, axis=1).mean() / len(task.visible.bands))  # The components are orthonormal.
    prediction.notes = (
        f"The network learned from {len(training):,} clean pixels.",
        f"On {len(validation):,} other clean pixels its RMSE was {rmse:.3f}. Under the damage it may be higher.",
    )
    if wanted is not None:
        restored = ", ".join(f"{nm:.0f}" for nm in cube.wavelengths[task.visible.bands])
        prediction.notes += (f"Only the bands at {restored} nm were restored. The others still show the damage.",)
    return prediction
