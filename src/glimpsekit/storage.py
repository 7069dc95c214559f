"""Writes that are whole or absent, and versioned model files.

A model file is an `.npz` archive of plain arrays, plus one named `header` that holds JSON with the
model's `kind`, its `format_version` and its settings. Nothing is pickled.
"""

import dataclasses
import hashlib
import json
import os
import secrets
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from glimpsekit.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike, *, draft: Path | None = None) -> Iterator[Path]:
    """Give a hidden temporary path that replaces `path` only if the block ends without error.

    A `draft` is used in its place, and outlives an error, for work that is worth seeing unfinished.
    """
    if Path(path).exists() and not Path(path).is_file():
        kind = "a folder" if Path(path).is_dir() else "a device or a pipe"
        raise InputError(f"{path} is {kind}; give a file name to write")
    target = Path(os.path.realpath(path))  # a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = draft or target.with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
    try:
        yield temporary
        temporary.replace(target)
    finally:
        if not draft:
            temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def refuse_overwrite(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Raise if an output is named twice, or is one of the inputs under whatever name or link."""
    named: dict[Path, PathLike] = {}
    for path in filter(None, outputs):
        if (full := Path(os.path.realpath(path))) in named:
            raise InputError(f"two outputs are both {path}; give each its own name")
        named[full] = path
    existing = {key: path for path in named.values() if (key := _identity(path))}
    for source in inputs if existing else ():
        if (key := _identity(source)) in existing:
            raise InputError(f"the output {existing[key]} is also an input; choose another path")


def check_model_output(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Raise before training if the model would replace an input, or any file that is no model."""
    refuse_overwrite([path], inputs)
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder; give a file name for the model")
    if Path(path).is_file() and Path(path).stat().st_size and not zipfile.is_zipfile(path):
        raise InputError(f"{path} exists and is not a model; choose another name, as model.npz")


def _identity(path: PathLike | None) -> tuple[int, int] | None:
    if path is None or not Path(path).exists():
        return None
    status = Path(path).stat()
    return status.st_dev, status.st_ino


def fingerprint(*values: object) -> str:
    """Digest of settings and inputs, by which a resumed job notices that either has changed.

    Takes what JSON takes, dataclasses, arrays (by content) and `Path`s (by name, size and date).
    """
    text = json.dumps(values, sort_keys=True, default=_describe)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _describe(value: object) -> object:
    if isinstance(value, Path):
        status = value.stat() if value.exists() else None
        return [str(value.absolute()), status and [status.st_size, status.st_mtime_ns]]
    if isinstance(value, np.ndarray):
        return [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()]
    if dataclasses.is_dataclass(value):
        return vars(value)
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"cannot fingerprint a {type(value).__name__}")


def save_model(
    path: PathLike,
    *,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
) -> None:
    """Write a model file atomically, under exactly the name given."""
    text = json.dumps({**header, "kind": kind, "format_version": version})
    members: dict[str, Any] = {**arrays, "header": np.frombuffer(text.encode(), np.uint8)}
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **members)


def load_model(
    path: PathLike, *, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Header and arrays of a model file of this `kind`, in format `version` or an older one."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file; check the path")
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        found, written = header["kind"], int(header["format_version"])
    except MemoryError, PermissionError:
        raise
    except Exception as error:  # damage surfaces from zipfile, zlib, NumPy and JSON in many forms
        raise InputError(
            f"{path} is damaged or is not a glimpsekit model; train or copy it again"
        ) from error
    if found != kind:
        raise InputError(f"{path} holds a {found}, not a {kind}; give a {kind} file")
    if written > version:
        raise InputError(
            f"{path} has format {written}, and this release reads up to {version}; "
            "upgrade glimpsekit"
        )
    return header, arrays
