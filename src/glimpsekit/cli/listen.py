"""`glimpsekit listen`: listening tests in a browser, and their statistics."""

from pathlib import Path
from typing import Any

import click

from glimpsekit import listening
from glimpsekit.cli import options
from glimpsekit.cli.console import note, print_json, print_table, progress_display
from glimpsekit.cli.options import PATH
from glimpsekit.listening.kinds import KINDS, TASKS

_host = click.option("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in.")
_port = click.option("--port", type=int, default=8000, help="0 takes any free port.")


def _column(name: str, text: str) -> Any:
    return click.option(f"--{name}", metavar="COLUMN", help=text)


@click.group("listen")
def command() -> None:
    """Run listening tests in a browser, and analyse them.

    Try `listen demo`. Then: init, simulate, serve, analyze.
    """


@command.command()
@click.argument("kind", type=click.Choice(KINDS), default="digits")
@click.option("--out", type=PATH, help="The file to write. [default: KIND.toml]")
@click.option("--speech", type=PATH, help="Folder of recordings to mix with noise.")
@click.option("--noise", type=PATH, help="Noise file. [default: speech-shaped noise]")
@click.option("--manifest", type=PATH, help="Table of prepared files, from `mix` or `ladder`.")
@click.option("--task", type=click.Choice(TASKS), help="How listeners answer. [default: by KIND]")
@click.option("--answer-pattern", metavar="REGEX", help="Take each answer from its file's name.")
@options.audio_channel
def init(kind: str, out: Path | None, **stimuli: Any) -> None:
    """Write a commented settings file for a kind of test."""
    path = listening.write_settings(out or Path(f"{kind}.toml"), kind, **stimuli)
    click.echo(path)
    note(f"Edit it, then run: glimpsekit listen serve {path}")


@command.command()
@click.argument("test", type=PATH)
@_host
@_port
def serve(test: Path, host: str, port: int) -> None:
    """Run the test in the settings file TEST. Responses go to a .sqlite file beside it."""
    _serve(test, host, port)


@command.command()
@click.option("--out", type=PATH, default="digits-demo", help="Folder for settings and responses.")
@_host
@_port
def demo(out: Path, host: str, port: int) -> None:
    """Run a three-minute digits-in-noise test on the shipped synthetic speech."""
    test = out / "digits.toml"
    _serve(test if test.exists() else listening.write_settings(test, "digits"), host, port)


def _serve(test: Path, host: str, port: int) -> None:
    def ready(listeners: str, experimenter: str) -> None:
        click.echo(f"Listeners:    {listeners}\nExperimenter: {experimenter}")
        note(f"Stop with Ctrl+C. For the results, run: glimpsekit listen analyze {test}")

    run = listening.serve  # a missing extra is named before the recordings are read
    with progress_display() as progress:
        study = listening.load_study(test, progress=progress)
    note(f"{study.settings.title}: up to {study.planned_trials} trials for each listener.")
    run(study, host=host, port=port, ready=ready)


@command.command()
@click.argument("test", type=PATH)
@click.option("--out", type=PATH, required=True, help="Table of trials to write.")
@click.option("--listeners", type=int, default=10, help="How many.")
@click.option("--x", metavar="MEASURE", help="What they depend on. [default: the test's predictor]")
@click.option("--threshold", type=float, help="Their mean 50% point. [default for SNR: -8]")
@click.option("--slope", type=float, help="Of their logistic curve. [default for SNR: 0.5]")
@click.option("--spread", type=float, help="SD of their thresholds. [default for SNR: 1]")
@click.option("--lapse", type=float, default=0.0, help="Share wrong however clear the speech.")
@options.seed
@options.workers
def simulate(
    test: Path,
    out: Path,
    listeners: int,
    seed: int,
    workers: int | None,
    scheduler: str | None,
    **model: Any,
) -> None:
    """Run simulated listeners through TEST. Its database is not touched."""
    from glimpsekit.listening.results import protect_study
    from glimpsekit.parallel import open_executor
    from glimpsekit.storage import refuse_overwrite
    from glimpsekit.tables import write_table

    protect_study(test, out)
    with open_executor(workers, scheduler) as executor, progress_display() as progress:
        study = listening.load_study(test, executor=executor, progress=progress)
        refuse_overwrite([out], study.files)
        rows = listening.simulate(
            study,
            listeners=listeners,
            model=listening.SimulatedListener(**model),
            rng=seed,
            executor=executor,
            progress=progress,
        )
    write_table(out, rows)
    note(f"Wrote {len(rows)} trials of {listeners} simulated listeners to {out}")


@command.command()
@click.argument("test", type=PATH)
@click.option("--out", type=PATH, required=True, help="The .csv or .jsonl file to write.")
def export(test: Path, out: Path) -> None:
    """Write every trial of TEST (its settings file or database) as a table."""
    note(f"Wrote {listening.export(test, out)} trials to {out}")


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = dict(value.partition("=")[::2] for value in values if "=" in value)
    if len(pairs) < len(values):
        raise click.BadParameter("write each as COLUMN=VALUE, with a column only once")
    return pairs


@command.command()
@click.argument("table", type=PATH)
@_column("x", "The predictor, such as SNR or kurtosis.")
@_column("correct", "0 or 1, true or false, a proportion, or a count with --total.")
@_column("total", "What --correct is out of.")
@_column("listener", "Who answered. [default: listener, subject or participant]")
@_column("condition", "[default: condition, or else each value of --x]")
@_column("answer", "What was presented, for confusions. [default: answer or target]")
@_column("response", "What was answered, for confusions. [default: response]")
@_column("by", "Also fit a curve for each value of this column.")
@click.option(
    "--where", metavar="COLUMN=VALUE", multiple=True, callback=_pairs, help="Keep only these rows."
)
@click.option("--guess", type=float, help="Chance level. [default: the task's if known, else 0]")
@click.option(
    "--lapse", type=float, help="Lapse rate. [default: fitted if chance is known, else 0]"
)
@click.option("--report", type=PATH, help="Write an HTML report.")
@options.as_json
def analyze(table: Path, report: Path | None, as_json: bool, **columns: Any) -> None:
    """Fit and test TABLE: a test's settings file or database, or any table of trials."""
    from glimpsekit.listening.results import protect_study

    protect_study(table, report)
    analysis = listening.analyze(table, **columns)
    if report:
        from glimpsekit.report.listening import listening_report

        listening_report(analysis, title=f"Listening test: {table.stem}").save(report)
        note(f"Wrote {report}")
    (print_json if as_json else _print_summary)(analysis.summary())


def _print_summary(summary: dict[str, Any]) -> None:
    who = "simulated listeners" if summary["simulated"] else "listeners"
    click.echo(f"trials: {summary['trials']}, {who}: {summary['listeners']}\n")
    names = ("intercept", "slope", "guess", "lapse", "threshold_50", "midpoint")
    fit = [
        {f"curve on {summary['x']}": name, "value": summary[name]}
        | {end: summary.get(f"{name}_{end}") for end in ("low", "high")}
        for name in names
        if summary[name] is not None
    ]
    anovas = [
        {"anova": name, **summary[f"{name}_anova"]}
        for name in ("one_way", "repeated_measures")
        if summary[f"{name}_anova"]
    ]
    shown = ("group", "intercept", "slope", "threshold_50", "threshold_50_low", "threshold_50_high")
    groups = [{name: row[name] for name in shown} for row in summary["group_fits"]]
    information = [
        {"choices": len(row["labels"])}
        | {name: row[name] for name in ("presented_bits", "transmitted_bits")}
        for row in summary["confusions"]
    ]
    for records in (
        fit,
        groups,
        summary["tracks"],
        summary["scores"],
        anovas,
        summary["predictors"],
        information,
    ):
        if records:
            print_table(records)
            click.echo()
    if summary["reason"]:
        click.echo(f"No 50% point: {summary['reason']}.")
    for text in summary["notes"]:
        note(text)
