"""How closely the ratemap and the measures agree with their references, and what an hour costs.

python benchmarks/evaluate_measures.py DATA [--hour]
"""

import csv
import resource
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import plain_measures as plain
import pystoi
from harness import cli, cpu_time
from speech_intelligibility_index.sii import sii as peer

import glimpsekit as gk
from glimpsekit.measures import dwgp, extended_gp, hegp, sii_from_spectra

DEFINITION = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "plain_hearing.py"))
RATES_HZ = (8000, 16_000, 22_050, 25_000, 44_100, 48_000, 96_000, 192_000)


def ratemap_errors_db(sound):
    x = np.pad(sound.samples.astype(float), (0, -sound.length % int(sound.rate_hz / 100 + 0.5)))
    linear = plain.ratemap(x, sound.rate_hz, high_hz=min(8000.0, sound.rate_hz / 2))
    references = DEFINITION["ratemap_db"](x, sound.rate_hz), 20 * np.log10(linear.clip(1e-10))
    return [DEFINITION["error_db"](gk.ratemap(sound).db, db) for db in references]


def index_errors(data):
    with (data.parent / "expected" / "glimpse_metrics.csv").open() as file:
        for token, gain_db, *expected in list(csv.reader(file))[1:]:
            speech, masker = gk.load(data / "confusions" / "tokens" / token).split()
            scene = gk.Scene(speech.gained(float(gain_db)), masker)
            gp = gk.glimpses(scene, channels=34, low_hz=100, high_hz=7500).proportion
            yield np.array([gp, extended_gp(scene), hegp(scene), dwgp(scene)]) - np.double(expected)


def stoi_error(scene, extended):
    x, y = scene.target.samples.astype(float), scene.mixture.samples.astype(float)
    expected = pystoi.stoi(x, y, scene.target.rate_hz, extended)
    return gk.stoi(scene.target, scene.mixture, extended=extended) - expected


def ones_db(sound):
    cells = gk.ratemap(sound)
    heard = gk.resynthesize(sound, gk.Mask(np.ones_like(cells.db), cells.centres_hz, cells.hop_s))
    return gk.rms_db(sound) - gk.rms_db(gk.Sound(heard.samples - sound.samples, sound.rate_hz))


def agreement(data):
    firsts = [gk.corpus.read(data / folder)[0] for folder in ("grid/s1", "arctic/slt", "grid/s11")]
    sounds = [first.sound.resampled(rate) for first in firsts for rate in RATES_HZ]
    canteen, rng = gk.load(data / "noise" / "canteen_babble.flac"), np.random.default_rng(0)
    snrs_db = np.linspace(-15, 15, len(sounds))
    scenes = [gk.mix(s, canteen, snr_db=db, rng=rng) for s, db in zip(sounds, snrs_db, strict=True)]
    reached_db = [
        10 * np.log10(np.sum(x**2) / np.sum((scene.mixture.samples - x) ** 2))
        for scene in scenes
        for x in [scene.target.samples.astype(float)]
    ]
    spectra = rng.uniform([[0], [-20], [0]], [[70], [60], [60]], (200, 3, 18))
    from_definition, from_ma = zip(*map(ratemap_errors_db, sounds), strict=True)
    errors = {
        "Ratemap against the float64 definition, dB": from_definition,
        "Ratemap against Ma's C, dB": from_ma,
        "GP and the three indices": list(index_errors(data)),
        "STOI": [stoi_error(scene, False) for scene in scenes],
        "ESTOI": [stoi_error(scene, True) for scene in scenes],
        "SII": [sii_from_spectra(e, n, hearing_db=t) - peer(e, n, t) for e, n, t in spectra],
        "SNR, dB": reached_db - snrs_db,
    }
    for name, values in errors.items():
        print(f"{name}: largest error {np.abs(values).max():.1e} in {len(values)} cases")
    print(f"A mask of ones: at least {min(map(ones_db, sounds)):.0f} dB above its error")
    speech, noise = [90, 5, *[40] * 12, *[-10] * 4], [10, -10, -10, 75, *[-10] * 10, *[10] * 4]
    print(f"SII, worked example: {sii_from_spectra(speech, noise, hearing_db=[90, *[0] * 17]):.4f}")
    time_s = np.arange(160_000) / 16_000
    sines = 0.1 * np.sin(2000 * np.pi * time_s) * np.array([time_s >= 0, time_s % 2 < 1])
    print("P.56, steady and gated:", gk.active_level_db(gk.Sound(sines, 16_000)).round(3))


def hour(data):
    """In order of rising memory, since the system keeps only the largest child's."""
    with tempfile.TemporaryDirectory() as name:
        speech, noise, report = (Path(name) / file for file in ("s.wav", "n.wav", "report.html"))
        for seconds, options in (
            (360, ["--snr", 0]),
            (3600, ["--snr", 0]),
            (3600, ["--snr", "-6,0,6", "--report", report]),
        ):
            sentences = gk.corpus.Sounds(gk.corpus.read(data / "arctic" / "slt"))
            gk.babble(sentences, talkers=1, duration_s=seconds).save(speech)
            gk.speech_shaped_noise(sentences, duration_s=seconds).save(noise)
            start = cpu_time()
            cli("analyze", speech, "--noise", noise, *options)
            peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
            print(f"{seconds} s,", *options[:3], f": {cpu_time() - start:.1f} s, {peak_gb:.2f} GB")
        print(f"The report: {report.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    (hour if "--hour" in sys.argv else agreement)(Path(sys.argv[1]))
