"""`glimpsekit patches`: patch sizes, and models of clean speech patches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options

_COUNT = click.IntRange(min=1)
_model = click.argument("model", type=options.PATH)
_speech = click.argument("speech", nargs=-1, required=True, type=options.PATH)
_part = click.option("--part", help="Use only this part of the folder's split, such as train.")
_folder = click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    help="Folder for the tables and a report with figures.",
)


def _all(*decorators: Callable[..., Any]) -> Callable[..., Any]:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


_mixtures = _all(
    click.option(
        "--masker",
        multiple=True,
        type=options.PATH,
        help="Talkers or noises. [default: SPEECH itself; for Grid, the paper's test pairs]",
    ),
    click.option("--snr", type=float, default=0.0, help="SNR of the mixtures in dB."),
    click.option("--mixtures", type=_COUNT, default=100, help="How many to make."),
    _part,
    options.audio_channel,
    _folder,
    options.seed,
    options.as_json,
    options.workers,
)
_density = _all(
    click.option("--features", type=click.Choice(["raw", "dct"]), help="[default: raw]"),
    click.option(
        "--covariance", type=click.Choice(["full", "diagonal", "ppca"]), help="[default: full]"
    ),
    click.option("--rank", type=click.IntRange(min=0), help="Axes for ppca. [default: a quarter]"),
    click.option("--prior", type=float, help="Covariance prior, in patches; 0 for none."),
    click.option(
        "--variance-floor",
        type=float,
        help="Added to every variance, in dB squared. [default: 1 to train, 0 to select]",
    ),
    click.option("--restarts", type=_COUNT, help="Starts of EM. [default: 1]"),
    click.option("--max-iterations", type=_COUNT, help="Of EM. [default: 100]"),
    _part,
    options.audio_channel,
    options.seed,
    options.workers,
)


@click.group()
def command() -> None:
    """Find clean patches of speech, after Laidler, Cooke and Lawrence (2007)."""


@command.command()
@_speech
@click.option("--tolerance-db", type=float, default=3.8, help="Epsilon of equation 1.")
@click.option(
    "--share",
    type=click.FloatRange(0, 1),
    default=0.4,
    help="Each channel's shape is its largest that is clean this often.",
)
@_mixtures
def sizes(speech: tuple[Path, ...], out: Path | None, share: float, **given: Any) -> None:
    """How often patches of each size are clean in mixtures of SPEECH, and the best shapes."""
    from glimpsekit.patches import survey_sizes
    from glimpsekit.workflows.patches import save_sizes

    scenes, about = _scenes(speech, given)
    with _running(given) as running:
        survey = survey_sizes(scenes, tolerance_db=given["tolerance_db"], **running)
    best = {"tolerance_db": survey.best_tolerance_db, "unique_share": survey.unique_shares.max()}
    if given["as_json"]:
        console.print_json(
            {"best": best, "sizes": survey.records(), "shapes": survey.shapes(share)}
        )
    else:
        even = range(2, 17, 2)
        console.print_table(
            [{"channels": c} | {f"{f} frames": survey.share(c, f) for f in even} for c in even]
        )
        click.echo(
            "The best tolerance, {:g} dB, gives {:.1%} of cells to one source.".format(
                *best.values()
            )
        )
    if out:
        save_sizes(survey, out, share, scenes[0], about)
        _wrote(out)


@command.command()
@_speech
@click.option("--counts", type=options.NUMBERS, default="50:300:50", help="Components to try.")
@click.option("--channels", type=_COUNT, default=6, help="Channels in a patch.")
@click.option("--frames", type=_COUNT, default=4, help="Frames in a patch.")
@click.option("--folds", type=click.IntRange(min=2), default=5, help="Folds, split by recording.")
@click.option("--every", type=_COUNT, default=4, help="Try one channel in this many.")
@_folder
@options.as_json
@_density
def select(speech: tuple[Path, ...], out: Path | None, as_json: bool, **given: Any) -> None:
    """Choose each channel's number of components by cross-validation on clean SPEECH.

    With --out, a run that was cut off goes on.
    """
    from glimpsekit.patches import select_components
    from glimpsekit.workflows.patches import save_selection

    utterances = _utterances(speech, given)
    given["counts"] = [int(n) if n.is_integer() else n for n in given["counts"]]
    with _running(given) as running:
        choice = select_components(
            utterances,
            checkpoints=out and out / "checkpoints",
            rng=given.pop("seed"),
            **running,
            **given,
        )
    (console.print_json if as_json else console.print_table)(choice.best_records())
    if out:
        size = f"{given['channels']} x {given['frames']}"
        save_selection(choice, out, f"{size} patches of {len(utterances)} recordings.")
        _wrote(out)


@command.command()
@_speech
@click.option("--out", required=True, type=options.PATH, help="The model file to write.")
@click.option(
    "--preset",
    type=click.Choice(["raw", "dct", "ppca", "quick"]),
    help="Other defaults: raw and dct are the paper's models.",
)
@click.option("--channels", type=_COUNT, help="Channels in a patch. [default: 12]")
@click.option("--frames", type=_COUNT, help="Frames in a patch. [default: 8]")
@click.option("--components", type=_COUNT, help="Gaussians a channel. [default: 100]")
@click.option(
    "--per-channel",
    "tables",
    multiple=True,
    type=options.PATH,
    help="shapes.csv from `sizes`, or components.csv from `select`.",
)
@click.option(
    "--masker",
    multiple=True,
    type=options.PATH,
    help="Also model mixtures with these talkers or noises, which gives probabilities.",
)
@_density
def train(speech: tuple[Path, ...], out: Path, masker: tuple[Path, ...], **given: Any) -> None:
    """Train a model on clean SPEECH. A run that was cut off goes on, to the same model."""
    from glimpsekit import corpus
    from glimpsekit.workflows.patches import train_patch_model

    utterances = _utterances(speech, given)
    maskers = corpus.read(masker) if masker else None
    with _running(given) as running:
        model = train_patch_model(
            utterances, out, maskers=maskers, rng=given.pop("seed"), **running, **given
        )
    console.note(f"Wrote {out}: {model!r}, from {len(utterances)} recordings.")


@command.command()
@_model
@click.argument("audio", nargs=-1, required=True, type=options.PATH)
@click.option("--out", type=options.PATH, help="Folder for scores.csv and each file's maps.")
@click.option("--figures", is_flag=True, help="Also draw each file's maps there.")
@options.audio_channel
@options.as_json
@options.workers
def score(model: Path, audio: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """How like clean speech the patches of AUDIO are: files or folders."""
    from glimpsekit.workflows.patch_scores import score_patches

    workers = given["workers"]
    with _running(given) as running:
        rows = score_patches(model, audio, workers=workers, **running, **given)
    if as_json:
        console.print_json(rows[0] if len(rows) == 1 else rows)
    elif not given["out"]:
        console.print_table([{k: v for k, v in row.items() if v is not None} for row in rows])
    console.finish_batch(rows, given["out"] and given["out"] / "scores.csv")


@command.command()
@_model
@_speech
@_mixtures
def evaluate(model: Path, speech: tuple[Path, ...], out: Path | None, **given: Any) -> None:
    """How well MODEL finds the clean patches in mixtures of SPEECH that it was not trained on."""
    from glimpsekit import patches
    from glimpsekit.workflows.patches import save_evaluation

    loaded = patches.PatchModel.load(model)
    scenes, about = _scenes(speech, given)
    with _running(given) as running:
        evaluation = patches.evaluate(loaded, scenes, **running)
    (console.print_json if given["as_json"] else console.print_table)(evaluation.summary())
    if out:
        save_evaluation(evaluation, out, model.name, about)
        _wrote(out)


@contextmanager
def _running(given: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The `executor` and `progress` arguments. Takes their options out of `given`."""
    from glimpsekit.parallel import open_executor

    with (
        open_executor(given.pop("workers"), given.pop("scheduler")) as executor,
        console.progress_display() as progress,
    ):
        yield {"executor": executor, "progress": progress}


def _utterances(speech: tuple[Path, ...], given: dict[str, Any]) -> list[Any]:
    from glimpsekit import corpus

    return corpus.read(speech, part=given.pop("part"), audio_channel=given.pop("audio_channel"))


def _scenes(speech: tuple[Path, ...], given: dict[str, Any]) -> tuple[list[Any], str]:
    from glimpsekit.workflows.patches import folder_scenes

    scenes, about = folder_scenes(
        speech,
        given["masker"],
        snr_db=given["snr"],
        count=given["mixtures"],
        part=given["part"],
        audio_channel=given["audio_channel"],
        rng=given["seed"],
    )
    console.note(about)
    return scenes, about


def _wrote(out: Path) -> None:
    console.note(f"Wrote {out / 'report.html'}, with its tables beside it.")
