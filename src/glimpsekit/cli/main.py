"""The `glimpsekit` command: finds the subcommand, and turns errors into one line."""

import functools
import importlib
import io
import logging
import sys
from collections.abc import Sequence
from typing import Any

import click

from glimpsekit.cli.console import note
from glimpsekit.errors import GlimpsekitError

COMMANDS = (
    "demo",
    "analyze",
    "noise",
    "mix",
    "enhance",
    "ladder",
    "meter",
    "patches",
    "detector",
    "recognizer",
    "listen",
    "replicate",
)


class LazyGroup(click.Group):
    """A group whose subcommand NAME is `command` in the module `<prefix>NAME`, loaded on use."""

    def __init__(self, *args: Any, names: Sequence[str], prefix: str, **options: Any) -> None:
        super().__init__(*args, **options)
        self._names, self._prefix = names, prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._names:
            return None
        return importlib.import_module(self._prefix + cmd_name).command


@click.group(
    cls=LazyGroup,
    names=COMMANDS,
    prefix="glimpsekit.cli.",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="glimpsekit")
def program() -> None:
    """Measure, find, recognise and enhance the glimpses of speech in noise.

    Start with `glimpsekit demo`. Results go to standard output and progress to standard error.
    """


class _Notes(logging.Handler):
    """Prints each of the library's notes once, however many files it holds for."""

    def __init__(self) -> None:
        super().__init__()
        self._once = functools.lru_cache(note)

    def emit(self, record: logging.LogRecord) -> None:
        self._once(record.getMessage())


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the program. Bad input ends with status 2, and any other failure with status 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logger, handler = logging.getLogger("glimpsekit"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        program.main(arguments, prog_name="glimpsekit")
    except (GlimpsekitError, OSError, MemoryError) as error:
        note(f"Error: {' '.join(str(error).splitlines()) or 'not enough memory'}")
        unusable_path = isinstance(error, PermissionError | NotADirectoryError | FileExistsError)
        sys.exit(2 if isinstance(error, GlimpsekitError) or unusable_path else 1)
    finally:
        logger.removeHandler(handler)
