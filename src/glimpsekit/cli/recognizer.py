"""`glimpsekit recognizer`: train word models, decode with them, and score them."""

from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options

_METHODS = (
    "none (no mask), oracle (true fragments), ideal (the true mask), or blind: flat (no model), "
    "detector, patches, likelihood. A blind one may end in :energy, :regions, :ridges or :cells."
)
_model = click.argument("model", type=options.PATH)
_part = click.option("--part", help="Use only this part of the folder's split, such as train.")
_grammar = click.option("--grammar", help="A grammar file, or grid or digits.")
_detector = click.option(
    "--detector", type=options.PATH, help="Detector file. [default: the shipped one]"
)
_patch_model = click.option("--patch-model", type=options.PATH, help="Patch model file.")


@click.group()
def command() -> None:
    """Recognise speech from its glimpses: missing-data and fragment decoding."""


@command.command()
@click.argument("speech", nargs=-1, required=True, type=options.PATH)
@click.option("--out", required=True, type=options.PATH, help="The model file to write.")
@_grammar
@click.option("--components", type=click.IntRange(1, 64), default=6, help="Gaussians a state.")
@click.option("--alignments/--no-alignments", default=True, help="Start from any .align files.")
@_part
@options.audio_channel
@options.seed
@options.workers
def train(speech: tuple[Path, ...], out: Path, grammar: str | None, **given: Any) -> None:
    """Train on clean SPEECH: files or folders, with words in .txt or .align files or Grid names.

    Without --grammar, one is made from the transcripts.
    """
    import glimpsekit as gk
    from glimpsekit.storage import check_model_output

    utterances = gk.corpus.read(speech, part=given["part"], audio_channel=given["audio_channel"])
    check_model_output(out, [grammar, *(file for u in utterances for file in u.files)])
    with (
        gk.open_executor(given["workers"], given["scheduler"]) as executor,
        console.progress_display() as progress,
    ):
        recognizer = gk.Recognizer.fit(
            utterances,
            grammar=grammar,
            components=given["components"],
            use_alignments=given["alignments"],
            executor=executor,
            progress=progress,
            rng=given["seed"],
        )
    recognizer.save(out)
    click.echo(recognizer.grammar, nl=False)
    console.note(f"Wrote {out}: {recognizer!r}, from {len(utterances)} recordings.")


@command.command()
@_model
@click.argument("audio", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--method", help=f"{_METHODS} [default: as --detector, --patch-model or --noise implies]"
)
@click.option("--require", metavar="WORDS", help="Words that the target is known to say.")
@_grammar
@click.option("--level-db", type=float, help="The target's active level. [default: found]")
@click.option("--noise", type=options.PATH, help="Add this masker first.")
@click.option("--snr", type=float, help="SNR in dB for --noise. [default: as they are]")
@_detector
@_patch_model
@click.option("--voice", type=options.PATH, help="Write one file's separated voice here.")
@click.option("--report", type=options.PATH, help="Write a page on one file's fragments here.")
@click.option("--out", type=options.PATH, help="Write the rows to this table.")
@_part
@options.trim
@options.audio_channel
@options.seed
@options.as_json
@options.workers
def decode(model: Path, audio: tuple[Path, ...], out: Path | None, **given: Any) -> None:
    """Find the words in AUDIO, files or folders. Those that have transcripts are scored."""
    import glimpsekit as gk
    from glimpsekit.workflows import recognition_files as files
    from glimpsekit.workflows.recognition import keyword_accuracy, percent
    from glimpsekit.workflows.recognition_methods import Methods

    utterances = gk.corpus.read(audio, part=given["part"], audio_channel=given["audio_channel"])
    read = [given[name] for name in ("grammar", "noise", "detector", "patch_model")]
    files.refuse_inputs([out, given["voice"], given["report"]], utterances, [model, *read])
    method = given["method"] or [*_implied(given), "none"][0]
    listener = files.Listener(
        _load(model, given["grammar"]),
        Methods((method,), given["detector"], given["patch_model"]),
        snr_db=given["snr"],
        **{name: given[name] for name in ("require", "level_db", "noise", "trim", "seed")},
    )
    with (
        gk.open_executor(given["workers"], given["scheduler"]) as executor,
        console.progress_display() as progress,
    ):
        if given["voice"] or given["report"]:
            files.save_separation(listener, utterances, given["voice"], given["report"])
        rows = files.recognize_files(
            listener, utterances, out=out, executor=executor, progress=progress
        )
    if given["as_json"]:
        console.print_json(rows[0] if len(rows) == 1 else rows)
    elif not out:
        shown = ("file", "audio_channel", "heard", "score", "level_db", "error")
        console.print_table([{k: row[k] for k in shown if row[k] is not None} for row in rows])
    if len(scored := [row for row in rows if row["keywords"]]) > 1:
        accuracy = percent(keyword_accuracy(scored, by="file"))
        console.note(f"Keywords right in {len(scored)} transcribed sounds, per cent: {accuracy}")
    console.finish_batch(rows, out)


@command.command()
@_model
@click.argument("speech", type=options.PATH)
@click.option(
    "--masker",
    multiple=True,
    type=options.PATH,
    help="A folder or file for each kind of masker. [default: the Grid talkers beside SPEECH]",
)
@click.option("--method", multiple=True, help=f"{_METHODS} [default: oracle and none]")
@click.option(
    "--snr",
    type=options.NUMBERS,
    multiple=True,
    callback=options.joined,
    default=["6:-9:3"],
    help="SNRs in dB.",
)
@click.option("--pairs", type=click.IntRange(min=1), default=100, help="Pairs at each SNR.")
@click.option(
    "--require",
    metavar="WORD",
    help="What targets say and maskers do not. [default: white, if the grammar has it]",
)
@click.option("--known-level", is_flag=True, help="Tell the decoder the target's level.")
@_grammar
@_detector
@_patch_model
@click.option("--out", type=options.PATH, help="Folder for tables and a report. Runs resume there.")
@click.option("--part", help="Part of SPEECH's split. [default: test for Grid, else all]")
@options.audio_channel
@options.seed
@options.as_json
@options.workers
def evaluate(model: Path, speech: Path, out: Path | None, **given: Any) -> None:
    """Keyword accuracy by SNR and kind of masker, for one talker's folder of SPEECH."""
    import glimpsekit as gk
    from glimpsekit.workflows.pairs import KEYWORD, folder_pairs

    recognizer = _load(model, given["grammar"])
    usual = KEYWORD if KEYWORD in recognizer.grammar.words else ""
    require = (usual if given["require"] is None else given["require"].lower()) or None
    pairs = folder_pairs(
        speech,
        given["masker"],
        part=given["part"],
        audio_channel=given["audio_channel"],
        count=given["pairs"],
        keyword=require,
        rng=given["seed"],
    )
    with (
        gk.open_executor(given["workers"], given["scheduler"]) as executor,
        console.progress_display() as progress,
    ):
        result = gk.workflows.evaluate_recognizer(
            recognizer,
            pairs,
            methods=given["method"] or [*(_implied(given) or ["oracle"]), "none"],
            snrs_db=given["snr"],
            require=require,
            resume=out,
            executor=executor,
            progress=progress,
            **{name: given[name] for name in ("known_level", "detector", "patch_model")},
        )
    if given["as_json"]:
        console.print_json(result.records())
    else:
        console.print_table(result.summary())
    if out:
        result.save(out)
        console.note(f"Wrote {out / 'report.html'}, with its tables beside it.")


def _load(model: Path, grammar: str | None) -> Any:
    from glimpsekit.recognition import Recognizer

    recognizer = Recognizer.load(model)
    return recognizer.with_grammar(grammar) if grammar else recognizer


def _implied(given: dict[str, Any]) -> list[str]:
    """The methods that the files on the command line are for."""
    uses = {"detector": "detector", "patch_model": "patches", "noise": "oracle"}
    return [method for option, method in uses.items() if given.get(option)]
