"""A network in a process of its own.

TensorFlow stalls the window while it loads, crashes on a second use from Qt's threads, and never gives its memory back.
In a child process it does none of these, Cancel is immediate, and it loads while the examples are being gathered.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from queue import Empty
from typing import IO, Any

import numpy as np

from ...errors import MoldRestoreError
from ...progress import Progress
from .messages import Message, listen, send

ENVIRONMENT = {
    "KERAS_BACKEND": "tensorflow",
    "KERAS_HOME": os.devnull,  # The user's keras.json may choose another float type, or channels first.
    "TF_ENABLE_ONEDNN_OPTS": "0",  # On by default for some processors, and several times slower on small convolutions.
}
KILLED = -9
"""The exit status of a process that the system ended for lack of memory."""


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: np.ndarray
    targets: np.ndarray
    """Scores of the visible components, along the last axis. NaN does not count."""

    def __getitem__(self, chosen: np.ndarray | slice) -> Examples:
        return Examples(self.inputs[chosen], self.targets[chosen])

    def __len__(self) -> int:
        return len(self.inputs)


@dataclass(frozen=True, eq=False)
class Lesson:
    """How to train the network that a method's `build(shape, outputs, settings)` makes."""

    method: str
    settings: Any
    back: np.ndarray
    """Turns scores into bands, over which the loss is taken."""
    batch: int
    rate: float
    loss: str = "mse"


class Network:
    def __init__(self, process: subprocess.Popen[bytes], log: IO[bytes], progress: Progress) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._requests, self._replies = process.stdin, listen(process.stdout)
        self._process, self._log, self._progress = process, log, progress
        self._scale = 1.0

    def train(self, lesson: Lesson, training: Examples, validation: Examples, progress: Progress) -> None:
        """Each point of the validation curve takes all of `validation` in one batch, so keep that small."""
        progress.update(0, "Starting TensorFlow")
        # In units of the paint's own spread, training goes the same way whatever the scale of the scan.
        self._scale = float(np.sqrt(np.nanmean(training.targets**2))) or 1.0
        self._ask(
            **asdict(lesson),
            inputs=training.inputs,
            targets=training.targets / self._scale,
            check_inputs=validation.inputs,
            check_targets=validation.targets / self._scale,
        )
        step = 0
        while step < lesson.settings.steps:
            reply = self._answer()
            step = reply["step"]
            if not np.isfinite(reply["training"]):
                raise MoldRestoreError("The network's training diverged. Try another seed, or another method.")
            for curve in ("training", "validation"):
                progress.on_loss(curve, step, reply[curve])
            progress.update(step / lesson.settings.steps, "Training the network")

    def predict(self, inputs: np.ndarray, batch: int = 2048) -> np.ndarray:
        self._ask(inputs=inputs, batch=batch)
        return self._answer()["outputs"] * self._scale

    def _ask(self, **message: Any) -> None:
        with suppress(OSError):  # If the process has died, waiting for its answer says why.
            send(self._requests, **message)

    def _answer(self) -> Message:
        while True:
            self._progress.check()
            try:
                reply = self._replies.get(timeout=0.05)
            except Empty:
                continue
            if reply is None:
                raise MoldRestoreError(f"TensorFlow stopped ({self._why_stopped()}). Try a detail, or another method.")
            return reply

    def _why_stopped(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            if self._process.wait(5) == KILLED:  # Its log then ends in some harmless line of the start-up.
                return "perhaps for lack of memory"
        self._log.seek(0)
        return self._log.read().decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"


def why_no_networks() -> str | None:
    """Why no network can be trained on this computer, if none can."""
    if find_spec("tensorflow") and find_spec("keras"):
        return None
    return (
        "The autoencoder, the 3D CNN and the U-Net are off, because TensorFlow is not installed. It is not made for "
        "an Intel Mac or for Windows on Arm. The other methods do not need it."
    )


@contextmanager
def new_network(progress: Progress) -> Iterator[Network]:
    """Start the process, and end it with the block."""
    if reason := why_no_networks():
        raise MoldRestoreError(reason)
    command = [sys.executable, "-P", "-m", f"{__package__}.worker"]  # -P: never import from the scan's folder.
    environment = os.environ | ENVIRONMENT
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment)
        try:
            yield Network(process, log, progress)
        finally:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]
