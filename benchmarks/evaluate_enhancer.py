"""ESTOI of the two-microphone enhancer, the better ear and AuxIVA, as a Markdown table.

    python benchmarks/evaluate_enhancer.py $DATA [--part development] [--scenes 48]

The first 3 s of each scene, in which the enhancer adapts, are not scored. Each ear is scored
against the speech at that ear, and an output against whichever ear's speech it is nearer to.
"""

import argparse
from pathlib import Path

import numpy as np
import pyroomacoustics
from array_scenes import FAMILIES, Material, make

import glimpsekit as gk

ADAPTED_S = 3.0


def auxiva(mixture: gk.Sound, size: int = 512) -> list[gk.Sound]:
    """Both outputs of pyroomacoustics' offline AuxIVA, with its default 20 iterations."""
    stft, hop = pyroomacoustics.transform.stft, size // 2
    window = pyroomacoustics.hann(size)
    padded = np.pad(mixture.samples, ((0, 0), (0, size))).T.astype(float)
    separated = pyroomacoustics.bss.auxiva(stft.analysis(padded, size, hop, win=window))
    rows = stft.synthesis(separated, size, hop, win=stft.compute_synthesis_window(window, hop)).T
    return gk.Sound(rows[:, size - hop :][:, : mixture.length], mixture.rate_hz).split()


def estoi(clean: gk.Sound, heard: gk.Sound) -> float:
    return gk.stoi(clean.cut(ADAPTED_S), heard.cut(ADAPTED_S), extended=True, align=False)


def better_ear(scene: gk.Scene) -> float:
    return max(estoi(ear.target, ear.mixture) for ear in scene.split())


def score(scene: gk.Scene, outputs: list[gk.Sound]) -> float:
    """The best of several outputs, so that AuxIVA is told which of its two is the speech."""
    return max(estoi(ear, output) for ear in scene.target.split() for output in outputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["development", "test"], default="test")
    parser.add_argument("--scenes", type=int, default=48, help="in each family")
    options = parser.parse_args()
    material = Material(options.data, options.part)
    print("| Scenes | Better ear | Enhanced | Mean gain | Least gain | AuxIVA | Over AuxIVA |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for family in FAMILIES:
        rows = []
        for index in range(options.scenes):
            scene = make(material, family, index)
            outputs = [gk.enhance(scene.mixture)], auxiva(scene.mixture)
            rows.append([better_ear(scene), *(score(scene, output) for output in outputs)])
        ear, ours, peer = np.array(rows).T
        lead = gk.stats.mean_interval(ours - peer)
        print(
            f"| {family} | {ear.mean():.3f} | {ours.mean():.3f} | {(ours - ear).mean():+.3f} | "
            f"{(ours - ear).min():+.3f} | {peer.mean():.3f} | {lead.value:+.3f} "
            f"({lead.low:+.3f} to {lead.high:+.3f}) |",
            flush=True,
        )


if __name__ == "__main__":
    main()
