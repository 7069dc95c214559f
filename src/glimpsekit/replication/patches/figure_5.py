"""Figure 5: the likelihoods of target, background and ambiguous patches."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from glimpsekit.patches import Evaluation, PatchClass
from glimpsekit.plot.patch_scores import likelihood_figure
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.patches.study import Study
from glimpsekit.stats import Interval

_LOW, _HIGH = slice(0, 28), slice(35, None)  # Channels up to 1 kHz, and from 1.5 kHz.
TARGET, BACKGROUND, AMBIGUOUS = PatchClass.TARGET, PatchClass.BACKGROUND, PatchClass.AMBIGUOUS


def section(study: Study) -> Section:
    """The paper's raw and DCT models, and raw models of other sizes, on the test pairs at 0 dB."""
    shown = {"Raw, 12 x 8": study.evaluated("raw"), "DCT, 12 x 8": study.evaluated("dct")}
    others = {
        f"Raw, {channels} x {frames}": study.evaluated(
            "raw", channels=channels, frames=frames, restarts=1
        )
        for channels, frames in study.plan.other_sizes
    }
    raw, dct = shown.values()
    claims, kinds = _trends(raw), [pair.kind for pair in study.pairs()]
    return Section(
        "figure-5",
        "Figure 5: patch likelihoods",
        "The paper gives no figure of merit, so the table adds the area under the ROC curve (AUC) "
        "for target patches against the rest, beside a baseline that knows only a patch's level. "
        "It also splits the raw model's results by the kind of masker. Differences are in nats.",
        likelihood_figure(shown),
        "Left: all patches. Middle: by channel. Right: by local SNR, each column summing to 1.",
        data=[{"model": n} | row for n, e in (shown | others).items() for row in e.by_channel()],
        table=[_row(name, evaluation) for name, evaluation in (shown | others).items()]
        + [
            _row(f"Raw, 12 x 8, {kind}", raw.within(np.array(kinds)[raw.scenes] == kind))
            for kind in dict.fromkeys(kinds)
        ],
        claims=[
            *claims,
            _alike("Figure 5d-f", "The DCT shows the same trends", claims, {"DCT": dct}),
            Claim.near(
                "Section 5",
                "Raw and DCT patches separate alike: the DCT's AUC less the raw model's",
                0.0,
                dct.auc().value - raw.auc().value,
                tolerance=0.03,
            ),
            _alike("Section 4.3", "Other patch sizes give like results", claims, others),
        ],
    )


def _lead(part: Evaluation, over: PatchClass, channels: slice = slice(None)) -> float:
    return part.mean_likelihood(TARGET, channels) - part.mean_likelihood(over, channels)


def _correlation(part: Evaluation, sign: int) -> float:
    """Pearson's r of likelihood with the size of the local SNR, where that has this sign."""
    snr_db, likelihoods = part.against_local_snr()
    side = sign * snr_db > 0
    return float(np.corrcoef(abs(snr_db[side]), likelihoods[side])[0, 1])


def _trends(evaluation: Evaluation) -> list[Claim]:
    """What section 4.3 says of figure 5."""

    def positive(source: str, statement: str, found: Interval) -> Claim:
        rule = "The interval is above 0."
        return Claim.judged(source, statement, "above 0", found, holds=found.low > 0, rule=rule)

    interval = evaluation.interval
    background = interval(lambda e: _lead(e, AMBIGUOUS) - _lead(e, BACKGROUND))
    above, below = (interval(lambda e, s=s: _correlation(e, s)) for s in (1, -1))  # type: ignore[misc]
    return [
        positive(
            "Figure 5a",
            "Target patches are likelier than background ones, by",
            interval(lambda e: _lead(e, BACKGROUND)),
        ),
        positive(
            "Figure 5a",
            "Target patches are likelier than ambiguous ones, by",
            interval(lambda e: _lead(e, AMBIGUOUS)),
        ),
        Claim.judged(
            "Figure 5a",
            "Background patches are no likelier than ambiguous ones: the difference",
            "0 or less",
            background,
            holds=background.low <= 0,
            rule="The interval reaches 0 or below.",
        ),
        positive(
            "Figure 5b",
            "The target's lead over ambiguous patches is greater at low frequencies, by",
            interval(lambda e: _lead(e, AMBIGUOUS, _LOW) - _lead(e, AMBIGUOUS, _HIGH)),
        ),
        positive("Figure 5c", "Above 0 dB, likelihood rises with local SNR: r", above),
        Claim.judged(
            "Figure 5c",
            "Below 0 dB, it rises as the SNR falls, but less clearly: r",
            "above 0, smaller",
            below,
            holds=below.low > 0 and below.value < above.value,
            rule="The interval is above 0, and r is smaller than above 0 dB.",
        ),
    ]


def _alike(
    source: str, statement: str, raw: list[Claim], others: Mapping[str, Evaluation]
) -> Claim:
    same = [
        first.verdict == second.verdict
        for evaluation in others.values()
        for first, second in zip(raw, _trends(evaluation), strict=True)
    ]
    rule = f"Each verdict on figure 5 is the same for: {'; '.join(others)}."
    ours = f"{sum(same)} of {len(same)} verdicts"
    return Claim.judged(source, statement, "the same", ours, holds=same, rule=rule)


def _row(name: str, evaluation: Evaluation) -> dict[str, Any]:
    return {
        "model": name,
        **{
            kind.name.lower(): evaluation.mean_likelihood(kind)
            for kind in (TARGET, BACKGROUND, AMBIGUOUS)
        },
        "r_above_0_db": _correlation(evaluation, 1),
        "r_below_0_db": _correlation(evaluation, -1),
        "auc": evaluation.auc().value,
        "auc_energy_fitted": evaluation.auc("energy_fitted").value,
    }
