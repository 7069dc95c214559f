"""How well simulated listening tests recover a planted threshold, and how often intervals cover it.

    python benchmarks/listening_recovery.py [--studies 400]

Each study runs simulated listeners through the real procedure and the real analysis.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from glimpsekit import listening

THRESHOLD_DB = -9.0
DIGITS = '[stimuli]\nspeech = "shipped:digits"\n'
TRIPLETS = (
    'join = 3\n[track]\n[task]\nkind = "slots"\nslots = ["digit", "digit", "digit"]\n'
    'score = "whole"\n'
)
SNRS = "snr_db = [-16, -12, -8, -4, 0]\n"
SENTENCES = (
    '[stimuli]\nspeech = "shipped:sentences"\nsnr_db = [-12, -8, -4]\n[task]\nkind = "typed"\n'
)
# Settings, listeners, the SD of their thresholds in dB, and their lapse rate.
DESIGNS = {
    "Digit triplets, a track of 24": (DIGITS + TRIPLETS, 10, 1.5, 0.0),
    "Ten buttons, 5 SNRs of 10": (DIGITS + SNRS, 7, 1.5, 0.02),
    "Ten buttons, 5 SNRs of 20": (DIGITS + SNRS + "[procedure]\ntrials = 20\n", 1, 0.0, 0.02),
    "Typed sentences, 3 SNRs of 4": (SENTENCES, 6, 1.5, 0.0),
}


def report(name: str, listeners: int, estimates: list[dict], key: str) -> None:
    ends = [[one.get(key + end) for end in ("", "_low", "_high")] for one in estimates]
    value, low, high = np.array(ends, dtype=float).T - THRESHOLD_DB
    # A study that gives no estimate counts as one whose interval missed.
    covered = np.mean((low <= 0) & (high >= 0))
    print(
        f"| {name} | {listeners} | `{key}` | {np.nanmean(value):+.2f} "
        f"| {np.nanmean(np.abs(value)):.2f} | {covered:.1%} | {np.isnan(value).sum()} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    seeds = range(parser.parse_args().studies)
    print("| Test | Listeners | Estimate | Bias (dB) | Mean error (dB) | Coverage | No estimate |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for name, (settings, listeners, spread, lapse) in DESIGNS.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "test.toml").write_text(settings, encoding="utf-8")
            study = listening.load_study(Path(folder, "test.toml"))
        model = listening.SimulatedListener("snr_db", THRESHOLD_DB, 0.6, spread, lapse)
        summaries = [
            listening.analyze(
                listening.simulate(study, listeners=listeners, model=model, measured=False, rng=rng)
            ).summary()
            for rng in seeds
        ]
        report(name, listeners, summaries, "threshold_50")
        if study.settings.track:
            report(name, listeners, [summary["tracks"][0] for summary in summaries], "srt_db")


if __name__ == "__main__":
    main()
