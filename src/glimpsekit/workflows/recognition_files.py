"""Decoding recordings on disk, and scoring those that have transcripts."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from glimpsekit.audio import Sound, load, save_all
from glimpsekit.auditory import resynthesize
from glimpsekit.corpus import Utterance, relative_names
from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress
from glimpsekit.recognition import Decoding, Recognizer
from glimpsekit.scenes import Scene, mix
from glimpsekit.scenes.mixing import mono_masker
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.workflows.batch import Record, Results, Task, run_batch
from glimpsekit.workflows.recognition_methods import KNOWING, Methods
from glimpsekit.workflows.sources import file_seed

_COLUMNS = (
    *("file", "audio_channel", "heard", "starts_s", "ends_s", "score", "level_db"),
    *("said", "correct", "keywords", "error"),
)


@dataclass(frozen=True)
class Listener:
    """A recogniser, and how it is to take each file.

    `methods` holds one name. With `noise`, each file is first mixed with that at `snr_db`, or
    added to it as it is if there is no SNR. `trim` cuts a file's silent ends.
    """

    recognizer: Recognizer
    methods: Methods
    require: str | None = None
    level_db: float | None = None
    noise: Path | None = None
    snr_db: float | None = None
    trim: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        self.recognizer.narrowed(self.require)
        if self.noise is None and (self.snr_db is not None or set(self.methods.names) & {*KNOWING}):
            raise InputError(
                "an SNR, the ideal mask and oracle fragments need a masker; give --noise"
            )

    def hear(self, utterance: Utterance) -> list[tuple[Sound, Decoding]]:
        """Each audio channel as it was heard, and its decoding."""
        speech = utterance.trimmed() if self.trim else utterance.recording
        whole: Sound | Scene = speech
        if self.noise and self.snr_db is None:
            whole = Scene(speech, load(self.noise, audio_channel=utterance.audio_channel))
        elif self.noise and self.snr_db is not None:
            seed = file_seed(self.seed, utterance.path.name)
            noise = load(self.noise)
            noise = noise if speech.audio_channels > 1 else mono_masker(noise, self.noise)
            whole = mix(speech, noise, snr_db=self.snr_db, rng=seed)
        return [self._decode(part, str(utterance.path)) for part in whole.split()]

    def __call__(self, task: Task) -> list[Record]:
        """A row for each audio channel, scored if the transcript is a sentence of the grammar."""
        utterance = Utterance(task.inputs[0], task.details["audio_channel"])
        decodings = [found for _, found in self.hear(utterance)]
        grammar, said, rows = self.recognizer.grammar, utterance.words, []
        for index, found in enumerate(decodings):
            starts, ends = (
                " ".join(f"{t:.2f}" for t in ts) for ts in zip(*found.times_s, strict=True)
            )
            row: Record = {
                "audio_channel": index if len(decodings) > 1 else utterance.audio_channel,
                "heard": found.text,
                "starts_s": starts,
                "ends_s": ends,
                "score": round(found.score, 1),
                "level_db": round(found.level_db, 2),
                "said": " ".join(said) or None,
            }
            if grammar.accepts(said):
                row["correct"], row["keywords"] = grammar.score(said, found.words)
            rows.append(row)
        return rows

    def _decode(self, heard: Sound | Scene, name: str) -> tuple[Sound, Decoding]:
        sound = heard.mixture if isinstance(heard, Scene) else heard
        (fragments,) = self.methods.fragments(heard)
        return sound, self.recognizer.decode(
            sound, fragments=fragments, require=self.require, level_db=self.level_db, name=name
        )


def recognize_files(
    listener: Listener,
    utterances: Sequence[Utterance],
    *,
    out: PathLike | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Results:
    """A row for each file, also written to the table `out`, from which a later run resumes.

    Among several files, one that fails gets a row with its `error`. A lone file raises it.
    """
    if not utterances:
        raise InputError("there are no recordings to decode; give at least one")
    names = relative_names([utterance.path for utterance in utterances])
    tasks = (
        Task({"file": name}, u.files, {"audio_channel": u.audio_channel})
        for name, u in zip(names, utterances, strict=True)
    )
    models = {"recognizer": listener.recognizer.fingerprint, "methods": listener.methods.settings}
    results = run_batch(
        listener,
        tasks,
        total=len(utterances),
        settings=vars(listener) | models,
        columns=_COLUMNS,
        out=out,
        executor=executor,
        progress=progress,
        label="Decoding",
    )
    if results.failed and len(utterances) == 1:
        raise InputError(results.first_error)
    return results


def save_separation(
    listener: Listener,
    utterances: Sequence[Utterance],
    voice: PathLike | None,
    report: PathLike | None,
) -> None:
    """Write the separated `voice` of one mono recording, and a `report` page on its decoding."""
    heard = listener.hear(utterances[0]) if len(utterances) == 1 else []
    if len(heard) != 1:
        raise InputError(
            "a voice or a report is for one mono recording; give one file, and --audio-channel "
            "if it has several"
        )
    sound, decoding = heard[0]
    if voice:
        save_all({voice: resynthesize(sound, decoding.mask)})
    if report:
        from glimpsekit.report.recognition import decoding_page  # matplotlib is slow to import

        decoding_page(utterances[0].path.name, sound, decoding).save(report)


def refuse_inputs(
    outputs: Sequence[PathLike | None],
    utterances: Sequence[Utterance],
    others: Sequence[PathLike | None],
) -> None:
    """Raise if an output is one of the recordings, their transcripts or the `others`."""
    refuse_overwrite(outputs, chain(others, (file for u in utterances for file in u.files)))
