"""Figure 4: the number of components by channel."""

from collections.abc import Callable

from glimpsekit import patches
from glimpsekit.plot.patch_sizes import components_figure
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.patches.study import Study
from glimpsekit.stats import Interval, mean_interval

TOO_LITTLE_SPEECH = "The best count grows with the speech, and this run has less than the paper."


def section(study: Study) -> Section:
    """Five-fold cross-validation on 6 x 4 patches, by maximum likelihood as in the paper."""
    plan = study.plan
    choice = patches.select_components(
        study.training, counts=plan.counts, every=plan.every, prior=0.0, **study.resumable
    )

    def best(where: Callable[[float], bool]) -> Interval:
        rows = [row for row in choice.best_records() if where(row["centre_hz"])]
        return mean_interval([row["components"] for row in rows])

    low, high = best(lambda hz: hz <= 1000), best(lambda hz: hz >= 1500)
    below, above = "Components needed up to 1 kHz", "Components needed above 1.5 kHz"
    counts = [
        Claim.untestable("Figure 4", below, "over 200", TOO_LITTLE_SPEECH),
        Claim.untestable("Figure 4", above, 100, TOO_LITTLE_SPEECH),
    ]
    if not plan.reduced:
        rule = "The mean over those channels is over 200."
        counts = [
            Claim.judged("Figure 4", below, "over 200", low, holds=low.value > 200, rule=rule),
            Claim.near("Figure 4", above, 100, high, tolerance=25),
        ]
    return Section(
        "figure-4",
        "Figure 4: components by channel",
        f"{len(choice.by_channel)} channels were tried, each with {len(plan.counts)} counts from "
        f"{min(plan.counts)} to {max(plan.counts)}. Intervals are over channels.",
        components_figure(choice),
        "The paper's figure 4 is the left panel.",
        data=choice.records(),
        claims=[
            *counts,
            Claim.judged(
                "Figure 4",
                "Low channels need more components than high ones: the ratio",
                "about 2",
                low.value / high.value,
                holds=[low.value > high.value, low.value >= 1.5 * high.value],
                rule="The ratio of the two means is above 1, and it is at least 1.5.",
            ),
        ],
    )
