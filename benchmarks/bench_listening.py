"""The statistics of a listening test, beside pandas, SciPy and statsmodels.

Run as a script, this file is the peer's command line. `listening_load.py` times the server.
"""

import sys
import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cli, python
from scipy import optimize, special, stats
from statsmodels.discrete.discrete_model import Logit
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests


def logit(trials, **options):
    design = np.column_stack([np.ones(len(trials)), trials["snr"]])
    return Logit(trials["score"].to_numpy(), design).fit(disp=0, **options)


def logit_by_listener(trials):
    groups = pd.factorize(trials["listener"])[0]
    return logit(trials, cov_type="cluster", cov_kwds={"groups": groups}).conf_int()


def peer_analysis(path):
    """The curve, each listener's curve, both ANOVAs, corrected pairs and the correlation."""
    trials = pd.read_csv(path)
    cells = trials.groupby(["listener", "snr"], as_index=False)["score"].mean()
    columns = cells.pivot(index="listener", columns="snr", values="score").to_numpy().T
    return (
        logit_by_listener(trials),
        [logit(own).conf_int() for _, own in trials.groupby("listener")],
        stats.f_oneway(*columns),
        AnovaRM(cells, "score", "listener", ["snr"]).fit(),
        multipletests([stats.ttest_rel(*two).pvalue for two in combinations(columns, 2)]),
        stats.pearsonr(cells["snr"], cells["score"]),
    )


def peer_lapse_fit(x, correct):
    def cost(values):
        p = 0.5 + (0.5 - values[2]) * special.expit(values[0] + values[1] * x)
        return -np.log(np.where(correct, p, 1 - p) + 1e-12).sum()

    return optimize.minimize(cost, [0, 0.1, 0.02], bounds=[(None, None), (None, None), (0, 0.1)])


def cases(data):
    import glimpsekit as gk  # kept out of the peer's start-up

    path = data / "listeners" / "sentence_keywords.csv"
    trials = pd.read_csv(path, index_col=0)
    for name, part in (("400", trials.sample(400, random_state=0)), ("28,800", trials)):
        columns = (part[column].to_numpy() for column in ("snr", "score"))
        yield Case(
            f"Curve with intervals over listeners, {name} trials",
            partial(gk.stats.fit_curve, *columns, listeners=part["listener"].to_numpy()),
            partial(logit_by_listener, part),
            "statsmodels",
            repeats=10,
        )
    choices = pd.read_csv(data / "listeners" / "aba_ada_trials.csv")
    x, correct = choices["snr_db"].to_numpy(), choices["correct"].to_numpy()
    yield Case(
        "Curve with guess and lapse rates, 36,000 trials",
        partial(gk.stats.fit_curve, x, correct, guess=0.5, lapse=None),
        partial(peer_lapse_fit, x, correct),
        "scipy.optimize",
    )
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.csv")
        copies = (trials.assign(listener=trials["listener"] + f"-{k}") for k in range(10))
        pd.concat(copies).to_csv(large)
        for name, table in (("28,800", path), ("288,000", large)):
            yield Case(
                f"Whole analysis of a table, {name} trials",
                lambda table=table: gk.listening.analyze(table, x="snr", correct="score").summary(),
                partial(peer_analysis, table),
                "pandas, statsmodels",
                repeats=2,
            )
            yield Case(
                f"`listen analyze`, {name} trials",
                partial(cli, "listen", "analyze", table, "--x=snr", "--correct=score", "--json"),
                partial(python, __file__, table),
                "pandas, statsmodels",
                repeats=2,
                warm=False,
            )


if __name__ == "__main__":
    print(peer_analysis(sys.argv[1])[0])
