"""Figures 1 and 2: kurtosis against the number of talkers, and against glimpse area."""

from itertools import combinations

import numpy as np

from glimpsekit.plot.sparseness import glimpse_area_figure, talkers_figure
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.sparseness.conditions import TALKERS, Measurements
from glimpsekit.stats import bootstrap_interval, correlation, holm, mean_interval
from glimpsekit.stats.intervals import t_test_p_value

_LABELS = [f"{talkers:g}" for talkers in TALKERS]
_BEYOND_16 = [index for index, talkers in enumerate(TALKERS) if talkers > 16]
_LISTENERS = "It rests on the scores of Cooke's listeners, for his tokens."


def figure_1(measured: Measurements) -> Section:
    values = measured.of("kurtosis")
    means = values.mean(axis=0)
    rises = [i for i in range(1, len(means)) if means[i] > means[i - 1]]
    clear_rises = [i for i in rises if _p_value(values[:, i], values[:, i - 1]) < 0.05]
    spread = bootstrap_interval(values, lambda rows: rows[:, 0].std() / rows[:, 1:].std(0).max())
    steady = mean_interval(values[:, -1])
    claims = [
        Claim.judged(
            "Figure 1",
            "Kurtosis falls continuously as talkers are added",
            "11 of 11 steps",
            f"{11 - len(rises)} of 11 steps",
            holds=bool(means[0] > means[-1]) and not clear_rises,
            rule="The mean falls from end to end, and no step rises with p < 0.05.",
        ),
        Claim.judged(
            "Figure 1",
            "The spread is greatest with one talker (its ratio to the next)",
            "over 1",
            spread,
            holds=spread.low > 1,
            rule="The interval of the ratio of standard deviations lies above 1.",
        ),
        Claim.judged(
            "Section 3.1.2",
            "With many talkers the mixture nears a Gaussian (kurtosis in steady noise)",
            "towards 0",
            steady,
            holds=max(-steady.low, steady.high) < means[0] / 10,
            rule="The interval is nearer to 0 than a tenth of the mean with one talker.",
        ),
    ]
    return Section(
        "figure-1",
        "Figure 1: kurtosis and the number of talkers",
        "Each token is mixed at -6 dB with speech-shaped noise that has the envelope of N-talker "
        "babble. N = inf is the steady noise.",
        talkers_figure(_LABELS, values),
        "Boxes hold the middle 95% of tokens, with the median; whiskers reach the extremes.",
        data=[
            {"talkers": label, "kurtosis": value}
            for label, column in zip(_LABELS, values.T, strict=True)
            for value in column
        ],
        claims=claims,
    )


def t_tests(measured: Measurements) -> Section:
    pairs = list(combinations(_BEYOND_16, 2))
    table = [{"talkers": _LABELS[first], "against": _LABELS[second]} for first, second in pairs]
    claims = []
    for name, words in (("kurtosis", "Kurtosis"), ("gp", "Glimpse area")):
        values = measured.of(name)
        raw = np.array([_p_value(values[:, first], values[:, second]) for first, second in pairs])
        corrected = holm(raw)
        for row, p_value, p_holm in zip(table, raw, corrected, strict=True):
            row |= {f"{name}_p": p_value, f"{name}_p_holm": p_holm}
        claims.append(
            Claim.judged(
                "Section 3.1.2",
                f"{words} does not differ among the maskers beyond N = 16",
                "no pair differs",
                f"{np.sum(corrected < 0.05)} of {len(pairs)} differ",
                holds=bool(corrected.min() >= 0.05),
                rule="No pair has p < 0.05 after Holm's correction.",
            )
        )
    densest, steady = measured.of("masker_kurtosis").mean(axis=0)[-2:]
    return Section(
        "t-tests",
        "The t tests beyond N = 16",
        "Student's t test for two independent samples, on each pair of maskers. The paper does not "
        "say which pairs it compared, or whether it corrected for their number. However dense a "
        f"babble is, its envelope still wavers: the masker's own kurtosis is {densest:.2f} with "
        f"512 talkers, and {steady:.2f} unmodulated.",
        table=table,
        claims=claims,
    )


def figure_2(measured: Measurements) -> Section:
    kurtosis, gp, masker = (measured.of(name) for name in ("kurtosis", "gp", "masker_kurtosis"))
    found = correlation(kurtosis.mean(axis=0), gp.mean(axis=0))
    inner = correlation(kurtosis.mean(axis=0)[1:-1], gp.mean(axis=0)[1:-1])
    alone = correlation(masker.mean(axis=0), gp.mean(axis=0))
    claims = [
        Claim.near("Figure 2", "Correlation of kurtosis with glimpse area", 0.993, found),
        Claim.judged(
            "Figure 2",
            "That correlation is positive and significant",
            "p < 0.01",
            f"p = {found.p_value:.1g}",
            holds=found.value > 0 and found.p_value < 0.01,
            rule="Two-sided, over the twelve condition means.",
        ),
        Claim.untestable("Section 3.1.3", "Correlation of kurtosis with scores", 0.97, _LISTENERS),
        Claim.untestable(
            "Section 3.1.3", "Correlation of glimpse area with scores", 0.955, _LISTENERS
        ),
    ]
    data = [
        {"talkers": label, "kurtosis": k, "gp": area, "masker_kurtosis": own}
        for label, k, area, own in zip(
            _LABELS, kurtosis.mean(axis=0), gp.mean(axis=0), masker.mean(axis=0), strict=True
        )
    ]
    return Section(
        "figure-2",
        "Figure 2: kurtosis and glimpse area",
        "A cell is glimpsed where the speech exceeds the masker by 3 dB. Without the two ends, N = "
        f"1 and inf, r is {inner.value:.3f}. The masker's own kurtosis, with no speech in it, "
        f"gives r = {alone.value:.3f}.",
        glimpse_area_figure(_LABELS, kurtosis, gp, found.value),
        "Means over tokens, with standard errors, labelled by N.",
        data=data,
        claims=claims,
    )


def _p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Student's t test for two independent samples of one size."""
    error = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / len(first))
    return t_test_p_value((first.mean() - second.mean()) / error, 2 * len(first) - 2)
