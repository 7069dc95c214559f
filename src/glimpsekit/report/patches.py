"""Pages on patch sizes, on the choice of components, and on a patch model's evaluation."""

from glimpsekit.patches import ComponentChoice, Evaluation, SizeSurvey
from glimpsekit.plot.patch_scores import likelihood_figure, separation_figure
from glimpsekit.plot.patch_sizes import components_figure, shapes_figure, sizes_figure
from glimpsekit.report.page import Page
from glimpsekit.scenes import Scene


def sizes_page(survey: SizeSurvey, share: float, example: Scene, subtitle: str) -> Page:
    """Cleanness by size, and each channel's largest patch that is clean `share` of the time."""
    page = Page("Patch sizes", subtitle)
    page.figure(
        sizes_figure(survey),
        "A patch is clean when one source explains more than 95% of its cells. A source explains "
        "a cell where the mixture exceeds it by less than the tolerance.",
    )
    page.heading("A shape for each channel")
    page.figure(
        shapes_figure(survey, survey.shapes(share), example),
        f"The largest patch that is clean at least {share:.0%} of the time.",
    )
    page.table(survey.shape_records(share))
    return page


def selection_page(choice: ComponentChoice, subtitle: str) -> Page:
    """The best count of components at each channel."""
    page = Page("Components by channel", subtitle)
    page.figure(components_figure(choice), "Cross-validation, with folds split by utterance.")
    page.table(choice.best_records())
    return page


def evaluation_page(evaluation: Evaluation, name: str, subtitle: str) -> Page:
    """Likelihoods of each class of patch, and how well each score separates the classes."""
    page = Page(f"Patch model {name}", subtitle)
    page.text(
        "The task is to tell patches that the target dominates from all the others. Figures are "
        "means over channels. The two energy scores are baselines that know only a patch's level."
    )
    page.table(evaluation.summary())
    page.figure(separation_figure(evaluation))
    page.heading("Likelihoods")
    page.figure(
        likelihood_figure({name: evaluation}),
        "Background patches are the masker's. In ambiguous ones, neither source dominates.",
    )
    return page
