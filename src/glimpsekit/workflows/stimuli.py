"""Mixtures on disk: one file, or a stimulus set with a manifest from which it can be remade.

No file of a set passes full scale, and all share one gain, so their levels stay comparable.
"""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import fields, replace
from pathlib import Path, PurePosixPath
from typing import Any

from glimpsekit.audio import save_all
from glimpsekit.audio.encoding import peak
from glimpsekit.audio.files import headroom_db
from glimpsekit.corpus import Utterance
from glimpsekit.errors import InputError, check_number
from glimpsekit.formatting import readable
from glimpsekit.measures.glimpsing import masker_gain_for_gp
from glimpsekit.measures.suite import Listening
from glimpsekit.parallel import Progress
from glimpsekit.scenes import Scene
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.workflows.batch import Record, Results, Task, or_error, refuse_strangers, run_batch
from glimpsekit.workflows.manifests import Manifest, recipe_cells
from glimpsekit.workflows.rows import Sweep
from glimpsekit.workflows.sources import Files, Paths, file_seed, listed, stem
from glimpsekit.workflows.staging import (
    Staged,
    Staging,
    forget_noises,
    noise_conditions,
    numbers,
    shared_noise,
)

MANIFEST = "manifest.csv"
_COLUMNS = (
    *("file", "source", "condition", "answer", "snr_db", "kurtosis", "gp", "noise", "aimed_gp"),
    *("achieved_snr_db", "noise_offset_s", "seed", "masker_gain_db", "gain_db"),
    *(field.name for field in fields(Staging)),
    *("stimuli_format", "notes", "error"),
)
_SAME_GAIN_DB = 1e-3


def mix_file(
    speech: PathLike,
    noise: Paths,
    out: PathLike,
    *,
    snr_db: float | None = None,
    gp: float | None = None,
    parts: bool = False,
    seed: int = 0,
    **options: Any,
) -> Record:
    """Write one mixture, at an SNR or a glimpse proportion, and return its numbers.

    `parts` also writes NAME_speech and NAME_noise, which add up to it. `options` are the fields of
    `Staging`.
    """
    staging, noises, path = Staging(**options), listed(noise), Path(out)
    (aim,) = _aims(snr_db, gp)
    if len(staging.groups(noises)) != 1:
        raise InputError("one file takes one noise, or an azimuth for each; else give a folder")
    paths = [path, *(path.with_stem(f"{path.stem}_{end}") for end in ("speech", "noise") * parts)]
    refuse_overwrite(paths, [speech, *noises, staging.hrtf])
    staged = staging.stage(staging.speech(speech), list(map(staging.noise, noises)), seed)
    scene, record = _Mixer(staged).mix(aim, measured=True)
    sounds = zip(paths, (scene.mixture, scene.target, scene.masker), strict=False)
    return {"file": str(out), **record, "gain_db": save_all(dict(sounds)), "seed": seed}


def mix_files(
    sources: Paths,
    noise: Paths,
    out: PathLike,
    *,
    snr_db: float | Iterable[float] | None = None,
    gp: float | Iterable[float] | None = None,
    seed: int = 0,
    keep: bool = True,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """Write each file in each noise at each SNR or glimpse proportion, as OUT/CONDITION/NAME.wav.

    Returns the rows of OUT/manifest.csv. The job resumes. `options` are the fields of `Staging`.
    """
    staging, folder, files = Staging(**options), Path(out).absolute(), Files(sources, outside=out)
    aims, noises = _aims(snr_db, gp), noise_conditions(noise, staging)
    files.refuse_twins()
    labels = {name: " + ".join(map(stem, name.split(" + "))).replace("/", "_") for name in noises}
    if len({label.casefold() for label in labels.values()}) < len(labels):
        raise InputError("two noises have one name but for its suffix or case; rename one")

    def tasks() -> Iterator[Task]:
        for (name, path), masker in ((file, masker) for file in files for masker in noises):
            conditions = [f"{labels[masker]}_{_label(aim)}" for aim in aims]
            stimuli = [
                {**aim, "condition": condition, "file": f"{condition}/{stem(name)}.wav"}
                for aim, condition in zip(aims, conditions, strict=True)
            ]
            yield _task(folder, path, noises[masker], staging, file_seed(seed, name), stimuli)

    refuse_strangers(folder / MANIFEST, _outputs(folder, tasks()))
    highest = 0.0

    def note_peak(row: Record) -> None:
        nonlocal highest
        highest = max(highest, row["peak"] or 0)

    total = len(files) * len(noises)
    run_batch(
        _peaks,
        (replace(task, labels={}) for task in tasks()),
        total=total,
        settings=None,
        columns=("peak", "error"),
        journal=folder / ".peaks.journal",
        each=note_peak,
        keep=False,
        executor=executor,
        progress=progress,
        label="Finding the peak",
    )
    return _write_set(tasks, total, folder, headroom_db(highest), keep, executor, progress)


def remake_stimuli(
    manifest: PathLike,
    out: PathLike,
    *,
    keep: bool = True,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Results:
    """Make the files of a set's manifest again, sample for sample, in the folder `out`."""
    table, folder = Manifest(Path(manifest)), Path(out).absolute()
    if not table.is_stimulus_set:
        raise InputError(f"{manifest} is not a manifest that mix wrote; give the speech's folder")
    refuse_overwrite([folder / MANIFEST], [manifest])

    def tasks() -> Iterator[Task]:
        for row in table.recipes():
            name = PurePosixPath(row["file"].replace("\\", "/"))
            if not name.name or Path(name).anchor or ".." in name.parts:
                raise InputError(f"{manifest} names {row['file']!r}; give a file within the set")
            kept = ("snr_db", "aimed_gp", "condition", "gain_db", "masker_gain_db")
            stimulus = {"file": str(name), **{key: row[key] for key in kept}}
            stimulus["offset_s"] = row["offset_s"]  # as first asked, and not as the recipe pins it
            yield _task(folder, row["path"], row["noises"], row["staging"], row["seed"], [stimulus])

    refuse_strangers(folder / MANIFEST, _outputs(folder, tasks()))
    return _write_set(tasks, len(table), folder, 0.0, keep, executor, progress)


def _write_set(
    tasks: Callable[[], Iterator[Task]],
    total: int,
    folder: Path,
    gain_db: float,
    keep: bool,
    executor: Executor | None,
    progress: Progress | None,
) -> Results:
    try:
        return run_batch(
            functools.partial(_write, folder, gain_db),
            tasks(),
            total=total,
            settings=gain_db,
            columns=_COLUMNS,
            out=folder / MANIFEST,
            makes_files=True,
            keep=keep,
            executor=executor,
            progress=progress,
            label="Mixing",
        )
    finally:
        forget_noises()


def _outputs(folder: Path, tasks: Iterable[Task]) -> Iterator[Path]:
    return (folder / one["file"] for task in tasks for one in task.details["stimuli"])


def _aims(snr_db: Any, gp: Any) -> list[Record]:
    snrs, shares = numbers("snr_db", snr_db), numbers("gp", gp)
    if bool(snrs) == bool(shares):
        raise InputError("give either an SNR (--snr) or a glimpse proportion (--gp)")
    for share in shares:
        check_number("gp", share, low=0, high=1)
    aims = [{"snr_db": snr, "aimed_gp": None} for snr in dict.fromkeys(snrs)]
    return aims or [{"snr_db": None, "aimed_gp": share} for share in dict.fromkeys(shares)]


def _label(aim: Record) -> str:
    return f"gp{aim['aimed_gp']:.12g}" if aim["snr_db"] is None else f"{aim['snr_db']:+.12g}dB"


def _task(
    folder: Path, source: Path, noises: list[Path], staging: Staging, seed: int, stimuli: Any
) -> Task:
    labels = {**recipe_cells(folder, source, noises, staging), "seed": seed}
    return Task(labels, (source, *noises), {"staging": staging, "seed": seed, "stimuli": stimuli})


def _mixer(task: Task) -> _Mixer:
    staging, (source, *noises) = task.details["staging"], task.inputs
    maskers = [shared_noise(path, staging.noise_channel) for path in noises]
    return _Mixer(staging.stage(staging.speech(source), maskers, task.details["seed"]))


def _peaks(task: Task) -> list[Record]:
    mixer = _mixer(task)

    def one(stimulus: Record) -> list[Record]:
        return [{"peak": peak(mixer.mix(stimulus, measured=False)[0].mixture.samples)}]

    return [row for stimulus in task.details["stimuli"] for row in or_error(one, stimulus)]


def _write(folder: Path, gain_db: float, task: Task) -> list[Record]:
    mixer, answer = _mixer(task), " ".join(Utterance(task.inputs[0]).words)

    def one(stimulus: Record) -> list[Record]:
        scene, record = mixer.mix(stimulus, measured=True)
        expected_db = {**record, **stimulus}["masker_gain_db"]
        if not math.isclose(expected_db, record["masker_gain_db"], abs_tol=_SAME_GAIN_DB):
            raise InputError(f"{task.inputs[0]} or its noise is not what the set was made from")
        row = {"gain_db": gain_db, **stimulus, **record, "answer": answer}
        refuse_overwrite([folder / row["file"]], task.inputs)
        scene.mixture.gained(row["gain_db"]).save(folder / row["file"])
        return [row]

    return [
        {"condition": stimulus["condition"], **row}
        for stimulus in task.details["stimuli"]
        for row in or_error(one, stimulus)
    ]


class _Mixer:
    """One staged scene, at whatever SNRs or glimpse proportions are wanted of it."""

    def __init__(self, staged: Staged) -> None:
        self._staged, self._sweep = staged, Sweep(staged, Listening())

    def mix(self, aim: Record, *, measured: bool) -> tuple[Scene, Record]:
        base, snr_db = self._staged.scene, aim["snr_db"]
        if snr_db is None:
            parts = [(m.speech.ratemap, m.ratemap) for m in self._sweep.maskers]
            snr_db = self._staged.snr_db - masker_gain_for_gp(parts, aim["aimed_gp"])
        gain_db = self._staged.gain_db(snr_db)
        scene = replace(base, masker=base.masker.gained(gain_db))
        if not measured:
            return scene, {}
        ears = self._sweep.rows(snr_db, ("gp", "kurtosis"))
        means = {
            name: sum(ear[name] or 0 for ear in ears) / len(ears) for name in ("kurtosis", "gp")
        }
        return scene, {
            "snr_db": snr_db,
            **means,
            "achieved_snr_db": scene.snr_db,
            "noise_offset_s": base.recipe["noise_offset_s"],
            "masker_gain_db": base.recipe.get("masker_gain_db", 0) + gain_db,
            "notes": " ".join([*base.notes, *_ear_notes(ears)]) or None,
        }


def _ear_notes(ears: list[Record]) -> list[str]:
    levels = " and ".join(readable(ear.get("ear_snr_db")) for ear in ears)
    return [f"The audio channels get {levels} dB."] * (len(ears) > 1)
