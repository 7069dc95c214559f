"""Enhancing files, folders and streams."""

import functools
import time
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glimpsekit.audio import load
from glimpsekit.enhancement.microphones import useful_microphones
from glimpsekit.enhancement.offline import enhance
from glimpsekit.enhancement.streaming import MEMORY_S, EnhancerStream, check_memory
from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.workflows.batch import Record, Results, Task, run_batch
from glimpsekit.workflows.sources import Files, Paths, stem

if TYPE_CHECKING:
    from glimpsekit.workflows.streams import Stream

_COLUMNS = ("file", "source", "audio_channels", "microphones_used", "error")


def enhance_file(
    source: PathLike, out: PathLike, *, audio_channel: int | None = None, **options: Any
) -> Record:
    """Write `enhance` of one file, with its `options`, and say how many microphones it used."""
    refuse_overwrite([out], [source])
    noisy = load(source, audio_channel=audio_channel)
    enhance(noisy, **options).save(out)
    used = len(useful_microphones(noisy))
    return {"audio_channels": noisy.audio_channels, "microphones_used": used}


def enhance_files(
    sources: Paths,
    out: PathLike,
    *,
    audio_channel: int | None = None,
    memory_s: float = MEMORY_S,
    prime: bool = False,
    detector: PathLike | None = None,
    keep: bool = True,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Results:
    """Enhance files, folders and patterns into the folder `out`, as WAV under the same names.

    `manifest.csv` there has a row for each, with the reason if it failed. The same call goes on
    where an earlier one stopped. The rows are returned too, unless `keep` is false.
    """
    files, folder = Files(sources, outside=out), Path(out).absolute()
    files.refuse_twins()
    if detector is not None:
        from glimpsekit.detection import Detector

        Detector.load(detector)  # a bad model is one error, and not one for each file
    options = {
        "audio_channel": audio_channel,
        "memory_s": check_memory(memory_s),
        "prime": prime,
        "detector": detector and Path(detector).absolute(),
    }
    return run_batch(
        functools.partial(_enhance_task, folder, options),
        (Task({"source": str(path)}, (path,), {"name": stem(name)}) for name, path in files),
        total=len(files),
        settings=options,
        columns=_COLUMNS,
        out=folder / "manifest.csv",
        makes_files=True,
        keep=keep,
        executor=executor,
        progress=progress,
    )


def _enhance_task(folder: Path, options: dict[str, Any], task: Task) -> list[Record]:
    name = f"{task.details['name']}.wav"
    return [{"file": name, **enhance_file(task.inputs[0], folder / name, **options)}]


class Timing(NamedTuple):
    """A stream's delay, and the block that took the most time to process, with its length."""

    latency_s: float
    slowest_s: float
    block_s: float


def enhance_stream(
    stream: "Stream", *, memory_s: float = MEMORY_S, ceiling_db: float = 0.0
) -> Timing:
    """Send out a sample for each that comes in, until the input ends or Ctrl-C is pressed."""
    if stream.audio_channels < 2:
        raise InputError(
            "a stream needs two or more microphones, and this has one; record it to a file and "
            "enhance that"
        )
    rate_hz, count = stream.rate_hz, stream.audio_channels
    rehearsal, enhancer = (
        EnhancerStream(rate_hz, microphones=count, memory_s=memory_s, ceiling_db=ceiling_db)
        for _ in range(2)
    )
    rehearsal.process(np.ones((count, rate_hz // 10), np.float32))  # no block waits for a compiler
    slowest = (0.0, 0.0)
    with suppress(KeyboardInterrupt):
        for block in stream.blocks:
            started = time.perf_counter()
            samples = enhancer.process(block)
            slowest = max(slowest, (time.perf_counter() - started, len(samples) / rate_hz))
            stream.send(samples)
        stream.send(enhancer.flush())
    return Timing(enhancer.latency_s, *slowest)
