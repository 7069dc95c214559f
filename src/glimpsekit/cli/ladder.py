"""`glimpsekit ladder`."""

from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options

_SHOWN = ("file", "target_kurtosis", "kurtosis", "snr_db", "gp")


@click.command("ladder")
@click.argument("sources", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--out", type=options.PATH, required=True, help="Folder to write.")
@click.option(
    "--targets",
    type=options.NUMBERS,
    multiple=True,
    default=["0.38,0.5,1,2.5,4"],
    callback=options.joined,
    help="The kurtosis of each rung.",
)
@click.option("--noise", type=options.PATH, help="For mono speech. [default: generated babble]")
@click.option("--target-deg", default=-90.0, help="The speech's azimuth; +90 is left.")
@click.option("--masker-deg", default=0.0, help="The noise's azimuth. Only 0 cancels fully.")
@click.option("--snr", "snr_db", default=-20.0, help="SNR in dB at the sources.")
@click.option("--level-db", default=-30.0, help="RMS level of every stimulus, re full scale.")
@options.trim
@options.audio_channel
@options.seed
@options.as_json
@options.workers
def command(
    sources: tuple[Path, ...],
    out: Path,
    noise: Path | None,
    as_json: bool,
    workers: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Make stimuli at set values of kurtosis, by projection pursuit.

    SOURCES are files, folders or patterns: mono speech, which is placed around a head with a noise
    as Li and Lutman did, or mixtures of two or more microphones. OUT gets the stimuli, all at one
    level, and a manifest.csv of what each reached.

    \b
      glimpsekit ladder sentences/ --trim --out ladder/
      glimpsekit ladder speech.wav --noise canteen.wav --targets 1,2.5,4 --out ladder/
      glimpsekit ladder binaural.wav --targets 0.5,1,2 --out ladder/
    """
    from glimpsekit.workflows.ladder import LadderSettings, make_ladders

    chosen = LadderSettings(**settings)
    one_file = len(sources) == 1 and sources[0].is_file()
    pool = options.file_workers(sources, workers, scheduler)
    with pool as executor, console.progress_display() as progress:
        results = make_ladders(
            sources,
            out,
            chosen,
            noise=noise,
            keep=one_file or as_json,
            executor=executor,
            progress=progress,
        )
    if as_json:
        console.print_json(results)
    elif one_file:
        console.print_table([{name: row[name] for name in _SHOWN} for row in results])
    console.finish_batch(results, out / "manifest.csv")
