"""Options that mean the same in every command."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
_FILES_FOR_PROCESSES = 200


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
        except ValueError, ArithmeticError:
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


def staging(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that say how speech and noise files become a scene: those of `Staging`."""
    places = click.Choice(["sources", "ears", "better_ear"])
    for option in (
        click.option("--hrtf", type=PATH, help="A SOFA file of head responses. [default: KEMAR]"),
        click.option(
            "--snr-at", type=places, default="sources", help="Where a binaural SNR holds."
        ),
        click.option(
            "--masker-deg",
            type=NUMBERS,
            multiple=True,
            callback=joined,
            help="Azimuth of the noise, or several, which sound together.",
        ),
        click.option("--target-deg", type=float, help="Azimuth of the speech; +90 is left."),
        click.option("--offset", "offset_s", type=float, help="Enter the noise here, in seconds."),
        click.option("--noise-channel", type=click.IntRange(min=0), help="That of the noise."),
        audio_channel,
        trim,
        level,
    ):
        function = option(function)
    return function


def is_one_file(sources: Sequence[Path]) -> bool:
    """Whether the input is one recording, and not several, a folder, a pattern or a manifest."""
    from glimpsekit.corpus.finding import is_pattern
    from glimpsekit.workflows.manifests import manifest_among

    first = sources[0]
    return len(sources) == 1 and not (
        first.is_dir() or is_pattern(first) or manifest_among([first])
    )


def file_workers(sources: Sequence[Path], workers: int | None, scheduler: str | None) -> Any:
    """The executor for a batch: processes, unless there are too few files to repay their start."""
    from glimpsekit.corpus.finding import find_names
    from glimpsekit.parallel import open_executor
    from glimpsekit.workflows.manifests import manifest_among

    many = bool(manifest_among(list(sources))) or len(find_names(sources)) >= _FILES_FOR_PROCESSES
    return open_executor(workers, scheduler, processes=many)
