"""Keyword accuracy against a second talker, as in figure 1 of Laidler, Cooke and Lawrence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from glimpsekit.audio import active_level_db
from glimpsekit.corpus import Utterance
from glimpsekit.errors import InputError, check_number
from glimpsekit.parallel import Progress
from glimpsekit.recognition import Decoding, Recognizer
from glimpsekit.scenes import Scene
from glimpsekit.scenes.mixing import MAX_SNR_DB
from glimpsekit.stats import Interval, wilson_interval
from glimpsekit.storage import PathLike
from glimpsekit.tables import write_table
from glimpsekit.workflows.batch import Record, Task, refuse_strangers, run_batch
from glimpsekit.workflows.pairs import KEYWORD, KINDS, SNRS_DB, Pair
from glimpsekit.workflows.recognition_methods import Methods

TRIALS_FILE = "trials.csv"
ALL, OTHERS = "all", "other talkers"
_COLUMNS = (
    *("pair", "target", "masker", "kind", "snr_db", "method"),
    *("said", "heard", "correct", "keywords", "level_error_db", "error"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`trials` has a row for each pair, SNR and method. `example()` decodes the first pair."""

    trials: list[Record]
    example: Callable[[], tuple[Scene, Decoding]]

    def values(self, column: str) -> list[Any]:
        """The different values in a column of `trials`, in order."""
        return list(dict.fromkeys(trial[column] for trial in self.trials))

    @property
    def kinds(self) -> list[str]:
        """What `accuracy` can tell apart: the kinds of masker, and their unions."""
        kinds = self.values("kind")
        unions = [OTHERS] if set(KINDS) <= set(kinds) else []
        return [*kinds, *unions, ALL] if len(kinds) > 1 else kinds

    def accuracy(
        self, method: str | None = None, *, snr_db: float | None = None, kind: str = ALL
    ) -> Interval:
        """Share of keywords right, with a 95% interval. By default: the first method, all SNRs."""
        method = method or self.trials[0]["method"]
        trials = [
            trial
            for trial in self.trials
            if trial["method"] == method
            and snr_db in (None, trial["snr_db"])
            and (kind in (ALL, trial["kind"]) or (kind == OTHERS and trial["kind"] != KINDS[0]))
        ]
        if not trials:
            raise InputError(
                f"no trial has the method {method!r}, the SNR {snr_db} and the kind {kind!r}; "
                "ask for what was run"
            )
        return keyword_accuracy(trials, by="pair")

    def records(self) -> list[Record]:
        """A row for each method, kind of masker and SNR. An SNR of None stands for all of them."""
        return [
            {"method": method, "masker": kind, "snr_db": snr_db}
            | dict(zip(("accuracy", "low", "high"), interval, strict=True))
            for method in self.values("method")
            for kind in self.kinds
            for snr_db in [*self.values("snr_db"), None]
            for interval in [self.accuracy(method, snr_db=snr_db, kind=kind)]
        ]

    def summary(self) -> list[Record]:
        """`records` for reading: per cent, a column for each SNR, and the interval over all."""
        return [
            {"method": method, "masker": kind}
            | {
                f"{snr_db:g} dB": round(100 * self.accuracy(method, snr_db=snr_db, kind=kind).value)
                for snr_db in self.values("snr_db")
            }
            | {"all (95% interval)": percent(self.accuracy(method, kind=kind))}
            for method in self.values("method")
            for kind in self.kinds
        ]

    def save(self, folder: PathLike) -> None:
        """Write `accuracy.csv`, and `report.html` with the figures."""
        from glimpsekit.report.recognition import evaluation_page  # matplotlib is slow to import

        write_table(Path(folder) / "accuracy.csv", self.records())
        methods, snrs_db = self.values("method"), self.values("snr_db")
        panels = {
            kind: {m: {s: self.accuracy(m, snr_db=s, kind=kind) for s in snrs_db} for m in methods}
            for kind in self.kinds
            if kind != OTHERS
        }
        (scene, decoding), first = self.example(), self.trials[0]
        evaluation_page(
            f"{len(self.values('pair'))} pairs at each SNR",
            panels,
            self.summary(),
            (scene.target, scene.mixture, decoding),
            f"{first['target']} against {first['masker']} ({first['kind']}) at "
            f"{round(scene.snr_db, 1) + 0:g} dB, by {methods[0]!r}. Said: {first['said']}.",
        ).save(Path(folder) / "report.html")

    def __repr__(self) -> str:
        each = (f"{method} {self.accuracy(method).value:.1%}" for method in self.values("method"))
        return f"Evaluation({', '.join(each)})"


def percent(interval: Interval) -> str:
    """An interval of shares, as text."""
    return "{:.1f} ({:.1f} to {:.1f})".format(*(100 * share for share in interval))


def keyword_accuracy(rows: Iterable[Record], *, by: str) -> Interval:
    """Share of `keywords` that are `correct`, where rows alike in the column `by` fail together.

    The interval is Wilson's, for as many independent keywords as would vary this much.
    """
    sums: dict[object, np.ndarray] = {}
    for row in rows:
        sums[row[by]] = sums.get(row[by], 0) + np.array([row["correct"], row["keywords"]])
    correct, keywords = np.array(list(sums.values())).T
    total = keywords.sum()
    share = correct.sum() / total
    variance = ((correct - share * keywords) ** 2).sum() / total**2
    effective = np.clip(share * (1 - share) / variance if variance else 0, len(sums), total)
    return wilson_interval(share * effective, effective)._replace(value=float(share))


def evaluate_recognizer(
    recognizer: Recognizer,
    pairs: Sequence[Pair],
    *,
    methods: Sequence[str] = ("oracle", "none"),
    snrs_db: Sequence[float] = SNRS_DB,
    known_level: bool = False,
    require: str | None = KEYWORD,
    detector: PathLike | None = None,
    patch_model: PathLike | None = None,
    resume: PathLike | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Decode each pair at each SNR by each of `methods`, and score the target's keywords.

    See `Methods` for the names and for `detector` and `patch_model`. With `known_level` the decoder
    is told the target's level. `resume` is a folder for `trials.csv`; a run that was cut off goes
    on from there.
    """
    names = tuple(dict.fromkeys([methods] if isinstance(methods, str) else methods))
    snrs = [check_number("the SNR", s, low=-MAX_SNR_DB, high=MAX_SNR_DB) for s in snrs_db]
    if not pairs or not snrs:
        raise InputError("there is nothing to evaluate; give at least one pair and one SNR")
    grammar = recognizer.narrowed(require)
    for pair in pairs:
        grammar.check(pair.target.words, pair.target.path)
    table = None if resume is None else Path(resume) / TRIALS_FILE
    if table:
        refuse_strangers(table)
    job = _Job(
        recognizer,
        Methods(names, detector, patch_model),
        tuple(dict.fromkeys(snrs)),
        known_level,
        require,
    )
    trials = run_batch(
        job,
        (_task(number, pair) for number, pair in enumerate(pairs, start=1)),
        total=len(pairs),
        settings=[recognizer.fingerprint, job.methods.settings, job.snrs_db, known_level, require],
        columns=_COLUMNS,
        out=table,
        executor=executor,
        progress=progress,
        label="Decoding pairs",
    )
    if trials.failed:
        raise InputError(trials.first_error)
    return Evaluation(list(trials), partial(job.example, pairs[0]))


def _task(number: int, pair: Pair) -> Task:
    sides = (pair.target, pair.masker)
    target, masker = (f"{side.talker}/{side.path.name}" for side in sides)
    return Task(
        {"pair": number, "target": target, "masker": masker, "kind": pair.kind},
        tuple(side.path.absolute() for side in sides),
        {
            "audio_channels": [side.audio_channel for side in sides],
            "transcripts": [side.alignment or side.words for side in sides],
        },
    )


@dataclass(frozen=True)
class _Job:
    recognizer: Recognizer
    methods: Methods
    snrs_db: tuple[float, ...]
    known_level: bool
    require: str | None

    def __call__(self, task: Task) -> list[Record]:
        target, masker = map(Utterance, task.inputs, task.details["audio_channels"], strict=True)
        pair, rows = Pair(target, masker, task.labels["kind"]), []
        for snr_db, scene in zip(self.snrs_db, pair.scenes(self.snrs_db), strict=True):
            level_db = active_level_db(scene.target)
            for method, found in zip(self.methods.names, self._decode(pair, scene), strict=True):
                correct, keywords = self.recognizer.grammar.score(target.words, found.words)
                rows.append(
                    {"snr_db": snr_db, "method": method, "said": " ".join(target.words)}
                    | {"heard": found.text, "correct": correct, "keywords": keywords}
                    | {"level_error_db": round(found.level_db - level_db, 2)}
                )
        return rows

    def example(self, pair: Pair) -> tuple[Scene, Decoding]:
        """The pair at the SNR nearest 0 dB, by the first method."""
        scene = pair.scene(min(self.snrs_db, key=abs))
        return scene, next(self._decode(pair, scene))

    def _decode(self, pair: Pair, scene: Scene) -> Iterator[Decoding]:
        level_db = active_level_db(scene.target) if self.known_level else None
        for fragments in self.methods.fragments(scene):
            yield self.recognizer.decode(
                scene.mixture,
                fragments=fragments,
                require=self.require,
                level_db=level_db,
                name=str(pair.target.path),
            )
