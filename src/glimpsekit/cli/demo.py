"""`glimpsekit demo`."""

from pathlib import Path

import click

from glimpsekit.cli import console, options
from glimpsekit.cli.analyze import print_analysis


@click.command("demo")
@click.option("--out", type=options.PATH, default="glimpsekit-demo", help="The folder to write.")
@options.seed
def command(out: Path, seed: int) -> None:
    """See and hear glimpses, on synthetic speech that comes with the package."""
    from glimpsekit.workflows import demo

    print_analysis([demo(out, seed=seed)])
    console.note(f"\nOpen {out / 'report.html'} to see and hear the glimpses of a synthetic voice,")
    console.note(f"and {out / 'blind.html'} for those found without the clean speech.")
