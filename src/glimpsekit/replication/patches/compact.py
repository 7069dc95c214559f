"""Section 4.4: what the truncated DCT keeps, the components that it needs, and what it saves."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glimpsekit import patches
from glimpsekit.auditory import ratemap
from glimpsekit.corpus import Utterance
from glimpsekit.parallel import map_ordered
from glimpsekit.plot.patch_sizes import components_figure
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.patches.figure_4 import TOO_LITTLE_SPEECH
from glimpsekit.replication.patches.study import Study
from glimpsekit.stats import mean_interval

_SHAPE = (12, 8)
_EVERY = 16
_RAW_COMPONENTS, _DCT_COMPONENTS = 200, 800


def section(study: Study) -> Section:
    """Reconstruction of clean test sentences, and cross-validation of diagonal mixtures."""
    sentences = study.parts["test"][: study.plan.pairs]
    kept, error_db = np.transpose(
        list(map_ordered(_reconstruct, sentences, label="DCT", **study.running))
    )
    choice = patches.select_components(
        study.training,
        channels=_SHAPE[0],
        frames=_SHAPE[1],
        features="dct",
        covariance="diagonal",
        counts=study.plan.dct_counts,
        every=_EVERY,
        prior=0.0,
        **study.resumable,
    )
    best = mean_interval([row["components"] for row in choice.best_records()])
    cells, coefficients = patches.dct_basis(*_SHAPE).shape
    raw, free = (_RAW_COMPONENTS * (1 + cells + n) for n in (cells**2, cells * (cells + 1) // 2))
    compact = _DCT_COMPONENTS * (1 + 2 * coefficients)
    count, share = "Diagonal components that DCT patches need", mean_interval(kept)
    return Section(
        "dct",
        "Section 4.4: the compact encoding",
        [
            f"The lowest {coefficients} of {cells} coefficients rebuild patches with an RMS error "
            f"of {error_db.mean():.1f} dB.",
            f"A low channel's raw model stores {raw:,} numbers, of which {free:,} are free, since "
            f"covariances are symmetric. The DCT model has {compact:,}: {raw / compact:.1f} or "
            f"{free / compact:.1f} times fewer.",
        ],
        components_figure(choice),
        "Cross-validation of diagonal mixtures on DCT patches.",
        data=choice.records(),
        claims=[
            Claim.judged(
                "Section 4.4",
                "A quarter of the DCT is enough: the share of each patch's variance it keeps",
                "enough",
                share,
                holds=share.low >= 0.9,
                rule="The paper gives no criterion. Ours is 90% of the variance within patches.",
            ),
            Claim.untestable("Section 4.4", count, 800, TOO_LITTLE_SPEECH)
            if study.plan.reduced
            else Claim.judged(
                "Section 4.4",
                count,
                800,
                best,
                holds=600 <= best.value <= 1200,
                rule="The mean over channels is within one step of 800 among the counts tried.",
            ),
            Claim.near(
                "Section 4.4", "Millions of parameters in a raw model", 2, raw / 1e6, tolerance=0.2
            ),
            Claim.near(
                "Section 4.4", "Factor by which the DCT cuts them", 40, raw / compact, tolerance=10
            ),
        ],
    )


def _reconstruct(sentence: Utterance) -> tuple[float, float]:
    """Share of the variance about each patch's mean that is kept, and the RMS error in dB."""
    basis = patches.dct_basis(*_SHAPE)
    raw = sliding_window_view(ratemap(sentence.trimmed()).db, _SHAPE).reshape(-1, len(basis))
    error = np.mean((raw - raw @ basis @ basis.T) ** 2)
    return float(1 - error / raw.var(axis=1).mean()), float(np.sqrt(error))
