"""`glimpsekit enhance`."""

import sys
from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options
from glimpsekit.cli.stream_options import device_name, open_stream, stream_options
from glimpsekit.errors import InputError

_LIVE_BLOCK_S, _LIVE_CEILING_DB = 0.004, -12.0


@click.command("enhance")
@click.argument("sources", nargs=-1, type=options.PATH)
@click.option("-o", "--out", type=options.PATH, help="File to write, or folder for several.")
@click.option("--memory", default=2.0, help="Seconds that decide the microphones' weights.")
@click.option("--prime", is_flag=True, help="Adapt to a file's start first; for short files.")
@click.option("--detector", type=options.PATH, help="Your own model, for one microphone.")
@options.audio_channel
@options.workers
@stream_options(audio_channels=2)
@click.option("--output-device", callback=device_name, help="Where --live plays.")
@click.option(
    "--ceiling",
    type=float,
    help=f"A stream's highest peak in dB re full scale. [default: 0, live {_LIVE_CEILING_DB:g}]",
)
def command(
    sources: tuple[Path, ...],
    out: Path | None,
    memory: float,
    prime: bool,
    detector: Path | None,
    audio_channel: int | None,
    workers: int | None,
    scheduler: str | None,
    ceiling: float | None,
    **stream: Any,
) -> None:
    """Take the noise out of speech, with one microphone or several.

    SOURCES are audio files, folders, patterns or a manifest, or - for raw samples from standard
    input to standard output. The result is mono. Use headphones with --live.

    \b
      glimpsekit enhance noisy.wav --out clear.wav
      glimpsekit enhance recordings/ --out enhanced/
      glimpsekit enhance - --rate 16000 < stereo.raw > mono.raw
      glimpsekit enhance --live
    """
    if stream["live"] == bool(sources):
        raise InputError("give one source: audio files, - for standard input, or --live")
    if stream["live"] or sources == (Path("-"),):
        if out not in (None, Path("-")) or prime or detector or audio_channel is not None:
            raise InputError("--out, --prime, --detector and --audio-channel are for files only")
        _enhance_stream(memory, ceiling, stream)
        return
    if out is None or ceiling is not None:
        raise InputError("files need --out FILE or --out FOLDER, and take no --ceiling")
    from glimpsekit.workflows.enhance import enhance_file, enhance_files

    chosen: dict[str, Any] = {"memory_s": memory, "prime": prime, "detector": detector}
    chosen["audio_channel"] = audio_channel
    with console.progress_display() as progress:
        if not options.is_one_file(sources) or out.is_dir() or not out.suffix:
            with options.file_workers(sources, workers, scheduler) as executor:
                results = enhance_files(
                    sources, out, keep=False, executor=executor, progress=progress, **chosen
                )
            console.finish_batch(results, out / "manifest.csv")
        else:
            used = enhance_file(sources[0], out, progress=progress, **chosen)
            counts = f"{used['microphones_used']} of {used['audio_channels']}"
            console.note(f"Wrote {out}, from {counts} audio channels.")


def _enhance_stream(memory_s: float, ceiling_db: float | None, stream: dict[str, Any]) -> None:
    from glimpsekit.workflows.enhance import enhance_stream

    if not stream["live"] and sys.stdout.isatty():
        raise InputError("raw samples would go to the terminal; redirect them with > or |")
    if ceiling_db is None:
        ceiling_db = _LIVE_CEILING_DB if stream["live"] else 0.0
    with open_stream(**stream, block_s=_LIVE_BLOCK_S, plays=True) as opened:
        timing = enhance_stream(opened, memory_s=memory_s, ceiling_db=ceiling_db)
    latency_ms, slowest_ms, block_ms = (1000 * value for value in timing)
    console.note(
        f"The output lags by {latency_ms:.1f} ms. The slowest block took {slowest_ms:.2f} ms for "
        f"{block_ms:.1f} ms of sound."
    )
