"""Training examples: seeded mixtures of varied speech and maskers, with their true masks."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import fft

from glimpsekit.audio import Sound
from glimpsekit.auditory import erb_rate, ratemap
from glimpsekit.auditory.model_grid import MODEL_RATE_HZ
from glimpsekit.detection.features import HOP, Features, describe
from glimpsekit.detection.maskers import Maskers
from glimpsekit.detection.voices import Voices, colour_db, line_db, played_at, room, speak

GROUP = 24
_SOURCES = 6
_SILENT_DB = -150.0
_EMPTY = 0.11  # the usual share of mixtures that are noise alone
# Experimenters often make a masker of the target's own speech, so that the spectra match.
_MATCHED = {"steady": 0.35, "modulated": 0.3, "babble": 0.06, "crowd": 0.1, "own voice": 1.0}


@dataclass(frozen=True)
class Recipe:
    """How often each kind of masker is drawn, how far the target is changed, from 0 to 1, how
    often speech has long pauses, and how often a crowd or a recorded place has no target in it."""

    kinds: Mapping[str, float]
    variety: float
    pauses: float
    empty_places: float = _EMPTY


ANY_TALKER = Recipe(
    {"steady": 0.11, "modulated": 0.17, "babble": 0.3, "crowd": 0.23, "recorded": 0.1}
    | {"machine": 0.075, "own voice": 0.015},
    variety=1.0,
    pauses=0.3,
)
# A crowd's nearest voice is easily taken for faint speech. A trained network can learn caution.
REFINING = replace(ANY_TALKER, empty_places=0.3)
ONE_TALKER = Recipe(
    {"other voice": 0.6, "own voice": 0.2, "babble": 0.06, "crowd": 0.04, "steady": 0.03}
    | {"modulated": 0.03, "recorded": 0.02, "machine": 0.02},
    variety=0.15,
    pauses=0.1,
)


class Example(NamedTuple):
    """A mixture's features, and by how many dB the target exceeds the masker in each cell."""

    features: Features
    local_snr_db: np.ndarray


@dataclass(frozen=True)
class Mixer:
    """Draws examples of `targets` among `maskers`."""

    targets: Voices
    maskers: Maskers
    recipe: Recipe

    def draw(self, frames: int, seed: int) -> list[Example]:
        """`GROUP` mixtures with one kind of masker, heard over one line.

        Making a source costs more than mixing two, and its ratemap only shifts with its gain. So
        a few targets and maskers are made, and each is used several times.
        """
        rng = np.random.default_rng(seed)
        kind = str(rng.choice(list(self.recipe.kinds), p=list(self.recipe.kinds.values())))
        matched = rng.random() < _MATCHED.get(kind, 0)
        sources = self._sources(kind, matched, frames * HOP, rng)
        sources = self._transmit(sources, kind, matched, rng)
        levels_db = [ratemap(Sound(source, MODEL_RATE_HZ)).db.T.copy() for source in sources]
        examples = []
        for turn, target in itertools.product(range(GROUP // _SOURCES), range(_SOURCES)):
            masker = _SOURCES + (target + turn) % _SOURCES
            snr_db = _draw_snr_db(kind, self.recipe, rng)
            features = describe(sources[target] * 10 ** (snr_db / 20) + sources[masker])
            local_snr_db = levels_db[target] - levels_db[masker] + snr_db
            local_snr_db[levels_db[target] < _SILENT_DB] = _SILENT_DB
            examples.append(Example(features, local_snr_db))
        return examples

    def _sources(
        self, kind: str, matched: bool, length: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Rows of targets, then as many rows of maskers, at varied speeds."""
        speeds = np.exp(rng.triangular(-0.25, 0, 0.25, 2 * _SOURCES) * self._varieties())
        talkers = [self.targets.talker(rng) for _ in range(_SOURCES)]
        maskers = self.maskers
        if matched:
            speeds[:] = speeds[0]
            talkers = talkers[:1] * _SOURCES
            if kind in ("steady", "modulated") and rng.random() < 0.4:  # of one utterance alone
                talkers = [[talkers[0][rng.integers(len(talkers[0]))]]] * _SOURCES
            maskers = replace(maskers, voices=Voices(talkers[:1], np.ones(1)))
        if kind.endswith("voice"):
            talkers += [maskers.voices.talker(rng) for _ in range(_SOURCES)]
        else:
            noise = maskers.make(kind, rng)
        rows = []
        for row, speed in enumerate(speeds):
            needed = math.ceil(length * speed) + 8
            if row < len(talkers):
                samples = speak(talkers[row], needed, rng, pauses=rng.random() < self.recipe.pauses)
            else:
                samples = noise[rng.integers(len(noise) - needed) :][:needed]
            rows.append(played_at(samples, speed, length))
        return np.stack(rows)

    def _varieties(self) -> np.ndarray:
        return np.repeat([self.recipe.variety, 1], _SOURCES)

    def _transmit(
        self, sources: np.ndarray, kind: str, matched: bool, rng: np.random.Generator
    ) -> np.ndarray:
        """Pass each source through a room and a microphone, and all through one line.

        Each comes out at unit level while it is active.
        """
        variety, length = self.recipe.variety, sources.shape[1]
        active = np.maximum(np.count_nonzero(sources, axis=1) / length, 0.1)
        frequencies_hz = np.fft.rfftfreq(length, 1 / MODEL_RATE_HZ)
        rates = erb_rate(frequencies_hz)
        depths_db = self._varieties() * rng.uniform(0, 4.5, len(sources))
        gains_db = np.stack([colour_db(rates, depth, rng) for depth in depths_db])
        if matched:
            gains_db[:] = gains_db[0]
        gains_db += line_db(frequencies_hz, rng, narrow=rng.random() < 0.1 * variety)
        if rng.random() < 0.3 * variety:
            gains_db[rng.integers(len(sources))] += line_db(frequencies_hz, rng, narrow=True)
        for target in sources[:_SOURCES]:
            if rng.random() < 0.25 * variety:
                target += _recording_floor(length, rng) * target.std()
        spectra = fft.rfft(sources) * np.exp(gains_db * np.float32(math.log(10) / 20))
        chances = np.repeat([0.1, 0.6 if kind == "crowd" else 0.1], _SOURCES) * variety
        for row in np.flatnonzero(rng.random(len(sources)) < chances):
            spectra[row] *= fft.rfft(room(length, rng), length)
        sources = fft.irfft(spectra, length)
        # A recording of noise may fall silent; a trace of hiss keeps every mixture from doing so.
        sources[~sources.any(axis=1)] = rng.standard_normal(length)
        sources *= (np.sqrt(active) / sources.std(axis=1))[:, None]
        if rng.random() < 0.04:  # files padded with digital silence
            sources[:, :: rng.choice([-1, 1])][:, : int(rng.uniform(0, 0.6) * length)] = 0
        return sources


def _recording_floor(length: int, rng: np.random.Generator) -> np.ndarray:
    """Faint hiss and rumble. A "clean" recording has them, and they count as part of its speech."""
    knots = np.arange(0, length + 120, 120)
    rumble = np.interp(np.arange(length), knots, rng.standard_normal(len(knots)))
    hiss = rng.standard_normal(length, np.float32)
    return rumble * 10 ** -rng.uniform(0.9, 2.2) + hiss * 10 ** -rng.uniform(2, 3)


def _draw_snr_db(kind: str, recipe: Recipe, rng: np.random.Generator) -> float:
    if kind == "own voice":  # only its level can say which of two like voices is the target
        return float(1 + rng.exponential(5))
    if kind == "other voice":
        return rng.uniform(-12, 9)
    # Noise alone, the range where speech is at risk, the full range, and all but clean speech.
    ranges = [(-120, -120), (-11, 10), (-15, 30), (30, 70)]
    empty = recipe.empty_places if kind in ("crowd", "recorded") else _EMPTY
    shares = [empty, *(share * (1 - empty) / (1 - _EMPTY) for share in (0.66, 0.19, 0.04))]
    return rng.uniform(*ranges[rng.choice(4, p=shares)])
