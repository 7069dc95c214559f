"""The detector's accuracy, as Markdown tables.

    python benchmarks/evaluate_detector.py DATA [--patches] [--detector NPZ] [--figure PNG]

DATA is the folder of real recordings. No talker or masker used here was trained or tuned on.
"""

import argparse
import csv
import functools
import tempfile
import tracemalloc
from pathlib import Path

import noisereduce
import numpy as np
from evaluate_patches import MASKERS as TRAINING_TALKERS

import glimpsekit as gk
from glimpsekit.detection.detector import chosen
from glimpsekit.enhancement.single import enhance_single
from glimpsekit.formatting import readable
from glimpsekit.plot.style import new_figure, save_figure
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


def gated(noisy, *, stationary):
    samples = noisereduce.reduce_noise(noisy.samples, noisy.rate_hz, stationary=stationary)
    return gk.Sound(samples, noisy.rate_hz)


def altered(speech, change, evaluate):
    """The scores on every third utterance, with `change` made to each."""
    with tempfile.TemporaryDirectory() as folder:
        for number, utterance in enumerate(speech[::3]):
            change(utterance.sound).save(f"{folder}/{number:03}.wav")
        return evaluate(gk.corpus.read(folder)).noises


def half_second(sound):
    return sound.cut(sound.duration_s / 2 - 0.25, sound.duration_s / 2 + 0.25)


def confusion_tokens(folder, detector):
    """The corpus's own noisy words: the speech is on the left, and its masker on the right."""
    groups = {}
    with (folder / "tokens.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            scene = gk.Scene(*gk.load(folder / "tokens" / f"T_{row['ID']}.flac").split())
            masks = detector.detect(scene.mixture), gk.glimpses(scene)
            groups.setdefault(row["Masker"], []).append([mask.values for mask in masks])
    for masker, pairs in groups.items():
        blind, true = (np.hstack(side) for side in zip(*pairs, strict=True))
        error = float(np.mean([abs(found.mean() - truth.mean()) for found, truth in pairs]))
        area = gk.stats.auc(blind, true)
        yield {"noise": masker, "words": len(pairs), "auc": area, "gp_error": error}


def clean_speech(sounds, detector):
    def moved_by_gain(sound):
        masks = [detector.detect(sound.gained(gain_db)).values for gain_db in (-60, 40)]
        return float(np.abs(masks[0] - masks[1]).max())

    measures = {
        "blind_gp": lambda s: detector.detect(s).proportion,
        "enhanced_estoi": lambda s: gk.stoi(s, enhance_single(s, detector=detector), extended=True),
        "a cell's largest change over 100 dB of gain": moved_by_gain,
    }
    for name, measure in measures.items():
        values = [measure(sound) for sound in sounds]
        mean = float(np.mean(values))
        yield {"measure": name, "mean": mean, "least": min(values), "most": max(values)}


def long_recordings(sounds, masker, detector):
    """Sentences end to end at 0 dB, and the most memory that is held beside input and output."""
    sounds = [sound.resampled(16000) for sound in sounds]
    for minutes in (6, 60):
        scene = gk.mix(gk.babble(sounds, talkers=1, duration_s=60 * minutes), masker, snr_db=0)
        noisy, truth = scene.mixture, gk.glimpses(scene)
        tracemalloc.start()
        blind = detector.detect(noisy)
        extra_mb = (tracemalloc.get_traced_memory()[1] - blind.values.nbytes) / 1e6
        tracemalloc.stop()
        yield {
            "minutes": minutes,
            "auc": gk.stats.auc(blind.values[:, ::minutes], truth.values[:, ::minutes]),
            "gp": truth.proportion,
            "blind_gp": blind.proportion,
            "working_mb": extra_mb,
        }


def patch_model(data):
    """For any talker: it learns eleven talkers, alone and in maskers like those of the test."""
    speech = gk.corpus.read(data / "grid/s1", part="train")[::5]
    speech += gk.corpus.read([data / talker for talker in TRAINING_TALKERS])
    sounds = [utterance.sound.resampled(16000) for utterance in speech[::3]]
    maskers = [gk.speech_shaped_noise(sounds, duration_s=60)]
    maskers += [gk.modulated_noise(sounds, talkers=3, duration_s=60)]
    maskers += [gk.babble(sounds, talkers=count, duration_s=60) for count in (4, 32)]
    return gk.PatchModel.fit(speech, components=50, max_iterations=15, maskers=maskers)


def draw_proportions(mixtures, path):
    figure, axes = new_figure(1, len(MASKERS), width=10, height=2.9, sharex=True, sharey=True)
    for ax, name in zip(axes.flat, MASKERS, strict=True):
        rows = [row for row in mixtures if row["noise"] == name]
        ax.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
        ax.plot([row["gp"] for row in rows], [row["blind_gp"] for row in rows], ".", markersize=3)
        ax.set(title=name, xlabel="True glimpse proportion")
    axes[0, 0].set_ylabel("Blind estimate")
    save_figure(figure, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for option in ("--detector", "--figure"):
        parser.add_argument(option)
    parser.add_argument("--patches", action="store_true", help="train a patch model to compare")
    options = parser.parse_args()
    data, detector = options.data, chosen(options.detector)
    speech = gk.corpus.read([data / talker for talker in TALKERS])
    sounds = [utterance.sound for utterance in speech]
    maskers = {name: gk.load(data / path) for name, path in MASKERS.items()}
    evaluate = functools.partial(evaluate_detector, noises=maskers, detector=detector, enhancers={})

    result = evaluate(speech)
    show(f"{len(speech)} sentences, -9 to +9 dB", result.noises)
    if options.figure:
        draw_proportions(result.mixtures, options.figure)
    enhancers = {
        "enhanced": functools.partial(enhance_single, detector=detector),
        "noisereduce": functools.partial(gated, stationary=False),
        "noisereduce_stationary": functools.partial(gated, stationary=True),
    }
    show("Enhancement", evaluate(speech[::2], snrs_db=[-5, 0], enhancers=enhancers).by_snr())
    show("Clean speech", list(clean_speech(sounds, detector)))
    show("By SNR", evaluate(speech[::3], snrs_db=[-15, -5, 5, 15, 30, 45]).by_snr())
    show("Telephone band", altered(speech, lambda sound: sound.resampled(8000), evaluate))
    show("Half-second tokens", altered(speech, half_second, evaluate))
    show("Noisy words", list(confusion_tokens(data / "confusions", detector)))
    show("Long recordings", list(long_recordings(sounds, maskers["Canteen"], detector)))
    if options.patches:
        show("Beside a patch model", evaluate(speech[::2], patch_model=patch_model(data)).noises)


if __name__ == "__main__":
    main()
