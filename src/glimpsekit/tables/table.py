"""A table of text cells, from which columns are taken as text or as numbers."""

import logging
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count

import numpy as np

from glimpsekit.errors import InputError
from glimpsekit.tables.formulas import unescape

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})
_TOTALS = frozenset({"total", "totals", "sum", "grand_total"})
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_log = logging.getLogger(__name__)


def column_key(name: str) -> str:
    """A column's name without its case and punctuation: `SNR (dB)` and `snr_db` are one name."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


@dataclass(frozen=True)
class Table:
    """Rows under named columns. A name is matched whatever its case, and cells lose their padding.

    `cells` holds the rows end to end, which is much quicker than a list for each.
    `source` and `lines` say where each row came from, for messages.
    """

    columns: tuple[str, ...]
    cells: Sequence[str] = field(repr=False)
    lines: Sequence[int] = field(repr=False)
    source: str = "the table"
    separator: str = ","

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return bool(self._matches(column))

    def name(self, column: str) -> str:
        """The table's own spelling of a column's name."""
        return self.columns[self._index(column)]

    def where(self, row: int) -> str:
        """The file and line of a row, to open a message with."""
        return f"{self.source}, line {self.lines[row]}"

    def text(self, column: str) -> list[str]:
        """A column's cells as text."""
        distinct, codes = self.coded(column)
        return [distinct[code] for code in codes.tolist()]

    def coded(self, column: str) -> tuple[list[str], np.ndarray]:
        """A column as texts in order of appearance, and each row's index among them.

        Texts that differ only in their padding are listed once for each form.
        """
        seen: defaultdict[str, int] = defaultdict(count().__next__)
        cells = self.cells[self._index(column) :: len(self.columns)]
        codes = np.fromiter(map(seen.__getitem__, cells), np.intp, len(cells))
        return [unescape(cell.strip()) for cell in seen], codes

    def labels(self, column: str) -> np.ndarray:
        """A column that names groups, such as listeners, as an array of text.

        Names that differ only in letter case, Unicode form or a final full stop are one group,
        under the first spelling.
        """
        distinct, codes = self.coded(column)
        first: dict[str, str] = {}
        names = [
            first.setdefault(unicodedata.normalize("NFKC", cell).casefold().rstrip("."), cell)
            for cell in distinct
        ]
        if merged := [f"{a!r} as {b!r}" for a, b in zip(distinct, names, strict=True) if a != b]:
            _log.warning("%s: in %s, read %s.", self.source, column, ", ".join(merged[:5]))
        return np.array(names, dtype=str)[codes]

    def keep(self, rows: np.ndarray) -> Table:
        """The table with only the rows where `rows` is true."""
        cells = compress(self.cells, rows.repeat(len(self.columns)).tolist())
        return replace(self, cells=list(cells), lines=list(compress(self.lines, rows.tolist())))

    def numbers(self, column: str) -> np.ndarray:
        """A column as float64, NaN where a cell is empty or says that it has no value."""
        distinct, codes = self.coded(column)
        decimal_comma = self._has_decimal_commas(column, distinct)
        parsed = []
        for cell in distinct:
            try:
                parsed.append(_parse_number(cell, decimal_comma))
            except ValueError:
                raise InputError(
                    f"{self._first(column, cell)}; write a plain number, or leave the cell empty"
                ) from None
        values = np.array(parsed, dtype=np.float64)[codes]
        self._refuse_totals(values)
        return values

    def records(self) -> list[dict[str, str]]:
        """Each row as a dictionary of text, under the table's own column names."""
        names = [name for name in self.columns if name]
        cells = zip(*map(self.text, names), strict=True)
        return [dict(zip(names, row, strict=True)) for row in cells]

    def _first(self, column: str, cell: str) -> str:
        return f"{self.where(self.text(column).index(cell))}: {self.name(column)} is {cell!r}"

    def _matches(self, column: str) -> list[int]:
        exact = [i for i, name in enumerate(self.columns) if name == column]
        key = column_key(column)
        return exact or [i for i, name in enumerate(self.columns) if column_key(name) == key]

    def _index(self, column: str) -> int:
        matches = self._matches(column)
        if not matches:
            names = ", ".join(repr(name) for name in self.columns if name)
            raise InputError(f"{self.source} has no column {column!r}; its columns are {names}")
        if len(matches) > 1:
            raise InputError(
                f"{self.source} has {len(matches)} columns named {column!r}; rename all but one"
            )
        return matches[0]

    def _has_decimal_commas(self, column: str, distinct: list[str]) -> bool:
        commas = [cell for cell in distinct if "," in cell]
        if not commas:
            return False
        undecided = self.separator != ";" and all(map(_MAY_BE_THOUSANDS.fullmatch, commas))
        if undecided or any("." in cell for cell in distinct):
            raise InputError(
                f"{self._first(column, commas[0])}, "
                "where the comma may mark decimals or thousands; "
                "write the column with one decimal mark and no thousands separators"
            )
        return True

    def _refuse_totals(self, values: np.ndarray) -> None:
        if len(values) < 3 or _TOTALS.isdisjoint(map(column_key, self.cells[-len(self.columns) :])):
            return
        if values[-1] and math.isclose(values[-1], np.nansum(values[:-1]), rel_tol=1e-3):
            raise InputError(f"{self.where(-1)} is a row of totals; delete that row")


def _parse_number(cell: str, decimal_comma: bool) -> float:
    if cell.casefold() in MISSING:
        return math.nan
    if "_" in cell:  # float() would read the label 1_2 as twelve
        raise ValueError(cell)
    cell = cell.replace("\N{MINUS SIGN}", "-")
    return float(cell.replace(",", ".") if decimal_comma else cell)
