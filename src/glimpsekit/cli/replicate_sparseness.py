"""`glimpsekit replicate sparseness`."""

from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options


@click.command("sparseness")
@click.option("--speech", type=options.PATH, required=True, help="Folder of tokens or sentences.")
@click.option(
    "--sentences",
    type=options.PATH,
    multiple=True,
    help="Folder to make the maskers from. [default: the speech]",
)
@click.option("--babble", type=options.PATH, help="A recording for the ladder. [default: made]")
@click.option("--responses", type=options.PATH, help="The test's settings, database or table.")
@click.option("--audio-channel", default=0, type=click.IntRange(min=0), help="Of the speech.")
@click.option("--envelope", "envelope_s", default=0.0072, help="Seconds that smooth the babble.")
@click.option("--quick", is_flag=True, help="Use 32 tokens and shorter maskers.")
@click.option("--out", type=options.PATH, default="replication-sparseness", help="Folder to write.")
@options.seed
@options.as_json
@options.workers
def command(
    out: Path, seed: int, as_json: bool, workers: int | None, scheduler: str | None, **chosen: Any
) -> None:
    """Li and Lutman (2006): kurtosis, glimpses and the ladder.

    Writes report.html, each figure with its data, and a listening test that is ready to serve.
    Figures 5 and 6 are drawn from that test's responses.
    """
    from glimpsekit.parallel import open_executor
    from glimpsekit.replication import replicate_sparseness

    with open_executor(workers, scheduler) as executor, console.progress_display() as progress:
        done = replicate_sparseness(
            out=out, rng=seed, executor=executor, progress=progress, **chosen
        )
    if as_json:
        console.print_json([claim.record() for claim in done.claims])
    else:
        console.print_table([claim.row() for claim in done.claims])
    console.note(f"The report is {out / 'report.html'}.")
