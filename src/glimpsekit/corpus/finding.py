"""Finding the audio files that a user means."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from glimpsekit.errors import InputError, check_choice
from glimpsekit.storage import PathLike

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf"),
    *(".flac", ".ogg", ".oga", ".opus", ".mp3", ".mp2", ".sph", ".nist", ".bwf", ".voc"),
)


def find_audio(sources: PathLike | Iterable[PathLike]) -> list[Path]:
    """Audio files from paths, folders (at any depth) and patterns such as `talker*/**/*.wav`.

    Each source's files come sorted, and no file comes twice. In folders and patterns, hidden files
    and those without an audio suffix are passed over. A file named outright is always taken.
    """
    return [Path(name) for name in find_names(sources)]


def find_names(sources: PathLike | Iterable[PathLike]) -> list[str]:
    """`find_audio` as plain strings, which take a fraction of the memory."""
    listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if len(listed) == 1:
        return list(dict.fromkeys(_expand(os.fspath(listed[0]))))
    found: dict[str, str] = {}
    for source in listed:
        for name in _expand(os.fspath(source)):
            found.setdefault(os.path.abspath(name), name)  # noqa: PTH100 - links are not followed
    return list(found.values())


def is_pattern(source: PathLike) -> bool:
    """Whether a name that is no file has wildcards."""
    return not Path(source).exists() and any(mark in os.fspath(source) for mark in "*?[")


def _expand(source: str) -> list[str]:
    if Path(source).is_file():
        return [source]
    if Path(source).is_dir():
        names = list(_walk(source))
    elif is_pattern(source):
        matches = glob.iglob(source, recursive=True)  # noqa: PTH207 - patterns may be absolute
        names = [name for match in matches for name in _walk(match)]
    else:
        raise InputError(f"{source} does not exist; give an audio file, a folder or a pattern")
    if not names:
        raise InputError(
            f"{source} holds no audio files (.wav, .flac and the like); check the path"
        )
    return sorted(names, key=lambda name: name.replace(os.sep, "\0"))


def _walk(top: str) -> Iterator[str]:
    if _is_audio(Path(top).name) and not Path(top).is_dir():
        yield top
    seen = set()
    for folder, folders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:  # a link that leads back in
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        prefix = folder if folder.endswith(os.sep) else folder + os.sep
        yield from (prefix + name for name in names if _is_audio(name))


def _is_audio(name: str) -> bool:
    return not name.startswith(".") and name.lower().endswith(AUDIO_SUFFIXES)


def relative_names(paths: Sequence[PathLike]) -> list[str]:
    """Each path from the deepest folder that holds them all, with forward slashes."""
    root = common_folder(Path(path).parent for path in paths)
    return [name_within(root, path) for path in paths]


def source_folder(sources: Iterable[PathLike]) -> str:
    """The folder from which the files of these paths, folders and patterns are named.

    It depends on the sources alone, so adding a file never renames the others.
    """

    def fixed_part(source: Path) -> Path:
        return source if source.is_dir() else fixed_part(source.parent)

    return common_folder(fixed_part(Path(source)) for source in sources)


def common_folder(folders: Iterable[PathLike]) -> str:
    """The deepest folder that holds all of these, ending in a separator; empty if none does."""
    full = {os.path.abspath(folder) for folder in folders}  # noqa: PTH100
    try:
        return os.path.commonpath(list(full)).rstrip(os.sep) + os.sep
    except ValueError:  # there are none, or they are on several drives
        return ""


def name_within(folder: str, path: PathLike) -> str:
    """A path from a `common_folder`, with forward slashes. Links are not followed."""
    return os.path.abspath(path)[len(folder) :].replace(os.sep, "/")  # noqa: PTH100


def shipped(name: str) -> Path:
    """Folder of the package's synthetic speech, with transcripts: "sentences" or "digits"."""
    return Path(__file__).parents[1] / "data" / check_choice("name", name, ("sentences", "digits"))
