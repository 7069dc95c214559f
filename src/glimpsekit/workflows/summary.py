"""Means by condition and the worst files, gathered row by row in flat memory."""

import math
import operator
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from glimpsekit.stats.intervals import critical_value

Record = dict[str, Any]

_LISTED = 10
_MOST_CONDITIONS = 240
_RANKING = ("stoi", "estoi", "gp", "blind_gp", "hegp", "dwgp", "extended_gp", "sii")


class Summary:
    """Takes the rows of a batch. `by_snr` says that SNRs were set, and so are conditions."""

    def __init__(self, names: Sequence[str], *, by_snr: bool) -> None:
        self.names, self._by_snr = names, by_snr
        self.ranking = next((name for name in _RANKING if name in names), names[0])
        self.rows = self.failed = 0
        self.failures: list[Record] = []
        # Count, mean and summed squares about it, as Welford keeps them.
        self._moments: dict[tuple[str, Any], dict[str, list[float]]] = {}
        self._worst: dict[str, Record] = {}
        self._score = operator.itemgetter(self.ranking)

    def add(self, row: Record) -> None:
        self.rows += 1
        if row["error"]:
            self.failed += 1
            if self.failed <= 5 * _LISTED:
                self.failures.append({"file": row["file"], "error": row["error"]})
            return
        ear = None if row["audio_channel"] is None else f"audio channel {row['audio_channel']}"
        parts = (row.get("condition") or row.get("noise"), ear)
        condition = ", ".join(filter(None, parts)) or "all", row["snr_db"] if self._by_snr else None
        if condition not in self._moments and len(self._moments) >= _MOST_CONDITIONS:
            condition = "all others", None
        moments = self._moments.setdefault(condition, defaultdict(lambda: [0, 0.0, 0.0]))
        for name in self.names:
            if (value := row[name]) is not None:
                count, mean, squares = moments[name]
                moved = mean + (value - mean) / (count + 1)
                moments[name] = [count + 1, moved, squares + (value - mean) * (value - moved)]
        if row[self.ranking] is not None:
            entry = {"file": row["file"], "condition": condition[0], "snr_db": row.get("snr_db")}
            self._rank({**entry, self.ranking: row[self.ranking]})

    def _rank(self, entry: Record) -> None:
        """Keep the lowest row of each of the worst files."""
        self._worst[entry["file"]] = min(
            self._worst.get(entry["file"], entry), entry, key=self._score
        )
        if len(self._worst) > _LISTED:
            del self._worst[self.worst()[-1]["file"]]

    def means(self) -> list[Record]:
        """Each condition's mean of each measure over files, with its 95% interval."""
        return [
            {"group": group, "snr_db": snr_db, "measure": name, **_interval(*moments[name])}
            for (group, snr_db), moments in self._moments.items()
            for name in self.names
            if name in moments
        ]

    def worst(self) -> list[Record]:
        """The files with the lowest `ranking` measure in any condition, lowest first."""
        return sorted(self._worst.values(), key=self._score)


def _interval(count: float, mean: float, squares: float) -> Record:
    if count < 2:
        return {"files": count, "mean": mean, "low": None, "high": None}
    half = critical_value(degrees=count - 1) * math.sqrt(squares / (count - 1) / count)
    return {"files": count, "mean": mean, "low": mean - half, "high": mean + half}
