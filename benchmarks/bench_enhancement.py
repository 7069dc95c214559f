"""The streaming enhancer beside pyroomacoustics' AuxIVA, and its slowest block.

Run as a script with a folder of recordings, it prints the slowest block at each rate and size.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from evaluate_enhancer import auxiva
from harness import Case, cli, python

import glimpsekit as gk
from glimpsekit.enhancement import EnhancerStream

PEER = "pyroomacoustics' AuxIVA"
PEER_SCRIPT = """
import pathlib, sys, pyroomacoustics as pra, soundfile
stft, window = pra.transform.stft, pra.hann(512)
for path in pathlib.Path(sys.argv[1]).glob("*.wav"):
    x, rate = soundfile.read(path)
    spectra = pra.bss.auxiva(stft.analysis(x, 512, 256, win=window))
    y = stft.synthesis(spectra, 512, 256, win=stft.compute_synthesis_window(window, 256))
    soundfile.write(f"{sys.argv[2]}/{path.name}", y[:, 0], rate)
"""


def mixture(data, seconds):
    talk = np.concatenate([u.sound.samples for u in gk.corpus.read(data / "arctic" / "slt")[:50]])
    speech = gk.Sound(talk[: seconds * 16_000], 16_000)
    noise = gk.speech_shaped_noise(speech, duration_s=seconds)
    return gk.spatialize(speech, noise, masker_deg=60, snr_db=-6).mixture


def cases(data):
    ears = mixture(data, 60)
    for size, sound in (
        ("3 s", ears.cut(0, 3)),
        ("a minute", ears),
        ("10 s at 48 kHz", ears.cut(0, 10).resampled(48_000)),
    ):
        name = f"Enhance two microphones, {size}"
        yield Case(name, partial(gk.enhance, sound), partial(auxiva, sound), PEER, 3, repeats=2)
    with tempfile.TemporaryDirectory() as name:
        for count in (1, 60):
            folder = Path(name) / f"{count} files"
            for index in range(count):
                ears.cut(index % 50, index % 50 + 4).save(folder / f"{index}.wav")
            yield Case(
                f"`glimpsekit enhance`, {count} x 4 s of two microphones",
                lambda folder=folder: cli(
                    "enhance", folder, "--workers", 1, "--out", tempfile.mkdtemp(dir=name)
                ),
                partial(python, "-c", PEER_SCRIPT, folder, name),
                PEER,
                target=3 if count > 1 else 2,
                repeats=1,
            )


def slowest_blocks(data):
    """Processor time, which leaves out the waits that other programs cause."""
    print("| Rate | Microphones | Block | Mean | Slowest |\n|--:|--:|--:|--:|--:|")
    ears = mixture(data, 20)
    for rate_hz, microphones in ((16_000, 2), (48_000, 2), (48_000, 4)):
        pair = ears.resampled(rate_hz).samples
        rows = np.vstack([np.roll(pair, 7 * shift, axis=1) for shift in range(microphones // 2)])
        EnhancerStream(rate_hz, microphones=microphones).process(rows[:, :rate_hz])
        stream, times_ms = EnhancerStream(rate_hz, microphones=microphones), []
        for block in np.split(rows, rows.shape[1] // (rate_hz // 250), axis=1):
            started = time.thread_time()
            stream.process(block)
            times_ms.append(1000 * (time.thread_time() - started))
        print(
            f"| {rate_hz // 1000} kHz | {microphones} | 4 ms | {np.mean(times_ms):.3f} ms | "
            f"{max(times_ms):.2f} ms |"
        )


if __name__ == "__main__":
    slowest_blocks(Path(sys.argv[1]))
