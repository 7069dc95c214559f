"""The report on many files: each condition's means, the worst files and the failures."""

from collections.abc import Sequence
from typing import Any

from glimpsekit.measures.names import MEANINGS
from glimpsekit.plot.analysis import conditions_figure
from glimpsekit.report.page import Page

Rows = Sequence[dict[str, Any]]


def batch_page(
    counts: dict[str, int], means: Rows, ranking: str, worst: Rows, failures: Rows
) -> Page:
    """`means` has a row for each group, SNR and measure; `worst` is ordered by `ranking`."""
    page = Page("Glimpse analysis by condition")
    page.highlights({label: f"{count:,}" for label, count in counts.items()})
    if names := list(dict.fromkeys(row["measure"] for row in means)):
        page.heading("By condition")
        page.figure(conditions_figure(means, names), "Means over files, with 95% intervals.")
        page.table(_side_by_side(means))
        page.table([{"measure": name, "meaning": MEANINGS[name]} for name in names])
    if worst:
        page.heading(f"The worst files, by {ranking}")
        page.table([{k: v for k, v in row.items() if v is not None} for row in worst])
    if failures:
        page.heading("Files that failed")
        page.table(failures)
    return page


def _side_by_side(means: Rows) -> Rows:
    table: dict[tuple[str, Any], dict[str, Any]] = {}
    for row in means:
        labels = {"condition": row["group"], "snr_db": row["snr_db"], "files": 0}
        line = table.setdefault((row["group"], row["snr_db"]), labels)
        line["files"] = max(line["files"], row["files"])
        span = "" if row["high"] is None else f" \u00b1{row['high'] - row['mean']:.3f}"
        line[row["measure"]] = f"{row['mean']:.3f}{span}"
    return [{k: cell for k, cell in line.items() if cell is not None} for line in table.values()]
