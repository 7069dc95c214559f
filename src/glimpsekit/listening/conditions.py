"""The conditions of a test and the files in each, from a folder of speech or from a manifest."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from glimpsekit import corpus
from glimpsekit.corpus import Utterance
from glimpsekit.corpus.finding import relative_names
from glimpsekit.errors import InputError
from glimpsekit.listening.columns import MEASURES
from glimpsekit.listening.recordings import Entry, transcript_of
from glimpsekit.listening.settings import SPEECH_SHAPED, Settings
from glimpsekit.tables import Table, read_table
from glimpsekit.tables.table import column_key

CLEAN = "clean"
_SHIPPED = "shipped:"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Condition:
    """`tokens` gives, for each item (a source recording), the entry that plays it here."""

    name: str
    tokens: Mapping[str, str]
    masker: str | None = None
    snr_db: float | None = None
    prepared: bool = False

    @property
    def adaptive(self) -> bool:
        return self.masker is not None and self.snr_db is None


def locate(name: str, folder: Path) -> Path:
    """A path in a settings file: relative to that file's folder, or one of the shipped sets."""
    if name.startswith(_SHIPPED):
        return corpus.shipped(name.removeprefix(_SHIPPED))
    return folder / Path(name.replace("\\", "/")).expanduser()


def masker_names(settings: Settings) -> dict[str, str]:
    """Each masker's short name, and its `noise` setting."""
    noises = settings.stimuli.noise or (SPEECH_SHAPED,)
    stems = [_stem(noise) for noise in noises]
    return dict(zip(stems if len(set(stems)) == len(stems) else noises, noises, strict=True))


def list_conditions(settings: Settings, folder: Path) -> tuple[list[Entry], list[Condition]]:
    """Every file that the test plays, and its conditions, with a clean one if it is needed."""
    stimuli = settings.stimuli
    if stimuli.manifest:
        return _from_manifest(settings, locate(stimuli.manifest, folder))
    utterances = corpus.read(locate(str(stimuli.speech), folder))
    names = relative_names([utterance.path for utterance in utterances])
    entries = [
        Entry(
            name, one, _transcript(settings, one.path, " ".join(one.words)), stimuli.audio_channel
        )
        for name, one in zip(names, utterances, strict=True)
    ]
    tokens, maskers = {name: name for name in names}, masker_names(settings)
    conditions = []
    for masker in maskers:
        prefix = f"{masker}, " if len(maskers) > 1 else ""
        conditions += [
            Condition(f"{prefix}SNR {snr_db:g} dB", tokens, masker, snr_db)
            for snr_db in stimuli.snr_db
        ] or [Condition(masker, tokens, masker)]
    if _needs_clean(settings):
        conditions.append(Condition(CLEAN, tokens))
    return entries, conditions


def _stem(path: str) -> str:
    return PureWindowsPath(path).stem  # which takes either kind of slash


def _needs_clean(settings: Settings) -> bool:
    return bool(settings.stimuli.clean or settings.procedure.pretest_trials)


def _transcript(settings: Settings, source: Path, known: str) -> str:
    pattern, buttons = settings.stimuli.answer_pattern, settings.task.kind == "buttons"
    return transcript_of(source, known, pattern, stem_will_do=buttons)


def _from_manifest(settings: Settings, path: Path) -> tuple[list[Entry], list[Condition]]:
    table = read_table(path, required=("file", "condition"))
    measures = {name: table.numbers(name).tolist() for name in MEASURES if name in table}
    labels = table.labels("condition").tolist()
    names = [CLEAN if column_key(label) == CLEAN else label for label in labels]
    columns = [
        names,
        *(_text(table, name) for name in ("file", "source", "answer", "noise", "error")),
    ]
    picked, is_ladder = settings.stimuli.audio_channel, "target_kurtosis" in table
    entries: dict[str, Entry] = {}
    sources: dict[str, Entry] = {}
    tokens: dict[str, dict[str, str]] = {}
    for row, (condition, file, source, answer, noise, error) in enumerate(
        zip(*columns, strict=True)
    ):
        if error:
            continue
        if not file or not condition:
            raise InputError(f"{table.where(row)} has no file or no condition; fill in both")
        if file in entries:
            raise InputError(f"{table.where(row)} lists {file} again; list each file once")
        origin = locate(source or file, path.parent)
        transcript = _transcript(settings, origin, answer or " ".join(Utterance(origin).words))
        known = {name: v[row] for name, v in measures.items() if math.isfinite(v[row])}
        played = Utterance(locate(file, path.parent))
        entries[file] = Entry(
            file,
            played,
            transcript,
            picked,
            prepared=True,
            measures=known,
            masker=_stem(noise) or None,
        )
        items = tokens.setdefault(condition, {})
        # A source may have several files in a condition, such as one for each stretch of noise.
        items[source if source and source not in items else file] = file
        # A ladder lists its clean speech as a condition; without that, its sources are mixtures.
        if source and not is_ladder:
            sources[source] = Entry(source, Utterance(origin), transcript, picked)
    if failed := len(table) - len(entries):
        sizes = ", ".join(f"{len(items)} in {name}" for name, items in tokens.items())
        _log.warning("%s: %d rows have an error. Files that remain: %s.", path, failed, sizes)
    if not entries:
        raise InputError(f"{path} lists no usable files; give a manifest with at least one")
    conditions = [Condition(name, items, prepared=True) for name, items in tokens.items()]
    if _needs_clean(settings) and CLEAN not in tokens:
        if not sources or not sources.keys().isdisjoint(entries):
            raise InputError(
                f"{path} has no clean speech for the pre-test or clean condition; add a source "
                'column or a condition named "clean", or set clean = false and pretest_trials = 0'
            )
        entries |= sources
        conditions.append(Condition(CLEAN, {source: source for source in sources}))
    return list(entries.values()), conditions


def _text(table: Table, column: str) -> list[str]:
    return table.text(column) if column in table else [""] * len(table)
