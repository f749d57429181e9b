"""The names of the files that one restoration writes."""

import base64
import filecmp
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ...cube import Cube
from ...errors import MoldRestoreError
from ...formats.envi.pairs import output_pair
from ...formats.images import IMAGE_SUFFIXES, is_tiff
from ...formats.photographs.writing import KIND, refuse_photograph
from ...formats.writing.atomic import refuse_unwritable
from ...formats.writing.guard import is_input, is_older_output, refuse_foreign_scan, refuse_inputs, refuse_source
from ...formats.writing.seal import is_sealed, refuse_foreign
from ..storage.documents import is_document


def usual_suffix(cube: Cube) -> str:
    """Of the file that holds its restoration."""
    return ".tif" if cube.photograph else ".hdr"


@dataclass(frozen=True)
class Outputs:
    cube: Path
    """The restored scan's header or its data file, or the restored photograph."""
    uncertainty_copy: Path | None = None
    inputs: Collection[Path] = ()
    """The user's own files, such as the mask, which are never written."""

    @property
    def is_picture(self) -> bool:
        return self.cube.suffix.lower() in IMAGE_SUFFIXES

    @property
    def header(self) -> Path:
        """The file to open, after which the others are named."""
        return self.cube if self.is_picture else output_pair(self.cube)[0]

    @property
    def recipe(self) -> Path:
        return self.header.with_suffix(".recipe.json")

    @property
    def mask(self) -> Path:
        return self.header.with_suffix(".mask.png")

    @property
    def uncertainty(self) -> Path:
        return self.header.with_suffix(".uncertainty.tif")

    def check(self, cube: Cube) -> None:
        """Refuse now what would fail or do harm later."""
        paths = [
            *([self.cube] if cube.photograph else output_pair(self.cube)),
            self.recipe,
            self.mask,
            self.uncertainty,
        ]
        paths += [self.uncertainty_copy] if self.uncertainty_copy else []
        refuse_source(cube, *paths)
        refuse_inputs(self.inputs, *(path for path in paths if path != self.mask))  # A mask in its place is left there.
        refuse_unwritable(*paths)
        if self.uncertainty_copy and not is_tiff(self.uncertainty_copy):
            raise MoldRestoreError(f"The uncertainty is written as TIFF, so {self.uncertainty_copy} must end in .tif.")
        if cube.photograph:
            refuse_photograph(self.cube)
            self._refuse_namesake()
        elif self.is_picture:
            raise MoldRestoreError(f"A scan is restored as ENVI, with all its bands, so {self.cube} must end in .hdr.")
        else:
            refuse_foreign_scan(*output_pair(self.cube))
        refuse_foreign(self.recipe, lambda path: is_document("recipe", path))
        if not is_input(self.mask, self.inputs):
            refuse_foreign(self.mask, lambda path: is_sealed(path) or self._is_older_mask())
        refuse_foreign(self.uncertainty, lambda path: is_sealed(path) or is_older_output(self.header))
        if self.uncertainty_copy:
            refuse_foreign(self.uncertainty_copy, lambda path: is_sealed(path) or self._is_older_copy(path))

    def _refuse_namesake(self) -> None:
        """OUT.tif and OUT.png would share one recipe and one mask, which could be true of only one of them."""
        if self.uncertainty_copy and self.uncertainty_copy.resolve() == self.cube.resolve():
            raise MoldRestoreError(f"{self.cube} cannot hold both the photograph and its uncertainty.")
        for other in (self.cube.with_suffix(suffix) for suffix in IMAGE_SUFFIXES if suffix != self.cube.suffix.lower()):
            if self.recipe.exists() and is_sealed(other, KIND):
                raise MoldRestoreError(f"{self.recipe} is the recipe of {other.name}. Choose another name.")

    def _is_older_mask(self) -> bool:
        """An output of version 0.1.0 has no seal, but its recipe holds the very same file."""
        older = is_older_output(self.header) and self.recipe.is_file()
        return older and base64.b64encode(self.mask.read_bytes()) in self.recipe.read_bytes()

    def _is_older_copy(self, path: Path) -> bool:
        return (
            is_older_output(self.header) and self.uncertainty.is_file() and filecmp.cmp(path, self.uncertainty, False)
        )
