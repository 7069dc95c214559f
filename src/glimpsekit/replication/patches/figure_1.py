"""Figure 1: a fragment decoder that is given the true fragments."""

from functools import partial

from glimpsekit.measures import glimpses
from glimpsekit.parallel import map_ordered
from glimpsekit.plot.recognition import accuracy_figure
from glimpsekit.recognition import Recognizer
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.patches.study import Study
from glimpsekit.stats import mean_interval
from glimpsekit.storage import fingerprint
from glimpsekit.workflows import evaluate_recognizer
from glimpsekit.workflows.pairs import SNRS_DB, Pair

_METHODS = {"oracle": "True fragments", "none": "No fragments"}
_NO_LISTENERS = "It needs the authors' listeners."


def section(study: Study) -> Section:
    """Keyword accuracy at each SNR, and the share of cells that the target dominates."""
    pairs, worst = study.pairs(), min(SNRS_DB)
    result = evaluate_recognizer(
        _recognizer(study),
        pairs,
        methods=tuple(_METHODS),
        known_level=True,
        resume=study.checkpoints / "figure-1",
        **study.running,
    )
    areas = map_ordered(partial(_target_area, worst), pairs, label="Areas", **study.running)
    curves = {
        label: {snr_db: result.accuracy(method, snr_db=snr_db) for snr_db in SNRS_DB}
        for method, label in _METHODS.items()
    }
    return Section(
        "figure-1",
        "Figure 1: decoding true fragments",
        "Fragments are connected regions where one talker exceeds the other. The decoder is not "
        "told whose they are. The listeners' curve is the authors' own data, and is not drawn.",
        accuracy_figure({"Letters and digits of the talker who says “white”": curves}),
        "Bands are 95% intervals.",
        data=result.records(),
        claims=[
            Claim.near(
                "Figure 1",
                "With true fragments, keyword accuracy at -9 dB is high",
                0.83,
                result.accuracy("oracle", snr_db=worst),
                tolerance=0.02,
            ),
            Claim.near(
                "Section 1",
                "Share of the area that the target dominates at -9 dB",
                0.29,
                mean_interval(list(areas)),
                tolerance=0.02,
            ),
            Claim.untestable(
                "Figure 1", "The decoder equals listeners above 0 dB", "equal", _NO_LISTENERS
            ),
            Claim.untestable("Figure 1", "It beats listeners at low SNRs", "better", _NO_LISTENERS),
        ],
    )


def _recognizer(study: Study) -> Recognizer:
    sentences = study.parts["train"]
    path = study.checkpoints / f"{fingerprint([u.path for u in sentences], study.seed)}.npz"
    if not path.is_file():
        Recognizer.fit(sentences, rng=study.seed, **study.running).save(path)
    return Recognizer.load(path)


def _target_area(snr_db: float, pair: Pair) -> float:
    return glimpses(pair.scene(snr_db), threshold_db=0).proportion
