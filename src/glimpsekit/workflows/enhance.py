"""Enhancing files, folders and streams."""

import functools
import itertools
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from glimpsekit.audio import load
from glimpsekit.enhancement.microphones import useful_microphones
from glimpsekit.enhancement.offline import enhance
from glimpsekit.enhancement.streaming import MEMORY_S, EnhancerStream, check_memory
from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.tables import read_table
from glimpsekit.workflows.batch import Record, Results, Task, refuse_strangers, run_batch
from glimpsekit.workflows.manifests import manifest_among, path_cell
from glimpsekit.workflows.sources import Files, Paths, listed, stem
from glimpsekit.workflows.streams import Stream

_CARRIED = ("source", "condition", "answer", "noise", "snr_db")
_OUTCOME = ("audio_channels", "microphones_used", "error")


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

    `manifest.csv` there has a row for each, with the reason if it failed. A stimulus set, given as
    its folder or its manifest, keeps its conditions and answers, so that a listening test takes the
    result as it is. The same call goes on where an earlier one stopped. The rows are returned too,
    unless `keep` is false.
    """
    folder, given = Path(out).absolute(), listed(sources)
    if (table := manifest_among(given)) is not None:
        refuse_overwrite([folder / "manifest.csv"], [table])
        known = _stimuli(table, folder)
        given = [path for path in known if path.is_file()]
        if not given:
            raise InputError(f"{table} lists no file that exists; paths start from its folder")
    else:
        known = {}
        if len(given) == 1:
            with suppress(InputError):  # most folders have no manifest, or one of another kind
                known = _stimuli(given[0] / "manifest.csv", folder)
    files = Files(given, outside=out)
    files.refuse_twins()
    refuse_strangers(folder / "manifest.csv", (folder / f"{stem(name)}.wav" for name, _ in files))
    missing = [(path.name, path) for path in known if table and not path.is_file()]
    if detector is not None:
        from glimpsekit.detection import Detector

        Detector.load(detector)  # a bad model is one error, and not one for each file
    options = {
        "audio_channel": audio_channel,
        "memory_s": check_memory(memory_s),
        "prime": prime,
        "detector": detector and Path(detector).absolute(),
    }

    def tasks() -> Iterator[Task]:
        for name, path in itertools.chain(files, missing):
            cell = path_cell(folder, path)
            labels = {"source": cell}
            if known:
                labels |= {"noisy": cell, **known.get(path.resolve(), {})}
            yield Task(labels, (path,), {"name": stem(name)})

    carried = [*next(iter(known.values())), "noisy"] if known else []
    return run_batch(
        functools.partial(_enhance_task, folder, options),
        tasks(),
        total=len(files) + len(missing),
        settings=options,
        columns=list(dict.fromkeys(["file", "source", *carried, *_OUTCOME])),
        out=folder / "manifest.csv",
        makes_files=True,
        keep=keep,
        executor=executor,
        progress=progress,
    )


def _stimuli(manifest: Path, folder: Path) -> dict[Path, Record]:
    """What a manifest says of each file that still holds once it is enhanced into `folder`."""

    def locate(cell: str) -> Path:
        return (manifest.parent / cell.replace("\\", "/")).resolve()

    table = read_table(manifest, required=("file",))
    cells = {name: table.text(name) for name in _CARRIED if name in table}
    if "source" in cells:
        # `analyze` scores a file against `clean`; without one, it would add the noise again.
        moved = [cell and path_cell(folder, locate(cell)) for cell in cells["source"]]
        cells["source"] = cells["clean"] = moved
    return {
        locate(file): {name: values[row] for name, values in cells.items()}
        for row, file in enumerate(table.text("file"))
        if file
    }


def _enhance_task(folder: Path, options: dict[str, Any], task: Task) -> list[Record]:
    name = f"{task.details['name']}.wav"
    return [{"file": name, **enhance_file(task.inputs[0], folder / name, **options)}]


class Timing(NamedTuple):
    """A stream's delay, and the block that took the most time to process, with its length."""

    latency_s: float
    slowest_s: float
    block_s: float


def enhance_stream(
    stream: Stream, *, memory_s: float = MEMORY_S, ceiling_db: float = 0.0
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
