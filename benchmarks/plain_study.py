"""The scripts that people write today, on Ma's C or Gammatone, SciPy and pystoi.

python plain_study.py one SPEECH NOISE
python plain_study.py many FOLDER COUNT NOISE...
python plain_study.py mix FOLDER COUNT OUT NOISE...
"""

import sys
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import soundfile

SNRS_DB = (-9, -6, -3, 0, 3, 6)


def scaled(speech, noise, snr_db):
    stretch = noise[: len(speech)]
    return stretch * np.sqrt(np.mean(speech**2) / np.mean(stretch**2)) * 10 ** (-snr_db / 20)


def one(speech_path, noise_path):
    from gammatone.gtgram import gtgram
    from pystoi import stoi

    speech, rate = soundfile.read(speech_path)
    masker = scaled(speech, soundfile.read(noise_path)[0], 0)
    cells = [20 * np.log10(gtgram(x, rate, 0.01, 0.01, 64, 50, 8000)) for x in (speech, masker)]
    print(np.mean(cells[0] > cells[1] + 3), stoi(speech, speech + masker, rate))


def ratemap_db(x, rate):
    from pyeeg.bin.makeRateMap_c import makeRateMap

    out = np.zeros(64 * -(-len(x) * 100 // rate))
    makeRateMap(x, len(x), rate, 50.0, 8000.0, 64, 10.0, 8.0, "none", out)
    return 20 * np.log10(np.maximum(out, 1e-10))


def rows(job):
    """The speech is filtered once, and the masker for each condition."""
    from pystoi import stoi
    from scipy.stats import kurtosis

    path, noise_paths = job
    speech, rate = soundfile.read(path)
    cells, found = ratemap_db(speech, rate), []
    for noise_path in noise_paths:
        noise = soundfile.read(noise_path, frames=len(speech))[0]
        for snr_db in SNRS_DB:
            masker = scaled(speech, noise, snr_db)
            share, mixture = np.mean(cells > ratemap_db(masker, rate) + 3), speech + masker
            found.append((path.name, snr_db, share, kurtosis(mixture), stoi(speech, mixture, rate)))
    return found


def many(folder, count, *noises):
    jobs = [(path, noises) for path in sorted(Path(folder).glob("*.flac"))[: int(count)]]
    with Pool(2) as pool:
        for found in pool.imap(rows, jobs):
            print(*found, sep="\n")


def mix(folder, count, out, *noises):
    """A stimulus set with each stimulus's glimpse proportion and kurtosis."""
    from scipy.stats import kurtosis

    for path in sorted(Path(folder).glob("*.flac"))[: int(count)]:
        speech, rate = soundfile.read(path)
        cells = ratemap_db(speech, rate)
        for number, noise_path in enumerate(noises):
            noise = soundfile.read(noise_path, frames=len(speech))[0]
            for snr_db in SNRS_DB:
                masker = scaled(speech, noise, snr_db)
                name = Path(out) / f"{path.stem}_{number}_{snr_db}.wav"
                soundfile.write(name, speech + masker, rate, "FLOAT")
                print(np.mean(cells > ratemap_db(masker, rate) + 3), kurtosis(speech + masker))


if __name__ == "__main__":
    {"one": one, "many": many, "mix": mix}[sys.argv[1]](*sys.argv[2:])
