"""Patch jobs on folders of speech: the mixtures to study, training, and each job's saved files."""

import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from glimpsekit import corpus
from glimpsekit.corpus import Utterance
from glimpsekit.corpus.utterances import split_path
from glimpsekit.errors import InputError, check_count
from glimpsekit.parallel import Seed
from glimpsekit.patches import ComponentChoice, Evaluation, PatchModel, SizeSurvey, random_scenes
from glimpsekit.patches.scenes import LazyScene
from glimpsekit.patches.shapes import CHANNELS
from glimpsekit.storage import PathLike, check_model_output
from glimpsekit.tables import read_table, write_table
from glimpsekit.workflows.pairs import grid_pairs

PER_CHANNEL = ("channels", "frames", "components")


def folder_scenes(
    speech: Sequence[PathLike],
    maskers: Sequence[PathLike] = (),
    *,
    snr_db: float = 0.0,
    count: int = 100,
    part: str | None = None,
    audio_channel: int | None = None,
    rng: Seed = 0,
) -> tuple[list[LazyScene], str]:
    """`count` mixtures of the speech in the maskers, and a sentence that describes them.

    With no maskers the speech masks itself, unless it is a Grid talker's folder with a split: that
    gets the paper's two-talker pairs, by default of its test part.
    """
    count, folder = check_count("count", count, high=100_000), Path(speech[0]).resolve()
    is_grid = (
        len(speech) == 1 and re.fullmatch(r"s\d+", folder.name) and split_path(folder).is_file()
    )
    if is_grid and not maskers:
        part = part or "test"
        pairs = grid_pairs(folder.parent, talker=folder.name, part=part, count=count, rng=rng)
        scenes: list[LazyScene] = [partial(pair.scene, snr_db) for pair in pairs]
        what = f"Grid talker {folder.name}'s {part} sentences with a second talker"
    else:
        targets = corpus.read(speech, part=part, audio_channel=audio_channel)
        others = corpus.read(maskers) if maskers else targets
        scenes = random_scenes(targets, others, count=count, snr_db=(snr_db, snr_db), rng=rng)
        masked_by = f"{len(others)} maskers" if maskers else "each other"
        what = f"{len(targets)} recordings with {masked_by}"
    return scenes, f"{count} mixtures at {snr_db:g} dB, of {what}."


def read_per_channel(path: PathLike) -> dict[str, list[int]]:
    """Settings for all 64 channels, from a table with `channel` and any of `PER_CHANNEL`.

    Channels that have no row are interpolated.
    """
    table = read_table(path, required=("channel",))
    names = [name for name in PER_CHANNEL if name in table]
    if not names or not len(table):
        raise InputError(f"{path} sets nothing; give rows with any of {', '.join(PER_CHANNEL)}")
    columns = {name: table.numbers(name) for name in ("channel", *names)}
    for name, values in columns.items():
        low, high = (0, CHANNELS - 1) if name == "channel" else (1, 100_000)
        wrong = np.flatnonzero((values != np.round(values)) | (values < low) | (values > high))
        if wrong.size:
            raise InputError(
                f"{table.where(wrong[0])}: {name} is {table.text(name)[wrong[0]]!r}; "
                f"give a whole number from {low} to {high}"
            )
    channels, rows, counts = np.unique(columns["channel"], return_index=True, return_counts=True)
    if counts.max() > 1:
        raise InputError(f"{path} has channel {channels[counts.argmax()]:g} twice; keep one row")
    return {
        name: np.interp(range(CHANNELS), channels, columns[name][rows]).round().astype(int).tolist()
        for name in names
    }


def train_patch_model(
    speech: Sequence[Utterance],
    out: PathLike,
    *,
    maskers: Sequence[Utterance] | None = None,
    tables: Sequence[PathLike] = (),
    **options: Any,
) -> PatchModel:
    """`PatchModel.fit`, saved to `out`. A killed run goes on from a hidden folder beside that.

    `tables` are read by `read_per_channel`. Options that are not None take precedence over them.
    """
    check_model_output(out, [*tables, *(item.path for item in [*speech, *(maskers or ())])])
    settings: dict[str, Any] = {}
    for table in tables:
        settings |= read_per_channel(table)
    settings |= {name: value for name, value in options.items() if value is not None}
    checkpoints = Path(out).with_name(f".{Path(out).name}.checkpoints")
    model = PatchModel.fit(speech, maskers=maskers, checkpoints=checkpoints, **settings)
    model.save(out)
    shutil.rmtree(checkpoints)
    return model


def save_sizes(
    survey: SizeSurvey, folder: Path, share: float, example: LazyScene, about: str
) -> None:
    """Write `sizes.csv`, `by-channel.csv`, `tolerance.csv`, `shapes.csv` and `report.html`."""
    from glimpsekit.report.patches import sizes_page  # matplotlib is slow to import

    write_table(folder / "sizes.csv", survey.records())
    write_table(folder / "by-channel.csv", survey.channel_records())
    write_table(folder / "tolerance.csv", survey.tolerance_records())
    write_table(folder / "shapes.csv", survey.shape_records(share))
    scene = example() if callable(example) else example
    sizes_page(survey, share, scene, about).save(folder / "report.html")


def save_selection(choice: ComponentChoice, folder: Path, about: str) -> None:
    """Write `likelihoods.csv`, `components.csv` and `report.html`."""
    from glimpsekit.report.patches import selection_page

    write_table(folder / "likelihoods.csv", choice.records())
    write_table(folder / "components.csv", choice.best_records())
    selection_page(choice, about).save(folder / "report.html")


def save_evaluation(evaluation: Evaluation, folder: Path, name: str, about: str) -> None:
    """Write `summary.csv`, `by-channel.csv`, `by-local-snr.csv` and `report.html`."""
    from glimpsekit.report.patches import evaluation_page

    write_table(folder / "summary.csv", evaluation.summary())
    write_table(folder / "by-channel.csv", evaluation.by_channel())
    write_table(folder / "by-local-snr.csv", evaluation.by_local_snr())
    evaluation_page(evaluation, name, about).save(folder / "report.html")
