"""`glimpsekit noise`."""

from pathlib import Path
from typing import Any

import click

from glimpsekit.cli import console, options


@click.command("noise")
@click.argument("speech", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--kind",
    type=click.Choice(["ssn", "babble", "modulated", "talker"]),
    default="ssn",
    help="Speech-shaped noise, babble, babble-modulated noise, or one competing talker.",
)
@click.option("--talkers", type=int, help="Talkers in the babble or its envelope. [default: 8]")
@click.option("--duration", "duration_s", default=60.0, help="Seconds.")
@click.option("--rate", "rate_hz", type=int, help="Sample rate. [default: the first file's]")
@click.option("--out", type=options.PATH, required=True, help="The audio file to write.")
@options.as_json
@options.audio_channel
@options.trim
@options.seed
def command(speech: tuple[Path, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Make a masker from speech files, folders or patterns."""
    from glimpsekit.workflows import make_noise

    console.print_record(make_noise(speech, out, **settings), as_json)
