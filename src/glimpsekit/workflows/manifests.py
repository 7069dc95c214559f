"""Tables that list files: anyone's list of recordings, and the manifest of a stimulus set.

Paths in either are absolute, or start from the table's folder.
"""

import math
import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from glimpsekit.errors import InputError, check_choice
from glimpsekit.tables import Table, read_table
from glimpsekit.tables.table import column_key
from glimpsekit.workflows.staging import Staging

Record = dict[str, Any]

STIMULI_FORMAT = 1
_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl")
_JOIN = " | "  # between the noises of one scene
_NUMBERS = ("snr_db", "aimed_gp", "seed", "gain_db", "noise_offset_s", "masker_gain_db")
_SPELLINGS = {
    "file": ("file", "speech", "path", "filename", "file_name"),
    "noise": ("noise", "masker"),
    "clean": ("clean", "reference"),
    "snr_db": ("snr_db", "snr"),
}


def manifest_among(sources: list[Path]) -> Path | None:
    """The table among a command's inputs, which must then be its only one."""
    tables = [source for source in sources if source.suffix.lower() in _SUFFIXES]
    if tables and len(sources) > 1:
        raise InputError(f"{tables[0]} is a table; give it alone, or only audio files and folders")
    return tables[0] if tables else None


class Manifest:
    """A table's rows as entries with a `name`, a `path`, and what else the table says of each."""

    def __init__(self, path: Path) -> None:
        self._folder = path.absolute().parent
        self._table = table = read_table(path)
        self.is_stimulus_set = "stimuli_format" in table
        if not len(table):
            raise InputError(f"{path} lists no files; give a row for each")
        self._columns = {
            role: found
            for role, spellings in _SPELLINGS.items()
            if (found := next((name for name in spellings if name in table), None))
        }
        table.name(self._columns.setdefault("file", "file"))

    def __len__(self) -> int:
        return len(self._table)

    def __contains__(self, role: str) -> bool:
        return role in self._columns

    def other_columns(self) -> list[str]:
        """Columns with no meaning here, such as a talker's name."""
        known = {column_key(name) for name in self._columns.values()}
        return [name for name in self._table.columns if name and column_key(name) not in known]

    def entries(self) -> Iterator[Record]:
        """Each row of a plain list: `name`, `path`, `others`, and `noise`, `clean` or `snr_db`."""
        table, others = self._table, self.other_columns()
        cells: dict[str, list[Any]] = {
            role: _numbers(table, name) if role == "snr_db" else table.text(name)
            for role, name in self._columns.items()
        }
        rest = {
            name: table.labels(name).tolist()
            if column_key(name) == "condition"
            else table.text(name)
            for name in others
        }
        for row, name in enumerate(cells.pop("file")):
            if not name:
                raise InputError(f"{table.where(row)} names no file; fill it in, or delete the row")
            yield {
                "name": name,
                "path": self.locate(name),
                "others": {column: values[row] for column, values in rest.items()},
                **{role: values[row] for role, values in cells.items()},
            }

    def recipes(self) -> Iterator[Record]:
        """Each stimulus of a set: its cells, with `path`, `noises` and its `staging`."""
        table = self._table
        if (newest := max(table.numbers("stimuli_format"))) > STIMULI_FORMAT:
            raise InputError(f"{table.source} has format {newest:g}; upgrade glimpsekit to read it")
        texts = ("file", "source", "noise", "condition", "error", "level", "trim", "snr_at", "hrtf")
        cells: dict[str, list[Any]] = {name: table.text(name) for name in (*texts, "masker_deg")}
        numeric = (*_NUMBERS, "offset_s", "target_deg", "audio_channel", "noise_channel")
        cells.update({name: _numbers(table, name) for name in numeric})
        for index in range(len(table)):
            row = {name: values[index] for name, values in cells.items()}
            if not row["error"]:
                try:
                    yield self._recipe(row)
                except (ValueError, TypeError) as error:
                    raise InputError(f"{table.where(index)} is no recipe: {error}") from error

    def locate(self, cell: str) -> Path:
        """The file that a cell names, even if Windows wrote it."""
        return self._folder / cell.replace("\\", "/")

    def _recipe(self, row: Record) -> Record:
        for name in ("snr_db", "seed", "gain_db", "noise_offset_s", "masker_gain_db"):
            if row[name] is None:
                raise InputError(f"it has no {name}; fill that in, or delete the row")
        noises = [self.locate(cell) for cell in row["noise"].split(_JOIN)]
        channels = {n: row[n] and int(row[n]) for n in ("audio_channel", "noise_channel")}
        staging = Staging(
            level=row["level"].lower(),
            trim=check_choice("trim", row["trim"].lower(), ("true", "false")) == "true",
            # The seed gives each of several noises its own offset; only the first one is stored.
            offset_s=row["noise_offset_s"] if len(noises) == 1 else row["offset_s"],
            target_deg=row["target_deg"],
            masker_deg=tuple(float(deg.replace(",", ".")) for deg in row["masker_deg"].split()),
            snr_at=row["snr_at"].lower(),
            hrtf=self.locate(row["hrtf"]) if row["hrtf"] else None,
            **channels,
        )
        where = {"path": self.locate(row["source"]), "noises": noises}
        return {**row, **where, "seed": int(row["seed"]), "staging": staging}


def recipe_cells(folder: Path, source: Path, noises: list[Path], staging: Staging) -> Record:
    """The cells by which a manifest in `folder` says what a stimulus was made from."""
    return {
        **asdict(staging),
        "source": path_cell(folder, source),
        "noise": _JOIN.join(path_cell(folder, noise) for noise in noises),
        "masker_deg": " ".join(map(str, staging.masker_deg)),
        "hrtf": staging.hrtf and path_cell(folder, staging.hrtf),
        "stimuli_format": STIMULI_FORMAT,
    }


def path_cell(folder: Path, path: Path) -> str:
    """A path from `folder`, so that a study can move as a whole; absolute across drives."""
    start, end = folder.resolve(), path.parent.resolve() / path.name
    return Path(os.path.relpath(end, start) if start.drive == end.drive else end).as_posix()


def _numbers(table: Table, column: str) -> list[float | None]:
    return [None if math.isnan(value) else value for value in table.numbers(column).tolist()]
