"""The main job: which parts of one recording's speech survive, with the clean speech or without."""

import functools
import itertools
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from glimpsekit.audio import Sound, rms_db
from glimpsekit.auditory import Mask
from glimpsekit.errors import InputError
from glimpsekit.measures.names import MEASURES
from glimpsekit.measures.sparseness.whole import kurtosis
from glimpsekit.measures.suite import Listening, attempt, choose
from glimpsekit.parallel import Progress
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.tables import write_table
from glimpsekit.tables.writing import check_table_name
from glimpsekit.workflows.rows import BLIND, PAIRED, Record, Sweep, blind_rows, paired_rows
from glimpsekit.workflows.sources import short_names
from glimpsekit.workflows.staging import Source, Staging, numbers

_CURVE_DB = (-15, -10, -5, 0, 5, 10, 15)
_STRETCHES_S = (0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10_800)
_MOST_STRETCHES = 16


class _Setting(NamedTuple):
    names: Sequence[str]
    snrs: Sequence[float]
    staging: Staging
    listening: Listening
    seed: int


def analyze(
    speech: Source,
    noise: Source | Sequence[Source] | None = None,
    *,
    snr_db: float | Iterable[float] | None = None,
    clean: Source | None = None,
    measures: Iterable[str] | None = None,
    out: PathLike | None = None,
    report: PathLike | None = None,
    detector: PathLike | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> list[Record]:
    """A row of measures for each noise, SNR and audio channel. Sounds may be given as paths.

    With `noise` and no `snr_db`, the two are taken as aligned and scaled. With `clean`, `speech` is
    a processed version of it. With neither, `speech` is a noisy recording, and its row has a blind
    estimate and a `course` over time. `out` is a table to write, and `report` an HTML file.
    `options` are the fields of `Staging` and `Listening`.
    """
    staging, listening = split_options(options)
    noises = [noise] if isinstance(noise, Sound | str | os.PathLike) else list(noise or ())
    snrs = numbers("snr_db", snr_db)
    check_mode(bool(noises), bool(snrs) or staging.binaural, clean is not None)
    sources = (speech, clean, detector, staging.hrtf, *noises)
    if out:
        check_table_name(out)
    refuse_overwrite([out, report], (s for s in sources if not isinstance(s, Sound)))
    if clean is not None:
        rows = _paired(speech, clean, choose(measures, PAIRED), staging, report)
    elif not noises:
        rows = _blind(speech, choose(measures, BLIND), staging, detector, report, progress)
    else:
        setting = _Setting(choose(measures, MEASURES), snrs, staging, listening, seed)
        rows = _in_noises(speech, noises, setting, report, progress)
    if out:
        flat = ({name: cell for name, cell in row.items() if name != "course"} for row in rows)
        write_table(out, ({"file": _name(speech, ""), **row} for row in flat))
    return rows


def split_options(options: dict[str, Any]) -> tuple[Staging, Listening]:
    """Share keyword options between the two. One that neither knows is a `TypeError`."""
    heard = {field.name for field in fields(Listening)}
    staging = Staging(**{name: value for name, value in options.items() if name not in heard})
    return staging, Listening(**{name: value for name, value in options.items() if name in heard})


def check_mode(noise: bool, mixing: bool, clean: bool) -> None:
    """Refuse options that would otherwise be ignored."""
    if noise and clean:
        raise InputError("both a noise and clean speech were given; give --noise or --clean")
    if mixing and not noise:
        raise InputError("an SNR or azimuth needs a noise to mix in; give one with --noise")


def blind_mask(
    noisy: Sound, names: Iterable[str], detector: PathLike | None, progress: Progress | None = None
) -> Mask | None:
    """The detector's mask, if `names` need it."""
    if "blind_gp" not in names:
        return None
    from glimpsekit.detection import detect

    return detect(noisy, detector=detector, progress=progress)


def _in_noises(
    speech: Source,
    noises: list[Source],
    setting: _Setting,
    report: PathLike | None,
    progress: Progress | None,
) -> list[Record]:
    names, snrs, staging, listening, seed = setting
    sound = staging.speech(speech)
    groups = staging.groups(noises)
    rows: list[Record] = []
    sweep = page = None
    labels = iter(
        short_names(
            [
                Path(f"noise {n}") if isinstance(s, Sound) else Path(s)
                for n, s in enumerate(noises, 1)
            ]
        )
    )
    for group in groups:
        maskers = [staging.noise(source) for source in group]
        staged = staging.stage(sound, maskers, seed) if snrs else staging.aligned(sound, maskers[0])
        sweep = Sweep(staged, listening, like=sweep, progress=progress)
        name = " + ".join(next(labels) for _ in group)
        found = sweep.table(snrs, names)
        rows += [{"noise": name, **row} for row in found] if len(groups) > 1 else found
        if report:
            page = _add_scene(page, _name(speech, "the speech"), name, sweep, snrs, found, names)
    if page and report:
        page.save(report)
    return rows


def _add_scene(
    page: Any,
    speech: str,
    noise: str,
    sweep: Sweep,
    snrs: Sequence[float],
    rows: list[Record],
    names: Sequence[str],
) -> Any:
    from glimpsekit.report import analysis

    page = page or analysis.new_page(speech)
    curve = rows
    if len(snrs) < 3 and (centre := rows[0]["snr_db"]) is not None:
        grid = sorted({*snrs, *(centre + step for step in _CURVE_DB)})
        curve = sweep.table(grid, names)
    shown = sorted(snrs)[(len(snrs) - 1) // 2] if snrs else None
    analysis.add_scene(page, noise, sweep.mixtures(shown), shown, rows, curve)
    return page


def _blind(
    source: Source,
    names: Sequence[str],
    staging: Staging,
    detector: PathLike | None,
    report: PathLike | None,
    progress: Progress | None,
) -> list[Record]:
    noisy = staging.speech(source)
    mask = blind_mask(noisy, BLIND if report else names, detector, progress)
    rows = blind_rows(noisy, names, mask)
    for index, (row, track) in enumerate(zip(rows, noisy.split(), strict=True)):
        row["course"] = _course(track, mask and mask.audio_channel(index))
    if report and mask:
        from glimpsekit.report.analysis import blind_page

        blind_page(_name(source, "the recording"), noisy, mask, rows).save(report)
    return rows


def _course(track: Sound, mask: Mask | None) -> list[Record]:
    """The measures in a few stretches of a round length. The last one takes in a short rest."""
    step = next((s for s in _STRETCHES_S if track.duration_s / s <= _MOST_STRETCHES), 86_400)
    edges = [*(step * np.arange(max(1, round(track.duration_s / step)))).tolist(), track.duration_s]
    course = []
    for start_s, end_s in itertools.pairwise(edges):
        stretch = track.cut(start_s, end_s)
        row: Record = {"start_s": float(start_s), "end_s": float(end_s)}
        if mask:
            frames = slice(round(start_s / mask.hop_s), math.ceil(end_s / mask.hop_s - 1e-6))
            row["blind_gp"] = float(mask.values[:, frames].mean(dtype=float))
        row["kurtosis"] = attempt({"k": functools.partial(kurtosis, stretch)})["k"]
        course.append({**row, "level_db": level if (level := rms_db(stretch)) > -np.inf else None})
    return course


def _paired(
    source: Source, clean: Source, names: Sequence[str], staging: Staging, report: PathLike | None
) -> list[Record]:
    reference, processed = staging.pair(clean, source)
    rows = paired_rows(reference, processed, names)
    if report:
        from glimpsekit.report.analysis import paired_page

        paired_page(_name(source, "the recording"), reference, processed, rows).save(report)
    return rows


def _name(source: Source, otherwise: str) -> str:
    return otherwise if isinstance(source, Sound) else Path(source).name
