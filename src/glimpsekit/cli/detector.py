"""`glimpsekit detector`: train, adapt and evaluate the blind glimpse detector."""

from pathlib import Path

import click

from glimpsekit.cli import console, options

_speech = click.argument("speech", nargs=-1, required=True, type=options.PATH)
_part = click.option("--part", help="Use only this part of SPEECH's split, such as train or test.")


@click.group()
def command() -> None:
    """Train, adapt or evaluate the detector that finds glimpses with no clean reference."""


@command.command()
@_speech
@click.option("--out", required=True, type=options.PATH, help="The model file to write.")
@click.option("--noise", multiple=True, type=options.PATH, help="Noise files or folders to add.")
@click.option(
    "--rivals",
    multiple=True,
    type=options.PATH,
    help="Other talkers. The model learns to follow SPEECH's voice against theirs.",
)
@click.option("--adapt", is_flag=True, help="Start from the shipped model, not from nothing.")
@click.option("--start", type=options.PATH, help="Start from this model file.")
@click.option("--steps", type=click.IntRange(min=1), default=2000, help="Batches of 77 s each.")
@_part
@options.audio_channel
@options.seed
def train(
    speech: tuple[Path, ...],
    out: Path,
    noise: tuple[Path, ...],
    rivals: tuple[Path, ...],
    adapt: bool,
    start: Path | None,
    steps: int,
    part: str | None,
    audio_channel: int | None,
    seed: int,
) -> None:
    """Train on clean SPEECH, a folder for each talker. Needs the `train` extra.

    An interrupted run resumes when the command is repeated.
    """
    from glimpsekit import corpus
    from glimpsekit.detection.detector import chosen
    from glimpsekit.storage import refuse_overwrite
    from glimpsekit.workflows.detector_training import train_detector

    refuse_overwrite([out], [start])
    with console.progress_display() as progress:
        detector = train_detector(
            corpus.read(speech, part=part, audio_channel=audio_channel),
            out,
            noises=corpus.find_audio(noise),
            rivals=corpus.read(rivals, audio_channel=audio_channel),
            start=chosen(start) if adapt or start else None,
            steps=steps,
            rng=seed,
            progress=progress,
        )
    console.note(f"Wrote {out}. The last steps' loss was {detector.training['losses'][-1]:.3f}.")


@command.command()
@_speech
@click.option(
    "--noise", multiple=True, required=True, type=options.PATH, help="Noise files or folders."
)
@click.option(
    "--snr",
    type=options.NUMBERS,
    multiple=True,
    callback=options.joined,
    default=["-9:9:3"],
    help="SNRs in dB.",
)
@click.option("--detector", type=options.PATH, help="A model file. [default: the shipped one]")
@click.option("--patch-model", type=options.PATH, help="Also score this patch model.")
@click.option("--out", type=options.PATH, help="Write a row for each mixture to this table.")
@_part
@options.audio_channel
@options.seed
@options.as_json
@options.workers
def evaluate(
    speech: tuple[Path, ...],
    noise: tuple[Path, ...],
    snr: tuple[float, ...],
    detector: Path | None,
    patch_model: Path | None,
    out: Path | None,
    part: str | None,
    audio_channel: int | None,
    seed: int,
    as_json: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Mix clean SPEECH with each noise, and compare the blind answers with the truth."""
    import glimpsekit as gk
    from glimpsekit.corpus.finding import relative_names
    from glimpsekit.storage import refuse_overwrite
    from glimpsekit.tables.writing import check_table_name

    if out:
        check_table_name(out)
    utterances = gk.corpus.read(speech, part=part, audio_channel=audio_channel)
    paths = gk.corpus.find_audio(noise)
    refuse_overwrite(
        [out], [detector, patch_model, *paths, *(f for u in utterances for f in u.files)]
    )
    with gk.open_executor(workers, scheduler) as executor, console.progress_display() as progress:
        result = gk.workflows.evaluate_detector(
            utterances,
            dict(zip(relative_names(paths), map(gk.load, paths), strict=True)),
            snrs_db=snr,
            detector=detector,
            patch_model=gk.PatchModel.load(patch_model) if patch_model else None,
            rng=seed,
            executor=executor,
            progress=progress,
        )
    if as_json:
        console.print_json({"noises": result.noises, "by_snr": result.by_snr()})
    else:
        console.print_table(result.noises)
        click.echo()
        console.print_table(result.by_snr())
    if out:
        gk.tables.write_table(out, result.mixtures)
