"""The one way that kernels are compiled: serial, free of the GIL, and cached where that can be."""

import contextlib
import functools
import hashlib
import inspect
import logging
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import caching, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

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
        dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(caching.FunctionCache):
    """Numba's cache, made quick to open and safe for jobs that start together."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), _imported_sources(function)
        self._cache_file = _Entries(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import its whole compiler and scipy.linalg, which takes longer than an
        # analysis. Machine code needs only the runtime.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(sig, data)


def _imported_sources(function: Callable[..., Any]) -> list[str]:
    """Digests of our other modules that a kernel draws on. Numba watches its own file alone."""
    names = {
        value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        for value in function.__globals__.values()
    }
    ours = {name for name in names if name and name.startswith("glimpsekit.")}
    return [_source_digest(name) for name in sorted(ours - {function.__module__})]


@functools.cache
def _source_digest(name: str) -> str:
    module: Any = sys.modules[name]
    return hashlib.sha256(module.__loader__.get_data(module.__file__)).hexdigest()


class _Entries:
    """An index for each signature and processor. Processes that share one mix up its entries."""

    def __init__(self, folder: str, name: str, stamp: object) -> None:
        self._folder, self._name, self._stamp = folder, name, stamp

    def load(self, key: object) -> Any:
        # An entry that cannot be read, as after a power cut, is compiled and written again.
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._index(key).load(key)
        return None

    def save(self, key: object, data: object) -> None:
        index = self._index(key)
        index.flush()
        index.save(key, data)

    def _index(self, key: object) -> Any:
        digest = hashlib.sha256(repr((key, self._stamp, numba.__version__)).encode()).hexdigest()
        return caching.IndexDataCacheFile(self._folder, f"{self._name}.{digest[:12]}", self._stamp)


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

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait on that thread's lock for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
