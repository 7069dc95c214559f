"""`glimpsekit analyze`."""

from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options


def _audiogram(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    try:
        pairs = [point.split(":") for point in (text or "").replace(",", " ").split()]
        return {float(hz): float(db) for hz, db in pairs} or None
    except ValueError:
        raise click.BadParameter(f"{text!r}; write hertz and dB HL as 500:20,4000:45") from None


@click.command("analyze")
@click.argument("sources", nargs=-1, required=True, type=options.PATH, metavar="AUDIO...")
@click.option("--noise", type=options.PATH, multiple=True, help="A noise; repeat it for more.")
@click.option(
    "--snr",
    "snr_db",
    type=options.NUMBERS,
    multiple=True,
    callback=options.joined,
    help="SNRs in dB, as -6,0,6 or -9:9:3. Without it, speech and noise are taken as they are.",
)
@click.option("--clean", type=options.PATH, help="The clean speech of processed AUDIO.")
@click.option("--measures", metavar="NAMES", help="Compute only these, as gp,stoi.")
@options.as_json
@click.option("--out", type=options.PATH, help="Write a table: .csv, .tsv or .jsonl.")
@click.option("--report", type=options.PATH, help="Write an offline HTML report.")
@options.staging
@click.option("--threshold", "threshold_db", default=3.0, help="dB by which a glimpse must win.")
@click.option("--least-area", default=1, help="Cells in the smallest glimpse that counts.")
@click.option("--spl", "speech_db_spl", type=float, help="The speech's level in dB SPL.")
@click.option("--audiogram", callback=_audiogram, help="For the SII, as 500:20,4000:45 (Hz:dB HL).")
@click.option("--detector", type=options.PATH, help="Your own model for the blind estimate.")
@options.seed
@options.workers
def command(
    sources: tuple[Path, ...],
    measures: str | None,
    as_json: bool,
    out: Path | None,
    workers: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Measure which parts of the speech survive.

    AUDIO is a file, or files, folders, patterns or a CSV manifest. With --noise it is clean speech
    to set in that noise. With --clean it is processed speech, paired by name. Alone, it is noisy
    speech, whose glimpses are estimated blind.
    """
    from glimpsekit import workflows

    settings["measures"] = measures.lower().replace(",", " ").split() if measures else None
    references = [*settings["noise"], *filter(None, [settings["clean"]])]
    single = options.is_one_file(sources) and all(options.is_one_file([p]) for p in references)
    with console.progress_display() as progress:
        if single:
            rows = workflows.analyze(sources[0], out=out, progress=progress, **settings)
        else:
            with options.file_workers(sources, workers, scheduler) as executor:
                run = {"keep": as_json or not out, "executor": executor, "progress": progress}
                rows = workflows.analyze_files(sources, out=out, **run, **settings)
    if as_json:
        console.print_json(rows[0] if single and len(rows) == 1 else rows)
    elif single:
        print_analysis(rows)
    elif not out:
        used = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        console.print_table([{name: row[name] for name in used} for row in rows])
    if settings["report"]:
        console.note(f"Wrote {settings['report']}.")
    if not single:
        console.finish_batch(rows, out)


def print_analysis(rows: list[dict[str, Any]]) -> None:
    """One recording's numbers with their meanings, its course over time, and any notes."""
    from glimpsekit.measures.names import explained, remarks

    tables = [*explained(rows), *(row["course"] for row in rows if len(row.get("course", ())) > 1)]
    for number, table in enumerate(tables):
        if number:
            click.echo()
        console.print_table(table)
    for remark in remarks(rows):
        click.echo(f"\n{remark}")
