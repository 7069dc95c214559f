"""The whole of "Model-driven detection of clean speech patches in noise", in one call."""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

from glimpsekit.errors import check_count
from glimpsekit.parallel import Progress
from glimpsekit.replication.claims import Replication
from glimpsekit.replication.patches import compact, figure_1, figure_2, figure_3, figure_4, figure_5
from glimpsekit.replication.patches.study import QUICK, Plan, Study
from glimpsekit.storage import PathLike

_PAPER_TALKER = "s5"


def replicate_patches(
    corpus: PathLike,
    *,
    out: PathLike,
    talker: str = "s1",
    quick: bool | Plan = False,
    every: int | None = None,
    step: int | None = None,
    rng: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Replication:
    """Rerun the paper on a Grid `corpus`, and save the report in `out`, where runs also resume.

    Model selection is most of the work. `every` tries one channel in that many, and `step` spaces
    the counts from 50 to 300; the paper has 1 and 10. `quick` shrinks everything, or is a `Plan`.
    """
    plan = quick if isinstance(quick, Plan) else QUICK if quick else Plan()
    if every is not None:
        plan = replace(plan, every=check_count("every", every, high=12))
    if step is not None:
        plan = replace(plan, counts=tuple(range(50, 301, check_count("step", step, high=250))))
    seed = check_count("the seed", rng, low=0)
    study = Study(Path(corpus), talker, Path(out), plan, seed, executor, progress)
    if len(study.training) < plan.sentences:
        study = replace(study, plan=replace(plan, sentences=len(study.training)))
    differences = _differences(study)
    experiments = (
        figure_1.section,
        figure_2.tolerance_section,
        figure_2.section,
        figure_3.section,
        figure_4.section,
        figure_5.section,
        compact.section,
    )
    replication = Replication(
        "Replication: clean speech patches in noise",
        "Laidler, Cooke and Lawrence (2007), "
        "Model-driven detection of clean speech patches in noise",
        differences,
        [experiment(study) for experiment in experiments],
    )
    replication.save(out)
    return replication


def _differences(study: Study) -> list[str]:
    plan, paper, pairs = study.plan, Plan(), study.pairs()
    maskers = {
        kind: ", ".join(sorted({pair.masker.talker for pair in pairs if pair.kind == kind}))
        for kind in dict.fromkeys(pair.kind for pair in pairs)
    }
    notes = [
        "The maskers of the test pairs are: "
        + "; ".join(f"{kind}, {talkers}" for kind, talkers in maskers.items())
        + ". The paper draws on all of Grid. Talkers above s34 are from Lombard Grid.",
        "Sentences are cut to their first and last words, and the masker is cut or padded to the "
        "target's length.",
        "The models see ratemaps at 16 kHz, relative to each sound's active speech level. Those of "
        "figure 5 have a weak covariance prior and 1 dB squared added to each variance, and drop "
        "poor restarts early. Models of other patch sizes have one restart. The paper states no "
        "level and no regularisation.",
        "Model selection has one start for each fit. For the DCT it tries one channel in 16.",
        "The recogniser is our own, with whole-word models, and is told the target's level.",
    ]
    if study.talker != _PAPER_TALKER:
        notes.insert(
            0, f"The target is Grid talker {study.talker}. The paper's is {_PAPER_TALKER}."
        )
    if (plan.every, plan.counts) != (paper.every, paper.counts):
        notes.append(
            f"Figure 4 tries one channel in {plan.every} and {len(plan.counts)} counts. The paper "
            f"tries every channel and {len(paper.counts)} counts."
        )
    if plan.reduced or plan.changes:
        notes.append(
            f"This reduced run has {plan.sentences} training sentences and {plan.pairs} pairs"
            f"{', and small models' if plan.changes else ''}. The paper has 500 and 100."
        )
    return notes
