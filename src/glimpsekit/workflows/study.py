"""Analysis of many files into one table: in noises at SNRs, against clean speech, or blind."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from glimpsekit.errors import InputError
from glimpsekit.measures.names import MEASURES
from glimpsekit.measures.suite import Listening, choose
from glimpsekit.parallel import Progress
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.workflows.analysis import blind_mask, split_options
from glimpsekit.workflows.batch import Record, Results, Task, or_error, run_batch
from glimpsekit.workflows.manifests import Manifest, manifest_among
from glimpsekit.workflows.plans import Plan, Request
from glimpsekit.workflows.rows import BLIND, PAIRED, Sweep, blind_rows, paired_rows
from glimpsekit.workflows.sources import Files, Paths, listed
from glimpsekit.workflows.staging import forget_noises, numbers, shared_noise
from glimpsekit.workflows.summary import Summary


def analyze_files(
    sources: Paths,
    noise: Paths | None = None,
    *,
    snr_db: float | Iterable[float] | None = None,
    clean: Paths | None = None,
    measures: Iterable[str] | None = None,
    out: PathLike | None = None,
    report: PathLike | None = None,
    detector: PathLike | None = None,
    seed: int = 0,
    keep: bool = True,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """`analyze` for files, folders, patterns or one manifest: a list of rows, as pandas takes it.

    Each file gets its own stretch of each noise, the same at every SNR. Files pair with those in
    `clean` by name. With `out`, a CSV or JSON Lines table, the job resumes where it stopped;
    `keep=False` then leaves the list empty, for flat memory. A bad file is a row with an `error`.
    """
    staging, listening = split_options(options)
    request = Request(staging, noise, numbers("snr_db", snr_db), clean, seed)
    sources = listed(sources)
    table = manifest_among(sources)
    plan = request.from_manifest(Manifest(table)) if table else request.from_files(Files(sources))
    names = choose(measures, {"noise": MEASURES, "clean": PAIRED, "blind": BLIND}[plan.mode])
    model = Path(detector).absolute() if detector else None
    if out or report:
        inputs = (path for task in plan.tasks() for path in task.inputs)
        refuse_overwrite([out, report], itertools.chain([table, model], inputs))
    summary = Summary(names, by_snr=plan.by_snr)
    work = {
        "noise": functools.partial(_in_noise, names, listening),
        "clean": functools.partial(_against_clean, names),
        "blind": functools.partial(_blind, names, model),
    }[plan.mode]
    try:
        results = run_batch(
            work,
            plan.tasks(),
            total=plan.total,
            settings=[plan.mode, listening, model],
            columns=_columns(plan, names),
            out=out,
            each=summary.add if report else None,
            keep=keep,
            executor=executor,
            progress=progress,
        )
    finally:
        forget_noises()
    if report:
        from glimpsekit.report.batch import batch_page

        counts = {"files": plan.total, "rows": summary.rows, "errors": summary.failed}
        page = batch_page(
            counts, summary.means(), summary.ranking, summary.worst(), summary.failures
        )
        page.save(report)
    return results


def _columns(plan: Plan, names: Sequence[str]) -> list[str]:
    either = ["gp_either_ear"] * ("gp" in names)
    own = {
        "noise": ["noise", "snr_db", *names, "audio_channel", "ear_snr_db", *either, "seed"],
        "clean": ["condition", *names, "delay_s", "audio_channel"],
        "blind": [*names, "audio_channel"],
    }[plan.mode]
    return list(dict.fromkeys(["file", *plan.carried, *own, "notes", "reason", "error"]))


def _in_noise(names: Sequence[str], listening: Listening, task: Task) -> list[Record]:
    staging, snrs = task.details["staging"], task.details["snrs"]
    speech = staging.speech(task.inputs[0])
    sweep = None

    def condition(noises: list[Path]) -> list[Record]:
        nonlocal sweep
        maskers = [shared_noise(path, staging.noise_channel) for path in noises]
        if snrs:
            staged = staging.stage(speech, maskers, task.details["seed"])
        else:
            staged = staging.aligned(speech, maskers[0])
        sweep = Sweep(staged, listening, like=sweep)
        return sweep.table(snrs, names)

    return [
        {"noise": name, "seed": task.details["seed"] if snrs else None, **row}
        for name, noises in task.details["noises"].items()
        for row in or_error(condition, noises)
    ]


def _against_clean(names: Sequence[str], task: Task) -> list[Record]:
    if len(task.inputs) != 2:
        found = "no clean file has" if len(task.inputs) == 1 else "several clean files have"
        raise InputError(f"{found} the name of {task.labels['file']}; give exactly one")
    processed, clean = task.inputs
    reference, sound = task.details["staging"].pair(clean, processed)
    return paired_rows(reference, sound, names)


def _blind(names: Sequence[str], detector: Path | None, task: Task) -> list[Record]:
    noisy = task.details["staging"].speech(task.inputs[0])
    return blind_rows(noisy, names, blind_mask(noisy, names, detector))
