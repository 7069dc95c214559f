"""How closely kurtosis, its sliding form, pursuit and the ladder match references, on real speech.

python benchmarks/evaluate_sparseness.py $DATA
"""

import sys
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.decomposition import FastICA

import glimpsekit as gk
from glimpsekit.enhancement import PAPER_TARGETS, extract_sources
from glimpsekit.measures.sparseness import KurtosisStream, robust_kurtosis
from glimpsekit.workflows import scene_ladder

RATE_HZ = 16_000


def whole(sounds):
    miss = max(abs(gk.kurtosis(s) - stats.kurtosis(s.samples.astype(float))) for s in sounds)
    yield f"Kurtosis against SciPy, {len(sounds)} sentences: largest difference", f"{miss:.0e}"
    for name, form in (("Kurtosis", gk.kurtosis), ("Robust kurtosis", robust_kurtosis)):
        moved = max(abs(form(clicked(sound)) - form(sound)) for sound in sounds)
        yield f"{name}: largest change from one click 60 dB above the RMS level", f"{moved:.2g}"


def clicked(sound):
    samples = sound.samples.copy()
    samples[len(samples) // 2] = 1000 * samples.std()
    return gk.Sound(samples, sound.rate_hz)


def sliding(talk):
    """An hour on an offset of 0.5, then ten seconds that are 60 dB quieter."""
    minute, stream = talk[: 60 * RATE_HZ].astype(float), KurtosisStream(RATE_HZ)
    for _ in range(60):
        stream.process(minute + 0.5)
    end = np.concatenate([minute[-RATE_HZ:], minute[: 10 * RATE_HZ] / 1000]) + 0.5
    windows = np.lib.stride_tricks.sliding_window_view(end, RATE_HZ)[stream.hop :: stream.hop]
    expected = [stats.kurtosis(window) for window in windows]
    miss = np.abs(stream.process(end[RATE_HZ:]).kurtosis - expected).max()
    yield "Sliding form against recomputation, after an hour: largest difference", f"{miss:.0e}"


def pursuit(talk):
    rng, agreement, changes = np.random.default_rng(0), [], []
    for count in (2, 3, 4, 6) * 5:
        starts = RATE_HZ * 5 * rng.choice(len(talk) // (5 * RATE_HZ), count, replace=False)
        sources = np.stack([talk[start : start + 5 * RATE_HZ] for start in starts])
        mixture = gk.Sound(rng.normal(size=(count, count)) @ sources, RATE_HZ)
        found = extract_sources(mixture)
        peer = FastICA(algorithm="deflation", fun="cube", whiten_solver="eigh", random_state=0)
        outputs = [one.sound().samples for one in found], peer.fit_transform(mixture.samples.T).T
        agreement += list(np.abs(np.corrcoef(*outputs)[:count, count:]).max(axis=0))
        for one in found:
            changes += list(np.diff([gk.kurtosis(one.sound(i)) for i in range(len(one.kurtosis))]))
    yield (
        f"Pursuit against FastICA, {len(agreement)} sources: least and median correlation",
        f"{min(agreement):.4f}, {np.median(agreement):.5f}",
    )
    falls = np.sum(np.array(changes) < -1e-12)
    yield "Iterations that lower the waveform's kurtosis", f"{falls} of {len(changes)}"


def ladders(data, talk):
    sentences = [one.sound for one in gk.corpus.read(data / "grid/s1", part="test")[:40]]
    noises = {
        "canteen babble": gk.load(data / "noise/canteen_babble.flac"),
        "generated babble": gk.babble(talk, talkers=100, duration_s=20),
    }
    for name, noise in noises.items():
        found = [scene_ladder(one, noise, PAPER_TARGETS).ladder for one in sentences]
        misses = [
            [
                abs(stats.kurtosis(one.sound(target).samples.astype(float)) - target)
                for one in found
                if one.reaches(target)
            ]
            for target in PAPER_TARGETS
        ]
        yield (
            f"Of 40 Grid sentences in {name}, those that reach each rung; largest miss",
            f"{', '.join(str(len(rung)) for rung in misses)}; {np.concatenate(misses).max():.0e}",
        )


def main(data):
    sounds = [utterance.sound for utterance in gk.corpus.read(data / "arctic" / "bdl")]
    talk = np.concatenate([sound.samples for sound in sounds])
    print("| Check | Result |\n|---|--:|")
    for rows in (whole(sounds), sliding(talk), pursuit(talk), ladders(data, sounds)):
        for check, result in rows:
            print(f"| {check} | {result} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
