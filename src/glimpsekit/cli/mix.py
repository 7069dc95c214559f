"""`glimpsekit mix`."""

from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options
from glimpsekit.errors import InputError


@click.command("mix")
@click.argument("sources", nargs=-1, required=True, type=options.PATH, metavar="SPEECH...")
@click.option("--noise", type=options.PATH, multiple=True, help="A noise; repeat it for more.")
@click.option(
    "--snr",
    "snr_db",
    type=options.NUMBERS,
    multiple=True,
    callback=options.joined,
    help="SNRs in dB, as -6,0,6 or -9:9:3.",
)
@click.option(
    "--gp",
    type=options.NUMBERS,
    multiple=True,
    callback=options.joined,
    help="Glimpse proportions to aim at, in place of SNRs.",
)
@click.option("--out", type=options.PATH, required=True, help="An audio file, or a set's folder.")
@click.option("--parts", is_flag=True, help="Beside one mixture, write its speech and its noise.")
@options.as_json
@options.staging
@options.seed
@options.workers
def command(
    sources: tuple[Path, ...],
    noise: tuple[Path, ...],
    out: Path,
    parts: bool,
    as_json: bool,
    workers: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Mix speech and noise: one file, or a stimulus set.

    A set is SPEECH by noises by SNRs, with one gain and a manifest. Give that manifest as SPEECH to
    make the set again.
    """
    from glimpsekit import workflows
    from glimpsekit.corpus.finding import AUDIO_SUFFIXES
    from glimpsekit.workflows.manifests import manifest_among

    manifest = manifest_among(list(sources))
    aims = settings["snr_db"] + settings["gp"]
    if bool(manifest) == bool(noise) or (manifest and aims):
        raise InputError("give speech with --noise and --snr or --gp, or a set's manifest alone")
    if out.suffix.lower() in AUDIO_SUFFIXES:
        if not options.is_one_file(sources) or len(aims) > 1:
            raise InputError(f"{out} can hold one mixture; give --out a folder for a set")
        record = workflows.mix_file(sources[0], noise, out, parts=parts, **settings)
        console.print_record(record, as_json)
        return
    if parts:
        raise InputError("--parts is for one mixture; a set's manifest remakes its parts")
    with (
        console.progress_display() as progress,
        options.file_workers(sources, workers, scheduler) as executor,
    ):
        run: dict[str, Any] = {"keep": as_json, "executor": executor, "progress": progress}
        if manifest:
            results = workflows.remake_stimuli(manifest, out, **run)
        else:
            results = workflows.mix_files(sources, noise, out, **run, **settings)
    if as_json:
        console.print_json(results)
    console.finish_batch(results, out / "manifest.csv")
