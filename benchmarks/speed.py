"""The speed tables of docs/measurements.md: each feature through the command, Python and the dock.

It needs a screen (or xvfb-run), the `test` extra, 10 GB of disk and an otherwise idle machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from napari_moldrestore import Work, make_sample, open_cube, read_mask, restore, save_work, write_envi, write_mask
from napari_moldrestore.cube import Source
from napari_moldrestore.evaluation.detection import imitate_marks
from napari_moldrestore.formats.masks.files import write_scribbles

SCANS = [f"{size}x{bands}" for size in (100, 400, 2000) for bands in (18, 370, 978)][:-1]
COMMANDS = {
    "--help": "--help",
    "info": "info scan.hdr",
    "convert": "convert scan.hdr -o out/converted.hdr",
    "detect": "detect scan.hdr --scribbles marks.png -o out/found.png",
    "restore": "restore scan.hdr --mask mask.png -o restored.hdr",
    "replay": "replay restored.recipe.json -o out/again.hdr",
    "report": "report restored.recipe.json -o out/report.html",
    "export": "export work.moldwork -o out/export",
    "batch": "batch work.moldwork -o out/batch",
    "simulate": "simulate scan.hdr -o out/moldy.hdr",
    "compare": "compare scan.hdr --mask mask.png --method see-through --method telea -o out/compared",
}


def lay_out(folder: Path, size: int, bands: int, interleave: str) -> None:
    """The sample as a 16-bit scan, repeated where it is to be larger than 400 pixels, with its mask and marks."""
    sample = make_sample(size=min(size, 400), bands=bands)
    times = max(1, size // 400)
    source = Source(folder / "none", (), interleave=interleave)
    write_envi(
        folder / "scan.hdr",
        replace(sample.moldy, stored=np.tile(sample.moldy.stored, (times, times, 1)), source=source),
    )
    write_mask(folder / "mask.png", np.tile(sample.mask, (times, times)))
    write_scribbles(folder / "marks.png", np.pad(imitate_marks(sample), (0, (times - 1) * 400)))
    if hasattr(os, "sync"):
        os.sync()


def private_memory(process: psutil.Process) -> int:
    """In bytes. Mapped pages of the scan do not count."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def watched(command: list[str], folder: Path) -> tuple[float, float, str]:
    """Wall seconds, peak private memory in GB, and what was printed."""
    (folder / "out").mkdir()
    environment = os.environ | {
        "MOLDRESTORE_DATA_HOME": str(folder / "out"),
        "NAPARI_CONFIG": str(folder / "out/napari.yaml"),
    }
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            peak = max(peak, private_memory(process))
            time.sleep(0.02)
        seconds, printed = time.perf_counter() - start, process.stdout.read()
    if process.returncode:
        raise SystemExit(f"Failed: {' '.join(command)}")
    shutil.rmtree(folder / "out")
    return seconds, peak / 1e9, printed


def through(way: str, folder: Path) -> dict[str, float]:
    if way != "command":
        script = [sys.executable, str(Path(__file__).resolve().with_name(f"speed_{way}.py"))]
        _, peak, printed = watched(script, folder)
        figures = json.loads(printed.splitlines()[-1])
        if way == "dock":
            figures |= json.loads(watched([*script, "hasty"], folder)[2].splitlines()[-1])
        return figures | {"peak memory, GB": peak}
    work = Work(open_cube(folder / "scan.hdr"))
    work.marking.load_mask(read_mask(folder / "mask.png", work.cube.size))
    work.restoration = restore(work.cube, work.marking.mask)
    save_work(work, folder / "work.moldwork")
    program = shutil.which("moldrestore", path=Path(sys.executable).parent)
    runs = {f"`{name}`": watched([program, *words.split()], folder) for name, words in COMMANDS.items()}
    return {name: run[0] for name, run in runs.items()} | {"peak memory, GB": max(run[1] for run in runs.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", nargs="+", default=SCANS, metavar="SIDExBANDS")
    parser.add_argument("--ways", nargs="+", default=["dock", "command", "python"])
    parser.add_argument("--interleave", default="bil", choices=["bil", "bip", "bsq"])
    options = parser.parse_args()
    columns: dict[str, list[dict[str, float]]] = {way: [] for way in options.ways}
    for scan in options.scans:
        with tempfile.TemporaryDirectory() as folder:
            lay_out(Path(folder), *map(int, scan.split("x")), options.interleave)
            for way in options.ways:
                columns[way].append(through(way, Path(folder)))
                print(scan, way, {name: round(value, 2) for name, value in columns[way][-1].items()}, file=sys.stderr)
    for way, found in columns.items():
        print("|", " | ".join([way.capitalize(), *options.scans]), "|\n" + "|---" * (len(found) + 1) + "|")
        for name in found[0]:
            print(
                "|", " | ".join([name, *(f"{column[name]:.{2 if column[name] < 10 else 0}f}" for column in found)]), "|"
            )
        print()


if __name__ == "__main__":
    main()
