"""Choose the lags by which resynthesis reads a mask, on development speech.

    python benchmarks/resynthesis_lags.py DATA

Sentences are mixed at -3 dB with steady noise and with one talker, and heard through their ideal
binary masks. The table gives the mean signal-to-error ratio in dB, and ESTOI, by lag.
"""

import sys
from pathlib import Path

import numpy as np

import glimpsekit as gk
from glimpsekit.auditory import resynthesis

FILTER_LAGS = (0, 2, 3, 4, 5)
SMOOTHER_LAGS_MS = (0, 2, 4, 6, 8)


def trials(data):
    grid = gk.corpus.read(data / "grid" / "s1", part="development")[:10]
    arctic = gk.corpus.read(data / "arctic" / "slt")[:5] + gk.corpus.read(data / "arctic/bdl")[5:10]
    sounds = [utterance.trimmed().resampled(16_000) for utterance in grid + arctic]
    steady = gk.speech_shaped_noise(sounds, duration_s=20)
    for seed, speech in enumerate(sounds):
        for noise in (steady, sounds[(seed + 7) % len(sounds)]):
            scene = gk.mix(speech, noise, snr_db=-3, rng=seed)
            yield scene, gk.glimpses(scene, threshold_db=0)


def scores(scene, mask):
    heard, clean = gk.resynthesize(scene.mixture, mask), scene.target
    error = gk.Sound(heard.samples - clean.samples, clean.rate_hz)
    return gk.rms_db(clean) - gk.rms_db(error), gk.stoi(clean, heard, extended=True, align=False)


def main():
    pairs = list(trials(Path(sys.argv[1])))
    print("| Filter lag, in time constants |", *(f"{ms} ms |" for ms in SMOOTHER_LAGS_MS))
    print("|--:" * (1 + len(SMOOTHER_LAGS_MS)) + "|")
    for lag in FILTER_LAGS:
        cells = []
        for ms in SMOOTHER_LAGS_MS:
            resynthesis._FILTER_LAG, resynthesis._SMOOTHER_LAG_S = lag, ms / 1000
            ratio_db, estoi = np.mean([scores(*pair) for pair in pairs], axis=0)
            cells.append(f"{ratio_db:.2f}, {estoi:.3f} |")
        print(f"| {lag} |", *cells)


if __name__ == "__main__":
    main()
