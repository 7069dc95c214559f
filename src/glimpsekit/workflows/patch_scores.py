"""Scoring recordings with a patch model: a row for each, and their maps as files."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glimpsekit.audio import Sound, load
from glimpsekit.auditory import CellMap, ratemap
from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.parallel import Progress, open_executor
from glimpsekit.patches import PatchModel
from glimpsekit.storage import PathLike, atomic_path
from glimpsekit.workflows.batch import Record, Results, Task, run_batch
from glimpsekit.workflows.sources import Files, Paths, stem

_COLUMNS = ("source", "audio_channel", "log_likelihood", "clean_share", "file", "error")


def score_patches(
    model: PathLike,
    audio: Paths,
    *,
    out: PathLike | None = None,
    figures: bool = False,
    audio_channel: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Results:
    """Each audio channel's mean patch `log_likelihood` and, if the model can, its `clean_share`.

    The folder `out` gets `scores.csv`, each one's maps as `.npz`, and with `figures` as `.png`.
    Several files share the `executor`; a lone file's channels share `workers` threads.
    """
    if figures and out is None:
        raise InputError("figures need a folder to go in; give one with --out")
    files, folder = Files(audio, outside=out), Path(out).absolute() if out else None
    if folder:
        files.refuse_twins()
    threads = workers if len(files) == 1 else 1
    results = run_batch(
        _Scorer(PatchModel.load(model), folder, figures, audio_channel, threads),
        (Task({"source": name}, (path,)) for name, path in files),
        total=len(files),
        settings=[Path(model), figures, audio_channel],
        columns=_COLUMNS,
        out=folder and folder / "scores.csv",
        makes_files=True,
        executor=executor,
        progress=progress,
        label="Scoring",
    )
    if len(files) == 1 and results.failed:
        raise InputError(results.first_error)
    return results


@dataclass(frozen=True)
class _Scorer:
    model: PatchModel
    folder: Path | None
    figures: bool
    audio_channel: int | None
    threads: int | None

    def __call__(self, task: Task) -> list[Record]:
        tracks = load(task.inputs[0], audio_channel=self.audio_channel).split()
        name = stem(task.labels["source"])
        if len(tracks) == 1:
            return [self._score(tracks[0], name) | {"audio_channel": self.audio_channel}]
        return [self._score(t, f"{name}.{i}") | {"audio_channel": i} for i, t in enumerate(tracks)]

    def _score(self, sound: Sound, name: str) -> Record:
        with open_executor(self.threads) as executor:
            maps = self.model.score(sound, executor=executor)
        inside = ~np.isnan(maps["log_likelihood"].values)
        if not inside.any():
            raise UndefinedError(f"{name} is shorter than a patch; give a longer sound")
        columns = {"log_likelihood": "log_likelihood", "clean_share": "probability"}
        row: Record = {
            column: float(maps[source].values[inside].mean(dtype=float))
            for column, source in columns.items()
            if source in maps
        }
        if self.folder:
            row["file"] = f"{name}.maps.npz"
            self._save(sound, maps, self.folder / row["file"])
        return row

    def _save(self, sound: Sound, maps: dict[str, CellMap], path: Path) -> None:
        grid = maps["log_likelihood"]
        arrays: dict = {name: cells.values for name, cells in maps.items()}
        with atomic_path(path) as temporary:
            np.savez(temporary, **arrays, centres_hz=grid.centres_hz, times_s=grid.times_s)
        if self.figures:
            from glimpsekit.plot.patch_scores import maps_figure
            from glimpsekit.plot.style import save_figure

            save_figure(maps_figure(ratemap(sound), maps), path.with_suffix(".png"))
