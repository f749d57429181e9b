"""The table of docs/dates.md: change between two dates, with simulated damage on the synthetic painting."""

import numpy as np
from scipy import ndimage

import napari_moldrestore as mr
from napari_moldrestore.colour import difference
from napari_moldrestore.project.export.dates.cleaning import measured_cleaning
from napari_moldrestore.survey.change.states import State
from napari_moldrestore.survey.fit import PLAIN

KINDS = ("stain", "black", "bloom", "foxing", "specks", "mixed")


def again(cube: mr.Cube) -> mr.Cube:
    """Turned, shifted, under another and uneven lamp, and with more noise."""
    scene = np.asarray(cube)
    turn = np.array([[np.cos(0.02), -np.sin(0.02)], [np.sin(0.02), np.cos(0.02)]])
    scene = np.dstack(
        [ndimage.affine_transform(band, turn, (4.3, -5.6), mode="nearest") for band in scene.T.swapaxes(1, 2)]
    )
    scene *= np.linspace(0.8, 1, scene.shape[1])[:, None] * np.linspace(0.85, 1.1, scene.shape[2])
    return mr.Cube.from_array(scene + np.random.default_rng(0).normal(0, 0.003, scene.shape), cube.wavelengths)


def main() -> None:
    clean = mr.make_sample(size=300, bands=40).clean
    print(
        "| Damage | Earlier area | None: new, gone | Growth: new, true | Cleaning: gone, true | Error: measured, true |"
    )
    print("|---|---|---|---|---|---|")
    for kind in KINDS:
        earlier = mr.grow_mold(clean, kind, coverage=0.08, seed=1)
        grown = mr.grow_mold(earlier.moldy, kind, coverage=0.04, seed=2).moldy
        work = mr.Work(earlier.moldy)
        work.marking.load_mask(earlier.mask)
        result, fit, changes = work.restore(), work.survey().fit, []
        for later in (earlier.moldy, grown, clean):
            work.later = mr.Later(again(later))
            changes.append(mr.compare_dates(work, fit=fit))
        none, growth, cleaning = changes
        shown = growth.states != State.NOT_COMPARED
        before, after = ((difference(clean, cube) >= PLAIN) & shown for cube in (earlier.moldy, grown))
        figures = measured_cleaning(result, cleaning.overlay.later, mr.Progress(), cleaning.overlay).figures
        assert figures is not None
        print(
            f"| {kind} | {before.sum():,} | {none.new_pixels}, {none.gone_pixels} "
            f"| {growth.new_pixels:,}, {(after & ~before).sum():,} | {cleaning.gone_pixels:,}, {before.sum():,} "
            f"| {figures.ciede2000:.1f}, {difference(clean, result.after)[before].mean():.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
