"""`Study`: a settings file with its recordings read, its answers known and its lists dealt."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glimpsekit.audio import Sound, load
from glimpsekit.errors import InputError
from glimpsekit.listening.conditions import CLEAN, Condition, list_conditions, locate, masker_names
from glimpsekit.listening.recordings import Token, file_digest, inspect
from glimpsekit.listening.settings import SPEECH_SHAPED, Settings, read_settings
from glimpsekit.listening.stimuli import Stimuli
from glimpsekit.listening.tasks import Task, make_task
from glimpsekit.listening.track import Track
from glimpsekit.parallel import Progress, map_ordered
from glimpsekit.storage import PathLike, fingerprint

_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Study:
    """A test that is ready to run. `load_study` makes one."""

    path: Path
    settings: Settings
    task: Task
    stimuli: Stimuli
    conditions: Sequence[Condition]
    clean: Condition | None
    answers: Mapping[str, tuple[str, ...]]
    lists: Mapping[str, int | str]  # each item's list, or the phase that it is kept for
    predictor: str
    files: Sequence[Path]
    recordings_digest: str

    def __repr__(self) -> str:
        names = ", ".join(condition.name for condition in self.conditions)
        return f"Study({self.settings.title!r}: {self.planned_trials} trials; {names})"

    def answer(self, tokens: Sequence[str]) -> tuple[str, ...]:
        """The right answer to these recordings, played one after another."""
        return tuple(item for token in tokens for item in self.answers[token])

    def items_for(self, condition: Condition, part: int | str) -> tuple[str, ...]:
        """A condition's items in a list (by number) or a phase (by name): all, without lists."""
        return tuple(item for item in condition.tokens if self.lists.get(item, part) == part)

    def trials_in(self, condition: Condition) -> int:
        """The most trials that a listener has in a condition."""
        if condition.adaptive and (track := self.settings.track):
            return track.trials * track.runs
        if self.lists:
            dealt = sum(isinstance(part, int) for part in self.lists.values())
            return self.settings.procedure.trials or dealt // len(self.conditions)
        return self.settings.procedure.trials or len(condition.tokens)

    @property
    def planned_trials(self) -> int:
        """The most trials that a listener has in all, pre-test and practice included."""
        rules = self.settings.procedure
        return (
            rules.pretest_trials + rules.practice_trials + sum(map(self.trials_in, self.conditions))
        )

    def new_tracks(self) -> list[Track]:
        """The tracks of one adaptive condition, at their start; none in other tests."""
        if (rules := self.settings.track) is None:
            return []
        return [Track(rules, self.stimuli.levels.max_snr_db, rules.start_snr_db)] * rules.runs

    @property
    def design(self) -> dict[str, Any]:
        """All that must not change while a study runs. Files may move, and codes may change."""
        free = {"stimuli.speech", "stimuli.manifest", "stimuli.noise", "procedure.codes"}
        flat = {key: value for key, value in _flattened(asdict(self.settings)) if key not in free}
        return flat | {"recordings": self.recordings_digest}


def load_study(
    path: PathLike, *, executor: Executor | None = None, progress: Progress | None = None
) -> Study:
    """Read a settings file and check every recording that it names."""
    settings, folder = read_settings(path), Path(path).absolute().parent
    entries, conditions = list_conditions(settings, folder)
    task = make_task(settings.task, (entry.transcript for entry in entries))
    part = _part_for_one(task, settings.stimuli.join)
    answers = {}
    for entry in entries:
        try:
            answers[entry.name] = part.answer(entry.transcript)
        except InputError as error:
            raise InputError(
                f"{entry.utterance.path}: {error}; correct its transcript or the task"
            ) from error
    clean = next((condition for condition in conditions if condition.name == CLEAN), None)
    wanted = settings.stimuli.clean
    if clean and not (clean.prepared if wanted is None else wanted):
        conditions.remove(clean)  # it serves the pre-test alone
    if not conditions:
        raise InputError(f"{path}: no condition is left; set stimuli.clean = true")

    found = map_ordered(inspect, entries, executor=executor, progress=progress, label="Reading")
    tokens = {token.entry.name: token for token in found}
    noises = {
        name: None if noise == SPEECH_SHAPED else locate(noise, folder)
        for name, noise in (masker_names(settings) if settings.stimuli.speech else {}).items()
    }
    stimuli = Stimuli(
        settings, tokens, {name: _noise(file) if file else None for name, file in noises.items()}
    )
    manifest = [locate(settings.stimuli.manifest, folder)] if settings.stimuli.manifest else []
    study = Study(
        Path(path),
        settings,
        task,
        stimuli,
        conditions,
        clean,
        answers,
        _deal_lists(settings, conditions),
        settings.predictor or _usual_predictor(tokens),
        [*(entry.utterance.path for entry in entries), *filter(None, noises.values()), *manifest],
        _digest(tokens, noises, conditions),
    )
    _check_lists(study)
    return study


def _part_for_one(task: Task, join: int) -> Task:
    """The task as it bears on one of the recordings that are joined into a trial."""
    share = len(task.slots) // join
    if task.slots != task.slots[:share] * join:
        raise InputError(f"stimuli.join is {join}, so task.slots must repeat itself {join} times")
    return Task(task.kind, task.slots[:share], task.whole)


def _noise(path: Path) -> Sound:
    sound, *others = load(path).split()
    if others:
        _log.info("%s has %d audio channels, and the first is used.", path, 1 + len(others))
    if not sound.samples.any():
        raise InputError(f"{path} is silent; give an audible noise")
    return sound


def _usual_predictor(tokens: Mapping[str, Token]) -> str:
    """SNR, unless the stimuli were prepared and their SNRs are unknown or all alike."""
    prepared = [token.entry.measures for token in tokens.values() if token.entry.prepared]
    snrs_db = {round(measures["snr_db"], 1) for measures in prepared if "snr_db" in measures}
    return "kurtosis" if prepared and len(snrs_db) < 2 else "snr_db"


def _digest(
    tokens: Mapping[str, Token], noises: Mapping[str, Path | None], conditions: Sequence[Condition]
) -> str:
    return fingerprint(
        [
            (name, token.digest, token.duration_s, token.entry.transcript, token.entry.measures)
            for name, token in tokens.items()
        ],
        [(name, file and file_digest(file)) for name, file in noises.items()],
        [(condition.name, list(condition.tokens.items())) for condition in conditions],
    )


def _deal_lists(settings: Settings, conditions: Sequence[Condition]) -> dict[str, int | str]:
    """Keep items aside for the pre-test and practice, and deal the rest into a list a condition."""
    rules = settings.procedure
    usual = settings.task.kind == "typed" and settings.stimuli.join == 1
    if not (usual if rules.lists is None else rules.lists):
        return {}
    items = sorted({item for condition in conditions for item in condition.tokens})
    order = np.random.default_rng(settings.seed).permutation(len(items))
    kept = ["pretest"] * rules.pretest_trials + ["practice"] * rules.practice_trials
    return {
        items[index]: kept[place] if place < len(kept) else place % len(conditions)
        for place, index in enumerate(order)
    }


def _check_lists(study: Study) -> None:
    if not study.lists:
        return
    rules = study.settings.procedure
    phases = [(condition, "practice") for condition in study.conditions if rules.practice_trials]
    phases += [(study.clean, "pretest")] if study.clean and rules.pretest_trials else []
    for condition, phase in phases:
        if not study.items_for(condition, phase):
            raise InputError(
                f"condition {condition.name} has no recordings left for the {phase}; add "
                "recordings, or set procedure.lists = false to allow repeats"
            )
    for condition in study.conditions:
        needed = max(1, study.trials_in(condition))
        fewest = min(len(study.items_for(condition, k)) for k in range(len(study.conditions)))
        # Without a set number of trials, a list that lacks some files is simply shorter.
        if fewest < (needed if condition.adaptive or rules.trials else 1):
            raise InputError(
                f"condition {condition.name} needs {needed} recordings that the listener has not "
                f"heard, and a list has only {fewest}; add recordings, ask for fewer trials, or "
                "set procedure.lists = false to allow repeats"
            )


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
