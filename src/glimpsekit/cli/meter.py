"""`glimpsekit meter`."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import options
from glimpsekit.cli.stream_options import open_stream, stream_options
from glimpsekit.errors import InputError

_BLOCK_S = 0.02


@click.command("meter")
@click.argument("source", type=options.PATH, required=False)
@click.option("--window", default=1.0, help="Seconds that each reading covers.")
@click.option("--hop", default=0.1, help="Seconds between readings.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each reading.")
@options.audio_channel
@stream_options(audio_channels=1)
def command(
    source: Path | None,
    window: float,
    hop: float,
    as_json: bool,
    audio_channel: int | None,
    **stream: Any,
) -> None:
    """Show sparseness (kurtosis) and level over time.

    SOURCE is an audio file, or - for raw samples on standard input. Steady noise reads about 0,
    and clean speech about 5.

    \b
      glimpsekit meter speech.wav
      arecord -t raw -f S16_LE -r 16000 | glimpsekit meter - --rate 16000 --json
      glimpsekit meter --live
    """
    from glimpsekit.audio import load
    from glimpsekit.workflows.meter import bars, readings

    if stream["live"] == (source is not None):
        raise InputError("give one source: an audio file, - for standard input, or --live")
    is_file = source is not None and str(source) != "-"
    if audio_channel is not None and not is_file:
        raise InputError("--audio-channel is for files; a stream gives a reading for each")
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if source and is_file:
            sound: Any = load(source, audio_channel=audio_channel)
            if sound.duration_s < hop:
                raise InputError(f"{source} lasts {sound.duration_s:g} s; give a --hop within that")
        else:
            sound = stack.enter_context(open_stream(**stream, block_s=_BLOCK_S))
        batches = filter(None, readings(sound, window_s=window, hop_s=hop))
        if as_json or is_file or not sys.stdout.isatty():
            for batch in batches:
                click.echo("\n".join(map(json.dumps if as_json else bars, batch)))
        else:
            latest = (batch[-sound.audio_channels :] for batch in batches)
            _redraw("\n".join(map(bars, batch)) for batch in latest)


def _redraw(screens: Iterator[str]) -> None:
    from rich.live import Live
    from rich.text import Text

    with Live(auto_refresh=False) as display:
        for screen in screens:
            display.update(Text(screen), refresh=True)
