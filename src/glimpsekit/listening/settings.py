"""A test's settings file: its sections, defaults and limits. A key that is not known is refused."""

import difflib
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any

from glimpsekit.errors import InputError, check_choice, check_count, check_number
from glimpsekit.listening.columns import MEASURES
from glimpsekit.storage import PathLike

FORMAT_VERSION = 1
SPEECH_SHAPED = "speech-shaped"
MOST_TRIALS = 10_000
MOST_DB_SPL = 100

# Section 3.2.2 of Li and Lutman (2006). They do not give the pre-test's length: 39 trials are
# three of each of their 13 consonants, and the fewest such that allow one error.
PRESETS: dict[str, dict[str, Any]] = {
    "li-lutman": {
        "predictor": "kurtosis",
        "stimuli": {"clean": True},
        "procedure": {
            "pretest_trials": 39,
            "pass_mark": 0.97,
            "practice_trials": 107,
            "order": "random",
            "ear": "right",
        },
    }
}

_Check = Callable[[str, Any], Any]


def _setting(default: Any, check: _Check) -> Any:
    return field(default=default, metadata={"check": check})


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} is {value!r}; give some text in quotes")
    return value.strip().replace("\r\n", "\n")


def _label(name: str, value: Any) -> str:
    return str(value) if type(value) is int else _text(name, value)


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} is {value!r}; give true or false, without quotes")
    return value


def _one_of(*choices: str) -> _Check:
    return lambda name, value: check_choice(name, _text(name, value).lower(), choices)


def _list_of(check: _Check, *, distinct: bool = True) -> _Check:
    def checked(name: str, value: Any) -> tuple[Any, ...]:
        items = tuple(check(name, item) for item in (value if isinstance(value, list) else [value]))
        if not items or (distinct and len(set(items)) < len(items)):
            raise InputError(f"{name} is {value!r}; give one value or more, and none twice")
        return items

    return checked


def _slot(name: str, value: Any) -> str | tuple[str, ...]:
    if not isinstance(value, list):
        return _one_of("digit", "letter")(name, value)
    choices = _list_of(_label)(name, value)
    if any(len(choice.split()) > 1 for choice in choices):
        raise InputError(f"{name} has {value!r}; give one word for each choice")
    return choices


def _section(kind: type) -> dict[str, _Check]:
    return {"check": lambda name, value: _build(kind, value, f"{name}.")}


_snr = partial(check_number, low=-60, high=30)
_trials = partial(check_count, low=0, high=MOST_TRIALS)
_some_trials = partial(check_count, high=MOST_TRIALS)


@dataclass(frozen=True)
class StimulusSettings:
    """What is played: the files of a `manifest` as they are, or `speech` mixed with `noise`."""

    manifest: str | None = _setting(None, _text)
    speech: str | None = _setting(None, _text)
    noise: tuple[str, ...] = _setting((), _list_of(_text))
    snr_db: tuple[float, ...] = _setting((), _list_of(_snr))
    clean: bool | None = _setting(None, _flag)
    answer_pattern: str | None = _setting(None, _text)
    audio_channel: int | None = _setting(None, partial(check_count, low=0))
    join: int = _setting(1, partial(check_count, high=10))
    gap_s: float = _setting(0.15, partial(check_number, low=0, high=2))
    lead_s: float = _setting(0.4, partial(check_number, low=0.05, high=5))


@dataclass(frozen=True)
class TrackSettings:
    """An adaptive track. Without `max_snr_db`, the hearing margin sets the upper limit."""

    start_snr_db: float = _setting(0.0, _snr)
    steps_db: tuple[float, ...] = _setting(
        (4.0, 4.0, 2.0), _list_of(partial(check_number, low=0.1, high=10), distinct=False)
    )
    down: int = _setting(1, partial(check_count, high=5))
    trials: int = _setting(24, partial(check_count, low=5, high=1000))
    reversals: int | None = _setting(None, partial(check_count, high=1000))
    runs: int = _setting(1, partial(check_count, high=20))
    min_snr_db: float = _setting(-30.0, _snr)
    max_snr_db: float | None = _setting(None, _snr)


@dataclass(frozen=True)
class TaskSettings:
    """How the listener answers."""

    kind: str = _setting("buttons", _one_of("buttons", "slots", "typed"))
    choices: tuple[str, ...] = _setting((), _list_of(_label))
    slots: tuple[str | tuple[str, ...], ...] = _setting((), _list_of(_slot, distinct=False))
    score: str = _setting("items", _one_of("items", "whole"))


@dataclass(frozen=True)
class ProcedureSettings:
    """What each listener goes through, and in what order."""

    trials: int | None = _setting(None, _some_trials)
    order: str = _setting("random", _one_of("random", "balanced", "mixed"))
    lists: bool | None = _setting(None, _flag)
    pretest_trials: int = _setting(0, _trials)
    pass_mark: float = _setting(0.97, partial(check_number, low=0, high=1))
    practice_trials: int = _setting(0, _trials)
    break_every: int = _setting(60, _trials)
    ear: str = _setting("both", _one_of("both", "left", "right"))
    ear_check: bool = _setting(True, _flag)
    codes: tuple[str, ...] = _setting((), _list_of(_label))


@dataclass(frozen=True)
class LevelSettings:
    """Limits on loudness, both relative to the level-setting sound."""

    margin_db: float = _setting(15.0, partial(check_number, low=3, high=25))
    calibration_db_spl: float | None = _setting(None, partial(check_number, low=0, high=85))


@dataclass(frozen=True)
class TextSettings:
    """What the listener reads. It is shown as plain text; an empty line starts a paragraph."""

    consent: str = _setting(
        "You will listen to speech in noise and report what you hear. Your answers and their "
        "timing are stored under a code, without your name. Taking part is voluntary, and you may "
        "stop at any time by closing this page.",
        _text,
    )
    instructions: str | None = _setting(None, _text)
    thanks: str = _setting("Thank you. Your answers are saved, and you may close this page.", _text)


@dataclass(frozen=True)
class Settings:
    """A whole settings file, with every default and its preset filled in."""

    format_version: int = _setting(FORMAT_VERSION, check_count)
    title: str = _setting("Listening test", _text)
    seed: int = _setting(0, partial(check_count, low=0))
    preset: str | None = _setting(None, _one_of(*PRESETS))
    predictor: str | None = _setting(None, _one_of(*MEASURES))
    stimuli: StimulusSettings = field(
        default_factory=StimulusSettings, metadata=_section(StimulusSettings)
    )
    track: TrackSettings | None = field(default=None, metadata=_section(TrackSettings))
    task: TaskSettings = field(default_factory=TaskSettings, metadata=_section(TaskSettings))
    procedure: ProcedureSettings = field(
        default_factory=ProcedureSettings, metadata=_section(ProcedureSettings)
    )
    level: LevelSettings = field(default_factory=LevelSettings, metadata=_section(LevelSettings))
    text: TextSettings = field(default_factory=TextSettings, metadata=_section(TextSettings))


def read_settings(path: PathLike) -> Settings:
    """Read and check a TOML settings file."""
    try:
        document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}; `glimpsekit listen init` writes a settings file"
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}; put text in straight quotes, "
            "and a path with backslashes in 'single quotes'"
        ) from error
    try:
        version = check_count("format_version", document.get("format_version", FORMAT_VERSION))
        if version > FORMAT_VERSION:
            raise InputError(f"format_version {version} is newer than this release; upgrade it")
        preset = PRESETS.get(str(document.get("preset")).strip().lower(), {})
        settings: Settings = _build(Settings, _merged(preset, document), "")
        _check_together(settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return settings


def _merged(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    return below | {
        key: below[key] | value if type(below.get(key)) is type(value) is dict else value
        for key, value in above.items()
    }


def _build(kind: type, values: Any, prefix: str) -> Any:
    if not isinstance(values, dict):
        raise InputError(f"{prefix[:-1]} is {values!r}; write it as a section, [{prefix[:-1]}]")
    checks = {entry.name: entry.metadata["check"] for entry in fields(kind)}
    for key in values:
        if key not in checks:
            close = difflib.get_close_matches(key.lower(), checks, n=1)
            remedy = f"did you mean {close[0]}?" if close else f"choose from {', '.join(checks)}"
            raise InputError(f"{prefix}{key} is not a setting; {remedy}")
    return kind(**{key: checks[key](prefix + key, value) for key, value in values.items()})


def _check_together(settings: Settings) -> None:
    stimuli, task, procedure = settings.stimuli, settings.task, settings.procedure
    if bool(stimuli.speech) == bool(stimuli.manifest):
        raise InputError(
            "give either stimuli.speech, a folder of recordings, or stimuli.manifest, a table of "
            "prepared files"
        )
    if stimuli.manifest and (stimuli.noise or stimuli.snr_db or settings.track or stimuli.join > 1):
        raise InputError(
            "a manifest's files are played as they are; remove noise, snr_db, join and [track], or "
            "give speech instead"
        )
    if stimuli.speech and bool(stimuli.snr_db) == bool(settings.track):
        raise InputError("give either stimuli.snr_db, a list of SNRs, or a [track] section")
    if bool(task.slots) != (task.kind == "slots"):
        raise InputError('task.slots goes with kind = "slots"; give both or neither')
    if task.choices and task.kind != "buttons":
        raise InputError('task.choices goes with kind = "buttons"; remove it')
    if stimuli.join > 1 and task.kind == "buttons":
        raise InputError('one button cannot answer joined recordings; use kind = "slots"')
    if len({code.casefold() for code in procedure.codes}) < len(procedure.codes):
        raise InputError("two of procedure.codes differ only in letter case; change one")
    loudest_db = (settings.level.calibration_db_spl or 0) + settings.level.margin_db
    if loudest_db > MOST_DB_SPL:
        raise InputError(
            f"level.calibration_db_spl and margin_db allow {loudest_db:g} dB SPL, and the limit is "
            f"{MOST_DB_SPL}; lower one of them"
        )
    if track := settings.track:
        if procedure.order == "mixed":
            raise InputError('a track is one block; set procedure.order to "random" or "balanced"')
        if track.reversals and track.reversals <= len(track.steps_db):
            raise InputError("track.reversals must exceed the number of track.steps_db; raise it")
        if procedure.trials and not stimuli.clean:
            raise InputError("procedure.trials does not set a track's length; use track.trials")
