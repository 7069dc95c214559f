"""Section 3.1 and figure 2: the tolerance, and cleanness by patch size."""

from glimpsekit import patches
from glimpsekit.plot.patch_sizes import sizes_figure
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.patches.study import Study

_PUBLISHED_DB = 3.8


def tolerance_section(study: Study) -> Section:
    """The search for epsilon, which the paper makes on development mixtures."""
    survey = patches.survey_sizes(study.scenes("development"), **study.running)
    published = patches.TOLERANCES_DB.searchsorted(_PUBLISHED_DB)
    return Section(
        "tolerance",
        "Equation 1: the tolerance",
        f"On the development pairs at 0 dB, the best tolerance is {survey.best_tolerance_db:g} dB. "
        f"It gives {survey.unique_shares.max():.2%} of cells to exactly one source, and the "
        f"paper's 3.8 dB gives {survey.unique_shares[published]:.2%}.",
        data=survey.tolerance_records(),
        claims=[
            Claim.near(
                "Section 3.1",
                "The best tolerance, in dB",
                _PUBLISHED_DB,
                survey.interval(lambda s: s.best_tolerance_db),
                tolerance=0.25,
            ),
            Claim.near(
                "Section 3.1",
                "Share of cells that 3.8 dB gives to exactly one source",
                0.91,
                survey.interval(lambda s: float(s.unique_shares[published])),
                tolerance=0.005,
            ),
        ],
    )


def section(study: Study) -> Section:
    """The clean share of each size, on the test pairs at 0 dB."""
    survey = study.survey
    slower = survey.interval(lambda s: s.share(16, 2) - s.share(2, 16))
    lead = survey.interval(lambda s: s.share(16, 4) - max(s.share(8, 8), s.share(4, 16)))
    return Section(
        "figure-2",
        "Figure 2: cleanness by patch size",
        f"Of 2 x 2 patches, {survey.share(2, 2):.0%} are clean; of 16 x 4, "
        f"{survey.share(16, 4):.0%}; of 12 x 8, {survey.share(12, 8):.0%}; "
        f"and of 16 x 16, {survey.share(16, 16):.0%}.",
        sizes_figure(survey),
        "Both panels are for the test pairs at 0 dB.",
        data=survey.records(),
        claims=[
            Claim.judged(
                "Figure 2",
                "Duration costs more than bandwidth: clean share of 16 x 2 less that of 2 x 16",
                "above 0",
                slower,
                holds=slower.low > 0,
                rule="The interval is above 0.",
            ),
            Claim.judged(
                "Abstract",
                "16 x 4 is a good size: its clean share less the better of 8 x 8 and 4 x 16",
                "above 0",
                lead,
                holds=lead.low > 0,
                rule="It is the cleanest shape of 64 cells: the interval is above 0.",
            ),
        ],
    )
