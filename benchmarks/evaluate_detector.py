"""The figures of the detector's model card, as Markdown tables.

    python benchmarks/evaluate_detector.py DATA [--patch-model FILE] [--detector FILE]

DATA is the folder of real recordings. No talker or masker used here was trained or tuned on.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import noisereduce
import numpy as np

import glimpsekit as gk
from glimpsekit.detection.detector import chosen
from glimpsekit.enhancement.single import enhance_single
from glimpsekit.formatting import readable
from glimpsekit.workflows.detector_evaluation import evaluate_detector

TALKERS = ["grid/s10", "grid/s11", "grid/s12", "lombard_grid/s39", "lombard_grid/s40"]
MASKERS = {
    "Speech-shaped": "confusions/maskers/SSN.flac",
    "Modulated": "confusions/maskers/BMN3.flac",
    "Canteen": "noise/canteen_babble.flac",
    "4-talker babble": "confusions/maskers/BAB4.flac",
}


def show(title, rows):
    print(f"\n{title}\n\n| {' | '.join(rows[0])} |\n|{'---|' * len(rows[0])}")
    for row in rows:
        print(f"| {' | '.join(map(readable, row.values()))} |", flush=True)


def gated(stationary):
    def enhance(noisy):
        samples = noisereduce.reduce_noise(noisy.samples, noisy.rate_hz, stationary=stationary)
        return gk.Sound(samples, noisy.rate_hz)

    return enhance


def altered(speech, change, maskers, detector):
    """The scores on every second utterance, with `change` made to each."""
    with tempfile.TemporaryDirectory() as folder:
        for number, utterance in enumerate(speech[::2]):
            change(utterance.sound).save(f"{folder}/{number:03}.wav")
        return evaluate_detector(gk.corpus.read(folder), maskers, detector=detector).noises


def half_second(sound):
    return sound.cut(sound.duration_s / 2 - 0.25, sound.duration_s / 2 + 0.25)


def confusion_tokens(folder, detector):
    """The corpus's own noisy words: the speech is on the left, and its masker on the right."""
    groups = {}
    with (folder / "tokens.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            scene = gk.Scene(*gk.load(folder / "tokens" / f"T_{row['ID']}.flac").split())
            masks = gk.detect(scene.mixture, detector=detector), gk.glimpses(scene)
            groups.setdefault(row["Masker"], []).append([mask.values for mask in masks])
    for masker, pairs in groups.items():
        blind, true = (np.hstack(side) for side in zip(*pairs, strict=True))
        error = np.mean([abs(found.mean() - truth.mean()) for found, truth in pairs])
        yield {"noise": masker, "words": len(pairs), "auc": gk.stats.auc(blind, true)} | {
            "gp_error": float(error)
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--patch-model")
    parser.add_argument("--detector")
    options = parser.parse_args()
    data, detector = options.data, chosen(options.detector)
    speech = gk.corpus.read([data / talker for talker in TALKERS])
    maskers = {name: gk.load(data / path) for name, path in MASKERS.items()}
    patch_model = options.patch_model and gk.PatchModel.load(options.patch_model)

    result = evaluate_detector(speech, maskers, detector=detector, patch_model=patch_model)
    show(f"{len(speech)} sentences, -9 to +9 dB", result.noises)
    show("Telephone band", altered(speech, lambda s: s.resampled(8000), maskers, detector))
    show("Half-second tokens", altered(speech, half_second, maskers, detector))
    show("Noisy words", list(confusion_tokens(data / "confusions", detector)))
    snrs_db = [-15, -5, 5, 15, 30, 45]
    rising = evaluate_detector(speech[::3], maskers, snrs_db=snrs_db, detector=detector)
    show("By SNR", rising.by_snr())
    peers = {"noisereduce": gated(False), "noisereduce_stationary": gated(True)}
    enhanced = evaluate_detector(
        speech, maskers, snrs_db=[-5, 0], detector=detector, enhancers=peers
    )
    show("Enhancement", enhanced.by_snr())

    sounds = [utterance.sound for utterance in speech]
    clean = {
        "blind_gp": [gk.detect(sound, detector=detector).proportion for sound in sounds],
        "estoi": [gk.stoi(s, enhance_single(s, detector=detector), extended=True) for s in sounds],
    }
    rows = [{"measure": k, "mean": float(np.mean(v)), "least": min(v)} for k, v in clean.items()]
    show("Clean speech", rows)


if __name__ == "__main__":
    main()
