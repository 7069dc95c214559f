"""The one way that kernels are compiled: serial, free of the GIL, and cached where that can be."""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

# NaN and infinity keep their meaning; sums may be reordered, which is what lets them vectorise.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on its first call. Its floating-point sums may be reordered."""
    return _compile(function, fastmath=_FAST_MATH)


def ordered_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `kernel`, but arithmetic happens exactly in the order written."""
    return _compile(function, fastmath=False)


def _compile(function: Callable[..., Any], **options: object) -> Callable[..., Any]:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # With no writable folder anywhere, numba refuses to cache; each process then compiles anew.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher


@functools.cache
def _announce() -> None:
    logging.getLogger("glimpsekit").info("Compiling for this processor; later runs skip this.")


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("glimpsekit."):
            _announce()

    def on_end(self, ended: Any) -> None:
        """Only the start is worth a word."""


event.register("numba:compile", _Announcer())
