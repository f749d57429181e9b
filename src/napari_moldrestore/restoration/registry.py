"""The methods on offer. One line here puts a method in the dock, the command and the comparison."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from ..errors import MoldRestoreError


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    summary: str
    """What it does, in a conservator's words. The report quotes it."""
    citation: str = ""
    needs_infrared: bool = True
    predicts_error: bool = False
    is_network: bool = False
    """It trains with TensorFlow, which takes minutes. Its module also has `build(shape, outputs, settings)`."""
    decomposes: bool = False
    """It removes components that the user may choose. Its module also has `decompose(cube, mask, progress)`."""

    @property
    def module(self) -> ModuleType:
        """Its `Settings` and `fit`, imported when first needed."""
        return import_module(f".{self.name.replace('-', '_')}", __package__)


DEFAULT_METHOD = "see-through"
METHODS = {
    method.name: method
    for method in (
        Method(
            "see-through",
            "See-through",
            "Learns from this scan how each kind of damage dims and veils each wavelength. It then finds the paint "
            "that would look like each pixel under that damage, drawing on clean pixels nearby and on the light that "
            "still gets through.",
            needs_infrared=False,
            predicts_error=True,
        ),
        Method(
            "autoencoder",
            "Autoencoder",
            "Gathers clean pixels near each damaged one that look like it in the near infrared, and trains a network "
            "on them to predict the visible spectrum from the infrared. Paints that look alike there can be confused.",
            "Virtual restoration of ancient mold-damaged paintings based on spectral-guided asymmetric autoencoder for "
            "hyperspectral images, npj Heritage Science (2025), doi:10.1038/s40494-025-02103-0",
            is_network=True,
        ),
        Method(
            "cnn3d",
            "3D CNN",
            "Trains a convolutional network on half of the clean pixels to predict the visible spectrum from a small "
            "block of the near infrared around each pixel. Paints that look alike there can be confused.",
            "Wang et al. (2024), Virtual restoration of ancient mold-damaged painting based on 3D convolutional neural "
            "network for hyperspectral image, Remote Sensing 16, 2882, doi:10.3390/rs16162882",
            is_network=True,
        ),
        Method(
            "unet",
            "U-Net",
            "Trains a network on the clean paint to turn the near-infrared picture into the visible one. It uses the "
            "shapes around each pixel, but paints that look alike in the near infrared can be confused.",
            "Ronneberger, Fischer and Brox (2015), U-Net, doi:10.1007/978-3-319-24574-4_28",
            is_network=True,
        ),
        Method(
            "telea",
            "Smooth fill (Telea)",
            "Fills each spot from its edge inward with a smooth blend of the paint around it. It sees nothing of what "
            "lies under the damage, so lines and motifs inside a spot are lost.",
            "Telea (2004), An image inpainting technique based on the fast marching method, "
            "doi:10.1080/10867651.2004.10487596",
            needs_infrared=False,
        ),
        Method(
            "criminisi",
            "Patch fill (Criminisi)",
            "Fills each spot with patches copied from similar clean paint nearby, continuing edges first. It keeps "
            "texture, but sees nothing of what lies under the damage, and so may invent detail.",
            "Criminisi, Pérez and Toyama (2004), Region filling and object removal by exemplar-based image inpainting, "
            "doi:10.1109/TIP.2004.833105",
            needs_infrared=False,
        ),
        Method(
            "inverse-pca",
            "Inverse PCA",
            "Splits the scan into principal components, and under the mask replaces those that hold the damage by "
            "their values around the spot. It does well only where damage and paint fall into different components.",
            "A baseline of doi:10.1038/s40494-025-02103-0",
            needs_infrared=False,
            decomposes=True,
        ),
        Method(
            "inverse-mnf",
            "Inverse MNF",
            "Splits the scan into components from the smoothest to the noisiest, and under the mask replaces those "
            "that hold the damage by their values around the spot. It does well only where damage and paint fall into "
            "different components.",
            "A baseline of doi:10.3390/rs16162882",
            needs_infrared=False,
            decomposes=True,
        ),
    )
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise MoldRestoreError(f"There is no method '{name}'. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]
