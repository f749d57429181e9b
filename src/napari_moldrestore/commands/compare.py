"""The command that runs several methods on one scan and sets their errors side by side."""

from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import MoldRestoreError
from .common import MoldIsOption, Scan, SplitOption, parse_settings, progress_bar, with_scan

if TYPE_CHECKING:
    from ..evaluation.trials import Trial


@with_scan
def compare(
    scan: Scan,
    output: Annotated[Path, typer.Option("-o", "--output", help="A new folder for the tables and figures.")],
    mask: Annotated[Path | None, typer.Option(help="The mold. With --grow, real mold to keep away from.")] = None,
    truth: Annotated[Path | None, typer.Option(help="The clean scan that `simulate` grew this mold on.")] = None,
    grow: Annotated[str | None, typer.Option(metavar="KIND", help="Grow this mold first, and compare on it.")] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="May be repeated; all by default. Also inverse-pca-whole, inverse-mnf-whole and ablations.",
        ),
    ] = None,
    classes: Annotated[Path | None, typer.Option(help="A grey or palette picture: 0, or a pigment's number.")] = None,
    class_names: Annotated[str, typer.Option(metavar="A,B,...", help="The names of pigments 1, 2 and so on.")] = "",
    split_nm: SplitOption = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="[METHOD.]NAME=VALUE", help="Change a setting of one method, or of all with it."),
    ] = None,
    mold_is: MoldIsOption = None,
) -> None:
    """Run several methods and measure their errors.

    They are set against the truth if it is known, and always against the surroundings. It fails only if all do.
    """
    from ..evaluation.comparison import run as comparisons
    from ..evaluation.comparison.export import export_comparison
    from ..evaluation.comparison.tables import caveats, summary
    from ..evaluation.pigments import PigmentSplit
    from ..evaluation.simulate import grow_mold
    from ..formats.masks.files import read_classes, read_mask
    from ..formats.writing.atomic import refuse_occupied
    from ..restoration.method import CommonSettings

    if not (mask or grow) or (grow and truth):
        raise MoldRestoreError("Give --mask, with --truth if the clean scan is known; or give --grow to simulate mold.")
    chosen = parse_settings(settings, split_nm)
    trials = _trials(method, chosen)
    split_nm = float(chosen.get("split_nm", CommonSettings.split_nm))  # The measures end where the restorations do.
    refuse_occupied(output)
    with progress_bar() as progress:
        cube = scan.open(progress)
        mold, avoid = read_mask(mask, cube, mold_is=mold_is) if mask else None, None
        clean = replace(scan, path=truth).open(progress) if truth else None
        if grow:
            grown = grow_mold(cube, grow, avoid=mold, progress=progress.part(0, 0.02))
            clean, cube, mold, avoid = cube, grown.moldy, grown.mask, mold
        assert mold is not None
        names = [name.strip() for name in class_names.split(",") if name.strip()]
        pigments = PigmentSplit.of(cube, read_classes(classes, cube.size), names) if classes else None
        comparison = comparisons.compare(
            cube, mold, trials, truth=clean, avoid=avoid, pigments=pigments, split_nm=split_nm,
            progress=progress.part(0.02, 0.95),
        )  # fmt: skip
        if len(comparison.failures) == len(trials):
            raise MoldRestoreError(" ".join(comparison.failures))
        table = summary(comparison).without("Notes").markdown()
        print(table, *comparison.failures, *caveats(comparison), sep="\n")  # First, in case the disk is full.
        export_comparison(comparison, output, progress=progress.part(0.95, 1))


def _trials(names: list[str] | None, settings: dict[str, str]) -> list[Trial]:
    """Every setting is checked before the first method runs."""
    from ..evaluation.trials import TRIALS, trials_named
    from ..restoration.registry import METHODS
    from ..settings import make_settings

    trials, unused = [], set(settings)
    for trial in trials_named(dict.fromkeys(names or TRIALS)):
        kind, prefix = METHODS[trial.method].module.Settings, f"{trial.method.replace('-', '_')}."
        keys = {key: item.name for item in fields(kind) for key in (item.name, prefix + item.name) if key in settings}
        unused -= keys.keys()
        trials.append(
            replace(trial, settings={name: settings[key] for key, name in keys.items()} | dict(trial.settings))
        )
        make_settings(kind, trials[-1].settings)
    if unused:
        raise MoldRestoreError(f"None of these methods has the setting '{min(unused)}'. See `moldrestore methods`.")
    return trials
