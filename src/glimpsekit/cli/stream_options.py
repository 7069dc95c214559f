"""How `meter` and `enhance` are pointed at a pipe or a sound card."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, cast

import click

from glimpsekit.errors import InputError

if TYPE_CHECKING:
    from glimpsekit.workflows.streams import Stream


def device_name(ctx: click.Context, param: click.Parameter, value: str | None) -> int | str | None:
    """Callback for a device, which is given by its number or by part of its name."""
    return int(value) if value and value.isdecimal() else value


def stream_options(audio_channels: int) -> Callable[..., Any]:
    """Add the options that `open_stream` takes, with a default number of audio channels."""
    added = [
        click.option("--live", is_flag=True, help="Listen to a microphone (the 'live' extra)."),
        click.option(
            "--device", callback=device_name, help="Its name or number in `python -m sounddevice`."
        ),
        click.option("--rate", type=click.IntRange(1, 192_000), help="A stream's rate in Hz."),
        click.option(
            "--audio-channels",
            type=click.IntRange(1, 64),
            default=audio_channels,
            help="How many a stream has.",
        ),
        click.option(
            "--encoding",
            type=click.Choice(["s16le", "s32le", "f32le"]),
            default="s16le",
            help="Format of a pipe's raw, interleaved samples.",
        ),
    ]

    def add(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(added):
            function = option(function)
        return function

    return add


def open_stream(
    *, live: bool, device: Any, rate: int | None, audio_channels: int, encoding: str, **card: Any
) -> AbstractContextManager[Stream]:
    """The sound card, with the further options in `card`, or else standard input and output."""
    from glimpsekit.workflows import streams

    if live:
        return streams.sound_card(
            audio_channels=audio_channels, rate_hz=rate, device=device, **card
        )
    if rate is None:
        raise InputError("raw samples do not say their rate; give it with --rate")
    source, sink = (cast(Any, stream.buffer) for stream in (sys.stdin, sys.stdout))
    return nullcontext(
        streams.pipe(source, sink, rate_hz=rate, audio_channels=audio_channels, encoding=encoding)
    )
