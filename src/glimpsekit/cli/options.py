"""Options that mean the same in every command."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


class _Numbers(click.ParamType):
    """`-6,0,6`, or `-9:9:3` for a range with both ends. Gives a tuple of floats."""

    name = "numbers"
    _MOST = 10_000

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[float, ...]:
        if not isinstance(value, str):
            return tuple(value)
        try:
            parts = value.replace("\u2212", "-").replace(",", " ").split() or [value]
            return tuple(number for part in parts for number in self._expand(part))
        except (ValueError, ArithmeticError):
            self.fail(f"{value!r}; write numbers as -6,0,6 or a range as -9:9:3", param, ctx)

    def _expand(self, part: str) -> list[float]:
        if ":" not in part:
            return [float(part)]
        first, last, step = map(float, part.split(":"))
        steps = abs((last - first) / step)
        if not steps < self._MOST:
            raise ValueError(part)
        stride = abs(step) if last >= first else -abs(step)
        return [round(first + index * stride, 10) for index in range(int(steps + 1e-9) + 1)]


NUMBERS = _Numbers()


def joined(ctx: click.Context, param: click.Parameter, value: Any) -> tuple[float, ...]:
    """Callback that makes one tuple of a `NUMBERS` option given several times."""
    return tuple(number for numbers in value for number in numbers)


seed = click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="Seed of everything random."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
audio_channel = click.option(
    "--audio-channel", type=click.IntRange(min=0), help="Use only this one, counting from 0."
)
trim = click.option(
    "--trim", is_flag=True, help="Cut the speech's silent ends (by its .align file, if any)."
)
level = click.option(
    "--level",
    type=click.Choice(["rms", "active"]),
    default="rms",
    help="The speech level behind the SNR: RMS, or P.56 active level.",
)


def workers(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--workers` and `--scheduler`, the two arguments of `open_executor`."""
    local = click.option(
        "--workers", type=click.IntRange(min=1), help="Cores to use. [default: all]"
    )
    cluster = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    return local(cluster(function))
