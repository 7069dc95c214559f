"""`glimpsekit replicate patches`."""

from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options


@click.command()
@click.option(
    "--corpus", required=True, type=options.PATH, help="Grid: a folder for each talker, s1, s2, ..."
)
@click.option("--talker", default="s1", help="The target talker. The paper's is s5.")
@click.option("--quick", is_flag=True, help="A small run of a minute or so.")
@click.option("--every", type=int, help="Model selection: one channel in this many. [default: 1]")
@click.option("--step", type=int, help="Model selection: step between counts. [default: 10]")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="replication-patches",
    help="Folder for the report. Runs resume there.",
)
@options.seed
@options.as_json
@options.workers
def command(
    as_json: bool, seed: int, workers: int | None, scheduler: str | None, **given: Any
) -> None:
    """Laidler, Cooke and Lawrence (2007): detecting clean speech patches in noise.

    The paper's size takes about three processor hours, or 35 minutes with --every 4 --step 25.
    """
    import glimpsekit as gk

    with gk.open_executor(workers, scheduler) as executor, console.progress_display() as progress:
        result = gk.replication.replicate_patches(
            rng=seed, executor=executor, progress=progress, **given
        )
    if as_json:
        console.print_json([claim.record() for claim in result.claims])
    else:
        console.print_table([claim.row() for claim in result.claims])
    console.note(f"Wrote {given['out'] / 'report.html'}, with its figures and tables beside it.")
