"""The error family, and the checks that raise it at the public boundary."""

import importlib
import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from types import ModuleType


class GlimpsekitError(Exception):
    """Base of every error that the package raises on purpose."""


class InputError(GlimpsekitError, ValueError):
    """Input that cannot be used. The message gives the value, the requirement and the remedy."""


class UndefinedError(InputError):
    """The input is sound, but the measure has no value for it. Tables show null and the reason."""


class MissingExtraError(GlimpsekitError, ImportError):
    """A feature needs an optional library that is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the line that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module}, from the '{extra}' extra: "
            f'run  pip install ".[{extra}]"  in the glimpsekit folder'
        ) from error


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Open the message of any `InputError` with the file that it is about."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error


def check_number(
    name: str, value: object, *, low: float = -math.inf, high: float = math.inf
) -> float:
    """Return `value` as a float if it is a finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} is {value!r}; give a finite number{_span(low, high)}")
    if not low <= float(value) <= high:
        raise InputError(f"{name} is {float(value):g}; give a number{_span(low, high)}")
    return float(value)


def check_count(name: str, value: object, *, low: int = 1, high: float = math.inf) -> int:
    """Return `value` as an int if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} is {value!r}; give a whole number{_span(low, high)}")
    return int(value)


def check_choice(name: str, value: str, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if value not in choices:
        raise InputError(f"{name} is {value!r}; choose from {', '.join(choices)}")
    return value


def check_type(name: str, value: object, kind: type, remedy: str) -> None:
    """Refuse a value of another kind, such as an array or a path where a `Sound` belongs."""
    if not isinstance(value, kind):
        raise InputError(f"{name} is of type {type(value).__name__}; give {remedy}")


def _span(low: float, high: float) -> str:
    if math.isfinite(low) and math.isfinite(high):
        return f" from {low:g} to {high:g}"
    if math.isfinite(low):
        return f" of at least {low:g}"
    return f" of at most {high:g}" if math.isfinite(high) else ""
