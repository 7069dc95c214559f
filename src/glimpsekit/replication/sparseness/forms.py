"""Beyond the paper: how well each form of kurtosis tracks glimpse proportion, and where not."""

from glimpsekit.replication.claims import Section
from glimpsekit.replication.sparseness.conditions import (
    BANDS,
    CLICK_DB,
    FORMS,
    SWEEPS,
    WINDOW_S,
    Measurements,
)
from glimpsekit.stats import correlation


def forms_section(measured: Measurements) -> Section:
    """Pearson's r of each form with glimpse proportion, for each sweep and for all together."""
    unclicked = [one for sweep in SWEEPS.values() for one in sweep if not one.clicks]
    table = []
    for name, conditions in {**SWEEPS, "All without clicks": [*dict.fromkeys(unclicked)]}.items():
        values = {form: measured.of(form, conditions) for form in ("gp", *FORMS)}
        views = {
            "condition means": {form: cells.mean(axis=0) for form, cells in values.items()},
            "files": {form: cells.ravel() for form, cells in values.items()},
            "files, within a condition": {
                form: (cells - cells.mean(axis=0)).ravel() for form, cells in values.items()
            },
        }
        for over, view in views.items():
            found = {form: correlation(view[form], view["gp"]).value for form in FORMS}
            table.append({"conditions": name, "over": over, **found})
    return Section(
        "forms",
        "Beyond the paper: each form of kurtosis against glimpse proportion",
        [
            "Each number is Pearson's r with glimpse proportion. The paper's own is the first: "
            "plain kurtosis over condition means. The rows over files show what a single "
            "recording's kurtosis says about its glimpses.",
            f"'robust' pulls in the outermost 1% of samples. 'sliding' is the mean, on a log "
            f"scale, over windows of {WINDOW_S:g} s. 'by_band' is that mean over {BANDS} gammatone "
            f"channels, and 'by_band_and_time' over both. A click is one sample {CLICK_DB:g} dB "
            "above the RMS level, in every other file. Data: measurements.csv.",
        ],
        table=table,
    )
