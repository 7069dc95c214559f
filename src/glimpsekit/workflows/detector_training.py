"""Training or adapting a detector from folders of recordings."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from glimpsekit.audio import Sound, load
from glimpsekit.corpus import Utterance
from glimpsekit.detection.detector import Detector
from glimpsekit.detection.training import STEPS, train
from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress, Seed, map_ordered
from glimpsekit.storage import PathLike, check_model_output


def train_detector(
    speech: Sequence[Utterance],
    out: PathLike,
    *,
    noises: Sequence[PathLike] = (),
    rivals: Sequence[Utterance] = (),
    start: Detector | None = None,
    steps: int = STEPS,
    rng: Seed = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Detector:
    """Train as `detection.train` does, with each folder as one talker, and save to `out`.

    Each audio channel of a noise is a noise of its own. Until the run ends, it keeps its state in
    `<out>.checkpoint`, from which the same call resumes.
    """
    checkpoint = Path(f"{out}.checkpoint")
    check_model_output(out, [*(u.path for u in (*speech, *rivals)), *noises])
    detector = train(
        _by_talker(speech, executor, progress),
        noises=[track for path in noises for track in _tracks(path)],
        rivals=_by_talker(rivals, executor, progress),
        start=start,
        steps=steps,
        rng=rng,
        checkpoint=checkpoint,
        executor=executor,
        progress=progress,
    )
    detector.save(out)
    checkpoint.unlink(missing_ok=True)
    return detector


def _by_talker(
    utterances: Sequence[Utterance], executor: Executor | None, progress: Progress | None
) -> list[list[Sound]]:
    talkers: dict[Path, list[Sound]] = {}
    sounds = map_ordered(_read, utterances, executor=executor, progress=progress, label="Reading")
    for utterance, sound in zip(utterances, sounds, strict=True):
        talkers.setdefault(utterance.path.parent, []).append(sound)
    return list(talkers.values())


def _read(utterance: Utterance) -> Sound:
    sound = utterance.sound.mono(str(utterance.path))
    if not sound.samples.any():
        raise InputError(f"{utterance.path} is silent; leave it out")
    return sound


def _tracks(path: PathLike) -> list[Sound]:
    tracks = [track for track in load(path).split() if track.samples.any()]
    if not tracks:
        raise InputError(f"{path} is silent; leave it out")
    return tracks
