"""The patch method as a researcher would script it: Ma's C ratemap, SciPy and scikit-learn.

python plain_patches.py train MODEL COMPONENTS ITERATIONS FILE...
python plain_patches.py score MODEL FILE...
"""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import plain_study
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter
from sklearn.mixture import GaussianMixture

SHAPE = (12, 8)
TOPS = range(64 - SHAPE[0] + 1)


def ratemap_db(samples, rate):
    return plain_study.ratemap_db(samples.astype(float), rate).reshape(-1, 64).T


def explained(target, masker, rate):
    mixture = ratemap_db(target + masker, rate)
    return np.array([mixture - ratemap_db(s, rate) < 3.8 for s in (target, masker)], np.float32)


def cleanness(cells, channels, frames):
    return uniform_filter(cells, (1, channels, frames)).max(axis=0)


def clean_shares(cells):
    """By channel, for every size from 2 x 2 to 16 x 16."""
    sizes = range(2, 17)
    return [(cleanness(cells, c, f) > 0.95).mean(axis=1) for c in sizes for f in sizes]


def rows(db, top):
    return sliding_window_view(db[top : top + SHAPE[0]], SHAPE).reshape(-1, np.prod(SHAPE))


def train(maps, components, iterations, tops=TOPS):
    options = {"reg_covar": 0.01, "max_iter": iterations, "tol": 0.0192, "random_state": 0}
    with warnings.catch_warnings(action="ignore"):
        return [
            GaussianMixture(components, **options).fit(np.vstack([rows(db, top) for db in maps]))
            for top in tops
        ]


def score(mixtures, db):
    return np.array([mixture.score_samples(rows(db, top)) for top, mixture in enumerate(mixtures)])


def main(verb, model, *rest):
    if verb == "train":
        maps = [ratemap_db(*soundfile.read(path)) for path in rest[2:]]
        Path(model).write_bytes(pickle.dumps(train(maps, int(rest[0]), int(rest[1]))))
    else:
        mixtures = pickle.loads(Path(model).read_bytes())
        for path in rest:
            print(score(mixtures, ratemap_db(*soundfile.read(path))).mean())


if __name__ == "__main__":
    main(*sys.argv[1:])
