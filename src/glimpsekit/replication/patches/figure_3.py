"""Figure 3: the patch's shape by frequency."""

import numpy as np

from glimpsekit.patches import SizeSurvey
from glimpsekit.plot.patch_sizes import shapes_figure
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.patches.study import Study

_LOW_HZ, _HIGH_HZ = 500, 2000


def section(study: Study) -> Section:
    """Each channel's largest patch at one level of cleanness."""
    survey, scene = study.survey, study.scenes()[-1]()
    low, high = survey.centres_hz < _LOW_HZ, survey.centres_hz > _HIGH_HZ

    def gap(part: SizeSurvey) -> float:
        long, wide = part.share_by_channel(2, 8)[low], part.share_by_channel(16, 4)[high]
        return float(np.nanmean(long) - np.nanmean(wide))

    shapes = survey.shapes()
    # Near the bank's ends only narrow patches fit, which would make the claim true by itself.
    free = ~np.isnan(survey.share_by_channel(16, 4))
    typical = [
        [np.median(np.array(sizes)[band & free]) for sizes in shapes.values()]
        for band in (low, high)
    ]
    (low_channels, low_frames), (high_channels, high_frames) = typical
    return Section(
        "figure-3",
        "Figure 3: patch shape by frequency",
        "Each channel takes its largest patch that is clean at least 40% of the time, which is "
        f"about how often 16 x 4 is. Low means below {_LOW_HZ} Hz, and high above {_HIGH_HZ} Hz.",
        shapes_figure(survey, shapes, scene),
        "The paper's figure 3 is the left panel.",
        data=survey.shape_records(),
        claims=[
            Claim.near(
                "Section 3.2",
                "2 x 8 at low frequencies is as clean as 16 x 4 at high: the difference",
                0.0,
                survey.interval(gap),
                tolerance=0.05,
            ),
            Claim.judged(
                "Figure 3",
                "Patches are narrow and long at low frequencies, wide and brief at high",
                "2 x 8, 16 x 4",
                f"{low_channels:g} x {low_frames:g}, {high_channels:g} x {high_frames:g}",
                holds=[low_channels < high_channels, low_frames > high_frames],
                rule="Where every width fits, the median low shape is narrower, and it is longer.",
            ),
        ],
    )
