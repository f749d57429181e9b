"""The `moldrestore` command."""

import gc
import io
import sys
from importlib import import_module
from pathlib import Path

import typer

from .errors import MoldRestoreError

COMMANDS = {
    "open": "files:open_app",
    "launcher": "launcher:launcher",
    "info": "files:info",
    "convert": "files:convert",
    "detect": "detect:detect",
    "restore": "restore:restore",
    "survey": "survey:survey",
    "methods": "restore:methods",
    "replay": "record:replay",
    "check": "record:check",
    "report": "record:report",
    "export": "record:export",
    "monitor": "monitor:monitor",
    "simulate": "simulate:simulate",
    "sample": "simulate:sample",
    "compare": "compare:compare",
    "batch": "batch:batch",
}
"""Each name's module in commands/ and its function. `--help` imports them all, so they import their work late."""
RARE_COLLECTION = 100_000
"""New objects between two collections of garbage, in a command that opens no window."""


def main() -> None:
    """The program. Collecting garbage among the libraries, as they load and at the end, would add a fifth to it."""
    if sys.argv[1:2] != ["open"] and set(sys.argv[1:2]) & COMMANDS.keys():
        gc.set_threshold(RARE_COLLECTION)
    try:
        run()
    finally:
        gc.freeze()


def run() -> None:
    """Run a command. A failure prints one message and exits with 1."""
    arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may hold any script, and a Windows pipe does not.
    try:
        if not arguments or not (arguments[0] in COMMANDS or arguments[0].startswith("-")):
            if arguments and not Path(arguments[0]).exists():
                raise MoldRestoreError(f"{arguments[0]} is neither a file nor a command ({', '.join(COMMANDS)}).")
            arguments.insert(0, "open")
        _application(arguments[0])(arguments, prog_name="moldrestore")
    except MoldRestoreError as error:
        sys.exit(f"moldrestore: {error}")
    except OSError as error:
        sys.exit(f"moldrestore: {error.filename or 'A file'} could not be used: {error.strerror or error}.")
    except MemoryError:
        sys.exit("moldrestore: There is not enough memory. Close other programs, or work on a part with --detail.")


def _application(wanted: str) -> typer.Typer:
    application = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    application.callback()(_options)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module, function = COMMANDS[name].split(":")
        application.command(name)(getattr(import_module(f".commands.{module}", __package__), function))
    return application


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("napari-moldrestore"))
        raise typer.Exit


def _options(
    version: bool = typer.Option(False, "--version", help="Show the version.", callback=_show_version, is_eager=True),
) -> None:
    """Remove mold virtually from scans of paintings. `moldrestore [FILE]` opens the application."""
