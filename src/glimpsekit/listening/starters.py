"""Commented settings files to start each kind of test from."""

import json
import os
from pathlib import Path

import jinja2

from glimpsekit.errors import InputError, check_choice
from glimpsekit.listening.kinds import KINDS, TASKS
from glimpsekit.storage import PathLike, write_text


def write_settings(
    path: PathLike,
    kind: str = "digits",
    *,
    speech: PathLike | None = None,
    noise: PathLike | None = None,
    manifest: PathLike | None = None,
    task: str | None = None,
    answer_pattern: str | None = None,
    audio_channel: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a settings file for "digits", "consonants", "grid", "words" or "ladder".

    A `manifest` of prepared files takes the place of `speech` and `noise`; "ladder" expects one,
    and has Li and Lutman's procedure. `task` ("buttons", "digits", "grid" or "typed") replaces the
    kind's own.
    """
    target = Path(path)
    title, usual_task = KINDS[check_choice("kind", kind, KINDS)]
    if target.suffix.lower() != ".toml":
        raise InputError(f"{target} is not a settings file's name; end it in .toml")
    if target.exists() and not overwrite:
        raise InputError(f"{target} already exists; choose another name, or delete it")
    if (manifest or kind == "ladder") and (speech or noise):
        raise InputError("a manifest's files are played as they are; give no speech or noise")
    source = Path(__file__).with_name("templates") / "settings.toml.jinja"
    pages = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    pages.filters["toml"] = lambda text: json.dumps(text, ensure_ascii=False)
    text = pages.from_string(source.read_text(encoding="utf-8")).render(
        kind=kind,
        title=title,
        task=check_choice("task", task or usual_task, TASKS),
        speech=_seen_from(target, speech),
        noise=_seen_from(target, noise),
        manifest=_seen_from(target, manifest)
        or ("ladder/manifest.csv" if kind == "ladder" else None),
        answer_pattern=answer_pattern,
        audio_channel=audio_channel,
    )
    write_text(target, text)
    return target


def _seen_from(settings: Path, path: PathLike | None) -> str | None:
    """Relative to the settings where the two are near, so that they can move together."""
    if path is None:
        return None
    full, folder = Path(path).resolve(), settings.resolve().parent
    near = full.is_relative_to(folder.parent)
    return (Path(os.path.relpath(full, folder)) if near else full).as_posix()
