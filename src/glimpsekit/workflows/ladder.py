"""Kurtosis ladders for files and folders, with a manifest that a listening test takes."""

import functools
import itertools
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from glimpsekit.audio import Sound, load, rms_db
from glimpsekit.corpus import Utterance
from glimpsekit.enhancement.ladder import PAPER_TARGETS, Ladder, check_targets, out_of_reach
from glimpsekit.errors import InputError, check_number
from glimpsekit.measures.glimpsing import glimpses
from glimpsekit.measures.sparseness import kurtosis
from glimpsekit.parallel import Progress
from glimpsekit.scenes import babble
from glimpsekit.scenes.mixing import MAX_SNR_DB, mono_masker
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.workflows.batch import Record, Results, Task, refuse_strangers, run_batch
from glimpsekit.workflows.ladder_scene import SNR_DB, scene_ladder
from glimpsekit.workflows.manifests import path_cell
from glimpsekit.workflows.sources import Files, Paths, file_seed, stem

FORMAT_VERSION = 1
COLUMNS = (
    *("file", "source", "condition", "answer", "target_kurtosis", "kurtosis", "snr_db", "gp"),
    *("lowest_kurtosis", "highest_kurtosis", "level_db", "noise_offset_s", "seed"),
    *("format_version", "error"),
)
_BABBLE_FILES, _BABBLE_TALKERS, _BABBLE_S = 200, 100, 20.0


@dataclass(frozen=True)
class LadderSettings:
    """How ladders are made. Every stimulus has the RMS level `level_db`, re full scale.

    The azimuths and `snr_db` lay out the scene of mono speech.
    """

    targets: Sequence[float] = PAPER_TARGETS
    level_db: float = -30.0
    target_deg: float = -90.0
    masker_deg: float = 0.0
    snr_db: float = SNR_DB
    trim: bool = False
    audio_channel: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        named = {f"{target:g}": target for target in check_targets(self.targets)}
        object.__setattr__(self, "targets", tuple(named.values()))
        check_number("level_db", self.level_db, low=-100, high=0)
        check_number("snr_db", self.snr_db, low=-MAX_SNR_DB, high=MAX_SNR_DB)
        for name in ("target_deg", "masker_deg"):
            check_number(name, getattr(self, name), low=-360, high=360)

    def read(self, path: Path) -> Sound:
        utterance = Utterance(path, self.audio_channel)
        return utterance.trimmed() if self.trim else utterance.recording


def make_ladders(
    sources: Paths,
    out: PathLike,
    settings: LadderSettings | None = None,
    *,
    noise: Sound | PathLike | None = None,
    keep: bool = True,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Results:
    """Write each file's rungs and `manifest.csv` to the folder `out`; return the manifest's rows.

    Mono speech is placed around a head with `noise`, or with babble that is made from the speech
    and saved as `babble.wav`. It also gets a "clean" stimulus. Without `noise`, files of several
    audio channels are taken as finished mixtures. A rung out of reach is a row with its `error`,
    but with a single file it raises, and nothing is written.
    """
    chosen, folder = settings or LadderSettings(), Path(out).absolute()
    files = Files(sources, outside=out)
    files.refuse_twins()
    made = _babble_for(files, chosen) if noise is None else None
    conditions = [*map(_condition, chosen.targets), "clean"]
    stimuli = (folder / _file_name(name, one) for name, _ in files for one in conditions)
    babble_file = [folder / "babble.wav"] if made else []
    refuse_strangers(folder / "manifest.csv", itertools.chain(babble_file, stimuli))
    if noise is None:
        masker = _Masker(made, given=False)
    elif isinstance(noise, Sound):
        masker = _Masker(mono_masker(noise, "the noise"), given=True)
    else:
        masker = _Masker(mono_masker(load(noise), noise), given=True)
    if len(files) == 1:
        ((name, path),) = files
        for row, _ in _stimuli(chosen, masker, name, path):
            if "error" in row:
                raise InputError(row["error"])
    if made:
        logging.getLogger("glimpsekit").info("The noise is babble made from the speech.")
    protected = [] if noise is None or isinstance(noise, Sound) else [Path(noise).absolute()]
    rows = run_batch(
        functools.partial(_write, chosen, masker, folder, protected),
        (_task(folder, name, path) for name, path in files),
        total=len(files),
        settings=[asdict(chosen), masker.sound and [masker.sound.samples, masker.sound.rate_hz]],
        columns=COLUMNS,
        out=folder / "manifest.csv",
        makes_files=True,
        keep=keep,
        executor=executor,
        progress=progress,
        label="Ladders",
    )
    if made:
        made.save(*babble_file)
    return rows


class _Masker(NamedTuple):
    """The noise for mono speech. Unless it was `given`, other files are finished mixtures."""

    sound: Sound | None
    given: bool


def _condition(target: float) -> str:
    return f"k={target:g}"


def _file_name(name: str, condition: str) -> str:
    return f"{stem(name)}_{condition.replace('=', '')}.wav"


def _task(folder: Path, name: str, path: Path) -> Task:
    labels = {"source": path_cell(folder, path), "format_version": FORMAT_VERSION}
    return Task(labels, Utterance(path).files, {"name": name})


def _babble_for(files: Files, settings: LadderSettings) -> Sound | None:
    """Babble from the files that are mono speech, if there are any."""
    sounds = []
    for path in files.paths()[:: 1 + len(files) // _BABBLE_FILES]:
        with suppress(InputError):  # the file's own row will give the reason
            sound = Utterance(Path(path), settings.audio_channel).trimmed()
            if sound.audio_channels == 1 and sound.samples.any():
                sounds.append(sound.cut(0, _BABBLE_S))
    if not sounds:
        return None
    return babble(sounds, talkers=_BABBLE_TALKERS, duration_s=_BABBLE_S, rng=settings.seed)


def _write(
    settings: LadderSettings, noise: _Masker, folder: Path, protected: list[Path], task: Task
) -> list[Record]:
    name, path, rows = task.details["name"], task.inputs[0], []
    answer = " ".join(Utterance(path).words) or None
    for row, sound in _stimuli(settings, noise, name, path):
        if sound is not None:
            file = _file_name(name, row["condition"])
            refuse_overwrite([folder / file], protected)
            sound.gained(settings.level_db - rms_db(sound)).save(folder / file)
            row |= {"file": file, "kurtosis": kurtosis(sound), "level_db": settings.level_db}
        rows.append({**row, "answer": answer})
    return rows


def _stimuli(
    settings: LadderSettings, noise: _Masker, name: str, path: Path
) -> Iterator[tuple[Record, Sound | None]]:
    """Each rung's row, with its sound if it is in reach."""
    sound, placed, shared = settings.read(path), None, {}
    if not sound.samples.any():
        raise InputError(f"{path} is silent; leave it out")
    if noise.sound is None or (sound.audio_channels > 1 and not noise.given):
        ladder = Ladder(sound)
    else:
        seed = file_seed(settings.seed, name)
        placed = scene_ladder(
            sound.mono(str(path)),
            noise.sound,
            settings.targets,
            target_deg=settings.target_deg,
            masker_deg=settings.masker_deg,
            snr_db=settings.snr_db,
            rng=seed,
        )
        ladder = placed.ladder
        shared = {"seed": seed, "noise_offset_s": placed.scene.recipe["noise_offset_s"]}
    shared |= {"lowest_kurtosis": ladder.low, "highest_kurtosis": ladder.high}
    for target in settings.targets:
        row = {"condition": _condition(target), "target_kurtosis": target, **shared}
        if not ladder.reaches(target):
            yield {**row, "error": out_of_reach(target, ladder.low, ladder.high)}, None
        elif placed is None:
            yield row, ladder.sound(target)
        else:
            rung = placed.rung(target)
            yield {**row, "snr_db": rung.snr_db, "gp": glimpses(rung).proportion}, rung.mixture
    if placed is not None:
        yield {"condition": "clean"}, sound
