"""A restoration's measure against a real cleaning, as its record holds it."""

from dataclasses import dataclass, replace

from ....cube import Cube
from ....errors import Cancelled, MoldRestoreError
from ....progress import Progress
from ....restoration.result import Restoration
from ....survey.change.cleaning import AgainstCleaning, against_cleaning
from ....survey.change.overlay import Overlay, lay_over
from ...storage.checksums import Checksums, checksums
from ...storage.privacy import without_folders


@dataclass(frozen=True)
class Cleaning:
    later: str
    checksums: Checksums
    figures: AgainstCleaning | None
    fault: str = ""
    """Why there are none."""
    restored_pixels_sha256: str = ""
    """Of the restoration that was measured, once that is filed."""

    def filed_with(self, sha256: str) -> Cleaning | None:
        """Nothing for a replay whose pixels have come out otherwise."""
        return replace(self, restored_pixels_sha256=sha256) if self.restored_pixels_sha256 in ("", sha256) else None


def measured_cleaning(result: Restoration, later: Cube, progress: Progress, overlay: Overlay | None = None) -> Cleaning:
    """A later capture that cannot serve is recorded as such, and holds up nothing."""
    found = Checksums(())
    try:
        found = checksums(later, progress.part(0, 0.1))
        overlay = overlay or lay_over(result.before, later, result.mask, progress.part(0.1, 0.6))
        return Cleaning(later.name, found, against_cleaning(result, overlay, progress.part(0.6, 1)))
    except Cancelled:
        raise
    except MoldRestoreError as error:
        files = later.source.stamps if later.source else ()
        return Cleaning(later.name, found, None, without_folders(str(error), files))
