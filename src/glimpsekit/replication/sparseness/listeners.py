"""Figures 5 and 6, which need listeners: the test to run, and what its responses say."""

from collections.abc import Callable, Sequence
from pathlib import Path

from glimpsekit import listening
from glimpsekit.corpus import Utterance
from glimpsekit.corpus.transcripts import GRID_SLOTS
from glimpsekit.measures.sparseness import LI_LUTMAN_2006
from glimpsekit.plot.listening import curve_figure, scores_figure
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.sparseness.material import CONSONANT_PATTERN, consonant
from glimpsekit.replication.sparseness.rungs import Ladders
from glimpsekit.stats import Analysis
from glimpsekit.tables import write_table

_ENOUGH = 0.75  # of the consonants on offer
_LEAST_SENTENCES = 4
_SAME_RUNG = 0.01
_CORRELATION = ("Figure 5", "Correlation of kurtosis with score", 0.8)
_PAIRS = ("Figure 5", "Scores differ between all rungs but 2.5 and 4", "9 of 10 pairs")
_SLOPE = ("Equation 6", "Slope of the logistic curve", LI_LUTMAN_2006.slope)
_THRESHOLD = ("Figure 6", "Kurtosis for 50% correct", 0.99)


def is_grid(utterances: Sequence[Utterance]) -> bool:
    return all(
        len(one.words) == len(GRID_SLOTS)
        and all(map(tuple.__contains__, GRID_SLOTS, one.words, strict=True))
        for one in utterances
    )


def write_test(ladders: Ladders, fallback: Callable[[], Ladders] | None, out: Path) -> str:
    """Write `test.toml` for the tokens that reach every rung, and say what kind it is.

    Consonants are tested if enough of them get there, and otherwise the keywords of Grid sentences:
    the tokens themselves, or those of `fallback`. A test that exists is kept, with its edits.
    """
    offered, ready = ({consonant(u.name) for u in us} for us in (ladders.rows, ladders.complete))
    if None not in offered and len(ready) >= max(2, _ENOUGH * len(offered)):
        task, pattern, kind = "buttons", CONSONANT_PATTERN, f"{len(ready)} consonants"
    else:
        task, pattern, kind = "grid", None, "Grid keywords"
        if fallback and not is_grid(list(ladders.rows)):
            ladders = fallback()
        if len(ladders.complete) < _LEAST_SENTENCES or not is_grid(ladders.complete):
            return (
                "No listening test was written: it needs tokens named like asa.wav, or Grid "
                "sentences (as the speech or with --sentences), that reach all five rungs."
            )
    manifest, settings = ladders.folder / "complete.csv", out / "test.toml"
    write_table(manifest, (row for one in ladders.complete for row in ladders.rows[one]))
    if not settings.exists():
        listening.write_settings(
            settings, "ladder", manifest=manifest, task=task, answer_pattern=pattern
        )
    return (
        f"test.toml is a listening test of {kind} with the paper's procedure, on the "
        f"{len(ladders.complete)} recordings that reach all five rungs. Run it with 'glimpsekit "
        "listen serve test.toml', then repeat this command with '--responses test.toml'."
    )


def figures_5_and_6(analysis: Analysis | None, test: str) -> list[Section]:
    """The figures if there are responses. Those of simulated listeners test no claim."""
    if analysis is None:
        claims = _untestable("It needs listeners; give their responses with --responses.")
        return [Section("figure-5", "Figures 5 and 6: listeners", test, claims=claims)]
    summary, simulated = analysis.summary(), analysis.trials.simulated
    who = f"{summary['listeners']} {'simulated ' * simulated}listeners"
    why = "The responses are of simulated listeners, who are no evidence about people."
    published = (LI_LUTMAN_2006.intercept, LI_LUTMAN_2006.slope)
    return [
        Section(
            "figure-5",
            "Figure 5: scores and kurtosis",
            [test, why] if simulated else test,
            scores_figure(analysis),
            f"Scores of {who}.",
            data=summary["scores"],
            claims=_untestable(why) if simulated else _tested(analysis),
        ),
        Section(
            "figure-6",
            "Figure 6: the logistic curve",
            LI_LUTMAN_2006.limits,
            curve_figure(analysis, reference=published),
            f"The curve of {who}, beside equation 6.",
            data=[analysis.fit.record()],
        ),
    ]


def _untestable(why: str) -> list[Claim]:
    claims: list[tuple[str, str, float | str]] = [_CORRELATION, _PAIRS, _SLOPE, _THRESHOLD]
    return [Claim.untestable(*claim, why) for claim in claims]


def _tested(analysis: Analysis) -> list[Claim]:
    fit, too_few = analysis.fit, "There are too few listeners or conditions."
    estimates = (
        (_CORRELATION, analysis.correlations.get(("kurtosis", "listeners and conditions"))),
        (_SLOPE, fit.curve.slope_interval() if fit.curve else None),
        (_THRESHOLD, fit.threshold_50),
    )
    claims = [
        Claim.near(*claim, ours) if ours else Claim.untestable(*claim, fit.reason or too_few)
        for claim, ours in estimates
    ]
    return [claims[0], _pairs(analysis) or Claim.untestable(*_PAIRS, too_few), *claims[1:]]


def _pairs(analysis: Analysis) -> Claim | None:
    names = [name.lower() for name in analysis.scores.conditions]
    x = analysis.scores.condition_means(analysis.trials.x)
    pairs = [p for p in analysis.comparisons if "clean" not in (names[p.first], names[p.second])]
    if not pairs:
        return None
    differ = [pair.p_holm < 0.05 for pair in pairs]
    expected = [min(x[pair.first], x[pair.second]) < 2.5 - _SAME_RUNG for pair in pairs]
    return Claim.judged(
        *_PAIRS,
        f"{sum(differ)} of {len(pairs)} pairs",
        holds=[any(differ), differ == expected],
        rule="The same pairs differ, by t tests with Holm's correction; in part if any do.",
    )
